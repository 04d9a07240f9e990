"""Out-of-fold predictions inside the calibration rows. Test rows never come here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.methods.method import Method, Sample
from tui_calib.calibrators.steps import Chain, Piecewise
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import EPSILON, Floats, sigmoid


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


def baseline_chain(sample: Sample) -> Chain:
    """What calibration has to beat."""
    if isinstance(sample, BinarySample) and sample.kind == "score":
        return (Piecewise((0.0,), (float(sigmoid(np.array(sample.base_logit))),)),)
    return sample.to_probability


def _plan(predictions: Predictions) -> tuple[int, int]:
    """Folds and repeats. Repeats steady a small sample; a large one needs neither them nor many folds."""
    if predictions.model.multiclass:
        return (5 if predictions.scores.size <= 2_000_000 else 2), 1
    return 5, (3 if predictions.rows <= 1500 else 2 if predictions.rows <= 5000 else 1)


def cross_validate(
    sample: Sample,
    predictions: Predictions,
    methods: Sequence[Method],
    seed: int,
    progress: Callable[[float], None],
) -> OutOfFold | None:
    """None when the rows, or their groups, are too few to hold any out."""
    count, repeats = _plan(predictions)
    masses, folds = [], []
    for train, held in sample.folds(predictions, count, repeats, np.random.default_rng([seed, 1])):
        chains = [method.fit(train).chain for method in methods] + [baseline_chain(train)]
        occurred = held.outcome_mass > 0
        masses.append(held.outcome_mass[occurred] / repeats)
        folds.append(np.array([held.likelihoods(chain)[occurred] for chain in chains]))
        progress(len(folds) / (count * repeats))
    if not folds:
        return None
    *likelihoods, baseline = np.maximum(np.concatenate(folds, axis=1), EPSILON)
    return OutOfFold(np.concatenate(masses), dict(zip(methods, likelihoods, strict=True)), baseline)
