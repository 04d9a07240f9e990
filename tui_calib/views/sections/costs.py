"""The threshold that two costs give, and what each policy costs."""

from dataclasses import replace

from tui_calib.analyses.costs import ALWAYS, NEVER, PER, Decision
from tui_calib.text import figure, places_for, score_text
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Block, Chart, Note, Role, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH
from tui_calib.views.sections.context import Context


def _curves(decision: Decision, title: str, *, benefit: bool) -> Chart:
    curves, thresholds = decision.benefits if benefit else decision.costs, decision.thresholds.tolist()
    styles: dict[str, tuple[Role, str]] = {
        ALWAYS: ("other", "a"),
        NEVER: ("other", "n"),
        decision.method: ("chosen", CHOSEN_GLYPH),
    }
    styles[decision.baseline] = "raw", RAW_GLYPH
    own = [float(value) for name, curve in curves.items() if name not in (ALWAYS, NEVER) for value in curve]
    ceiling = min(float(curves[ALWAYS][0]), float(curves[NEVER][0])) * 1.2
    y = linear_axis(title, [0, max(own)] if benefit else [min(own), max(ceiling, min(own) * 1.3)])
    series = [Series("threshold", [decision.threshold] * 2, [y.low, y.high], "guide")]
    for name in sorted(curves, key=lambda each: each == decision.method):
        inside = [
            (x, value) for x, value in zip(thresholds, curves[name].tolist(), strict=True) if y.low <= value <= y.high
        ]
        if inside:
            series.append(
                Series(name, [x for x, _ in inside], [value for _, value in inside], *styles[name], dense=True)
            )
    x = linear_axis("threshold", [0, thresholds[-1]])
    return Chart(title.capitalize(), replace(x, ticks=[(tick, f"{100 * tick:.4g}%") for tick, _ in x.ticks]), y, series)


def section(decision: Decision, context: Context) -> Section:
    rule = f"Act when the probability is above {100 * decision.threshold:.4g}%"
    if not context.study.maps_scores(decision.method):
        rule += f". Under {decision.method}, no single raw score marks that."
    elif decision.raw_score is None:
        rule += f". Under {decision.method}, every score falls on one side of that."
    else:
        side = "below" if decision.acts_below else "above"
        rule += f": under {decision.method}, a raw score {side} {score_text(decision.raw_score, 6)}."
    # Three significant digits of the least cost.
    digits = places_for(min((each.cost for each in decision.policies.values() if each.cost), default=0) / 10, 0)
    blocks: list[Block] = [rule]
    if decision.saving is not None:
        bounds = decision.saving_interval
        interval = f" (95% interval {figure(bounds.low, digits)} to {figure(bounds.high, digits)})" if bounds else ""
        doubt = ", which may be chance" if bounds and not bounds.clear and decision.saving else ""
        blocks.append(
            f"Saving over {decision.baseline}: {figure(decision.saving, digits)} per {PER:,} cases{interval}{doubt}."
        )
    rows = [
        [
            name,
            *(
                f"{count:,.0f}"
                for count in (each.true_positives, each.false_positives, each.false_negatives, each.true_negatives)
            ),
            figure(each.cost, digits),
        ]
        for name, each in decision.policies.items()
    ]
    marked = frozenset({list(decision.policies).index(decision.method)})
    blocks.append(Table(["policy", "hits", "false alarms", "misses", "passes", f"cost per {PER:,}"], rows, marked))
    if context.study.settings.folds:
        blocks.append(Note("The raw score is that of the fit on all rows. The counts come from each fold's own fit."))
    blocks += [_curves(decision, f"cost per {PER:,}", benefit=False), _curves(decision, "net benefit", benefit=True)]
    return Section(f"Costs: {decision.cost_fp:g} for a false alarm, {decision.cost_fn:g} for a miss", blocks)
