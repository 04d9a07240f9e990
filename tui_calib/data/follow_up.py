"""How long each row was followed, and the chance of still being followed."""

from dataclasses import dataclass

import numpy as np

from tui_calib.numerics import Floats, Ints, Mask, sums_by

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
