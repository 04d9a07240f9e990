"""The raw cut-off in use today, beside the new threshold."""

from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.acting.costs import PER
from tui_calib.analyses.acting.counts import Counts
from tui_calib.calibrators.steps import descends, evaluate
from tui_calib.data.edges import reach
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.mention import option
from tui_calib.numerics import Mask, dot
from tui_calib.study.study import Study


@dataclass(frozen=True)
class Switch:
    """The test rows that the new threshold adds to those acted on, and drops from them.

    With costs, `saving` is per 1,000 cases, and its interval is paired. The new threshold `beats_one_rule` if
    it costs less than both acting on all rows and acting on none.
    """

    added: float
    added_events: float
    dropped: float
    dropped_events: float
    saving: float | None
    saving_interval: Interval | None
    beats_one_rule: bool


@dataclass(frozen=True)
class Current:
    """It acts beyond `raw_score`, on the side where events are likelier. `probability` is that score, calibrated."""

    raw_score: float
    probability: float | None
    counts: Counts
    switch: Switch | None


def acts_today(study: Study, method: str, raw_score: float) -> Mask:
    scale, scores = study.model.scale, study.split.test.scores
    if scale.bounded and scale.out_of_range(np.array(raw_score)):
        raise CalibrationError(f"{option('current')} is a raw score, so {scale.rule}; got {raw_score:g}.")
    sign = -1 if descends(study.outcomes[method].fit.chain) else 1
    return sign * scores > scale.held(reach(sign * raw_score))


def compare(study: Study, method: str, events: Predictions, before: Mask, after: Mask | None) -> Current:
    """`before` and `after` mark the test rows acted on today and under the new threshold, if there is one."""
    raw_score, probability = float(study.settings.current or 0), None
    if study.maps_scores(method):
        chain = study.outcomes[method].fit.chain
        probability = float(evaluate(chain, np.array([study.model.scale.held(raw_score)]))[0])
    switch = None if after is None else _switch(study, events, before, after)
    return Current(raw_score, probability, Counts.of(events, before), switch)


def _switch(study: Study, events: Predictions, before: Mask, after: Mask) -> Switch:
    added, dropped = Counts.of(events, after & ~before), Counts.of(events, before & ~after)
    settings, saving, bounds, useful = study.settings, None, None, True
    if settings.cost_fp and settings.cost_fn:
        worth = PER * np.where(events.labels == 1, settings.cost_fn, -settings.cost_fp)
        saved = (1.0 * after - before) * worth
        useful = dot(events.mass, after * worth) > max(dot(events.mass, worth), 0)
        saving = float(np.average(saved, weights=events.mass))
        bounds = None if settings.no_intervals else events.design.mean_interval(saved)
    return Switch(added.acted, added.true_positives, dropped.acted, dropped.true_positives, saving, bounds, useful)
