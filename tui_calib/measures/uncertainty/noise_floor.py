"""What a perfectly calibrated model would show on these scores and this many rows, by simulation."""

from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.numerics import Z95, Floats, logit

DRAWS = 1999
_CELLS = 64


@final
@dataclass(frozen=True, eq=False)
class Noise:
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


def clustering(rows: Predictions, residuals: Floats) -> float:
    """How many times the variance of independent rows the sum of `residuals` has, given the rows' groups."""
    if rows.groups is None:
        return 1.0
    alone = float((rows.mass * rows.importance) @ residuals**2)
    groups = int(np.count_nonzero(np.bincount(rows.groups)))
    if alone <= 0 or groups < 2:
        return 1.0
    together = float(np.sum(np.bincount(rows.groups, rows.mass * residuals) ** 2)) * groups / (groups - 1)
    return max(together / alone, 1.0)


def design_effect(rows: Predictions) -> float:
    """`clustering` of the outcomes, for rows whose scores are probabilities, their miscalibration set aside."""
    if rows.groups is None:
        return 1.0
    slot = np.searchsorted(np.quantile(rows.scores, np.arange(1, 10) / 10), rows.scores)
    residuals = rows.labels - rows.scores
    residuals -= (np.bincount(slot, rows.mass * residuals) / np.maximum(np.bincount(slot, rows.mass), 1e-300))[slot]
    return clustering(rows, residuals)


def event_weight(cells: Tally) -> float:
    """The weight of a positive row over that of a negative one with a like score, as downsampling leaves it."""
    events, non_events = cells.rows
    both = (events > 0) & (non_events > 0)
    if not cells.weighted or not (cells.events and cells.non_events):
        return 1.0
    if not both.any():
        return float(cells.events / events.sum() / (cells.non_events / non_events.sum()))
    # Mantel and Haenszel's pooled ratio.
    return float(
        np.sum(cells.pos * non_events / (events + non_events)) / np.sum(cells.neg * events / (events + non_events))
    )


def _as_sampled(cells: Tally) -> tuple[float, Floats, Floats]:
    """The event weight, and each cell's mass and effective rows without it."""
    ratio = event_weight(cells)
    plain = cells.pos / ratio + cells.neg
    return ratio, plain, plain**2 / (cells.squares[0] / ratio**2 + cells.squares[1])


def rate_intervals(cells: Tally, inflation: float) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for each cell's rate of positives."""
    ratio, plain, rows = _as_sampled(cells)
    rate, rows = cells.pos / ratio / plain, rows / inflation
    pull = Z95**2 / rows
    half = Z95 * np.sqrt(rate * (1 - rate) / rows + pull / (4 * rows))
    low, high = (np.clip((rate + pull / 2 + sign * half) / (1 + pull), 0, 1) for sign in (-1, 1))
    return ratio * low / (ratio * low + 1 - low), ratio * high / (ratio * high + 1 - high)


def rate_tests(cells: Tally, inflation: float) -> list[float]:
    """For each cell, the two-sided binomial p-value of its positives, were its score their true rate."""
    from scipy.special import betainc

    ratio, plain, rows = _as_sampled(cells)
    chance, rows = cells.scores / (cells.scores + ratio * (1 - cells.scores)), rows / inflation
    hits, misses = cells.pos / ratio / plain * rows, cells.neg / plain * rows
    at_least = np.where(hits > 0, betainc(np.maximum(hits, 1e-300), misses + 1, chance), 1)
    at_most = np.where(misses > 0, betainc(np.maximum(misses, 1e-300), hits + 1, 1 - chance), 1)
    return [min(2 * float(tail), 1.0) for tail in np.minimum(at_least, at_most)]


def _simulate(cells: Tally, rng: np.random.Generator, draws: int, inflation: float) -> tuple[Floats, Floats]:
    """(draws, cells): the weight of positives and of all rows, were each cell's score its true rate."""
    ratio, plain, rows = _as_sampled(cells)
    rows, chance = np.maximum(np.round(rows), 1), cells.scores / (cells.scores + ratio * (1 - cells.scores))
    share = rng.binomial(rows.astype(np.int64), chance, (draws, len(cells))) / rows
    if inflation > 1:
        share = chance + (share - chance) * inflation**0.5
    return plain * ratio * share, plain * (ratio * share + 1 - share)


def noise(
    forecast: Forecast, bins: Bins, rng: np.random.Generator, inflation: float = 1.0, draws: int = DRAWS
) -> Noise:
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
    return Noise(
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


def holm(p_values: list[float]) -> list[float]:
    """P-values adjusted for their number (Holm 1979)."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
