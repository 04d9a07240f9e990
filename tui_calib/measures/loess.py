"""The smooth calibration curve: loess of the outcome on the probability (Cleveland and Devlin 1988).

The curve at x is the constant of a quadratic in p - x, fitted by least squares. A row's weight is multiplied by
(1 - |p - x|³ / h³)³ within h of x and by 0 beyond, where h is the least distance that takes in `SPAN` of the mass.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.memo import remembered
from tui_calib.numerics import Z95, Floats, Ints

SPAN = 0.75
_CELLS, _KNOTS = 512, 64
"""Rows are pooled into about this many cells, and the curve is fitted at about this many of them and straight between.

So its cost does not grow with the rows. docs/reference/metrics.md gives the error."""
_RIDGE = 1e-11
"""A window with under three distinct probabilities has no one quadratic. This picks one; all have the same constant."""


@dataclass(frozen=True, eq=False)
class Loess:
    """`cells` have distinct probabilities for scores, and `knots` index them.

    The curve is linear in the outcomes: at the knots it is `kernel @ cells.pos`.
    """

    cells: Tally
    knots: Ints
    kernel: Floats

    @classmethod
    def of(cls, cells: Tally) -> "Loess":
        knots = _knots(cells)
        return cls(
            cells, knots, _kernel(cells.scores - cells.scores[knots, None], cells.mass / cells.total) / cells.total
        )

    @property
    def x(self) -> Floats:
        return self.cells.scores[self.knots]

    @property
    def y(self) -> Floats:
        """As in any loess, it can stray a little outside 0 to 1."""
        return self.kernel @ self.cells.pos

    @property
    def fitted(self) -> Floats:
        """The curve at each cell."""
        return np.interp(self.cells.scores, self.x, self.y)

    def band(self) -> tuple[Floats, Floats]:
        """The 95% interval of the curve at each knot.

        It is Wilson's, with the sandwich variance Σ l² (y - curve)² in place of the binomial one and 1 / Σ l² for the
        number of rows, where l is a row's weight in the curve. So it keeps a width where all outcomes are alike.
        """
        (pos, neg), fitted, squared = self.cells.squares, np.clip(self.fitted, 0, 1), self.cells.effect * self.kernel**2
        variance, pull = squared @ (pos * (1 - fitted) ** 2 + neg * fitted**2), Z95**2 * (squared @ (pos + neg))
        centre, half = fitted[self.knots] + pull / 2, np.sqrt(Z95**2 * variance + pull**2 / 4)
        return np.clip((centre - half) / (1 + pull), 0, 1), np.clip((centre + half) / (1 + pull), 0, 1)


@remembered
def smooth_curve(forecast: Forecast) -> Loess:
    if forecast.strict:
        return Loess.of(forecast.cells(forecast.tally.cell_starts(_CELLS)).without_ties())
    # Ties are pooled first, so that no cell straddles two steps of an isotonic fit.
    return Loess.of(forecast.ranked.coarse(forecast.ranked.cell_starts(_CELLS)))


def _knots(cells: Tally) -> Ints:
    """Half are evenly spaced in mass, for where the rows are, and half in probability, for the sparse stretches."""
    if len(cells) <= _KNOTS:
        return np.arange(len(cells))
    p, shares = cells.scores, np.linspace(0, 1, _KNOTS // 2)
    above = np.searchsorted(p, p[0] + shares[:-1] * (p[-1] - p[0]))
    return np.unique(np.concatenate([cells.quantile_entries(shares), above, [len(p) - 1]]))


def _kernel(offsets: Floats, share: Floats) -> Floats:
    """(knots, cells): the first row of (X'WX)⁻¹X' times the tricube weights, from each cell's p - x and its share."""
    distance = np.abs(offsets)
    order = np.argsort(distance, axis=1, kind="stable")
    last = np.argmax(np.cumsum(share[order], axis=1) >= SPAN - 1e-12, axis=1)
    each = np.arange(len(offsets))
    reach = np.maximum(distance[each, order[each, last]], 1e-300)[:, None]
    u = np.clip(offsets / reach, -1, 1)
    square = u * u
    tricube = 1 - square * np.abs(u)
    tricube *= tricube * tricube
    linear, quadratic = tricube * u, tricube * square
    moments = np.stack([terms @ share for terms in (tricube, linear, quadratic, quadratic * u, quadratic * square)], 1)
    normal = moments[:, np.add.outer(np.arange(3), np.arange(3))]
    for power in (1, 2):
        normal[:, power, power] += _RIDGE * (normal[:, power, power] + _RIDGE * moments[:, 0])
    first = np.linalg.inv(normal)[:, 0]
    return np.asarray(first[:, :1] * tricube + first[:, 1:2] * linear + first[:, 2:] * quadratic)
