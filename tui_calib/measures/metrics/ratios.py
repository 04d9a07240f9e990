"""Metrics relative to the base rate r: observed over expected, r / mean p; scaled Brier, 1 - Brier / (r(1 - r))."""

import math

import numpy as np

from tui_calib.measures.forecast import Forecast
from tui_calib.measures.loess import smooth_curve
from tui_calib.measures.metrics.corp import uncertainty
from tui_calib.measures.metrics.losses import squared_error
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.numerics import Floats, dot


def expected_rate(forecast: Forecast) -> float:
    """The mean probability. Pooling keeps it exactly, so the smooth curve's cells spare a pass over the rows."""
    if forecast.cohort:
        return forecast.cohort.mean_score
    cells = smooth_curve(forecast).cells
    return dot(cells.scores, cells.mass) / cells.total


def _oe_ratio(forecast: Forecast) -> float | None:
    expected = expected_rate(forecast)
    return forecast.tally.base_rate / expected if expected > 1e-300 else None


def _scaled_brier(forecast: Forecast) -> float | None:
    return 1 - forecast.brier / uncertainty(forecast) if uncertainty(forecast) > 0 else None


def _base_rates(resampled: ResampledBinary) -> Floats:
    return np.asarray(resampled.pos.sum(axis=1) / resampled.total)


def _scaled_brier_replicates(resampled: ResampledBinary) -> Floats:
    rate = _base_rates(resampled)
    return 1 - resampled.mean(squared_error) / (rate * (1 - rate))


OE_RATIO = Metric(
    name="oe_ratio",
    title="O/E",
    meaning="Events observed over events expected. 1 is right; at 2, twice as many happen as are predicted.",
    ideal=1,
    limits=(0, math.inf),
    binary=Statistic(
        lambda scored: _oe_ratio(scored.forecast),
        lambda resampled: _base_rates(resampled) / resampled.mean(lambda p, _: p),
    ),
)
SCALED_BRIER = Metric(
    name="scaled_brier",
    title="scaled Brier",
    meaning="The share of the base rate's Brier score that is saved. 1 is perfect; below 0, the base rate is better.",
    ideal=1,
    limits=(-math.inf, 1),
    binary=Statistic(lambda scored: _scaled_brier(scored.forecast), _scaled_brier_replicates),
)
