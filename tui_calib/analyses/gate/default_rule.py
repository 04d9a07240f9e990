"""The gate's own rule: the probabilities are wrong beyond chance, and by enough to matter.

A calibrator is itself an estimate. So the batch is compared, band by band, with as many rows as the fit had there,
whose outcomes are just as predicted. Raw probabilities were fitted on nothing here, and count as exact.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tui_calib.analyses.gate.part import Part
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.rules import total_shift
from tui_calib.data.edges import reaches
from tui_calib.data.predictions import Predictions
from tui_calib.measures.ties import as_ranked
from tui_calib.measures.uncertainty import change
from tui_calib.measures.uncertainty.calibration_test import COARSEST, calibration_test
from tui_calib.measures.uncertainty.change import Counts
from tui_calib.numerics import Ints, sums_by
from tui_calib.study.verdict.classes import testable
from tui_calib.study.verdict.diagnosis import class_bias, name_fault

TOLERANCE = 1.25
"""Odds within this factor do not matter: 12% for 10%. The verdict calls a slope within the same factor mild."""
_EXACT = 1000
"""A sample this many times the batch adds no noise to speak of."""
_WEIGHTED_FIT = 0.6
"""A weighted fit is noisier than its rows' cells say. At full worth, downsampled files gave 0.4% false alarms."""
_SHIFTS = 5
"""Ranges of the rules' total shift. More would leave cells too small to tell anything."""
_POWER = 0.9
_SURELY_BEYOND = 1.3
"""At the tolerance itself, even millions of rows fail only half of the time."""


@dataclass(frozen=True)
class Finding:
    """`factor` is how far the odds are off, typically, and `detectable` a rise of the rarer outcome's that would fail.

    `fault` says what is wrong, if it is beyond both chance and the tolerance.
    """

    p_value: float
    factor: float
    detectable: float
    beyond_chance: bool
    fault: str


def _fitted(saved: Calibrator | None) -> float:
    """The share of the reference's rows that the fit saw, or 0 if there was no fit. An older file gives a bound."""
    if saved is None or saved.reference is None or saved.method == RAW.name:
        return 0.0
    fitted, tested = (saved.origin.get(name) or 0 for name in ("fitted_rows", "test_rows"))
    share = saved.reference.fitted or (fitted / (fitted + tested) if fitted else 0.5)
    return share * (_WEIGHTED_FIT if saved.reference.variances else 1)


def _departure(events: Predictions, band: Ints, fit: Counts | None, level: float) -> tuple[float, float, float]:
    """The p-value, the size and the standard error of the outcomes' departure from the probabilities, in log-odds.

    With O events where E are expected with the variance V, the size is the root mean square of the bands' shifts:
    √(Σ (O - E)² / (V + |O - E| / 2) / Σ V). The added half keeps a band of near certainties from deciding it alone.
    """
    bands, p = int(band.max()) + 1 if fit is None else len(fit.rows), events.scores
    ours = Counts.in_bands(events, band, bands, level, given=True)
    mass, observed, expected, variance, zeros, ones = (
        sums_by(band, events.mass * each, bands) for each in (1, events.labels, p, p * (1 - p), p == 0, p == 1)
    )
    # A probability of exactly 0 or 1 stands for any that rounds to it.
    expected = np.clip(observed, expected - ones * COARSEST / 2, expected + zeros * COARSEST / 2)
    gap, rate = np.abs(observed - expected), np.clip(expected / np.maximum(mass, 1e-300), 0, 1)
    size = math.sqrt(np.sum(gap**2 / (variance + gap / 2 + 1e-300)) / (variance.sum() + 1e-300))
    rows = (_EXACT * ours.rows if fit is None else fit.rows) * (mass > 0)
    cells = np.array([rate, 1 - rate]) * rows
    theirs = Counts(rows, cells[0], None if fit is None or fit.variances is None else cells * fit.units)
    return change.p_value("calibration", ours, theirs), size, change.shift_error(ours, theirs)


