"""One bent line in the logits, shared by all classes: a temperature that differs between high logits and low."""

from dataclasses import replace

import numpy as np

from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.fitting.newton import minimise, pack, with_penalty
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.methods.spline import LEAST_SLOPE
from tui_calib.calibrators.methods.structured import MATRIX
from tui_calib.calibrators.steps import Affine, Centre, LogSoftmax, PerClass, Piecewise, Softmax, evaluate
from tui_calib.numerics import Floats, dot, weighted_quantiles

_OF_TRUE, _OF_ALL = np.array([0.02, 0.1, 0.3]), np.array([0.5, 0.75])
"""Quantiles at which it bends. The loss is made where the true class has a low logit, so most are there."""
_STIFFNESS = 4.0
"""The prior precision of each slope: a standard deviation of half of temperature scaling's, which is 1 here."""
_MOST_VALUES = 1 << 18
"""Six slopes need no more scores than this, so larger samples are thinned evenly."""
_MOST_CLASSES = 100
"""Beyond that, too few rows are left after thinning."""


def _quantiles(values: Floats, mass: Floats, shares: Floats) -> Floats:
    order = np.argsort(values)
    return weighted_quantiles(values[order], mass[order], shares)


def _fit(sample: ClassSample) -> Fit:
    """softmax(f(x)), with x the centred logits after temperature scaling and f rising and piecewise linear.

    The slopes minimise the log loss + (_STIFFNESS / 2) sum((slope - 1)^2), which is convex. With B_k
    the length of each piece that class k's logit covers, a row's gradient is E[B] - B_label and its Hessian Cov[B].
    """
    kept, head = (
        slice(None, None, -(-sample.scores.size // _MOST_VALUES)),
        (Affine(sample.inverse_temperature), Centre()),
    )
    x, labels, mass = evaluate(head, sample.z[kept]), sample.labels[kept], sample.mass[kept]
    true = np.arange(len(x)), labels
    # Rounded, so that two knots are never a rounding error apart.
    knots = np.union1d(
        _quantiles(x[true], mass, _OF_TRUE).round(2),
        _quantiles(x.ravel(), np.repeat(mass, x.shape[1]), _OF_ALL).round(2),
    )
    ends = np.concatenate([[-np.inf], knots, [np.inf]])
    basis = np.clip(x, ends[:-1, None, None], ends[1:, None, None])
    basis -= basis[:, *true][:, :, None]
    flat = basis.reshape(len(basis), -1)

    def objective(slopes: Floats) -> Floats:
        log_p = LogSoftmax()((slopes @ flat).reshape(x.shape))
        p = np.exp(log_p)
        means = np.einsum("dnk,nk->dn", basis, p)
        hessian = (flat * (p * mass[:, None]).ravel()) @ flat.T - (means * mass) @ means.T
        return pack(-dot(mass, log_p[true]), means @ mass, hessian)

    penalised = with_penalty(lambda excess: objective(1 + excess), _STIFFNESS * np.eye(len(basis)))
    slopes = 1 + minimise(penalised, np.zeros(len(basis)), np.full(len(basis), LEAST_SLOPE - 1))
    line = Piecewise.sloping(knots, 0.0, slopes)
    return Fit((*sample.to_logit, *head, PerClass((line,) * x.shape[1]), Softmax()))


def _after_matrix(sample: ClassSample) -> Fit:
    """The same in the logits that matrix scaling gives, for a model that is also biased between its classes."""
    head = MATRIX.fit(sample).chain[:-1]
    return Fit(head + _fit(replace(sample, scores=evaluate(head, sample.scores), to_logit=())).chain)


BENT = Method("bent", "", None, _fit, max_classes=_MOST_CLASSES)
MATRIX_BENT = Method("matrix-bent", "", None, _after_matrix, max_classes=_MOST_CLASSES)
