"""Bayesian bootstrap weights (Rubin 1981) for the measured rows, drawn once and shared by every method.

A replicate multiplies the weight of each row, or group, by an independent Exponential(1) draw.
Row 0 of every array of replicates holds the rows' own weights.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import Z95, Floats, Ints

REPLICATES = 1000
CELLS = 512
"""Sorted rows are pooled into about this many cells, so that a replicate costs the same for any number of rows."""
_UNITS = 2000
"""The most weights in a replicate. A standard error from so many units is within about 2% of that from all."""
_PRIOR_ROWS = 0.5
"""Half a row of each class is added, as in Jeffreys' prior: with few events, one might fall where none did."""
_STRATUM_POWER = 0.35
"""Theory gives 0.5 for the base rate alone; but the fit shares that rate and errs with it, so the spread shrinks less.

The value is empirical. It was set on simulations like those of benchmarks/honesty.py (200 to 20,000 rows split in
half, base rates of 2% to 50%), which measures how often the 95% intervals of paired changes cover.
"""


def _gamma(rng: np.random.Generator, mass: Floats, squares: Floats) -> Floats:
    """The sum of exponential weights over each cell's rows: the gamma with mean `mass` and variance `squares`.

    Without weights that is exact, since a sum of n exponentials is Gamma(n).
    """
    draws, filled = np.zeros((REPLICATES, len(mass))), mass > 0
    scale = squares[filled] / mass[filled]
    draws[:, filled] = rng.standard_gamma(mass[filled] / scale, (REPLICATES, len(scale))) * scale
    return draws


def stratified_scale(drawn: Floats, total: float, stratum: float) -> Floats:
    """For each replicate, the factor on one class's weights that takes their sum, `drawn`, back toward `total`.

    A stratified split gives the test rows the base rate of all rows, which varies less than their own would.
    `stratum` is the test rows' share of the rows that set their base rate: 1 without such a split, 0 if it is given.
    The factor multiplies ln(drawn / total), and so its spread, by `stratum ** _STRATUM_POWER`.
    """
    if stratum >= 1 or not total:
        return np.ones(len(drawn))
    return np.asarray((drawn / total) ** (stratum**_STRATUM_POWER - 1))


def prior_places(share: Floats, auc: float | None) -> tuple[Floats, Floats]:
    """The chance that the prior's positive, and its negative, falls in each of these shares of the sorted rows.

    With u the mid-rank from 0 to 1, the densities are 1 / (1 - u) and 1 / u, swapped if the scores run backward:
    even in log rank, from the end that the class belongs to. The few rows at the ends decide most of a change in
    loss, and a small sample has seen the least of them. The shape is empirical, set as `_STRATUM_POWER` was.
    """
    below = np.clip(np.cumsum(share) - share / 2, 1e-12, 1 - 1e-12)
    high, low = share / (1 - below), share / below
    high, low = high / high.sum(), low / low.sum()
    return (low, high) if (auc or 0.5) < 0.5 else (high, low)


def prior_weights(rng: np.random.Generator, mass: float, squares: Floats) -> Floats:
    """Replicates of the weight of one class's prior row, in units of that class's typical weight, Σw² / Σw."""
    return np.asarray(rng.standard_gamma(_PRIOR_ROWS, REPLICATES) * (squares.sum() / mass if mass else 1))


