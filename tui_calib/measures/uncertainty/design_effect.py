"""How much the rows' groups inflate a variance."""

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, sums_by

_GROUPS_PER_SLOT = 5
"""Under 50 groups, the scores are cut into fewer parts than ten: the mean of a part with one group is all of it."""
_MOST_LEVERAGE = 0.9
"""A group that is nearly alone in its part has a residual near 0, which tells nothing."""


def clustering(rows: Predictions, residuals: Floats) -> float:
    """How many times the variance of independent rows the sum of `residuals` has, given the rows' groups."""
    if rows.groups is None:
        return 1.0
    alone = float((rows.mass * rows.importance) @ residuals**2)
    groups = int(np.count_nonzero(np.bincount(rows.groups)))
    if alone <= 0 or groups < 2:
        return 1.0
    together = float(np.sum(np.bincount(rows.groups, rows.mass * residuals) ** 2)) * groups / (groups - 1)
    return max(together / alone, 1.0)


def design_effect(rows: Predictions) -> float:
    """`clustering` of the outcomes, for rows whose scores are probabilities, their miscalibration set aside.

    That is done by taking out the mean residual of each decile of the scores, which also takes out a share h of a
    group's own deviation: h = sum over the deciles of (its share of the decile) (the decile's share of it). Each
    group's square is therefore divided by 1 - h, as in Bell and McCaffrey's (2002) CR2. The tests that use the
    result take it as known, so with few groups it is widened by (t / z)² at z = 2.5.
    """
    if rows.groups is None:
        return 1.0
    mass, groups = rows.mass, np.unique(rows.groups, return_inverse=True)[1]
    count = int(groups.max()) + 1
    if count < 2:
        return 1.0
    slots = min(max(count // _GROUPS_PER_SLOT, 1), 10)
    slot = np.searchsorted(np.quantile(rows.scores, np.arange(1, slots) / slots), rows.scores)
    residuals, in_slot = rows.labels - rows.scores, np.maximum(sums_by(slot, mass, slots), 1e-300)
    residuals -= (sums_by(slot, mass * residuals, slots) / in_slot)[slot]
    alone = float((mass * rows.importance) @ residuals**2)
    if alone <= 0:
        return 1.0
    held = sums_by(groups * slots + slot, mass, count * slots).reshape(count, slots)
    leverage = np.minimum(
        np.einsum("gs,gs,s->g", held, held, 1 / in_slot) / np.maximum(held.sum(axis=1), 1e-300), _MOST_LEVERAGE
    )
    together = float(np.sum(sums_by(groups, mass * residuals, count) ** 2 / (1 - leverage)))
    # Fisher's expansion: t is about z (1 + (z² + 1) / 4ν).
    widening = (1 + (2.5**2 + 1) / (4 * (count - leverage.sum()))) ** 2
    return max(float(together / alone * widening), 1.0)
