"""What calibrating gains, with every row measured by a fit and a selection that did not see it."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from tui_calib.calibrators.fitting.crossvalidation import PooledFolds, out_of_fold
from tui_calib.calibrators.methods import auto
from tui_calib.calibrators.methods.method import Method, sample_of
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.steps import Chain, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import likelihoods
from tui_calib.memo import remembered
from tui_calib.numerics import EPSILON, Floats
from tui_calib.study.evidence import Gain
from tui_calib.study.verdict.gain import gain_of_losses

SEED = 0
"""Of the simulations and the folds on all rows. It is fixed, so that the user's seed cannot move the verdict."""
_FOLDS = 5
_CELLS = 128
"""Fits take the rows pooled into about this many cells. The losses are measured on the rows themselves."""
_QUICK = ("raw", "temperature", "shift", "platt", "isotonic-smooth", "vector")
"""The part of auto's blend that stands for it: its quick members, one of which can follow any rising curve."""


@remembered
def cross_fitted_gain(rows: Predictions, names: tuple[str, ...], least: float = EPSILON) -> Gain | None:
    """The gain of auto if it is among `names`, else of the best of them. None if the rows are too few to fold.

    Each row's losses are averaged over the repeats. No outcome counts as less likely than `least`.
    """
    sample, blended = sample_of(rows), auto.AUTO in names
    quick = [method for method in auto.candidates(rows.model) if method.name in _QUICK]
    methods = quick if blended else [METHODS[name] for name in names]
    rng, repeats, losses = np.random.default_rng(SEED), sample.fold_plan(rows)[1], np.zeros((2, len(rows)))
    for _ in range(repeats):
        folds = PooledFolds(sample, rows, _FOLDS, rng, _CELLS)
        held = np.array([rows.design.per_class(each) for each in folds.selections])
        if len(folds) < 3 or np.count_nonzero(held.sum(axis=0) - held, axis=1).min() < 2:
            return None
        losses += _losses(rows, folds, sample.head, methods, least, blended=blended) / repeats
    return gain_of_losses(rows, losses)


def _losses(
    rows: Predictions, folds: PooledFolds, head: Chain, methods: Sequence[Method], least: float, *, blended: bool
) -> Floats:
    """(2, rows): each row's log loss, before and after calibration, for one set of folds.

    The selection for fold i cross-validates over the other folds. The fit without folds i and j serves both
    selections, so five folds take 15 fits of each method.
    """
    fitted, held = cache(partial(folds.chains, methods)), [*map(folds.held, range(len(folds)))]

    def shares(outer: int) -> Floats:
        if len(methods) == 1:
            return np.ones(1)
        inner = out_of_fold(
            methods, ((each, fitted(*sorted((at, outer)))) for at, each in enumerate(held) if at != outer)
        )
        if not blended:
            return np.asarray(np.eye(len(methods))[np.argmin([*map(inner.loss_of, inner.likelihoods.values())])])
        weights = auto.choose(inner, methods).weights
        return np.array([weights.get(method.name, 0.0) for method in methods])

    losses = np.zeros((2, len(rows)))
    for outer, selection in enumerate(folds.selections):
        at = np.flatnonzero(selection)
        scores, labels = evaluate(head, rows.scores[at]), rows.labels[at]
        baseline, *given = (likelihoods(evaluate(chain, scores), labels) for chain in fitted(outer))
        share = rows.mass_in(selection)[at] / rows.mass[at]
        losses[:, at] -= share * np.log(np.maximum([baseline, shares(outer) @ given], least))
    return losses
