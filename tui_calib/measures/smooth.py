"""Smooth ECE (Błasiok and Nakkiran 2023), with the residuals gathered on a grid of 4,096 cells."""

import numpy as np

from tui_calib.measures.bins import Bins, uniform_edges
from tui_calib.measures.forecast import Forecast
from tui_calib.numerics import Floats, sums_by

_GRID = 4096


def smoothed_error(residuals: Floats, bandwidth: float) -> Floats:
    """The integral of |residuals smoothed by a Gaussian that is reflected at 0 and 1|, along the last axis."""
    size = residuals.shape[-1]
    spectrum = np.fft.rfft(np.concatenate([residuals, residuals[..., ::-1]], axis=-1))
    spectrum *= np.exp(-0.5 * (np.pi * bandwidth * np.arange(size + 1)) ** 2)
    return np.asarray(np.abs(np.fft.irfft(spectrum)[..., :size]).sum(axis=-1))


def smooth_ece(forecast: Forecast) -> float:
    """The error falls as the bandwidth grows, so bisection finds where the two are equal."""
    bins = Bins.between(forecast, uniform_edges(_GRID))
    residuals = sums_by(bins.index, bins.gaps * bins.mass / bins.mass.sum(), _GRID)
    low, high = 0.0, min(float(np.abs(residuals).sum()), 1.0)
    for _ in range(18):
        middle = (low + high) / 2
        low, high = (middle, high) if smoothed_error(residuals, middle) > middle else (low, middle)
    return float(smoothed_error(residuals, high))
