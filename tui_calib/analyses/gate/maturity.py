"""Periods whose labels are still coming in.

Where one outcome is known sooner than the other, the labelled rows of such a period are no fair sample of it.
"""

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Mask, sums_by

_CLEAR = 3.5
"""In standard errors, for the best of up to 200 places at which the fall could begin."""
_LEAST_FALL = 0.01
"""Of the rows. So few can be half of a rare event's cases, and fewer are stray gaps."""
_TELLING_ROWS = 30
"""A smaller period may be fully labelled by chance."""


def mature_periods(dated: Predictions, labelled: Mask) -> int:
    """How many of the periods, from the first, are left once each clear fall in the share of labels is cut off.

    A fall is a last stretch of periods, each with a lower share than those before the stretch. The clearest, by a
    test of two proportions, goes first. A gap that later periods recover from is no fall.
    """
    assert dated.periods
    codes, count = dated.periods.codes, len(dated.periods.names)
    rows, known = (sums_by(codes, dated.copies * each, count) for each in (1, labelled))
    shares, effect = known / np.maximum(rows, 1), dated.design.effect(labelled - known.sum() / rows.sum())
    count = int(np.flatnonzero(known).max(initial=-1)) + 1
    while count > 1:
        (before, after), (known_before, known_after) = (
            (np.cumsum(each[: count - 1]), np.cumsum(each[count - 1 : 0 : -1])[::-1]) for each in (rows, known)
        )
        usual, pooled = known_before / np.maximum(before, 1), known[:count].sum() / rows[:count].sum()
        fall = usual - known_after / after
        highest = np.maximum.accumulate((shares * (rows >= _TELLING_ROWS))[count - 1 : 0 : -1])[::-1]
        variance = effect * pooled * (1 - pooled) * (1 / np.maximum(before, 1) + 1 / after)
        z = fall / np.sqrt(variance + 1e-300) * ((fall >= _LEAST_FALL) & (highest < usual))
        if z.max() < _CLEAR:
            break
        count = int(np.flatnonzero(known[: int(z.argmax()) + 1])[-1]) + 1
    return count
