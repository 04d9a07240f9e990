"""Follow-up that ends early: each known outcome stands for the like rows whose follow-up ended sooner.

A row's outcome by the horizon H is known if it had the event or a competing one by then, or was followed that long. Its
weight is 1 / G(min(T, H)-), where G is the Kaplan-Meier chance of still being followed (Robins and Rotnitzky 1992).
G is estimated within strata of the score: one pooled curve bends the slope where high risks drop out sooner.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.numerics import Floats, Ints, Mask, sums_by, weighted_quantiles

_REACHING_IN_STRATUM, _MOST_STRATA = 50, 20
"""A stratum's curve ends on the rows that reach the horizon. With fewer, its noise exceeds the bias that it removes."""
LEAST_REACHING, LEAST_FOLLOWED = 10, 0.05
"""Rows that reach the horizon, and the chance of being followed that long. Below it, one row stands for over 20."""


@dataclass(frozen=True, eq=False)
class FollowUp:
    """For each row, the time at which its follow-up ended, and whether that was without any event."""

    times: Floats
    censored: Mask
    horizon: float

    def __getitem__(self, rows: Mask | Ints) -> "FollowUp":
        return FollowUp(self.times[rows], self.censored[rows], self.horizon)

    @property
    def known(self) -> Mask:
        return ~self.censored | (self.times >= self.horizon)

    def still_followed(self, mass: Floats) -> tuple[Floats, float]:
        """G just before each row's end, and just before the horizon. At a tie, events come before censoring."""
        ends, slot = np.unique(np.minimum(self.times, self.horizon), return_inverse=True)
        leaving, lost = (sums_by(slot, each, len(ends)) for each in (mass, mass * ~self.known))
        later = np.append(np.cumsum(leaving[:0:-1])[::-1], 0.0)
        curve = np.cumprod(np.where(lost > 0, later / np.maximum(later + lost, 1e-300), 1.0))
        return np.append(1.0, curve[:-1])[slot], float(curve[-1])

    def is_enough(self, mass: Floats, copies: Floats) -> bool:
        reaching = copies[self.times >= self.horizon].sum()
        return bool(self.known.all() or (reaching >= LEAST_REACHING and self.still_followed(mass)[1] >= LEAST_FOLLOWED))


def censoring_weights(
    follow_up: FollowUp, scores: Floats, mass: Floats, copies: Floats, redundancy: float
) -> Floats | None:
    """For every row, though only those of known outcomes are of use. None if too few reach the horizon.

    A stratum in which hardly anybody could be followed to the horizon is pooled with the next. In grouped rows,
    `redundancy` of them tell as much as one.
    """
    if not follow_up.is_enough(mass, copies):
        return None
    order = np.argsort(scores)
    reaching = copies[follow_up.times >= follow_up.horizon].sum() / redundancy
    count = int(np.clip(reaching // _REACHING_IN_STRATUM, 1, _MOST_STRATA))
    stratum = np.searchsorted(weighted_quantiles(scores[order], copies[order], np.arange(1, count) / count), scores)
    pools, held = [np.zeros(0, np.intp)], np.zeros(0, np.intp)
    for at in np.unique(stratum):
        held = np.append(held, np.flatnonzero(stratum == at))
        if follow_up[held].still_followed(mass[held])[1] >= LEAST_FOLLOWED:
            pools, held = [*pools, held], held[:0]
    pools[-1], followed = np.append(pools[-1], held), np.ones(len(scores))
    for rows in filter(len, pools):
        followed[rows] = follow_up[rows].still_followed(mass[rows])[0]
    return 1 / np.maximum(followed, 1e-12)
