"""The method `segments`: auto, then rules whose number and strength cross-validation picks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.rules import Rule
from tui_calib.calibrators.segments.columns import binned
from tui_calib.calibrators.segments.greedy import MOST_RULES, GreedyFit, log_losses
from tui_calib.calibrators.steps import Affine, LogOdds, Sigmoid, evaluate
from tui_calib.data.drawing import draw_folds
from tui_calib.data.features import named
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, dot, sigmoid

_RANKING_NOTE = "its rules change the ranking, since rows with the same score can get different probabilities"
_NO_RULES_NOTE = "no rule held up in cross-validation, so it is the same as auto"

_TO_LOG_ODDS = LogOdds(1e-9, 1e-9)
_MOST_ROWS_PER_CLASS = 75_000
"""Fitting 42 coefficients to this many rows of each class costs about 0.02% of the log loss, against endless rows."""
_STRENGTHS = (1.0, 0.85, 0.7, 0.5)
"""The factors on all the coefficients that cross-validation chooses from."""
_PRICE_OF_A_RULE = 0.25
"""The held-out log likelihood that each rule must add: of two lists that predict alike, the shorter is read sooner."""
_PATIENCE = 8
"""Cross-validation stops after this many rules without a new best."""
_LEAST_ERRORS = 1.645
"""The standard errors by which the held-out gain must be above 0, since the best of many lists gains by chance.

On 150 simulated files without a fault, this left rules in 4, where one standard error left them in 15."""
_LARGEST_SHIFT = 5.0
"""A factor of 150 on the odds. Forty such shifts stay within what a saved calibrator may hold."""


@dataclass(frozen=True)
class Repair:
    """`gain` is the cross-validated fall in the mean log loss from auto's."""

    fit: Fit
    gain: float


@dataclass(frozen=True)
class _Choice:
    rules: int
    strength: float
    gain: float


class _Sample:
    """The rows that rules are fitted to, with auto's log-odds `z`.

    A large class is sampled. That moves every row's log-odds by the same `offset` (Prentice and Pyke 1979), and a
    kept row `stands_for` several. Weights are divided by `dispersion`, so that a sum's variance is its curvature.
    """

    def __init__(self, rows: Predictions, auto: Fit, rng: np.random.Generator) -> None:
        shares = np.minimum(_MOST_ROWS_PER_CLASS / np.bincount(rows.labels, minlength=2), 1)
        self.rows = rows = rows.take(rng.random(len(rows)) < shares[rows.labels])
        self.offset, self.stands_for = float(np.log(shares[1] / shares[0])), 1 / shares[rows.labels]
        self.z = _TO_LOG_ODDS(np.clip(evaluate(auto.chain, rows.scores), 0, 1))
        self.labels = rows.labels.astype(np.float64)
        self.dispersion = (
            rows.design.dispersion(self.labels - sigmoid(self.z + self.offset)) * rows.clustering.redundancy
        )
        self.columns = [binned(name, column, rows.copies) for name, column in named(rows.features).items()]

    def start(self, copies: Floats) -> GreedyFit:
        mass = copies * self.rows.design.importance / self.dispersion
        return GreedyFit(self.columns, self.z, self.offset, self.labels, mass, copies)


class _Fold:
    """A fit without some of the rows' copies, and what it gains on those."""

    def __init__(self, sample: _Sample, held: Floats) -> None:
        self.fit, self.growing = sample.start(sample.rows.copies - held), True
        self.held = at = np.flatnonzero(held)
        self._z, self._labels = sample.z[at], sample.labels[at]
        self._mass = (held * sample.rows.design.importance * sample.stands_for)[at]
        self._before = log_losses(self._z, self._labels)

    def gains(self, strength: float) -> Floats:
        """For each held-out row, its mass times the log loss saved."""
        after = log_losses(self._z + strength * self.fit.change[self.held], self._labels)
        return self._mass * (self._before - after)


def repair(rows: Predictions, auto: Fit, seed: int, progress: Callable[[float], None]) -> Repair:
    """Rules on the rows' named features. With any, auto's level and slope are fitted again beside them.

    Without that, a rule for one faulty segment would leave all other rows with the compromise that auto made for it.
    """
    rng = np.random.default_rng([seed, 7])
    sample = _Sample(rows, auto, rng)
    choice = _cross_validate(sample, rng, progress)
    fit = sample.start(sample.rows.copies)
    while len(fit.conditions) < choice.rules and fit.grow():
        progress(1.0)
    if not fit.conditions:
        return Repair(Fit(auto.chain, {"rules": 0}, _NO_RULES_NOTE), 0.0)
    for _ in range(3):
        fit.refit()
    level, slope, *shifts = (choice.strength * fit.coefficients).round(3).tolist()
    shifts = np.clip(shifts, -_LARGEST_SHIFT, _LARGEST_SHIFT).tolist()
    rules = tuple(Rule(condition, shift) for condition, shift in zip(fit.conditions, shifts, strict=True) if shift)
    chain = (*auto.chain, _TO_LOG_ODDS, Affine(1 + slope, level), Sigmoid())
    return Repair(Fit(chain, {"rules": len(rules), "a": 1 + slope, "b": level}, _RANKING_NOTE, rules), choice.gain)


def _cross_validate(sample: _Sample, rng: np.random.Generator, progress: Callable[[float], None]) -> _Choice:
    """Each fold searches for its own rules, so the held-out loss pays for the search as well as for the shifts."""
    rows, best = sample.rows, _Choice(0, 1.0, 0.0)
    count, repeats = BinarySample.fold_plan(rows)
    subsets = [subset for _ in range(repeats) for subset in draw_folds(rows, count, rng)]
    folds = [_Fold(sample, subset.astype(np.float64)) for subset in subsets if 0 < subset.sum() < rows.known_rows]
    total = dot(rows.mass, sample.stands_for)
    price = _PRICE_OF_A_RULE * sample.dispersion / float(rows.mass.sum())
    best_gains = np.zeros(len(rows))
    for rules in range(1, MOST_RULES + 1):
        for fold in folds:
            fold.growing = fold.growing and fold.fit.grow()
        for strength in _STRENGTHS:
            gains = np.zeros(len(rows))
            for fold in folds:
                gains[fold.held] += fold.gains(strength) / repeats
            gain = float(gains.sum()) / total
            if gain - price * rules > best.gain - price * best.rules:
                best, best_gains = _Choice(rules, strength, gain), gains
        progress(rules / MOST_RULES)
        if rules - best.rules >= _PATIENCE or not any(fold.growing for fold in folds):
            break
    sure = best_gains.sum() > _LEAST_ERRORS * rows.design.variance(best_gains / rows.mass) ** 0.5
    return best if sure else _Choice(0, 1.0, 0.0)
