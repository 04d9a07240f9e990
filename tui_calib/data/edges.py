"""Which side of an edge a value is on. Bins, bands, thresholds and grades are closed on the right, and all ask here."""

import numpy as np
from numpy.typing import ArrayLike

from tui_calib.numerics import Floats, Ints

_SINGLE_PRECISION = float(np.finfo(np.float32).eps)
"""The relative error of a share that was stored in 32 bits and then divided by a sum of such shares."""
_TYPED_DIGITS = 6
"""Every decimal of this many digits survives 32 bits. A longer edge was computed, and is exact."""


def reach(edge: float) -> float:
    """The largest value that is still on the edge.

    Rounded scores lie on round edges, but 35 * 0.01 and the 32-bit 0.1 are a little above 0.35 and 0.1.
    """
    typed = float(f"{edge:.{_TYPED_DIGITS}g}") == edge
    return float(edge + abs(edge) * _SINGLE_PRECISION if typed else edge)


def reaches(edges: ArrayLike) -> Floats:
    """`reach` of each of some rising edges."""
    return np.maximum.accumulate(np.array([*map(reach, np.asarray(edges).tolist())], dtype=np.float64))


def bin_of(p: Floats, edges: Floats) -> Ints:
    return np.searchsorted(reaches(edges[1:-1]), p)
