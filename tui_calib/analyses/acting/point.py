"""The operating point: a threshold chosen on calibration rows, and what it does on the test rows."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from tui_calib.analyses.acting.costs import crossing
from tui_calib.analyses.acting.counts import Counts, counts_document, intervals_of, unknown_rates
from tui_calib.analyses.acting.current import Current, acts_today, compare
from tui_calib.analyses.acting.stops import Stop, stops_of
from tui_calib.analyses.acting.threshold import Chooser, check_goal, chooser_for, threshold_for
from tui_calib.analyses.analysis import Analysis, Json, entries, require_test_probabilities
from tui_calib.calibrators.actions import is_two_sided
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.steps import descends
from tui_calib.data.edges import reach
from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.memo import remembered
from tui_calib.numerics import Mask
from tui_calib.options.settings import GOALS
from tui_calib.study.calibrator import final_fit
from tui_calib.study.study import Study


@dataclass(frozen=True)
class Nearest:
    """The nearest goal that can be had."""

    value: float
    threshold: float
    counts: Counts


@dataclass(frozen=True)
class Exported:
    """The threshold that an export chooses anew on all its `rows`; without one, the `nearest` goal that they allow."""

    rows: int
    threshold: float | None
    raw_score: float | None
    nearest: float | None


@dataclass(frozen=True)
class OperatingPoint:
    """Act when the probability is above `threshold`, which is when the raw score is beyond `raw_score`.

    Without a `goal` the threshold follows from the costs. It is None, as are the `counts`, if there are none
    either or the goal cannot be had. `idle_folds` found no threshold on the rows outside them.
    """

    method: str
    goal: tuple[str, float] | None
    threshold: float | None
    raw_score: float | None
    acts_below: bool
    counts: Counts | None
    intervals: Mapping[str, Interval | None]
    nearest: Nearest | None
    current: Current | None
    idle_folds: int
    stops: list[Stop]
    of_all_rows: Mapping[str, float | None]
    exported: Exported | None

    @property
    def rates(self) -> dict[str, float | None]:
        return {**self.counts.rates, **self.of_all_rows} if self.counts else {}


def decided_rows(study: Study, method: str) -> Predictions:
    """The test rows as the threshold sees them."""
    events = require_test_probabilities(study, method, "A threshold needs").as_events()
    return events.as_answers() if is_two_sided(study.settings.goal, study.model) else events


def _of_all_rows(study: Study, method: str, threshold: float | None) -> dict[str, float | None]:
    """What the labelled rows cannot give: the share acted on, and no rate that rests on a range without labels."""
    split = study.split
    if split.population is None or threshold is None:
        return {}
    seen = Chooser.of(study, method, split.every, study.outcomes[method].fit).seen
    found: dict[str, float | None] = {
        "share": float(np.average(seen(split.population).scores > reach(threshold), weights=split.population.mass))
    }
    if split.beyond_labels:
        found |= unknown_rates(seen(split.beyond_labels).scores > reach(threshold))
    return found


def operating_point(study: Study, method: str) -> OperatingPoint:
    settings, goal = study.settings, study.settings.goal
    check_goal(settings, study.model)
    events = decided_rows(study, method)
    today = None if settings.current is None else acts_today(study, method, settings.current)
    nearest, acts, idle_folds = None, None, 0
    if goal is None:
        threshold = threshold_for(study, method)
    else:
        chooser = chooser_for(study, method)
        threshold = chooser.threshold(*goal)
        if threshold is None and (offer := chooser.nearest(*goal)):
            offered, idle_folds = _acts(study, method, events, offer[1], settle=True)
            nearest = Nearest(*offer, Counts.of(events, offered))
    if threshold is not None:
        acts, idle_folds = _acts(study, method, events, threshold)
    of_all = _of_all_rows(study, method, threshold)
    intervals = {} if acts is None or settings.no_intervals else intervals_of(events, acts) | dict.fromkeys(of_all)
    return OperatingPoint(
        method,
        goal,
        threshold,
        None if threshold is None else raw_score_at(study, method, threshold),
        study.model.event is not None and descends(study.outcomes[method].fit.chain),
        None if acts is None else Counts.of(events, acts),
        intervals,
        nearest,
        None if today is None else compare(study, method, events, today, acts),
        idle_folds,
        stops_of(study, method, Forecast.of_rows(events) if is_two_sided(goal, study.model) else None),
        of_all,
        _exported(study, method, *goal) if goal and study.plan.refits else None,
    )


@remembered
def _exported(study: Study, method: str, goal: str, value: float) -> Exported | None:
    if not (final := final_fit(study, method, True)).refit:
        return None
    chooser = chooser_for(study, method, final.rows, final.fit)
    threshold = chooser.threshold(goal, value)
    if threshold is not None:
        return Exported(final.rows.rows, threshold, raw_score_at(study, method, threshold, final.fit), None)
    nearest = chooser.nearest(goal, value)
    return Exported(final.rows.rows, None, None, nearest and nearest[0])


def acted_on(study: Study, method: str, policy: str, threshold: float | None) -> Mask:
    """The test rows that the policy chosen, nearest, today or moved acts on. All but today's have a `threshold`."""
    if threshold is None:
        return acts_today(study, method, study.settings.current or 0.0)
    events = decided_rows(study, method)
    if policy == "moved":
        return events.scores > reach(threshold)
    return _acts(study, method, events, threshold, settle=policy == "nearest")[0]


