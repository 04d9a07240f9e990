"""The share of the log loss that calibration saves: as measured, at most, and how many rows would tell."""

import math

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import likelihoods
from tui_calib.measures.uncertainty.calibration_test import calibration_test
from tui_calib.measures.uncertainty.intervals import interval
from tui_calib.memo import remembered
from tui_calib.numerics import EPSILON, Z95, Floats
from tui_calib.study.evidence import Evidence, Gain
from tui_calib.study.study import Study

RULED_OUT = 0.005
"""To leave a model alone, the rows must rule out this gain. Ruling out `WORTHWHILE` itself would take some 50,000
rows of a 2% event, for a loss that hardly anyone would notice."""
_ONE_SIDED = 1.645
_LEAST_ROWS = 100
"""However few the rows, a certainty that was wrong costs as much as a miss at 1%."""
_TELLING_NATS = 5.0
"""A gain in log likelihood that a test of level and slope finds four times in five: half its noncentrality, 9.6."""


def least_likelihood(rows: Predictions, *, floored: bool) -> float:
    """What a row's outcome is taken to have been given at least, for the verdict's gain.

    Once a score of exactly 0 or 1 is wrong, the log loss rests on its arbitrary floor: one such row costs as much as
    a hundred others. n rows cannot tell a chance of 1 / n from 0, so that is then the floor.
    """
    return 1 / max(rows.independent_rows, _LEAST_ROWS) if floored else EPSILON


def gain_of_losses(rows: Predictions, losses: Floats, of_fit: float = 0.0) -> Gain | None:
    """From each row's loss b before and a after: 1 - R, for R = mean(a) / mean(b).

    Its interval is that of mean(a - R b) / mean(b), the ratio's linearisation. None on fewer than two units.
    `of_fit` is any variance of mean(a) that the rows' spread does not show.
    """
    before, after = (max(float(each), EPSILON) for each in np.average(losses, axis=1, weights=rows.mass))
    ratio = after / before
    bounds = rows.design.mean_interval((losses[1] - ratio * losses[0]) / before)
    if bounds is None:
        return None
    reach = math.hypot((bounds[1] - bounds[0]) / 2, Z95 * math.sqrt(of_fit) / before)
    return Gain(1 - ratio, 1 - ratio - reach, min(1 - ratio + reach, 1.0))


@remembered
def gain_on_test_rows(study: Study, method: str, since: str) -> Gain | None:
    """Of `method` over `since`, from paired draws. None if the groups are too few to resample."""
    evidence, rows = study.evidence, study.split.test
    if evidence is None or evidence.change(method, since, "log_loss") is None:
        return None
    pair = [scored for name in (since, method) if (scored := study.outcomes.get(name, study.baseline).scored)]
    if any(each.floored_rows for each in pair):
        given = np.array([likelihoods(each.row_probabilities(), rows.labels) for each in pair])
        return gain_of_losses(rows, -np.log(np.maximum(given, least_likelihood(rows, floored=True))))
    ours, theirs = (max(evidence.values[name]["log_loss"] or 0.0, EPSILON) for name in (method, since))
    our_draws, their_draws = (np.maximum(evidence.draws[name]["log_loss"], EPSILON) for name in (method, since))
    bounds = interval(1 - our_draws / their_draws)
    return Gain(1 - ours / theirs, *bounds) if bounds else None


def recommended_gain(study: Study) -> Gain | None:
    """On the test rows, unless it is raw that is recommended."""
    method = study.recommended
    return gain_on_test_rows(study, method, study.baseline.name) if method and method != study.raw.name else None


def _nat(study: Study, evidence: Evidence) -> float:
    """One unit of log likelihood on independent, unweighted rows, as a share of raw's total log loss.

    Weights w multiply it by sum(w² r²) / sum(w r²), with residuals r, and groups by their design effect.
    """
    rows, events = study.split.test, study.evaluator.as_events(study.raw) if study.split.test.design.weighted else None
    dispersion = rows.design.dispersion(events.labels - events.scores) if events else 1.0
    floored = study.raw.scored.floored_rows / rows.known_rows if study.raw.scored else 0.0
    excess = floored * math.log(least_likelihood(rows, floored=True) / EPSILON)
    measured = evidence.values[study.raw.name]["log_loss"] or 0.0
    loss = max(measured - excess, measured / 10, EPSILON)
    total = float(rows.mass.sum()) if rows.design.weighted else rows.known_rows
    return dispersion * rows.clustering.effect / (loss * total)


def gain_ceiling(study: Study, evidence: Evidence) -> float:
    """An upper 95% bound on what the right level and slope would gain.

    A fit's own interval cannot give this: on few rows a fit stays near raw, and so surely gains little. A fault of d
    standard errors costs d² / 2 of log likelihood. Here d² is estimated by level² + slope² - 1, since the second
    direction adds 1 by chance, and d is then raised by 1.645.
    """
    assert study.raw.forecast
    test = calibration_test(study.raw.forecast)
    distance = math.sqrt(max(test.level**2 + test.slope**2 - 1, 0))
    return (distance + _ONE_SIDED) ** 2 / 2 * _nat(study, evidence)


def rows_to_settle(study: Study, evidence: Evidence, gain: Gain | None) -> int:
    """About how many rows would prove the gain seen or rule out `RULED_OUT`: twice these at least, to two digits."""
    sought = max(gain.value if gain else 0.0, RULED_OUT)
    rows = round(study.split.test.rows * max(_TELLING_NATS * _nat(study, evidence) / sought, 2))
    return round(rows, 2 - len(str(rows)))
