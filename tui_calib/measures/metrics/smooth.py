"""Smooth ECE (Błasiok and Nakkiran 2023): the smoothed error at the bandwidth that equals it."""

import numpy as np

from tui_calib.measures.bins import Bins, uniform_edges
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.scored import Scored
from tui_calib.measures.uncertainty.resampled import Resampled
from tui_calib.numerics import Floats, sums_by

_GRID, _REPLICATE_GRID = 4096, 256
"""Residuals are gathered on a grid and smoothed by FFT. A thousand replicates take a coarser one."""
_HALVINGS = 18
"""They fix the bandwidth to within 4e-6."""


def smoothed_error(residuals: Floats, bandwidth: float) -> Floats:
    """The integral of |residuals smoothed by a Gaussian that is reflected at 0 and 1|, along the last axis."""
    size = residuals.shape[-1]
    spectrum = np.fft.rfft(np.concatenate([residuals, residuals[..., ::-1]], axis=-1))
    spectrum *= np.exp(-0.5 * (np.pi * bandwidth * np.arange(size + 1)) ** 2)
    return np.asarray(np.abs(np.fft.irfft(spectrum)[..., :size]).sum(axis=-1))


def smooth_ece(forecast: Forecast) -> float:
    """The error falls as the bandwidth grows, so bisection finds where the two are equal."""
    bins = Bins.between(forecast.by_weights, uniform_edges(_GRID))
    residuals = sums_by(bins.index, bins.gaps * bins.mass / bins.mass.sum(), _GRID)
    low, high = 0.0, min(float(np.abs(residuals).sum()), 1.0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if smoothed_error(residuals, middle) > middle else (low, middle)
    return float(smoothed_error(residuals, high))


def _replicates(resampled: Resampled) -> Floats:
    """The bandwidth stays that of the rows themselves, which is their smooth ECE."""
    residuals, mass = resampled.by_bin(uniform_edges(_REPLICATE_GRID))
    return smoothed_error(residuals / mass.sum(axis=1, keepdims=True), resampled.values[SMOOTH_ECE.name] or 0.0)


_STATISTIC: Statistic[Scored, Resampled] = Statistic(lambda scored: smooth_ece(scored.forecast), _replicates)

SMOOTH_ECE: Metric = Metric(
    name="smooth_ece",
    title="smooth ECE",
    meaning="ECE with a smooth kernel in place of bins.",
    ideal=0,
    limits=(0, 1),
    binary=_STATISTIC,
    multiclass=_STATISTIC,
    biased=True,
)
