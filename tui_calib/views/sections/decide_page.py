"""A decision as the app shows it: counts that follow the threshold as it is moved, above the details."""

from dataclasses import dataclass, replace

from tui_calib.analyses.acting.costs import COSTS, PER
from tui_calib.analyses.acting.point import OperatingPoint, operating_point
from tui_calib.analyses.acting.stops import Stop
from tui_calib.study.study import Study
from tui_calib.text import figure, places_for, score_text
from tui_calib.views.blocks import Block, Section
from tui_calib.views.sections import costs, decide
from tui_calib.views.sections.context import Context


@dataclass(frozen=True)
class MovablePoint:
    """`below` and `above` are the stops on either side of the chosen threshold, the nearest first."""

    study: Study
    point: OperatingPoint
    below: list[Stop]
    above: list[Stop]
    details: Section

    def _stop(self, steps: int) -> Stop:
        return self.above[steps - 1] if steps > 0 else self.below[-steps - 1]

    def policy(self, steps: int) -> tuple[str, float | None] | None:
        """The name and the threshold of the first line of the `counts`, if there is one."""
        if steps:
            return "moved", self._stop(steps).threshold
        point, nearest = self.point, self.point.nearest
        thresholds = {"chosen": point.threshold, "nearest": nearest.threshold if nearest else None, "today": None}
        return next(((name, thresholds[name]) for name in decide.policies(point)), None)

    def counts(self, steps: int, cell: int | None = None) -> Section:
        """With the threshold moved up by so many stops, and brackets around one count of the first line."""
        policies, blocks = decide.policies(self.point), list[Block](decide.opening(self.point, self.study))
        if steps:
            stop = self._stop(steps)
            policies, blocks = {"moved": stop.counts, **policies}, [*self._moved(stop)]
        if policies:
            table = decide.counts_table(self.study, policies)
            first = [f"[{each}]" if at - 1 == cell else each for at, each in enumerate(table.rows[0])]
            blocks.append(replace(table, rows=[first, *table.rows[1:]]))
            blocks += [decide.on_rows(self.study)] * self.study.split.test.design.weighted
        return Section("", blocks)

    def _moved(self, stop: Stop) -> list[str]:
        raw = "" if stop.raw_score is None else f", a raw score near {score_text(stop.raw_score, 4)}"
        benefit, settings = PER * stop.counts.net_benefit(stop.threshold), self.study.settings
        worth = [] if self.study.model.of_top_label else [f"net benefit {figure(benefit, places_for(benefit, 1))}"]
        if settings.cost_fp and settings.cost_fn:
            cost = PER * stop.counts.cost(settings.cost_fp, settings.cost_fn)
            worth.append(f"cost {figure(cost, places_for(cost / 10, 0))}")
        return [
            f"Moved to {decide.share_text(stop.threshold)}{raw}, to look: it is not exported.",
            "It carries no promise." + (f" Per {PER:,} cases: {', '.join(worth)}." if worth else ""),
        ]


def movable_point(context: Context) -> MovablePoint:
    study, point = context.study, operating_point(context.study, context.method)
    details = Section(decide.title(point), [*decide.closing(point, study), *decide.curves(point, study)])
    if study.settings.cost_fp:
        priced = costs.section(COSTS.run(study, context.method), context)
        details = Section(priced.title, [*decide.closing(point, study), *priced.blocks[1:]])
    start = point.nearest.threshold if point.nearest else point.threshold
    start = start if start is not None else (point.current and point.current.probability) or 0.5
    shown = point.counts or (point.nearest and point.nearest.counts)
    others = [stop for stop in point.stops if not shown or abs(stop.counts.acted - shown.acted) > 1e-6]
    below = [stop for stop in reversed(others) if stop.threshold <= start]
    return MovablePoint(study, point, below, [stop for stop in others if stop.threshold > start], details)
