"""Parts of the rows whose outcomes differ from those of like scores elsewhere, certainly and by enough to matter.

All rows serve both to find a part and to test it. That is valid because every condition has its share of the level
fixed beforehand, by how many there are like it (weighted Bonferroni). Halving the rows would find far fewer.
"""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.segments.columns import Binned
from tui_calib.calibrators.segments.search import Found, Search, dispersion_of
from tui_calib.data.features import Condition, Features
from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import likelihoods, log_losses
from tui_calib.measures.uncertainty.shifts import ShiftTest
from tui_calib.numerics import Mask, logit
from tui_calib.reading.segments.leaks import leaking, settles_outcome
from tui_calib.study.evidence import NEGLIGIBLE

_PRICE = 2.0
"""Bonferroni's: a test that is one of e times as many needs 2 more of the squared statistic."""
_LEAST_SHIFT, _LEAST_RATIO = math.log(1.5), math.log(1.3)
"""To matter, the odds must be off by half for like scores, and the two plain rates by 1.3, as 44% is from 50.5%."""
_ROUNDS = 5
"""Each takes out one part, or the columns of one that prove to be made from the outcome."""


@dataclass(frozen=True, eq=False)
class Fault:
    """`expected` is the rate that the same scores have in the other rows. `harm` is the share of the log loss lost."""

    condition: Condition
    inside: Mask
    observed: float
    expected: float
    harm: float


def faults(
    rows: Predictions, features: Features, columns: list[Binned], known: list[Mask], level: float, most: int
) -> list[Fault]:
    """For rows whose scores are calibrated on the whole. Each part that is certain joins `known`, matter it or not."""
    found: list[Fault] = []
    leaks: list[str] | None = None
    for _ in range(_ROUNDS):
        if not columns or len(found) >= most:
            break
        test, search = ShiftTest(rows, known), Search(columns, rows.copies, _PRICE)
        search.aim(test.residuals, test.curvature, dispersion_of(test.residuals, test.curvature, rows.copies))
        lead = max(map(search.best, search.families()), key=lambda each: each.score)
        if not np.isfinite(lead.score) or test.statistic(lead.holds())[1] > level / _rivals(lead, len(columns)):
            break
        leaks = leaking(features, rows) if leaks is None else leaks
        if made := _made_from_outcome(lead, rows, features, leaks):
            columns = [column for column in columns if column.name not in (*made, *leaks)]
            continue
        known.append(lead.holds())
        found += filter(None, [_measured(lead.condition, rows, known)])
    return found


def _rivals(lead: Found, columns: int) -> float:
    """The conditions like it. Those on one column share half of the level, and those on two the other half."""
    families = math.comb(columns, len(lead.columns)) * min(columns, 2)
    return families * math.exp(sum(piece.cost for piece in lead.pieces))


def _made_from_outcome(lead: Found, rows: Predictions, features: Features, leaks: list[str]) -> list[str]:
    names, labels = [column.name for column in lead.columns], rows.labels[lead.holds()]
    made = [name for name in names if name in leaks or settles_outcome(features[name], rows)]
    return made or (names if (labels == rows.class_rows.argmin()).all() else [])


def _measured(condition: Condition, rows: Predictions, known: list[Mask]) -> Fault | None:
    """The last of the `known` parts, if it matters."""
    inside, test = known[-1], ShiftTest(rows, known)
    mass = rows.mass * inside
    observed, expected = (float(np.average(each, weights=mass)) for each in (rows.labels, test.without(len(known) - 1)))
    rates = np.clip([observed, expected], 1e-9, 1 - 1e-9)
    if abs(test.shifts[-1]) < _LEAST_SHIFT or np.ptp(logit(rates)) < _LEAST_RATIO:
        return None
    divergence = rates[0] * math.log(rates[0] / rates[1]) + (1 - rates[0]) * math.log((1 - rates[0]) / (1 - rates[1]))
    loss = rows.mass @ log_losses(likelihoods(rows.scores, rows.labels))
    harm = float(mass.sum() * divergence / loss)
    return Fault(condition, inside, observed, expected, harm) if harm >= NEGLIGIBLE else None
