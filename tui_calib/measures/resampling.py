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


def _units(codes: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each row's unit, and replicates of the units' weights. Many groups are bundled into 2,000 units."""
    present = np.bincount(codes) > 0
    count = int(present.sum())
    units = min(count, _UNITS)
    unit_of = np.zeros(len(present), np.intp)
    unit_of[present] = rng.permutation(count) % units
    return unit_of[codes], np.vstack([np.ones(units), rng.standard_exponential((REPLICATES, units))])


def _widening(units: int) -> float:
    """Few groups give too narrow an interval, as a normal quantile does where Student's is due."""
    if units >= 200:
        return 1.0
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
        cls, rows: Predictions, tally: Tally, rng: np.random.Generator, cuts: Ints | None = None
    ) -> "CellReplicates":
        """`cuts` are entries at which a run must begin."""
        starts = tally.cell_starts(_CELLS)
        if cuts is not None:
            starts = np.union1d(starts, cuts[cuts < len(tally)])
        cells, widening = tally.pooled(starts, tally.scores[starts]), 1.0
        if rows.groups is None:
            draws = [_gamma(rng, *side) for side in zip((cells.pos, cells.neg), cells.squares, strict=True)]
        else:
            unit, weights = _units(rows.groups, rng)
            slots = (unit * 2 + 1 - rows.labels) * len(starts) + tally.cell_of(starts, rows.scores)
            sums = np.bincount(slots, rows.mass, weights.shape[1] * 2 * len(starts)).reshape(weights.shape[1], -1)
            draws, widening = np.split(weights[1:] @ sums, 2, axis=1), _widening(weights.shape[1])
        # Half a row of each class, as in Jeffreys' prior: with few events, one might fall where none did.
        for drawn, squares, mass in zip(draws, cells.squares, (cells.events, cells.non_events), strict=True):
            at = rng.choice(len(starts), REPLICATES, p=cells.mass / cells.total)
            drawn[np.arange(REPLICATES), at] += rng.standard_gamma(_PRIOR_ROWS, REPLICATES) * (
                squares.sum() / mass if mass else 1
            )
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
