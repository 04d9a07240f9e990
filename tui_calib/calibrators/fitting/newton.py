"""Newton's method for the small convex problems behind the fits, with analytic derivatives."""

from collections.abc import Callable

import numpy as np

from tui_calib.numerics import Floats, Mask, dot

Objective = Callable[[Floats], Floats]
"""Parameters (d,) to the loss, its gradient and its Hessian, flattened into one array so that chunks add up."""

_TOLERANCE = 1e-9
"""Of the squared Newton decrement, relative to the loss. Convergence is quadratic, so one more step is enough."""
_MAX_STEPS = 200
"""A guard for a loss with no finite minimum. Ordinary fits take a small fraction of it."""
_SUFFICIENT_DECREASE = 1e-4
"""Armijo's condition, at its customary value: the share of the predicted gain that a step must deliver."""
_MAX_HALVINGS = 60
"""A float has 53 bits, so by then the step moves nothing."""
_RIDGE = 1e-11
"""Added to a Hessian scaled to a unit diagonal, so that collinear parameters still give a step."""


def pack(loss: float, gradient: Floats, hessian: Floats) -> Floats:
    return np.concatenate([[loss], gradient, hessian.ravel()])


def unpack(terms: Floats, size: int) -> tuple[float, Floats, Floats]:
    return float(terms[0]), terms[1 : size + 1], terms[size + 1 :].reshape(size, size)


def with_penalty(objective: Objective, penalty: Floats) -> Objective:
    return lambda theta: objective(theta) + pack(float(theta @ penalty @ theta) / 2, penalty @ theta, penalty)


def logistic_terms(design: Floats, z: Floats, hits: Floats, misses: Floats) -> Floats:
    """The log loss at log-odds `z`, and its derivatives by the coefficients of `design` (d, n).

    With X the design, p = sigmoid(z) and m = hits + misses, the loss is -sum(hits ln p + misses ln(1 - p)), the
    gradient X (m p - hits) and the Hessian X diag(m p (1 - p)) X'. All are computed from `small`, the lesser of p
    and 1 - p, which keeps its precision at any z.
    """
    size = np.abs(z)
    odds = np.exp(-size)
    small = odds / (1 + odds)
    mass, above = hits + misses, z > 0
    wrong = np.where(above, misses, hits)
    loss = dot(mass, np.log1p(odds)) + dot(wrong, size)
    residual = (wrong - mass * small) * np.where(above, 1.0, -1.0)
    curvature = design * (mass * small * (1 - small))
    if len(design) > 3:
        return pack(loss, design @ residual, curvature @ design.T)
    return pack(loss, np.einsum("in,n", design, residual), np.einsum("in,jn", curvature, design))


def minimise(objective: Objective, start: Floats, lower: Floats | None = None) -> Floats:
    """The minimum at or above `lower`, by damped Newton steps on the parameters that are free to move."""
    size = len(start)
    floor = np.full(size, -np.inf) if lower is None else lower
    theta = np.maximum(start, floor)
    loss, gradient, hessian = unpack(objective(theta), size)
    for _ in range(_MAX_STEPS):
        step = _direction(gradient, hessian, theta <= floor)
        gain = -float(gradient @ step)
        if gain <= _TOLERANCE * abs(loss):
            # This close, the step is all but exact: take it without another pass over the rows.
            return np.maximum(theta + step, floor)
        falling = step < 0
        # Stop just past the first bound in the way, so that the parameter lands exactly on it.
        length = min(1.0, float(np.min((floor - theta)[falling] / step[falling], initial=1.0)) * (1 + 1e-12))
        for _ in range(_MAX_HALVINGS):
            trial = np.maximum(theta + length * step, floor)
            terms = unpack(objective(trial), size)
            if terms[0] <= loss - _SUFFICIENT_DECREASE * length * gain:
                break
            length /= 2
        else:
            break
        theta, (loss, gradient, hessian) = trial, terms
    return theta


def _direction(gradient: Floats, hessian: Floats, at_bound: Mask) -> Floats:
    """The Newton step -H^-1 g, with each parameter held still that is at its bound and would cross it."""
    held = at_bound & (gradient >= 0)
    scale = np.sqrt(np.maximum(np.diag(hessian), 1e-30))
    scaled = hessian / np.outer(scale, scale) + _RIDGE * np.eye(len(scale))
    while True:
        free, step = ~held, np.zeros(len(scale))
        step[free] = -np.linalg.solve(scaled[free][:, free], (gradient / scale)[free]) / scale[free]
        blocked = at_bound & (step < 0)
        if not blocked.any():
            return step
        held |= blocked
