"""The CORP decomposition of the Brier score (Dimitriadis, Gneiting and Jordan 2021), which needs no bins."""

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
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
