"""The bootstrap of a binary model's rows, pooled into cells, drawn once and shared by every method."""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.design import Design
from tui_calib.data.predictions import Predictions
from tui_calib.data.replicates import REPLICATES, widening
from tui_calib.data.tally import Tally
from tui_calib.numerics import Floats, Ints

CELLS = 512
"""Sorted rows are pooled into about this many cells, so that a replicate costs the same for any number of rows."""
_PRIOR_ROWS = 0.5
"""Half a row of each class is added, as in Jeffreys' prior: with few events, one might fall where none did."""
_FREEDOM_POWER = 0.35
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


def stratified_scale(drawn: Floats, total: float, design: Design) -> Floats:
    """For each replicate, the factor on one class's weights that takes their sum, `drawn`, back toward `total`.

    It multiplies ln(drawn / total), and so its spread, by `design.freedom ** _FREEDOM_POWER`.
    """
    if design.freedom >= 1 or not total:
        return np.ones(len(drawn))
    return np.asarray((drawn / total) ** (design.freedom**_FREEDOM_POWER - 1))


def prior_places(share: Floats, auc: float | None) -> tuple[Floats, Floats]:
    """The chance that the prior's positive, and its negative, falls in each of these shares of the sorted rows.

    With u the mid-rank from 0 to 1, the densities are 1 / (1 - u) and 1 / u, swapped if the scores run backward:
    even in log rank, from the end that the class belongs to. The few rows at the ends decide most of a change in
    loss, and a small sample has seen the least of them. The shape is empirical, set as `_FREEDOM_POWER` was.
    """
    below = np.clip(np.cumsum(share) - share / 2, 1e-12, 1 - 1e-12)
    high, low = share / (1 - below), share / below
    high, low = high / high.sum(), low / low.sum()
    return (low, high) if (auc or 0.5) < 0.5 else (high, low)


def prior_weights(rng: np.random.Generator, rows: Predictions, mass: float, squares: Floats) -> Floats:
    """Replicates of the weight of one class's prior row, in units of that class's typical weight, Σw² / Σw."""
    typical = (squares.sum() / mass if mass else 1) * rows.clustering.redundancy
    return np.asarray(rng.standard_gamma(_PRIOR_ROWS, REPLICATES) * typical)


def binary_widening(design: Design) -> float:
    """Counting two independent binary rows as one unit is empirical, set as `_FREEDOM_POWER` was."""
    return widening(max(design.rows // 2, 2) if design.unit == "row" else design.effective_units)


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
        starts, design = tally.cell_starts(CELLS), rows.design
        if cuts is not None:
            starts = np.union1d(starts, cuts[cuts < len(tally)])
        cells = tally.pooled(starts, tally.scores[starts])
        if design.unit == "row":
            draws = [_gamma(rng, *side) for side in zip((cells.pos, cells.neg), cells.squares, strict=True)]
        else:
            slot = (1 - rows.labels.astype(np.intp)) * len(starts) + tally.cell_of(starts, rows.scores)
            draws = np.split(design.resample(rng).sums(1.0, slot, 2 * len(starts))[1:], 2, axis=1)
        places = prior_places(cells.mass / cells.total, cells.auc)
        sides = zip(draws, cells.squares, (cells.events, cells.non_events), places, strict=True)
        for drawn, squares, mass, chances in sides:
            at = rng.choice(len(starts), REPLICATES, p=chances)
            drawn[np.arange(REPLICATES), at] += prior_weights(rng, rows, mass, squares)
            drawn *= stratified_scale(drawn.sum(axis=1), mass, design)[:, None]
        return cls(starts, np.vstack([cells.pos, draws[0]]), np.vstack([cells.neg, draws[1]]), binary_widening(design))
