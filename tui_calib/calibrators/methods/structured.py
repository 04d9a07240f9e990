"""Vector and matrix scaling on top of temperature, with the structured penalty of probmetrics.

With x the log-probabilities after temperature scaling and K classes, the mapping is softmax((I + D) x + b). It
minimises the summed log loss + K (|b|^2 + |diag D|^2) + K (K - 1) |offdiag D|^2, so each group of parameters is
penalised by its size and few rows leave temperature scaling as it is. `vector` keeps D diagonal.
"""

import numpy as np

from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.steps import (
    Affine,
    Chain,
    Diagonal,
    LogSoftmax,
    Matrix,
    PerClass,
    Piecewise,
    Softmax,
    evaluate,
)
from tui_calib.memo import remembered
from tui_calib.numerics import Floats, Ints, dot, sum_chunks

MAX_MATRIX_CLASSES = 100
"""The matrix has K^2 + K parameters, and each pass over a row costs as many operations."""
_DEEPEST, _IDENTITY = -1000, Piecewise((0.0,), (0.0,), 1.0, 1.0)
"""A floor further down would cost the other values their digits. The fit has then seen masks, and allows for them."""


def _tempered(sample: ClassSample) -> tuple[Chain, Floats]:
    steps = (Affine(sample.inverse_temperature), LogSoftmax())
    return (*sample.to_logit, *steps), evaluate(steps, sample.z)


def _terms(theta: Floats, x: Floats, labels: Ints, mass: Floats) -> Floats:
    """The summed log loss and its gradient. Row 0 of `theta` is b; the rest is D, or one row of diag D."""
    diagonal, rows = len(theta) == 2, np.arange(len(x))
    z = x * (1 + theta[1]) if diagonal else x + x @ theta[1:].T
    z += theta[0]
    z -= z.max(axis=1, keepdims=True)
    truth = z[rows, labels]
    np.exp(z, out=z)
    total = z.sum(axis=1)
    z *= (mass / total)[:, None]
    z[rows, labels] -= mass
    by_weights = np.einsum("nk,nk->k", z, x) if diagonal else (z.T @ x).ravel()
    return np.concatenate([[dot(mass, np.log(total) - truth)], z.sum(axis=0), by_weights])


def _solve(sample: ClassSample, x: Floats, penalty: Floats) -> Floats:
    """Minimise the summed log loss + sum(penalty * theta^2), by L-BFGS on parameters of equal curvature."""
    from scipy.optimize import minimize

    def curvature(x: Floats, mass: Floats) -> Floats:
        p = np.exp(x)
        spread = mass[:, None] * p * (1 - p)
        return np.vstack([spread.sum(axis=0), (spread * x**2).sum(axis=0) if len(penalty) == 2 else spread.T @ x**2])

    scale = 1 / np.sqrt(sum_chunks(curvature, x, sample.mass) + 2 * penalty)

    def objective(flat: Floats) -> tuple[float, Floats]:
        theta = flat.reshape(scale.shape) * scale
        terms = sum_chunks(lambda *chunk: _terms(theta, *chunk), x, sample.labels, sample.mass)
        gradient = terms[1:].reshape(scale.shape) + 2 * penalty * theta
        return float(terms[0] + (penalty * theta**2).sum()), (gradient * scale).ravel()

    # In these units a gradient of 1 is one standard error from the optimum.
    options = {"gtol": 1e-3, "ftol": 1e-13, "maxiter": 2000, "maxcor": 30}
    found = minimize(objective, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    theta: Floats = found.x.reshape(scale.shape) * scale
    return theta


def _parameters(sample: ClassSample, shift: Floats) -> dict[str, float]:
    return {"temperature": 1 / sample.inverse_temperature, "largest_shift": float(np.abs(shift).max())}


def _vector(sample: ClassSample) -> Fit:
    head, x = _tempered(sample)
    classes = x.shape[1]
    shift, stretch = _solve(sample, x, np.full((2, classes), float(classes)))
    step = Diagonal(tuple((1 + stretch).tolist()), tuple(shift.tolist()))
    return Fit((*head, step, Softmax()), _parameters(sample, shift))


@remembered
def _matrix(sample: ClassSample) -> Fit:
    """Each x is first raised to its class's lowest among the fitted rows. A mask of -1e9 would else decide its row."""
    head, x = _tempered(sample)
    lowest = x.min(axis=0, where=sample.mass[:, None] > 0, initial=0).tolist()
    floors = PerClass(tuple(Piecewise((low,), (low,), 0.0, 1.0) if low > _DEEPEST else _IDENTITY for low in lowest))
    classes = x.shape[1]
    identity = np.eye(classes)
    penalty = np.vstack([np.full(classes, classes), np.where(identity, classes, classes * (classes - 1.0))])
    theta = _solve(sample, x, penalty)
    step = Matrix(tuple(map(tuple, (identity + theta[1:]).tolist())), tuple(theta[0].tolist()))
    return Fit((*head, floors, step, Softmax()), _parameters(sample, theta[0]))


VECTOR = Method(
    "vector", "Temperature, then a scale and a shift per class. Repairs a bias between classes.", None, _vector
)
MATRIX = Method(
    "matrix",
    "Vector, and each class can borrow from the others. Needs many rows per class.",
    None,
    _matrix,
    max_classes=MAX_MATRIX_CLASSES,
)
