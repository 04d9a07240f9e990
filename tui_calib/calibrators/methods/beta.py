"""Beta calibration (Kull et al. 2017): a slope for each end of the scale."""

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.steps import Beta, Sigmoid
from tui_calib.numerics import Floats, softplus


def _fit(sample: BinarySample) -> Fit:
    """sigmoid(a ln p - b ln(1 - p) + c) of least log loss, with a, b >= 0 so that it rises.

    It is a logistic regression on ln p = -softplus(-z) and -ln(1 - p) = softplus(z), each divided by the largest
    |z| to keep the problem well scaled. The search starts from the base rate or from the identity.
    """
    size = max(float(np.abs(sample.coarse.z).max()), 1.0)

    def basis(z: Floats) -> Floats:
        return np.stack([-softplus(-z) / size, softplus(z) / size, np.ones_like(z)])

    starts = [[0.0, 0.0, sample.base_logit], [size, size, 0.0]]
    if len(sample.tally) == 1:
        starts.pop()
    # Under separation only a penalty keeps the optimum finite.
    rows = sample.firth if sample.tally.separated else sample
    theta = rows.logistic(basis, starts, np.array([0.0, 0.0, -np.inf]), smoothed=False)
    a, b, c = float(theta[0]) / size, float(theta[1]) / size, float(theta[2])
    return Fit((*sample.to_logit, Beta(a, b, c), Sigmoid()), {"a": a, "b": b, "c": c})


BETA = Method("beta", "Three numbers. Suits a model that errs differently near 0 and near 1.", _fit)
