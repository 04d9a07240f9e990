"""Whether the rows on one side of a given split are copies of rows on the other."""

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, Mask

_LEAST_TELLING = 20
"""Were the sides drawn apart, this many rows would be new on average. That none is has a chance of e^-20."""
_GLANCE = 16
"""Rows of one side that are first looked for in the other. Of continuous scores one is enough to end the search."""
_COLUMNS = 4
"""So many of a row's class scores tell it from other rows."""
MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Knuth's multiplier for hashing."""


def is_copied(rows: Predictions, side: Mask) -> bool:
    """Whether the smaller side repeats rows of the larger, every one, beyond what ties explain.

    A new row is unlike all n rows of a sample with a chance of about (its rows that occur once) / n (Good 1953).
    """
    small = side if 2 * np.count_nonzero(side) <= len(side) else ~side
    first = rows.scores.reshape(len(rows), -1)[:, 0]
    if not small.any():
        return False
    # In 32 bits, since a copy in another format may have lost digits.
    with np.errstate(over="ignore"):
        larger, glance = first[~small].astype(np.float32), first[np.flatnonzero(small)[:_GLANCE]].astype(np.float32)
    if not all((larger == score).any() or np.isnan(score) for score in glance):
        return False
    keys = row_keys(rows.labels, rows.scores, rows.weights, rows.counts)
    (ours, our_rows), (theirs, their_rows) = (np.unique(keys[each], return_counts=True) for each in (small, ~small))
    if not np.isin(ours, theirs, assume_unique=True).all():
        return False
    new = our_rows.sum() * np.count_nonzero(their_rows == 1) / their_rows.sum()
    return bool(new >= _LEAST_TELLING or (np.array_equal(our_rows, their_rows) and _too_alike(our_rows)))


def _too_alike(counts: Ints) -> bool:
    """Whether two samples would hardly have these very counts: two Poisson counts of c tie with 1 / sqrt(4 pi c)."""
    return bool(np.log(4 * np.pi * counts).sum() / 2 >= _LEAST_TELLING / 2)


def row_keys(labels: Ints, scores: Floats, *amounts: Floats | Ints | None) -> NDArray[np.uint64]:
    """A hash of each row, in 32-bit precision."""
    keys = labels.astype(np.uint64)
    for column in (*scores.reshape(len(labels), -1).T[:_COLUMNS], *amounts):
        if column is not None:
            with np.errstate(over="ignore"):
                keys = (keys * MIXER) ^ column.astype(np.float32).view(np.uint32)
    return keys
