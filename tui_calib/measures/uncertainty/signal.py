"""Whether the raw scores say anything about the outcome, in any direction or shape.

Every test compares the mean of some function of the score's rank between the positive and the negative rows. For
the rank itself, that difference is AUC - 0.5 (Mann and Whitney). Nothing is fitted, so any rows may be used.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.data.drawing import thinned
from tui_calib.data.predictions import Predictions
from tui_calib.measures.ties import class_probabilities, with_ties
from tui_calib.memo import remembered
from tui_calib.numerics import Floats

WEAK_AUC = 0.55
"""Signal is called absent only where an AUC this high, or as far below 0.5, is ruled out."""
_Z_RULED_OUT = 1.645
"""Two one-sided tests at 5%: a model of `WEAK_AUC` is called signal-free at most one time in twenty."""
_Z_TREND, _SHAPE_LEVEL = 2.576, 0.01
"""A trend is looked for at the 1% level, and all other shapes together at 1%."""
_PER_BAND = 5
"""The rows of the rarer outcome that a band should expect, by the usual rule for a chi-square test."""
_TAIL = 0.02
_MOST_ROWS, _MOST_SCORES = 100_000, 2_000_000
"""A sample this large gives the AUC to within 0.004, in a few hundredths of a second.
With many classes the AUC is a mean over them all, so fewer rows do, and their ranks take less memory."""


@dataclass(frozen=True)
class Signal:
    """`kind` is trend (the AUC is not 0.5), shape (some other relation), or one of three ways to find neither:
    constant scores, absent (even a weak trend is ruled out) and unproven (the rows are too few for that).

    `auc` is of `rows` rows, and `chance` is how far from 0.5 it strays one time in a hundred without any signal.
    """

    kind: Literal["trend", "shape", "constant", "absent", "unproven"]
    auc: float
    chance: float
    rows: int


class _Ranks:
    """One yes-or-no outcome against the mid-ranks of its scores, which run from 0 to 1."""

    def __init__(self, rows: Predictions) -> None:
        self.rows = rows
        slot = np.unique(rows.scores, return_inverse=True)[1]
        share = np.bincount(slot, rows.mass) / rows.mass.sum()
        self.ranks: Floats = (np.cumsum(share) - share / 2)[slot]
        self.signs: Floats = (np.array([-1, 1]) / rows.design.per_class(rows.mass))[rows.labels]
        self.rarer = float(rows.design.effective_class_rows.min()) / rows.clustering.redundancy
        self.trend, self.trend_error = self.difference(self.ranks)

    def difference(self, values: Floats) -> tuple[float, float]:
        """The positives' mean of `values` less the negatives', and its standard error were there no signal.

        The variance is that of shuffled labels or, with weights that follow the score, the sandwich's if it is
        larger; times the design effect of the groups.
        """
        rows = self.rows
        centred = values - np.average(values, weights=rows.mass)
        squares = rows.design.squares * self.signs**2
        variance = float(squares.sum() * np.average(centred**2, weights=rows.mass))
        if rows.design.weighted:
            variance = max(variance, float(squares @ centred**2))
        # Around each class's own mean, or the signal itself would pass for clustering.
        means = rows.design.per_class(rows.mass * centred) / rows.design.per_class(rows.mass)
        effect = rows.design.effect(self.signs * (centred - means[rows.labels]))
        return float(means[1] - means[0]), math.sqrt(variance * effect)

    def _squared_z(self, values: Floats) -> float:
        difference, error = self.difference(values)
        return (difference / error) ** 2 if np.ptp(values) > 1e-9 and error else 0.0

    def shape_p_value(self) -> float:
        """Bonferroni over a slope, a U, and Pearson's chi-square on up to ten equal bands and the two tails."""
        from scipy.special import chdtrc

        count = min(int(self.rarer / _PER_BAND), 10)
        if count < 2:
            return 1.0
        tails = [_TAIL, 1 - _TAIL] if self.rarer * _TAIL >= _PER_BAND else []
        band = np.searchsorted(np.sort([*np.arange(1, count) / count, *tails]), self.ranks)
        shares = np.bincount(band, self.rows.mass) / self.rows.mass.sum()
        held = np.flatnonzero(shares)
        pearson = sum(self._squared_z((band == at) * 1.0) * (1 - shares[at]) for at in held)
        tests = [
            (1, self._squared_z(self.ranks)),
            (1, self._squared_z((self.ranks - 0.5) ** 2)),
            (max(len(held) - 1, 1), pearson),
        ]
        return len(tests) * min(float(chdtrc(freedom, statistic)) for freedom, statistic in tests)


def _sample(rows: Predictions) -> Predictions:
    """Rows drawn from each class, which leaves the AUC as it is and keeps all of a rare class."""
    classes = len(rows.model.classes)
    most = min(_MOST_ROWS, _MOST_SCORES // classes)
    if len(rows) <= most or rows.counts is not None:
        return rows
    return rows.at(thinned(rows, [max(most // classes, 1)] * classes))


@remembered
def signal(rows: Predictions) -> Signal | None:
    """None if all rows have one outcome. Multiclass: each class against the rest, and the macro mean of their AUCs."""
    rows = _sample(rows)
    present = np.flatnonzero(rows.class_rows)
    if len(present) < 2:
        return None
    if not np.ptp(rows.scores, axis=0).any():
        return Signal("constant", 0.5, 0.0, rows.rows)
    if rows.model.multiclass:
        p = class_probabilities(raw_chain(rows.model), rows.scores)
        questions = [_Ranks(rows.binary(with_ties(p[:, label]), rows.labels == label)) for label in present]
    else:
        questions = [_Ranks(rows)]
    count = len(questions)
    trend = sum(each.trend for each in questions) / count
    # A row's probabilities sum to 1, so K classes hold only K - 1 independent AUCs.
    error = math.sqrt(sum(each.trend_error**2 for each in questions) / count / max(count - 1, 1))
    measured = (0.5 + trend, _Z_TREND * error, rows.rows)
    if abs(trend) > _Z_TREND * error + 1e-12:
        return Signal("trend", *measured)
    if any(each.shape_p_value() * count <= _SHAPE_LEVEL for each in questions):
        return Signal("shape", *measured)
    # Heavy ties shrink the error, however few the rows: there must also be enough to have looked for a shape.
    enough = max(each.rarer for each in questions) >= 10 * _PER_BAND
    ruled_out = enough and abs(trend) + _Z_RULED_OUT * error < WEAK_AUC - 0.5
    return Signal("absent" if ruled_out else "unproven", *measured)
