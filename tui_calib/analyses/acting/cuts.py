"""Every way to act on the rows of highest probability, with running sums that answer for any of them at once."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tui_calib.data.edges import reach
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.rates import event_weight
from tui_calib.numerics import Floats, Ints

_LEAST_GAP = 1e-12
"""Probabilities nearer than this share of their size are tied: an export may round them the other way."""
_LIKE_SCORES = 64
"""Cells narrow enough that weights which follow the score are alike within each."""


def _from_top(values: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(values[::-1])])


@dataclass(frozen=True, eq=False)
class Cuts:
    """Cut k acts on the k highest entries of a forecast, and indexes the sums over them.

    `pos` and `neg` are the weights of events and non-events, and `squares` their variances.
    `event_weight` is the weight of an event over that of another row with a like score.
    `usable` are the cuts that a threshold on the probability can make: none falls inside a flat step or takes a 0.
    """

    p: Floats
    pos: Floats
    neg: Floats
    squares: tuple[Floats, Floats]
    usable: Ints
    event_weight: float

    @classmethod
    def of(cls, forecast: Forecast) -> "Cuts":
        tally, falling = forecast.tally, np.append(forecast.p[::-1], 0.0)
        pos, neg = _from_top(tally.pos), _from_top(tally.neg)
        squares = (_from_top(tally.squares[0]), _from_top(tally.squares[1])) if tally.weighted else (pos, neg)
        usable = 1 + np.flatnonzero(falling[:-1] - falling[1:] > _LEAST_GAP * falling[:-1])
        ratio = event_weight(forecast.cells(tally.cell_starts(_LIKE_SCORES))) if tally.weighted else 1.0
        return cls(forecast.p, pos, neg, squares, usable, ratio)

    def clustered(self, effect: float) -> "Cuts":
        return replace(self, squares=(self.squares[0] * effect, self.squares[1] * effect))

    @property
    def total(self) -> float:
        return float(self.pos[-1] + self.neg[-1])

    def share(self, cut: int) -> float:
        return float(self.pos[cut] + self.neg[cut]) / self.total

    def threshold(self, cut: int) -> float:
        """The shortest decimal well inside the gap at a usable cut, so that no rounding moves a row across it."""
        if cut == len(self.p):
            return 0.0
        idle, acting = float(self.p[-cut - 1]), float(self.p[-cut])
        middle, slack = (idle + acting) / 2, (acting - idle) / 4
        first = -math.floor(math.log10(acting))
        rounded = (round(middle, places) for places in range(first, first + 17))
        return next(
            (each for each in rounded if middle - slack <= each <= reach(each) <= middle + slack),
            math.nextafter(middle, 0),
        )
