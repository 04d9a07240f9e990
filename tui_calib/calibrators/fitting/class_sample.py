"""A multiclass model's calibration rows, prepared once for every method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tui_calib.calibrators.choices import HOTTEST, UNLIFTED_LOG
from tui_calib.calibrators.fitting.binary_sample import Pool
from tui_calib.calibrators.fitting.newton import minimise, pack
from tui_calib.calibrators.steps import Chain, Log, Normalise, Softmax, evaluate
from tui_calib.data.model import MultipleChoice
from tui_calib.data.predictions import Predictions
from tui_calib.data.scales import ABSENT_LOGIT
from tui_calib.numerics import Floats, Ints, dot, sum_chunks

_START_VALUES = 1 << 20
"""The temperature is first fitted to about this many scores, so that few passes over all of them are needed."""
_MASKED_LOGITS, _MASKED_MARGINS = 1000, 300
"""Beyond the 745 that a probability can show, and that many times the top class's usual lead. Masks start at -1e4."""
_BLOCK_VALUES = 1 << 21
"""Held-out rows are predicted 16 MB at a time, since only one probability of each row is kept."""


@dataclass(frozen=True, eq=False)
class ClassSample:
    """Scores (n, K) with their labels and mass. `to_logit` leads from the scores to logits."""

    scores: Floats
    labels: Ints
    outcome_mass: Floats
    to_logit: Chain
    head: Chain = ()
    multiple_choice: bool = False

    @classmethod
    def of(cls, predictions: Predictions) -> "ClassSample":
        scores, to_logit = predictions.scores, tuple[Log, ...]()
        choices = isinstance(predictions.model, MultipleChoice)
        if predictions.model.kind != "logit":
            smallest = float(scores.min(where=scores > 0, initial=0.5)) if scores.min() == 0 else 0.0
            to_logit = (UNLIFTED_LOG if choices else Log(max(smallest, 1e-300)),)
        mass = predictions.mass / predictions.clustering.redundancy
        return cls(scores, predictions.labels, mass, to_logit, multiple_choice=choices)

    @property
    def to_probability(self) -> Chain:
        return (Normalise(),) if self.to_logit else (Softmax(),)

    @property
    def baseline(self) -> Chain:
        """What calibration has to beat: the scores as they are."""
        return self.to_probability

    @cached_property
    def z(self) -> Floats:
        z = evaluate(self.to_logit, self.scores)
        return np.where(self.scores > 0, z, ABSENT_LOGIT) if self.multiple_choice and self.to_logit else z

    @cached_property
    def thinned(self) -> slice:
        """Evenly spread rows, for work that does not need them all."""
        return slice(None, None, max(1, self.scores.size // _START_VALUES))

    @cached_property
    def spread(self) -> float:
        """The typical distance between a row's highest and mean logit."""
        z = self.z[self.thinned]
        gaps = z.max(axis=1) - z.mean(axis=1, where=z > ABSENT_LOGIT if self.multiple_choice else True)
        return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0

    @cached_property
    def _shortfall(self) -> Floats:
        """How far the true class's logit is below the highest."""
        return np.asarray(self.z.max(axis=1) - self.z[np.arange(len(self.labels)), self.labels])

    @cached_property
    def mass(self) -> Floats:
        """For the fits: without the rows whose true class was masked, as with a logit of -1e9.

        Their log loss is at its floor under any useful temperature, yet one of them would flatten the whole fit.
        """
        if self._shortfall.max(initial=0) <= _MASKED_LOGITS:
            return self.outcome_mass
        second, top = np.partition(self.z[self.thinned], -2, axis=1)[:, -2:].T
        masked = self._shortfall > max(_MASKED_LOGITS, _MASKED_MARGINS * float(np.median(top - second)))
        return self.outcome_mass if 2 * masked.sum() >= len(masked) else self.outcome_mass * ~masked

    @cached_property
    def separated(self) -> bool:
        """Whether the top class is right in every row, so that no temperature is low enough."""
        return not self._shortfall[self.mass > 0].any()

    @cached_property
    def inverse_temperature(self) -> float:
        """The 1/T of least log loss. Under separation, one row's worth of each label goes to the rest."""
        smoothing = 1 / (float(self.mass.sum()) + 2) if self.separated else 0.0

        def solve(start: Floats, rows: slice) -> Floats:
            arrays = self.z[rows], self.labels[rows], self.mass[rows]

            def objective(theta: Floats) -> Floats:
                terms = sum_chunks(lambda *part: _terms(theta[0] / self.spread, smoothing, *part), *arrays)
                return terms / self.spread ** np.arange(3.0)

            return minimise(objective, start, np.array([1e-6]))

        theta = solve(np.ones(1), self.thinned)
        if self.thinned.step > 1:
            theta = solve(np.minimum(theta, 1e3), slice(None))
        least = 1 / HOTTEST if self.multiple_choice and self.to_logit else 0.0
        return max(float(theta[0]) / self.spread, least)

    @staticmethod
    def fold_plan(predictions: Predictions) -> tuple[int, int]:
        """Folds and repeats. These rows cannot be pooled into cells, so each fold costs a whole fit.

        Hence no repeats, and above two million scores, where half of the rows are plenty, only two folds.
        """
        return (5 if predictions.scores.size <= 2_000_000 else 2), 1

    def pooling(self, predictions: Predictions, cells: int = 0) -> "tuple[Pool, Callable[[Floats], ClassSample]]":
        """As a binary sample's, but each row stays a cell of its own.

        Of two folds, each trains on the rows that the other holds out, so they share those copies of the scores.
        """
        copies: dict[bytes, Floats] = {}

        def sample(mass: Floats) -> ClassSample:
            rows = np.flatnonzero(mass)
            scores = copies.get(rows.tobytes())
            if scores is None:
                scores = self.scores[rows]
            if self.fold_plan(predictions)[0] == 2:
                copies[rows.tobytes()] = scores
            return replace(self, scores=scores, labels=self.labels[rows], outcome_mass=mass[rows])

        return np.asarray, sample

    def likelihoods(self, chain: Chain) -> Floats:
        """The probability that `chain` gives to each row's true class."""
        count = self.scores.size // _BLOCK_VALUES + 1
        blocks = zip(np.array_split(self.scores, count), np.array_split(self.labels, count), strict=True)
        return np.concatenate([evaluate(chain, scores)[np.arange(len(labels)), labels] for scores, labels in blocks])


def _terms(inverse: float, smoothing: float, z: Floats, labels: Ints, mass: Floats) -> Floats:
    """The log loss of softmax(inverse * z), with its first and second derivatives by `inverse`.

    For a row they are ln sum(exp(inverse z)) - inverse z[label], E[z] - z[label] and Var[z], under that softmax.
    """
    z = z - z.max(axis=1, keepdims=True)
    truth = z[np.arange(len(z)), labels]
    if smoothing:
        present = z > ABSENT_LOGIT
        classes = present.sum(axis=1)
        truth += smoothing * (np.where(present, z, 0.0).sum(axis=1) - classes * truth) / np.maximum(classes - 1, 1)
    odds = np.exp(inverse * z)
    total = odds.sum(axis=1)
    odds *= z
    mean = odds.sum(axis=1) / total
    variance = np.einsum("nk,nk->n", odds, z) / total - mean**2
    loss = dot(mass, np.log(total) - inverse * truth)
    return pack(loss, np.array([dot(mass, mean - truth)]), np.array([dot(mass, variance)]))
