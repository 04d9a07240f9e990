"""Binary predictions sorted once and pooled by score. Every binary fit and measure starts here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tui_calib.data.cohort import Cohort
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, Mask, compress, dot, over_chunks, pool_violators, sum_chunks

_CHUNK = 1 << 16
"""Entries that fit in a core's cache."""


def _by_class(values: Floats, events: Mask, order: Ints) -> tuple[Floats, Floats]:
    return (values * events)[order], (values * ~events)[order]


def _sorted_sizes(scores: Floats, events: Mask) -> tuple[Floats, Floats]:
    """|scores| in order, with their labels. The label takes the place of the sign bit, so no argsort is needed."""
    keys = scores.view(np.uint64) << np.uint64(1)
    keys |= events
    keys.sort()
    labels = (keys.astype(np.uint8) & 1).astype(np.float64)
    keys >>= np.uint64(1)
    return keys.view(np.float64), labels


@dataclass(frozen=True, eq=False)
class Tally:
    """For each distinct score, in order, the weight of its positive and of its negative rows.

    `rows` and `squares` hold, for positives then negatives, the row counts and the sums of squared weights.
    Without weights they are the same arrays as `pos` and `neg`. `effect` is the design effect of the rows' groups.
    If `balanced`, the ratio of weight to rows says nothing of how the classes were sampled.
    """

    scores: Floats
    pos: Floats
    neg: Floats
    rows: tuple[Floats, Floats]
    squares: tuple[Floats, Floats]
    effect: float = 1.0
    balanced: bool = False

    @classmethod
    def counted(cls, scores: Floats, pos: Floats, neg: Floats) -> "Tally":
        return cls(scores, pos, neg, (pos, neg), (pos, neg))

    @classmethod
    def of(cls, predictions: Predictions) -> "Tally":
        events, design = predictions.labels.astype(np.bool_), predictions.design
        if design.weighted:
            order = np.argsort(predictions.scores)
            mass, rows, squares = (
                _by_class(each, events, order) for each in (design.mass, design.copies, design.squares)
            )
            tally = cls(predictions.scores[order], *mass, rows, squares).without_ties()
        else:
            tally = cls.from_arrays(predictions.scores, events, None if design.counts is None else design.copies)
        return replace(tally, effect=predictions.clustering.effect)

    @classmethod
    def of_cohort(cls, cohort: Cohort, cells: Ints, effect: float = 1.0) -> tuple[Ints, "Tally"]:
        """The `cells` that its rows are in, and their tally: each has its own risk, and is worth what that is."""
        order = np.argsort(cells, kind="stable")
        filled, starts = np.unique(cells[order], return_index=True)
        parts = (cohort[rows] for rows in np.split(order, starts[1:]))
        scores, mass, rows, events, risk, worth = np.transpose(
            [
                (each.mean_score, each.mass.sum(), each.copies.sum(), dot(each.copies, each.events), *each.risk(cohort))
                for each in parts
            ]
        )
        pos, neg = mass * risk, mass * (1 - risk)
        squares = (pos * mass / worth, neg * mass / worth)
        return filled, cls(scores, pos, neg, (events, rows - events), squares, effect, balanced=True)

    @classmethod
    def from_arrays(cls, scores: Floats, events: Mask, counts: Floats | None) -> "Tally":
        if counts is None:
            return cls._plain(scores, events).without_ties()
        order = np.argsort(scores)
        return cls.counted(scores[order], *_by_class(counts, events, order)).without_ties()

    @classmethod
    def _plain(cls, scores: Floats, events: Mask) -> "Tally":
        if len(scores) and scores.min() < 0:
            below = scores < 0
            negative, rest = (_sorted_sizes(compress(side, scores), compress(side, events)) for side in (below, ~below))
            ordered, pos = np.concatenate([-negative[0][::-1], rest[0]]), np.concatenate([negative[1][::-1], rest[1]])
        else:
            ordered, pos = _sorted_sizes(scores, events)
        return cls.counted(ordered, pos, 1 - pos)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def weighted(self) -> bool:
        return self.rows[0] is not self.pos

    @cached_property
    def events(self) -> float:
        return float(self.pos.sum())

    @cached_property
    def non_events(self) -> float:
        return float(self.neg.sum())

    @property
    def total(self) -> float:
        return self.events + self.non_events

    @property
    def base_rate(self) -> float:
        return self.events / self.total

    @property
    def mass(self) -> Floats:
        return self.pos + self.neg

    @cached_property
    def unit_mass(self) -> bool:
        """Whether every entry is one unweighted row, which spares most measures a pass."""
        if self.weighted or self.total != len(self):
            return False
        return not sum_chunks(lambda pos, neg: np.count_nonzero(pos + neg != 1) + dot(pos, neg), self.pos, self.neg)

    def quantile_entries(self, shares: Floats) -> Ints:
        """For each share, the first entry at or below which that share of the mass lies."""
        wanted = shares * self.total * (1 - 1e-12)
        entries = (
            np.ceil(wanted).astype(np.intp) - 1 if self.unit_mass else np.searchsorted(np.cumsum(self.mass), wanted)
        )
        return np.clip(entries, 0, len(self) - 1)

    @cached_property
    def auc(self) -> float | None:
        """The chance that a positive comes after a negative in this order; ties count half."""
        if not (self.events and self.non_events):
            return None
        wins = below = 0.0
        for start in range(0, len(self), _CHUNK):
            pos, neg = self.pos[start : start + _CHUNK], self.neg[start : start + _CHUNK]
            running = below + np.cumsum(neg)
            wins, below = wins + dot(pos, running - neg / 2), float(running[-1])
        return min(wins / self.events / self.non_events, 1.0)

    @cached_property
    def reversed(self) -> "Tally":
        return self.part(slice(None, None, -1))

    @property
    def separated(self) -> bool:
        """Whether some threshold has every negative at or below it and every positive at or above."""
        if not (self.events and self.non_events):
            return True
        return bool(np.argmax(self.pos > 0) >= len(self) - 1 - np.argmax(self.neg[::-1] > 0))

    def _each(self, scores: Floats, change: Callable[[Floats], Floats]) -> "Tally":
        pos, neg = change(self.pos), change(self.neg)
        if not self.weighted:
            return Tally(scores, pos, neg, (pos, neg), (pos, neg), self.effect)
        rows = change(self.rows[0]), change(self.rows[1])
        return Tally(scores, pos, neg, rows, (change(self.squares[0]), change(self.squares[1])), self.effect)

    def divided(self, by: float) -> "Tally":
        return self if by == 1 else self._each(self.scores, lambda values: values / by)

    def pooled(self, starts: Ints, scores: Floats) -> "Tally":
        """Neighbours added up, each run beginning at one of `starts`."""
        return self._each(scores, lambda values: np.add.reduceat(values, starts))

    def part(self, entries: slice) -> "Tally":
        return self._each(self.scores[entries], lambda values: values[entries])

    def without_ties(self) -> "Tally":
        new = self.scores[1:] != self.scores[:-1]
        if new.all():
            return self
        starts = np.flatnonzero(np.concatenate([[True], new]))
        return self.pooled(starts, self.scores[starts])

    @cached_property
    def isotonic_blocks(self) -> tuple[Ints, Floats]:
        """Where each block of the isotonic fit starts, and its rate of positives."""

        # Violators may be pooled in any order, so each chunk is pooled by itself first, within the cache.
        def pooled(chunk: slice) -> Ints:
            return np.asarray(chunk.start + pool_violators(self.pos[chunk], self.pos[chunk] + self.neg[chunk])[0])

        starts = np.concatenate(over_chunks(pooled, self.pos.shape))
        pos, neg = np.add.reduceat(self.pos, starts), np.add.reduceat(self.neg, starts)
        blocks, rates = pool_violators(pos, pos + neg)
        return starts[blocks], rates

    @cached_property
    def isotonic_pooled(self) -> "Tally":
        """The blocks of the isotonic fit, each with its rate for a score."""
        return self.pooled(*self.isotonic_blocks)

    def cell_starts(self, cells: int) -> Ints:
        """Starts of about `cells` runs of neighbours. They narrow toward both ends, where losses are steep."""
        size = len(self)
        if size <= cells:
            return np.arange(size)
        tail = np.geomspace(1, size / 2, cells // 8).astype(np.intp)
        even = np.linspace(0, size, cells - cells // 4, endpoint=False).astype(np.intp)
        return np.unique(np.concatenate([even, tail, size - tail]))

    def coarse(self, starts: Ints) -> "Tally":
        """The runs that begin at `starts`, each at its mean score."""
        if len(starts) == len(self):
            return self
        ends = np.append(starts[1:], len(self)) - 1
        if self.unit_mass and max(-self.scores[0], self.scores[-1]) < 1e290:
            means = np.add.reduceat(self.scores, starts) / (ends + 1 - starts)
        else:
            share = self.mass / self.total
            means = np.add.reduceat(share * self.scores, starts) / np.add.reduceat(share, starts)
        return self.pooled(starts, np.clip(means, self.scores[starts], self.scores[ends]))

    def cell_of(self, starts: Ints, scores: Floats) -> Ints:
        """The run that each of this tally's unsorted rows fell into."""
        return np.searchsorted(self.scores[starts[1:]], scores, side="right")
