"""Platt scaling (Platt 1999): a logistic regression on the log-odds, or on the probability itself."""

from dataclasses import replace
from functools import partial

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.newton import Objective, logistic_terms, minimise
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.steps import Affine, Sigmoid
from tui_calib.numerics import Floats, sum_chunks

_REVERSED = "its slope is negative, so it reverses the ranking"


def fit_line(sample: BinarySample, *, rising: bool = False) -> Fit:
    """sigmoid(a z + b) of least log loss against Platt's soft labels; `rising` holds a >= 0.

    It is fitted on standardised z, so its scale does not matter, from the base rate or from the identity.
    """
    centre, spread = sample.z_moments
    slope, level = sample.logistic(
        lambda z: np.stack([(z - centre) / spread, np.ones_like(z)]),
        [[0.0, sample.base_logit], [spread, centre]],
        np.array([0.0, -np.inf]) if rising else None,
        smoothed=True,
    )
    a = float(slope) / spread if len(sample.tally) > 1 else 0.0
    b = float(level) - a * centre
    return Fit((*sample.to_logit, Affine(a, b), Sigmoid()), {"a": a, "b": b}, _REVERSED if a < 0 else "")


def fit_shift(sample: BinarySample) -> Fit:
    """sigmoid(z + b) against Platt's soft labels: the whole repair when only the base rate has moved."""

    def objective(rows: BinarySample) -> Objective:
        def terms(b: float, z: Floats, pos: Floats, neg: Floats) -> Floats:
            return logistic_terms(np.ones((1, len(z))), z + b, *rows.outcomes(pos, neg, smoothed=True))

        return lambda theta: sum_chunks(partial(terms, theta[0]), rows.z, rows.tally.pos, rows.tally.neg)

    theta = minimise(objective(sample.coarse), np.zeros(1))
    (b,) = theta if sample.coarse is sample else minimise(objective(sample), theta)
    return Fit((*sample.to_logit, Affine(1.0, float(b)), Sigmoid()), {"b": float(b)})


def _on_probability(sample: BinarySample) -> Fit:
    """sigmoid(a p + b)."""
    return fit_line(replace(sample, to_logit=sample.to_probability))


PLATT = Method("platt", "A slope and a shift. A safe first choice from about 100 rows.", fit_line, any_scale=True)
SHIFT = Method("shift", "The intercept alone. The first repair when only the base rate has moved.", fit_shift)
PLATT_PROB = Method(
    "platt-prob",
    "What scikit-learn does to probabilities. It cannot get near 0 or 1: for comparison only.",
    _on_probability,
)
