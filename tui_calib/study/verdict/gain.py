"""The share of the log loss that calibration saves: as measured, at most, and how many rows would tell."""

import math

import numpy as np

from tui_calib.measures.uncertainty.intervals import interval
from tui_calib.numerics import EPSILON
from tui_calib.study.evidence import Evidence, Gain
from tui_calib.study.study import Study

RULED_OUT = 0.005
"""To leave a model alone, the rows must rule out this gain. Ruling out `WORTHWHILE` itself would take some 50,000
rows of a 2% event, for a loss that hardly anyone would notice."""
_ONE_SIDED = 1.645
_TELLING_NATS = 5.0
"""A gain in log likelihood that a test of level and slope finds four times in five: half its noncentrality, 9.6."""


def gain_on_test_rows(evidence: Evidence, method: str, since: str) -> Gain | None:
    """Of `method` over `since`, from paired draws. None if the groups are too few to resample."""
    if evidence.change(method, since, "log_loss") is None:
        return None
    ours, theirs = (max(evidence.values[name]["log_loss"] or 0.0, EPSILON) for name in (method, since))
    our_draws, their_draws = (np.maximum(evidence.draws[name]["log_loss"], EPSILON) for name in (method, since))
    bounds = interval(1 - our_draws / their_draws)
    return Gain(1 - ours / theirs, *bounds) if bounds else None


def recommended_gain(study: Study) -> Gain | None:
    """On the test rows, unless it is raw that is recommended."""
    method, evidence = study.recommended, study.evidence
    if method is None or method == study.raw.name or evidence is None:
        return None
    return gain_on_test_rows(evidence, method, study.baseline.name)


def _nat(study: Study, evidence: Evidence) -> float:
    """One unit of log likelihood on independent, unweighted rows, as a share of raw's total log loss.

    Weights w multiply it by sum(w² r²) / sum(w r²), with residuals r, and groups by their design effect.
    """
    rows, events = study.split.test, study.evaluator.as_events(study.raw) if study.split.test.design.weighted else None
    dispersion = rows.design.dispersion(events.labels - events.scores) if events else 1.0
    loss = max(evidence.values[study.raw.name]["log_loss"] or 0.0, EPSILON)
    return dispersion * rows.clustering.effect / (loss * float(rows.mass.sum()))


def gain_ceiling(study: Study, evidence: Evidence) -> float:
    """An upper 95% bound on what the right level and slope would gain.

    A fit's own interval cannot give this: on few rows a fit stays near raw, and so surely gains little. A fault of d
    standard errors costs d² / 2 of log likelihood. Here d² is estimated by level² + slope² - 1, since the second
    direction adds 1 by chance, and d is then raised by 1.645.
    """
    noise = evidence.noise[study.raw.name]
    distance = math.sqrt(max(noise.level**2 + noise.slope**2 - 1, 0))
    return (distance + _ONE_SIDED) ** 2 / 2 * _nat(study, evidence)


def rows_to_settle(study: Study, evidence: Evidence, gain: Gain | None) -> int:
    """About how many rows would prove the gain seen or rule out `RULED_OUT`: twice these at least, to two digits."""
    sought = max(gain.value if gain else 0.0, RULED_OUT)
    rows = round(study.split.test.rows * max(_TELLING_NATS * _nat(study, evidence) / sought, 2))
    return round(rows, 2 - len(str(rows)))
