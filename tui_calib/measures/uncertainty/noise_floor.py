"""What a perfectly calibrated model would show on these scores and this many rows, by simulation."""

from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.rates import as_sampled
from tui_calib.numerics import Floats

DRAWS = 1999
"""With the observed outcomes that makes 2,000, so a p-value of 0.05 is exact, and known to within 0.005."""
_CELLS = 64
"""Rows of like probability are simulated as one binomial count. More cells no longer move the floor."""


@final
@dataclass(frozen=True, eq=False)
class NoiseFloor:
    """`floor` is such a model's mean ECE and `ceiling` the ECE that it exceeds one time in twenty.

    `p_ece` is the chance that it shows an ECE as large as the one measured. `band` holds the rates between which each
    bin falls 95 times in 100.
    """

    floor: float
    ceiling: float
    p_ece: float
    band: tuple[Floats, Floats]


def _simulate(cells: Tally, rng: np.random.Generator, draws: int) -> tuple[Floats, Floats]:
    """(draws, cells): the weight of positives and of all rows, were each cell's score its true rate.

    Each cell's events are binomial on its effective rows, at the rate that the sampling of the classes would leave.
    Groups widen the deviations from that rate by the square root of their design effect.
    """
    ratio, plain, rows = as_sampled(cells)
    rows, chance = np.maximum(np.round(rows), 1), cells.scores / (cells.scores + ratio * (1 - cells.scores))
    share = rng.binomial(rows.astype(np.int64), chance, (draws, len(cells))) / rows
    if cells.effect > 1:
        share = chance + (share - chance) * cells.effect**0.5
    return plain * ratio * share, plain * (ratio * share + (1 - share))


def noise_floor(
    forecast: Forecast, bins: Bins, rng: np.random.Generator, draws: int = DRAWS, cell_count: int = _CELLS
) -> NoiseFloor:
    """Outcomes are drawn from the forecast's own probabilities, and each draw's ECE is worked out on these bins."""
    if forecast.cohort:
        cells, first_cells = forecast.ranges(bins.edges)[1], np.arange(len(bins.index))
    else:
        bin_starts = forecast.starts_above(bins.edges)[bins.index]
        starts = np.union1d(forecast.tally.cell_starts(cell_count), bin_starts)
        cells, first_cells = forecast.cells(starts), np.searchsorted(starts, bin_starts)
    pos, mass = _simulate(cells, rng, draws)
    # From here on, row 0 holds what was observed, and the other rows the draws.
    pos, mass, p = np.vstack([cells.pos, pos]), np.vstack([cells.mass, mass]), cells.scores
    residuals = pos - mass * p
    bin_residuals, bin_mass = (np.add.reduceat(each, first_cells, axis=1) for each in (residuals, mass))

    ece = np.abs(bin_residuals).sum(axis=1) / mass.sum(axis=1)
    gaps = np.quantile(bin_residuals[1:] / bin_mass[1:], [0.025, 0.975], axis=0)
    low, high = np.clip(bins.predicted + gaps, 0, 1)
    # Widened for very few groups, a draw can stray further than any outcomes could.
    possible = np.minimum(ece[1:], np.average(np.maximum(bins.predicted, 1 - bins.predicted), weights=bins.mass))
    # Values that differ only by rounding count as equal.
    p_ece = float(np.mean(ece >= ece[0] - 1e-10 * (1 + ece[0])))
    return NoiseFloor(float(possible.mean()), float(np.quantile(possible, 0.95)), p_ece, (low, high))
