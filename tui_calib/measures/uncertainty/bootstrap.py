"""Bayesian bootstrap weights (Rubin 1981) for the measured rows, drawn once and shared by every method.

Row 0 of every array of replicates holds the rows' own weights.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import Z95, Floats, Ints

REPLICATES = 1000
_CELLS = 512
_UNITS = 2000
_PRIOR_ROWS = 0.5


def _gamma(rng: np.random.Generator, mass: Floats, squares: Floats) -> Floats:
    """The sum of exponential weights over each cell's rows: exact without weights, else by two moments."""
    draws, filled = np.zeros((REPLICATES, len(mass))), mass > 0
    scale = squares[filled] / mass[filled]
    draws[:, filled] = rng.standard_gamma(mass[filled] / scale, (REPLICATES, len(scale))) * scale
    return draws


def _steadied(draws: Floats, total: float, stratum: float) -> Floats:
    """A stratified split gives the test rows the base rate of all rows, which varies less than their own would.

    `stratum` is the test rows' share of the rows that set their base rate: 1 without such a split. The spread
    of the base rate alone would shrink by its square root, but the fit shares that rate and errs with it, so
    the spread shrinks somewhat less. benchmarks/honesty.py measures the coverage that results.
    """
    if stratum >= 1 or not total:
        return draws
    return np.asarray(draws * (draws.sum(axis=1, keepdims=True) / total) ** (stratum**0.35 - 1))


def _surprises(cells: Tally) -> tuple[Floats, Floats]:
    """Where to put a positive and a negative that were not seen: evenly in log rank, from the end they belong to.

    The few rows at the ends decide most of a change in loss, and a small sample has seen the least of them.
    """
    share = cells.mass / cells.total
    below = np.clip(np.cumsum(share) - share / 2, 1e-12, 1 - 1e-12)
    high, low = share / (1 - below), share / below
    high, low = high / high.sum(), low / low.sum()
    return (low, high) if (cells.auc or 0.5) < 0.5 else (high, low)


def _units(codes: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each row's unit, and replicates of the units' weights. Many groups are bundled into 2,000 units."""
    present = np.bincount(codes) > 0
    count = int(present.sum())
    units = min(count, _UNITS)
    unit_of = np.zeros(len(present), np.intp)
    unit_of[present] = rng.permutation(count) % units
    return unit_of[codes], np.vstack([np.ones(units), rng.standard_exponential((REPLICATES, units))])


def _widening(units: int) -> float:
    """Few rows or groups give too narrow an interval, as a normal quantile does where Student's is due."""
    if units >= 30:
        return 1 + 2.3 / units
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 0.975)) / Z95 * ((units + 1) / (units - 1)) ** 0.5 if units > 1 else np.nan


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
        """`stratum` is as for `_steadied`. `cuts` are entries at which a run must begin."""
        starts = tally.cell_starts(_CELLS)
        if cuts is not None:
            starts = np.union1d(starts, cuts[cuts < len(tally)])
        cells, widening = tally.pooled(starts, tally.scores[starts]), _widening(max(rows.rows // 2, 2))
        if rows.groups is None:
            draws = [_gamma(rng, *side) for side in zip((cells.pos, cells.neg), cells.squares, strict=True)]
        else:
            unit, weights = _units(rows.groups, rng)
            slots = (unit * 2 + 1 - rows.labels) * len(starts) + tally.cell_of(starts, rows.scores)
            sums = np.bincount(slots, rows.mass, weights.shape[1] * 2 * len(starts)).reshape(weights.shape[1], -1)
            draws, widening = np.split(weights[1:] @ sums, 2, axis=1), _widening(weights.shape[1])
        # Half a row of each class, as in Jeffreys' prior: with few events, one might fall where none did.
        sides = zip(draws, cells.squares, (cells.events, cells.non_events), _surprises(cells), strict=True)
        for drawn, squares, mass, chances in sides:
            at = rng.choice(len(starts), REPLICATES, p=chances)
            weight = squares.sum() / mass if mass else 1
            drawn[np.arange(REPLICATES), at] += rng.standard_gamma(_PRIOR_ROWS, REPLICATES) * weight
        pos, neg = _steadied(draws[0], cells.events, stratum), _steadied(draws[1], cells.non_events, stratum)
        return cls(starts, np.vstack([cells.pos, pos]), np.vstack([cells.neg, neg]), widening)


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
            # A row that stands for many copies varies less than one does.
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
