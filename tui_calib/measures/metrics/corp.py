"""The CORP decomposition of the Brier score (Dimitriadis, Gneiting and Jordan 2021), which needs no bins.

With q the isotonic fit to the measured rows and r their base rate, Brier(p) is miscalibration - discrimination +
uncertainty, where these are Brier(p) - Brier(q), Brier(r) - Brier(q) and Brier(r) = r(1 - r).
"""

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics.losses import squared_error
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.numerics import Floats, dot


def recalibrated_brier(tally: Tally) -> float:
    """The Brier score of the isotonic fit to these very rows."""
    blocks = tally.isotonic_pooled
    return dot(blocks.pos, blocks.neg / blocks.mass) / tally.total


def uncertainty(forecast: Forecast) -> float:
    return forecast.tally.base_rate * (1 - forecast.tally.base_rate)


def miscalibration(forecast: Forecast) -> float:
    return max(forecast.brier - recalibrated_brier(forecast.ranked), 0.0)


def discrimination(forecast: Forecast) -> float:
    return max(uncertainty(forecast) - recalibrated_brier(forecast.ranked), 0.0)


def curve(forecast: Forecast) -> tuple[Floats, Floats]:
    """The bin-free reliability diagram: both ends of each isotonic block, and its observed rate."""
    starts, rates = forecast.ranked.isotonic_blocks
    p = forecast.p if forecast.strict else forecast.ranked.scores
    ends = np.append(starts[1:], len(p)) - 1
    return np.stack([p[starts], p[ends]], axis=1).ravel(), np.repeat(rates, 2)


def _uncertainty_replicates(resampled: ResampledBinary) -> Floats:
    return np.asarray(resampled.pos.sum(axis=1) * resampled.neg.sum(axis=1) / resampled.total**2)


def _above_recalibrated(brier: Floats, resampled: ResampledBinary) -> Floats:
    return brier[: len(resampled.recalibrated_brier)] - resampled.recalibrated_brier


MISCALIBRATION = Metric(
    name="miscalibration",
    title="miscal.",
    meaning="The part of the Brier score that a perfect recalibration of these rows would remove.",
    ideal=0,
    limits=(0, 1),
    binary=Statistic(
        lambda scored: miscalibration(scored.forecast),
        lambda resampled: _above_recalibrated(resampled.cell_mean(squared_error), resampled),
    ),
    biased=True,
)
DISCRIMINATION = Metric(
    name="discrimination",
    title="discrim.",
    meaning="The part of the Brier score that the ranking saves over always giving the base rate.",
    ideal=1,
    limits=(0, 1),
    binary=Statistic(
        lambda scored: discrimination(scored.forecast),
        lambda resampled: _above_recalibrated(_uncertainty_replicates(resampled), resampled),
    ),
    biased=True,
    needs_probabilities=False,
)
UNCERTAINTY = Metric(
    name="uncertainty",
    title="uncert.",
    meaning="The Brier score of always giving the base rate.",
    ideal=None,
    limits=(0, 1),
    binary=Statistic(lambda scored: uncertainty(scored.forecast), _uncertainty_replicates),
    needs_probabilities=False,
)