def _units(codes: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each row's unit, and replicates of the units' weights. Many groups are bundled at random into units."""
    present = np.bincount(codes) > 0
    count = int(present.sum())
    units = min(count, _UNITS)
    unit_of = np.zeros(len(present), np.intp)
    unit_of[present] = rng.permutation(count) % units
    return unit_of[codes], np.vstack([np.ones(units), rng.standard_exponential((REPLICATES, units))])


def _widening(units: int) -> float:
    """The factor on the replicates' spread that gives a mean of n units Student's interval: t/z √((n + 1)/(n - 1)).

    The root is there because the Bayesian bootstrap's variance of a mean is Σd² / (n(n + 1)), for deviations d, and
    the unbiased one Σd² / (n(n - 1)). From 30 units on, 1 + 2.3/n is within 0.3% of it, and needs no SciPy.
    """
    if units >= 30:
        return 1 + 2.3 / units
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 0.975)) / Z95 * ((units + 1) / (units - 1)) ** 0.5 if units > 1 else np.nan


def binary_widening(rows: Predictions) -> float:
    """For independent binary rows. Counting two as one unit is empirical, set as `_STRATUM_POWER` was."""
    return _widening(max(rows.rows // 2, 2))


@dataclass(frozen=True, eq=False)
class CellReplicates:
    """The weight of positives and negatives in each run of a tally that begins at `starts`."""

    starts: Ints
    pos: Floats
    neg: Floats
    widening: float = 1.0

    @classmethod
    def of(
        cls, rows: Predictions, tally: Tally, rng: np.random.Generator, stratum: float, cuts: Ints | None = None
    ) -> "CellReplicates":
        """`stratum` is as for `stratified_scale`. `cuts` are entries at which a run must begin."""
        starts = tally.cell_starts(CELLS)
        if cuts is not None:
            starts = np.union1d(starts, cuts[cuts < len(tally)])
        cells, widening = tally.pooled(starts, tally.scores[starts]), binary_widening(rows)
        if rows.groups is None:
            draws = [_gamma(rng, *side) for side in zip((cells.pos, cells.neg), cells.squares, strict=True)]
        else:
            unit, weights = _units(rows.groups, rng)
            slots = (unit * 2 + 1 - rows.labels) * len(starts) + tally.cell_of(starts, rows.scores)
            sums = np.bincount(slots, rows.mass, weights.shape[1] * 2 * len(starts)).reshape(weights.shape[1], -1)
            draws, widening = np.split(weights[1:] @ sums, 2, axis=1), _widening(weights.shape[1])
        places = prior_places(cells.mass / cells.total, cells.auc)
        sides = zip(draws, cells.squares, (cells.events, cells.non_events), places, strict=True)
        for drawn, squares, mass, chances in sides:
            at = rng.choice(len(starts), REPLICATES, p=chances)
            drawn[np.arange(REPLICATES), at] += prior_weights(rng, mass, squares)
            drawn *= stratified_scale(drawn.sum(axis=1), mass, stratum)[:, None]
        return cls(starts, np.vstack([cells.pos, draws[0]]), np.vstack([cells.neg, draws[1]]), widening)


@dataclass(frozen=True, eq=False)
class RowReplicates:
    """For measures that no one order of the rows serves: each row follows the weight of its unit."""

    unit: Ints
    weights: Floats
    mass: Floats
    widening: float = 1.0

    @classmethod
    def of(cls, rows: Predictions, rng: np.random.Generator) -> "RowReplicates":
        unit, weights = _units(np.arange(len(rows)) if rows.groups is None else rows.groups, rng)
        if rows.groups is not None:
            return cls(unit, weights, rows.mass, _widening(weights.shape[1]))
        if rows.counts is not None:
            # A row that stands for many copies varies less than one does: the mean of k exponentials is Gamma(k) / k.
            shape = np.bincount(unit, rows.mass**2) / np.bincount(unit, rows.mass * rows.importance)
            weights[1:] = rng.standard_gamma(shape, weights[1:].shape) / shape
        return cls(unit, weights, rows.mass)

    def sums(self, values: Floats, slot: Ints | None = None, slots: int = 1) -> Floats:
        """Replicates of the weighted sum of `values` in each slot."""
        index = self.unit if slot is None else self.unit * slots + slot
        return self.weights @ np.bincount(index, self.mass * values, self.weights.shape[1] * slots).reshape(-1, slots)

    def means(self, values: Floats) -> Floats:
        means: Floats = (self.sums(values) / self.sums(np.ones(len(values))))[:, 0]
        return means
