"""Temperature scaling (Guo et al. 2017): the log-odds divided by one number."""

import numpy as np

from tui_calib.calibrators.choices import HOTTEST, zeros_restored
from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.steps import Affine, Chain, Sigmoid, Softmax

_FLATTEST = 1e-6
"""The least size to which the log-odds are shrunk. It keeps T finite and positive when the scores have no signal."""
_SEPARATED = (
    "the scores separate the calibration rows perfectly, so no T is best; this one is fitted to smoothed labels"
)
_NO_SIGNAL = "the best T is infinite, so every output is near a coin toss"


def _binary(sample: BinarySample) -> Fit:
    """sigmoid(z / T) of least log loss, which is convex in 1 / T.

    The parameter is the largest |z| over T. It starts where the largest, or the median, |z| / T is 1.
    """
    sizes = np.abs(sample.coarse.z)
    if not sizes.any():
        return Fit((*sample.to_logit, Affine(1.0), Sigmoid()), {"temperature": 1.0})
    z, tally = sample.z, sample.tally
    below, above = np.searchsorted(z, 0.0), np.searchsorted(z, 0.0, side="right")
    separated = not (tally.pos[:below].any() or tally.neg[above:].any())
    size = max(float(sizes.max()), 1e-290)
    typical = min(size / float(np.median(sizes[sizes > 0])), 1e100)
    rows = sample.firth if separated else sample
    (theta,) = rows.logistic(lambda z: z[None] / size, [[1.0], [typical]], np.array([_FLATTEST]), smoothed=False)
    note = _NO_SIGNAL if theta <= _FLATTEST else _SEPARATED if separated else ""
    inverse = float(theta) / size
    return Fit((*sample.to_logit, Affine(inverse), Sigmoid()), {"temperature": 1 / inverse}, note)


def _multiclass(sample: ClassSample) -> Fit:
    """softmax(z / T) of least log loss. The sample holds the fit, which vector and matrix scaling share."""
    inverse = sample.inverse_temperature
    flat = inverse * sample.spread <= 2 * _FLATTEST
    note = "the best T is infinite, so every class gets about the same probability" if flat else ""
    chain: Chain = (*sample.to_logit, Affine(inverse), Softmax())
    if sample.multiple_choice and sample.to_logit:
        chain += zeros_restored(sample.scores.shape[1])
        note = f"T is held at {HOTTEST:g}, so that absent choices stay at 0" if inverse <= 1 / HOTTEST else note
    return Fit(chain, {"temperature": 1 / inverse}, note or (_SEPARATED if sample.separated else ""))


TEMPERATURE = Method(
    "temperature",
    "One number. Suits few rows, and a model that is only too sure or not sure enough.",
    _binary,
    _multiclass,
    keeps_absent=True,
)