def raw_score_at(study: Study, method: str, threshold: float, fit: Fit | None = None) -> float | None:
    fit, two_sided = fit or study.outcomes[method].fit, is_two_sided(study.settings.goal, study.model)
    one_cut = fit.follows_score(study.model) and study.maps_scores(method) and not two_sided
    return crossing(study, fit.chain, threshold) if one_cut else None


def _acts(
    study: Study, method: str, events: Predictions, threshold: float, *, settle: bool = False
) -> tuple[Mask, int]:
    """The test rows that are acted on, and the number of folds that had no threshold.

    Under folds, every row helped to choose `threshold`. So each fold gets its own, from the others, as it gets its fit.
    With `settle`, that may be for the nearest goal that they can have. Where they give none, the fold takes the safe
    side: all its rows for a recall, and otherwise none.
    """
    folds, goal = study.split.folds, study.settings.goal
    if folds is None or goal is None:
        return events.scores > reach(threshold), 0
    acts, idle = np.zeros(len(events), dtype=np.bool_), 0
    fits = study.outcomes[method].fold_fits or [study.outcomes[method].fit] * len(folds.held)
    for held, rest, fit in zip(folds.held, folds.rests(), fits, strict=True):
        chooser = Chooser.of(study, method, rest, fit)
        own = chooser.threshold(*goal)
        if own is None and settle and (offer := chooser.nearest(*goal)):
            own = offer[1]
        acts[held] = goal[0] == "recall" if own is None else events.scores[held] > reach(own)
        idle += own is None
    return acts, idle


def point_document(point: OperatingPoint) -> Json:
    nearest, current = point.nearest, point.current
    name, value = point.goal or (None, None)
    keys = ("added", "added_events", "dropped", "dropped_events", "saving", "saving_interval")
    switch = {"switch": current and current.switch and entries(current.switch, *keys)}
    return {
        "method": point.method,
        "target": name,
        "value": value,
        **entries(point, "threshold", "raw_score", "acts_below"),
        **counts_document(point.counts) | point.rates,
        "intervals": dict(point.intervals),
        "nearest": nearest
        and {"value": nearest.value, "threshold": nearest.threshold, **counts_document(nearest.counts)},
        "exported": point.exported and asdict(point.exported),
        "current": current and entries(current, "raw_score", "probability") | counts_document(current.counts) | switch,
    }


DECIDE: Analysis[OperatingPoint] = Analysis(
    "decide",
    operating_point,
    asked=lambda study, _: study.settings.goal or study.settings.current is not None,
    document=lambda found, _: {"operating_point": point_document(found)},
    settings=dict.fromkeys((*GOALS, "current")),
    needs="target",
)
