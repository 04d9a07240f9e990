"""Whether some rows' log-odds are off by a shift that no function of the score, and no known segment, explains.

The null model is a logistic regression of the outcome on a line through knots in the predicted log-odds, and on the
known segments. It is fitted to the very rows that are tested. So neither the overall calibration's own error, nor a
base rate that has moved, nor the pull of a real segment on everyone else's calibration, counts as a fault.
"""

from collections.abc import Sequence

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.saddlepoint import deviate, two_sided
from tui_calib.numerics import EPSILON, Floats, Mask, logit, sigmoid

_KNOTS = (0, 0.05, 0.275, 0.5, 0.725, 0.95, 1)
"""Quantiles of the log-odds: the ends, and Harrell's usual five."""
_EDGE = 1e-4
"""Probabilities are kept this far from 0 and 1, so that one surprise among certain rows is not infinite."""
_RIDGE = 0.01
"""Keeps a coefficient finite where its rows have no event, and is too small to move any other."""
_NEWTON_STEPS, _LONGEST_STEP, _SETTLED = 30, 2.0, 1e-4
_NORMAL_BELOW = 2.0
"""Within this many standard errors the normal tail is close enough, since nothing there is reported."""


class ShiftTest:
    """For rows whose scores are probabilities. `residuals` and `curvature` are those of the null model.

    `shifts` are its coefficients of the `known` segments.
    """

    def __init__(self, rows: Predictions, known: Sequence[Mask] = ()) -> None:
        self._rows, self._weights = rows, rows.design.within_class
        offset = logit(np.clip(rows.scores, _EDGE, 1 - _EDGE))
        knots = np.unique(np.quantile(offset, _KNOTS))
        self._design = np.array([*(np.interp(offset, knots, unit) for unit in np.eye(len(knots))), *known])
        mass, coefficients = rows.copies * self._weights, np.zeros(len(self._design))
        for _ in range(_NEWTON_STEPS):
            self._p: Floats = np.clip(sigmoid(offset + coefficients @ self._design), EPSILON, 1 - EPSILON)
            self.residuals: Floats = mass * (rows.labels - self._p)
            self.curvature: Floats = mass * self._p * (1 - self._p)
            self._hessian = (self._design * self.curvature) @ self._design.T + _RIDGE * np.eye(len(coefficients))
            step = np.linalg.solve(self._hessian, self._design @ self.residuals - _RIDGE * coefficients)
            if (length := np.abs(step).max()) < _SETTLED:
                break
            coefficients += step * min(1, _LONGEST_STEP / length)
        self.shifts: Floats = coefficients[len(knots) :]

    def without(self, known: int) -> Floats:
        """Each row's probability under the null model, but for the shift of this one of the known segments."""
        shift = self.shifts[known] * self._design[known - len(self.shifts)]
        return sigmoid(logit(self._p) - shift - self._rows.design.sampled_log_odds)

    @property
    def information(self) -> float:
        """The inverse of the variance with which a shift of all the rows' log-odds is estimated."""
        everyone = np.ones(len(self._rows))
        return float(self.curvature.sum() ** 2 / (self.curvature @ self._weights)) / self._effect(everyone)

    def statistic(self, inside: Mask) -> tuple[float, float]:
        """Rao's score statistic in standard errors, positive if more happened than predicted, and its p-value.

        With x the segment's indicator less its regression on the null model's columns, it is Σ w x (y - p) over the
        root of Σ w² x² p (1 - p), times any design effect. The p-value is twice the tail.
        """
        x = inside - np.linalg.solve(self._hessian, self._design @ (self.curvature * inside)) @ self._design
        variance = float((self.curvature * self._weights) @ x**2)
        if float(self.curvature @ x**2) <= 10 * _RIDGE:
            return 0.0, 1.0
        total = float(self.residuals @ x) / np.sqrt(self._effect(x))
        z = float(total / np.sqrt(variance))
        tail = abs(z) if abs(z) < _NORMAL_BELOW else deviate(total, self._weights * x, self._rows.copies, self._p)
        return z, two_sided(min(tail, abs(z)))

    def _effect(self, x: Floats) -> float:
        """By groups; and, where weights vary within a class and so may follow the outcome, by what the rows show."""
        rows, terms = self._rows, x * (self._rows.labels - self._p)
        effect = rows.design.effect(terms * self._weights / rows.design.importance)
        if np.ptp(self._weights) > 1e-9:
            seen, expected = rows.copies @ (self._weights * terms) ** 2, (self.curvature * self._weights) @ x**2
            effect *= max(float(seen / expected), 1.0)
        return effect
