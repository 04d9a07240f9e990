"""One method's probabilities under the bootstrap's weights: what a metric computes its replicates from.

Every array has a row for each replicate, and row 0 is under the rows' own weights.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from tui_calib.data.edges import bin_of
from tui_calib.data.replicates import Replicates
from tui_calib.measures.scored import MulticlassScored, Scored
from tui_calib.measures.uncertainty.bootstrap import CellReplicates
from tui_calib.measures.uncertainty.unsorted import UnsortedReplicates
from tui_calib.numerics import Floats, sums_by

Values = Mapping[str, float | None]
Loss = Callable[[Floats, int], Floats]
"""From probabilities and one outcome, 0 or 1, to what a row with each of them adds to a mean."""

_ISOTONIC_REPLICATES = 200
"""Each takes an isotonic fit of its own."""
_STEEP = 0.1
"""A cell over which a loss varies by less is represented by the loss at its mean probability."""


class Resampled(ABC):
    """`values` are the metrics' exact values. `widening` is the bootstrap's allowance for few rows or groups."""

    def __init__(self, scored: Scored, values: Values, widening: float) -> None:
        self.scored, self.values, self.widening = scored, values, widening
        # For a metric that draws at random. It cannot seed its own: replicates are computed under `np.errstate`, and
        # in NumPy 1, seeding a generator can swap that state with another thread's.
        self.rng = np.random.default_rng(0)

    @abstractmethod
    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        """(replicates, bins) twice: the weighted sum of outcome less probability, and the weight."""


class ResampledMulticlass(Resampled):
    scored: MulticlassScored

    def __init__(self, scored: MulticlassScored, values: Values, replicates: Replicates) -> None:
        super().__init__(scored, values, replicates.widening)
        self._replicates = replicates

    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        top, sums = self.scored.as_events(), self._replicates.sums
        slot, slots = bin_of(top.scores, edges), len(edges) - 1
        return sums(top.labels - top.scores, slot, slots), sums(np.ones(len(top)), slot, slots)

    def mean(self, metric: str) -> Floats:
        """The weighted mean of what each row contributes to it."""
        sums = self._replicates.sums
        return np.asarray(sums(self.scored.classes.per_row[metric]) / sums(1.0))[:, 0]


class ResampledBinary(Resampled):
    """The rows pooled into cells, in rising order of their mean probability `p`.

    `pos`, `neg` and their sum `mass` are (replicates, cells) weights, and `total` is each replicate's.
    """

    def __init__(self, scored: Scored, values: Values, cells: CellReplicates) -> None:
        super().__init__(scored, values, cells.widening)
        self._starts, self.pos, self.neg = scored.forecast.own_starts(cells.starts), cells.pos, cells.neg
        if scored.forecast.descending:
            self.pos, self.neg = self.pos[:, ::-1], self.neg[:, ::-1]
        self.p = scored.forecast.cells(self._starts).scores
        self.mass = self.pos + self.neg
        self.total: Floats = self.mass.sum(axis=1)

    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        index, first = np.unique(bin_of(self.p, edges), return_index=True)
        sums = np.zeros((2, len(self.mass), len(edges) - 1))
        for into, values in zip(sums, (self._residuals, self.mass), strict=True):
            into[:, index] = np.add.reduceat(values, first, axis=1)
        return sums[0], sums[1]

    @cached_property
    def _residuals(self) -> Floats:
        return self.pos - self.mass * self.p

    def mean(self, loss: Loss, *, steep: bool = False) -> Floats:
        """The weighted mean of a loss. Say `steep` of a monotone one that is unbounded, as the log loss is."""
        return self.cell_mean(loss, steep=steep)

    def cell_mean(self, loss: Loss, *, steep: bool = False) -> Floats:
        """`mean`, always from the cells: for a difference with another statistic of the cells."""
        if_positive, if_negative = (self._steep_losses(loss, y) if steep else loss(self.p, y) for y in (1, 0))
        return np.asarray((self.pos @ if_positive + self.neg @ if_negative) / self.total)

    def _steep_losses(self, loss: Loss, outcome: int) -> Floats:
        """A cell's mean probability would hide one sure mistake in it, so steep cells get their rows' mean loss."""
        p, tally = self.scored.forecast.p, self.scored.forecast.tally
        losses, mass = loss(self.p, outcome), tally.pos if outcome else tally.neg
        ends = np.append(self._starts[1:], len(p))
        spread = np.abs(loss(p[ends - 1], outcome) - loss(p[self._starts], outcome))
        for cell in np.flatnonzero(spread > _STEEP):
            rows = slice(self._starts[cell], ends[cell])
            if mass[rows].any():
                losses[cell] = np.average(loss(p[rows], outcome), weights=mass[rows])
        return losses

    @cached_property
    def ranked(self) -> tuple[Floats, Floats]:
        """`pos` and `neg`, with the cells that the forecast ties pooled."""
        if self.scored.forecast.strict:
            return self.pos, self.neg
        first = np.unique(self.p, return_index=True)[1]
        return np.add.reduceat(self.pos, first, axis=1), np.add.reduceat(self.neg, first, axis=1)

    @cached_property
    def recalibrated_brier(self) -> Floats:
        """The Brier score of each replicate's own isotonic fit, for the first few replicates only.

        All are fitted at once, laid end to end: each round pools every run of a replicate's rates that does not rise.
        """
        pos, neg = (side[: _ISOTONIC_REPLICATES + 1] for side in self.ranked)
        replicate = np.repeat(np.arange(len(pos)), pos.shape[1])
        hits, mass = pos.ravel(), (pos + neg + 1e-300).ravel()
        while True:
            rates = hits / mass
            starts = np.flatnonzero(np.append(True, (rates[1:] > rates[:-1]) | (replicate[1:] != replicate[:-1])))
            if len(starts) == len(rates):
                return sums_by(replicate, hits * (1 - rates), len(pos)) / sums_by(replicate, mass, len(pos))
            replicate, hits, mass = replicate[starts], np.add.reduceat(hits, starts), np.add.reduceat(mass, starts)


class ResampledUnsorted(ResampledBinary):
    """Beside methods that order the rows differently: the weights are the rows', and the cells this method's own."""

    def __init__(self, scored: Scored, values: Values, replicates: UnsortedReplicates) -> None:
        tally = scored.forecast.tally
        rising = tally.reversed if scored.forecast.descending else tally
        super().__init__(scored, values, replicates.in_cells(scored.rows.scores, rising))
        self._replicates = replicates

    @cached_property
    def _row_probabilities(self) -> Floats:
        return self.scored.row_probabilities()

    def mean(self, loss: Loss, *, steep: bool = False) -> Floats:
        """Row by row. Two methods' cells differ, so the error of pooling would not cancel in a small change."""
        pos, neg = (self._replicates.sums(outcome, loss(self._row_probabilities, outcome))[:, 0] for outcome in (1, 0))
        return np.asarray((pos + neg) / self.total)

    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        """Row by row too, since a cell can straddle a bin's edge."""
        p, sums = self._row_probabilities, self._replicates.sums
        slot, slots, ones = bin_of(p, edges), len(edges) - 1, np.ones(len(p))
        residuals = sums(1, 1 - p, slot, slots) - sums(0, p, slot, slots)
        return residuals, sums(1, ones, slot, slots) + sums(0, ones, slot, slots)
