"""How much the rows' groups inflate a variance."""

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats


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
    """`clustering` of the outcomes, for rows whose scores are probabilities, their miscalibration set aside."""
    if rows.groups is None:
        return 1.0
    slot = np.searchsorted(np.quantile(rows.scores, np.arange(1, 10) / 10), rows.scores)
    residuals = rows.labels - rows.scores
    residuals -= (np.bincount(slot, rows.mass * residuals) / np.maximum(np.bincount(slot, rows.mass), 1e-300))[slot]
    return clustering(rows, residuals)
