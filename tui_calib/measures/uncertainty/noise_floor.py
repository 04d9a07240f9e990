"""What a perfectly calibrated model would show on these scores and this many rows, by simulation."""

from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.rates import as_sampled
from tui_calib.numerics import Floats, logit

DRAWS = 1999
_CELLS = 64


@final
@dataclass(frozen=True, eq=False)
class NoiseFloor:
    """`floor` is such a model's mean ECE and `ceiling` the ECE that it exceeds one time in twenty.

    `p_ece` is the chance that it shows an ECE as large as the one measured. `p_value` joins that test with
    tests of the level and of the slope, whose signed evidence is in standard errors: `level` is above 0
    when outcomes exceed predictions, `slope` when the model is too timid. `band` holds the rates between
    which each bin falls 95 times in 100.
    """

    floor: float
    ceiling: float
    p_ece: float
    p_value: float
    level: float
    slope: float
    band: tuple[Floats, Floats]


def _simulate(cells: Tally, rng: np.random.Generator, draws: int, inflation: float) -> tuple[Floats, Floats]:
    """(draws, cells): the weight of positives and of all rows, were each cell's score its true rate."""
    ratio, plain, rows = as_sampled(cells)
    rows, chance = np.maximum(np.round(rows), 1), cells.scores / (cells.scores + ratio * (1 - cells.scores))
    share = rng.binomial(rows.astype(np.int64), chance, (draws, len(cells))) / rows
    if inflation > 1:
        share = chance + (share - chance) * inflation**0.5
    return plain * ratio * share, plain * (ratio * share + 1 - share)


def noise_floor(
    forecast: Forecast, bins: Bins, rng: np.random.Generator, inflation: float = 1.0, draws: int = DRAWS
) -> NoiseFloor:
    bin_starts = forecast.starts_above(bins.edges)[bins.index]
    starts = np.union1d(forecast.tally.cell_starts(_CELLS), bin_starts)
    cells = forecast.cells(starts)
    pos, mass = _simulate(cells, rng, draws, inflation)
    pos, mass = np.vstack([cells.pos, pos]), np.vstack([cells.mass, mass])
    p, residuals = cells.scores, pos - mass * cells.scores
    by_bin, bin_mass = (
        np.add.reduceat(each, np.searchsorted(starts, bin_starts), axis=1) for each in (residuals, mass)
    )
    ece = np.abs(by_bin).sum(axis=1) / mass.sum(axis=1)
    z, variance = logit(np.clip(p, 1e-6, 1 - 1e-6)), cells.mass * p * (1 - p) + 1e-300
    level, slope = residuals.sum(axis=1), residuals @ (z - np.average(z, weights=variance))
    tails = [_upper_tail(ece), *(2 * np.minimum(_upper_tail(each), _upper_tail(-each)) for each in (level, slope))]
    low, high = np.clip(bins.predicted + np.quantile(by_bin[1:] / bin_mass[1:], [0.025, 0.975], axis=0), 0, 1)
    return NoiseFloor(
        float(ece[1:].mean()),
        float(np.quantile(ece[1:], 0.95)),
        float(tails[0][0]),
        float(_upper_tail(-_least(tails, [ece, level, slope]))[0]),
        _standard(level),
        _standard(slope),
        (low, high),
    )


def _upper_tail(values: Floats) -> Floats:
    """For each value, the share of all that are as large, rounding aside."""
    return np.asarray(1 - np.searchsorted(np.sort(values), values - 1e-10 * (1 + np.abs(values))) / len(values))


def _least(tails: list[Floats], statistics: list[Floats]) -> Floats:
    """The smallest of each draw's p-values. Among draws that top one of the tests, the furthest out is first."""
    distance = np.max([np.abs(each - each[1:].mean()) / (each[1:].std() + 1e-9) for each in statistics], axis=0)
    least = np.min(tails, axis=0)
    return np.asarray(np.where(least <= 2.5 / len(least), 1 / (1 + distance) / len(least), least))


def _standard(values: Floats) -> float:
    return float((values[0] - values[1:].mean()) / (values[1:].std() + 1e-9))
