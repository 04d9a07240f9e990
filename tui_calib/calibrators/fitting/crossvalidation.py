"""Out-of-fold predictions inside the calibration rows. Test rows never come here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.methods.method import Method, Sample
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import EPSILON, Floats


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


def cross_validate(
    sample: Sample,
    predictions: Predictions,
    methods: Sequence[Method],
    seed: int,
    progress: Callable[[float], None],
) -> OutOfFold | None:
    """Repeated k-fold cross-validation; None when the rows, or their groups, are too few to hold any out.

    Each repeat carries 1 / repeats of a row's mass, so the total is that of the rows. Likelihoods are floored at
    machine epsilon, as in the log loss.
    """
    count, repeats = sample.fold_plan(predictions)
    masses, folds = [], []
    for train, held in sample.folds(predictions, count, repeats, np.random.default_rng([seed, 1])):
        chains = [method.fit(train).chain for method in methods] + [train.baseline]
        occurred = held.outcome_mass > 0
        masses.append(held.outcome_mass[occurred] / repeats)
        folds.append(np.array([held.likelihoods(chain)[occurred] for chain in chains]))
        progress(len(folds) / (count * repeats))
    if not folds:
        return None
    *likelihoods, baseline = np.maximum(np.concatenate(folds, axis=1), EPSILON)
    return OutOfFold(np.concatenate(masses), dict(zip(methods, likelihoods, strict=True)), baseline)
