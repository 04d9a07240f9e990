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
"""With the observed outcomes that makes 2,000, so a p-value of 0.05 is exact, and known to within 0.005."""
_CELLS = 64
"""Rows of like probability are simulated as one binomial count. More cells no longer move the tests' statistics."""
_SUREST = 1e-6
"""Probabilities count as at least this far from 0 and 1, so that no one cell decides the test of the slope."""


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
    """A Monte Carlo test that the forecast is calibrated: outcomes are drawn from its own probabilities.

    With residuals r = y - p, weights w and log-odds z, the observed outcomes and each draw give three statistics:

        ECE    sum over bins of |sum of w r|, over the sum of w     (one-sided)
        level  sum of w r                                           (two-sided)
        slope  sum of w r (z - mean z), the mean weighted by w p (1 - p)   (two-sided)

    The last two are the score tests of a = 0 and b = 1 in logit P(y = 1) = a + b z. The joint p-value is the share
    of draws whose smallest p-value of the three is as small as the observed one (Westfall and Young's min-p).
    """
    bin_starts = forecast.starts_above(bins.edges)[bins.index]
    starts = np.union1d(forecast.tally.cell_starts(cell_count), bin_starts)
    cells = forecast.cells(starts)
    pos, mass = _simulate(cells, rng, draws)
    # From here on, row 0 holds what was observed, and the other rows the draws.
    pos, mass, p = np.vstack([cells.pos, pos]), np.vstack([cells.mass, mass]), cells.scores
    residuals, first_cells = pos - mass * p, np.searchsorted(starts, bin_starts)
    bin_residuals, bin_mass = (np.add.reduceat(each, first_cells, axis=1) for each in (residuals, mass))

    ece = np.abs(bin_residuals).sum(axis=1) / mass.sum(axis=1)
    level = residuals.sum(axis=1)
    z, variance = logit(np.clip(p, _SUREST, 1 - _SUREST)), cells.mass * p * (1 - p) + 1e-300
    slope = residuals @ (z - np.average(z, weights=variance))

    p_values = [_upper_p_values(ece), _two_sided_p_values(level), _two_sided_p_values(slope)]
    gaps = np.quantile(bin_residuals[1:] / bin_mass[1:], [0.025, 0.975], axis=0)
    low, high = np.clip(bins.predicted + gaps, 0, 1)
    # Widened for very few groups, a draw can stray further than any outcomes could.
    possible = np.minimum(ece[1:], np.average(np.maximum(bins.predicted, 1 - bins.predicted), weights=bins.mass))
    return NoiseFloor(
        floor=float(possible.mean()),
        ceiling=float(np.quantile(possible, 0.95)),
        p_ece=float(p_values[0][0]),
        p_value=float(_upper_p_values(-_min_p(p_values, [ece, level, slope]))[0]),
        level=float(_z_scores(level)[0]),
        slope=float(_z_scores(slope)[0]),
        band=(low, high),
    )


def p_value_bound(forecast: Forecast) -> float:
    """A conservative joint p-value for independent rows without weights, which needs no draws.

    Bernstein's inequality bounds the level's and the slope's p-values: for S = sum of c (y - p), with variance V and
    every |c| at most M, P(|S| >= s) <= 2 exp(-s^2 / (2V + 2Ms/3)). Bonferroni's joins the three tests.
    """
    p, mass = forecast.p, forecast.tally.mass
    residuals, variance = forecast.tally.pos - mass * p, mass * p * (1 - p) + 1e-300
    z = logit(np.clip(p, _SUREST, 1 - _SUREST))
    # Clipped, the few surest rows do not set M for all.
    centred = np.clip(z - np.average(z, weights=variance), -2, 2)
    exponents = [
        (size := abs(residuals @ c)) ** 2 / (2 * variance @ c**2 + 2 * np.abs(c).max() * size / 3 + 1e-300)
        for c in (np.ones(len(p)), centred)
    ]
    return min(3 * 2 * float(np.exp(-max(exponents))), 1.0)


def _upper_p_values(statistic: Floats) -> Floats:
    """For each value, the share of all that are as large. Values that differ only by rounding count as equal."""
    lowered = statistic - 1e-10 * (1 + np.abs(statistic))
    return np.asarray(1 - np.searchsorted(np.sort(statistic), lowered) / len(statistic))


def _two_sided_p_values(statistic: Floats) -> Floats:
    return np.asarray(2 * np.minimum(_upper_p_values(statistic), _upper_p_values(-statistic)))


def _z_scores(statistic: Floats) -> Floats:
    """Each value's distance from the draws' mean, in their standard deviations."""
    return np.asarray((statistic - statistic[1:].mean()) / (statistic[1:].std() + 1e-9))


def _min_p(p_values: list[Floats], statistics: list[Floats]) -> Floats:
    """The smallest of each draw's p-values.

    Up to five draws are the most extreme in some tail, with a p-value of 1/N or 2/N. They are put in order by their
    largest z-score, or a gross fault could never get a joint p-value below 5/N.
    """
    smallest, count = np.min(p_values, axis=0), len(p_values[0])
    distance = np.max([np.abs(_z_scores(each)) for each in statistics], axis=0)
    return np.asarray(np.where(smallest <= 2.5 / count, 1 / (1 + distance) / count, smallest))
