"""Out-of-fold predictions inside the calibration rows. Test rows never come here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.methods.method import Method, Sample
from tui_calib.calibrators.steps import Chain
from tui_calib.data.drawing import draw_folds
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import EPSILON, Floats

_MANY_ROWS = 200_000
"""From here on, finding each row's cell and fold would take longer than the fits."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """For each held-out outcome, its mass and the probability that each method gave to it.

    The baseline is no calibration or, for scores of no known scale, the base rate.
    """

    mass: Floats
    likelihoods: Mapping[Method, Floats]
    baseline: Floats

    def loss_of(self, likelihoods: Floats) -> float:
        return float(-np.average(np.log(likelihoods), weights=self.mass))

    @property
    def baseline_loss(self) -> float:
        return self.loss_of(self.baseline)


class PooledFolds:
    """One draw of folds for a sample's rows, pooled into cells, so that many quick fits can leave any of them out."""

    def __init__(self, sample: Sample, rows: Predictions, count: int, rng: np.random.Generator, *cells: int) -> None:
        pool, sample_of = sample.pooling(rows, *cells)
        self._sample_of: Callable[[Floats], Sample] = sample_of
        self.selections = [each for each in draw_folds(rows, count, rng) if each.any()]
        self._masses = np.array([pool(rows.mass_in(each)) for each in self.selections]) / rows.clustering.redundancy

    def __len__(self) -> int:
        return len(self.selections)

    def held(self, fold: int) -> Sample:
        return self._sample_of(self._masses[fold])

    def chains(self, methods: Sequence[Method], *left_out: int) -> list[Chain]:
        """The baseline, then each method's fit to the other folds."""
        train = self._sample_of(np.delete(self._masses, left_out, axis=0).sum(axis=0))
        return [train.baseline, *(method.fit(train).chain for method in methods)]


def out_of_fold(methods: Sequence[Method], folds: Iterable[tuple[Sample, list[Chain]]], repeats: int = 1) -> OutOfFold:
    """From held-out samples, each with the `chains` that did not see it. Likelihoods are floored as in the log loss.

    Each repeat carries 1 / repeats of a row's mass, so the total is that of the rows.
    """
    masses, given = [], []
    for held, chains in folds:
        occurred = held.outcome_mass > 0
        masses.append(held.outcome_mass[occurred] / repeats)
        given.append(np.array([held.likelihoods(chain)[occurred] for chain in chains]))
    baseline, *likelihoods = np.maximum(np.concatenate(given, axis=1), EPSILON)
    return OutOfFold(np.concatenate(masses), dict(zip(methods, likelihoods, strict=True)), baseline)


def cross_validate(
    sample: Sample, rows: Predictions, methods: Sequence[Method], seed: int, progress: Callable[[float], None]
) -> OutOfFold | None:
    """Repeated k-fold cross-validation; None when the rows, or their groups, are too few to hold any out."""
    (count, repeats), rng = sample.fold_plan(rows), np.random.default_rng([seed, 1])
    if isinstance(sample, BinarySample) and rows.design.plain and len(rows) > _MANY_ROWS:
        sample, rows = sample.as_counts(rows)
    draws = [folds for _ in range(repeats) if len(folds := PooledFolds(sample, rows, count, rng)) > 1]

    def fitted() -> Iterator[tuple[Sample, list[Chain]]]:
        for at, (folds, fold) in enumerate((each, fold) for each in draws for fold in range(len(each))):
            chains = folds.chains(methods, fold)
            yield folds.held(fold), chains
            progress((at + 1) / (count * repeats))

    return out_of_fold(methods, fitted(), repeats) if draws else None