def _bands(rows: Predictions, saved: Calibrator | None) -> tuple[Ints, Counts | None]:
    """Each row's cell, and the fit's rows in each. Rules divide the bands, or their errors could cancel in one."""
    band, fit = _score_bands(rows, saved)
    if not (saved and saved.rules):
        return band, fit
    shifts, slot = np.unique(total_shift(saved.rules, rows.features or {}, len(rows)), return_inverse=True)
    cell = band * _SHIFTS + slot * _SHIFTS // len(shifts)
    if fit is None:
        return cell, None
    # The fit is taken to have had the same mix within each band.
    mix = sums_by(cell, rows.mass, len(fit.rows) * _SHIFTS).reshape(-1, _SHIFTS)
    mix /= np.maximum(mix.sum(axis=1, keepdims=True), 1e-300)
    variances = None if fit.variances is None else (fit.variances[..., None] * mix).reshape(2, -1)
    return cell, Counts((fit.rows[:, None] * mix).ravel(), (fit.events[:, None] * mix).ravel(), variances)


def _score_bands(rows: Predictions, saved: Calibrator | None) -> tuple[Ints, Counts | None]:
    """A band of the raw score in which the fit had no rows joins the next."""
    ranked, share = as_ranked(rows), _fitted(saved)
    if not (share and saved and saved.reference):
        return np.searchsorted(reaches(change.band_edges(ranked)), ranked.scores), None
    stored = Counts.stored(saved.reference)
    filled = np.flatnonzero(stored.rows)
    into = np.minimum(np.searchsorted(filled, np.arange(len(stored.rows))), len(filled) - 1)
    return into[np.searchsorted(reaches(saved.reference.edges), ranked.scores)], stored.merged(into).scaled(share)


def _biased_class(part: Part, level: float) -> tuple[float, str]:
    """The least p-value of a class's share, times their number; and a sentence on the worst that fails."""
    rows, scored, reference = part.labelled, part.scored, part.saved and part.saved.reference
    assert rows and scored
    if not (labels := testable(scored.each_class)):
        return 1.0, ""
    p, top, share, found = scored.row_probabilities(), rows.scores.argmax(axis=1), _fitted(part.saved), {}
    mix = rows.class_shares * sum(reference.rows) if reference else rows.class_shares
    mix = np.array(reference.classes) if reference and reference.classes else mix
    for label in labels:
        fit = Counts(np.array([max(mix.sum() - mix[label], 0), mix[label]]) * share, np.zeros(2)) if share else None
        events = rows.binary(p[:, label].clip(0, 1), rows.labels == label)
        found[label] = _departure(events, (top == label).view(np.int8), fit, level / len(labels))
    failing = [(size, k) for k, (p_value, size, _) in found.items() if _fails(p_value * len(labels), size, level)]
    sentence = class_bias(scored.each_class[max(failing)[1]]).sentence if failing else ""
    return min(each[0] for each in found.values()) * len(labels), sentence


def _fails(p_value: float, size: float, level: float) -> bool:
    return p_value <= level and size >= math.log(TOLERANCE)


def judge(part: Part) -> Finding | None:
    """None without labels or probabilities. Of several classes, the top label and the classes share the level."""
    if not (part.labelled and part.scored):
        return None
    model = part.rows.model
    level = part.level / model.task.tests
    p_value, size, error = _departure(part.events, *_bands(part.labelled, part.saved), level)
    of_classes, fault = _biased_class(part, level)
    if _fails(p_value, size, level) and not fault:
        fault = name_fault(model, calibration_test(part.scored.forecast))[1] + "."
    # On the square-root scale, where a count's error does not depend on the count. The test has two directions.
    reach = (math.sqrt(-2 * math.log(level)) + NormalDist().inv_cdf(_POWER)) * error
    p_value = min(p_value, of_classes)
    return Finding(
        min(p_value * model.task.tests, 1.0),
        math.exp(min(size, 50)),
        max((1 + reach / 2) ** 2, _SURELY_BEYOND),
        p_value <= level,
        fault,
    )
