"""What calibrating gains, with every row measured by a fit and a selection that did not see it."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from tui_calib.calibrators.fitting.crossvalidation import PooledFolds, out_of_fold
from tui_calib.calibrators.methods import auto
from tui_calib.calibrators.methods.method import Method, Sample, sample_of
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.steps import Chain, evaluate
from tui_calib.data.predictions import Predictions, Selection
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


def cross_fitted_gain(
    rows: Predictions, names: tuple[str, ...], least: float = EPSILON, since: Floats | None = None
) -> Gain | None:
    """The gain of auto if it is among `names`, else of the best of them. None if the rows are too few to fold.

    It is over no calibration, or over the probabilities `since`. No outcome counts as less likely than `least`.
    """
    if (found := _cross_fitted(rows, names, least)) is None:
        return None
    (before, after), variance = found
    before = before if since is None else -np.log(np.maximum(likelihoods(since, rows.labels), least))
    return gain_of_losses(rows, np.array([before, after]), variance)


@remembered
def _cross_fitted(rows: Predictions, names: tuple[str, ...], least: float) -> tuple[Floats, float] | None:
    """Each row's `_losses`, averaged over the repeats, and the variance that the fit adds to their mean.

    The rows' spread is not all of the error. Each row also moves the fits that measure the others, and the one that is
    exported. For a fit of d parameters that adds d to the variance of the summed loss, and d is also the optimism:
    how much lower that sum is on rows that the fit saw (Efron 2004).
    """
    sample, blended = sample_of(rows), auto.AUTO in names
    methods = auto.candidates(rows.model) if blended else [METHODS[name] for name in names]
    rng, repeats = np.random.default_rng(SEED), sample.fold_plan(rows)[1]
    losses, optimism = np.zeros((2, len(rows))), 0.0
    for _ in range(repeats):
        folds = PooledFolds(sample, rows, _FOLDS, rng, _CELLS)
        held = np.array([rows.design.per_class(each) for each in folds.selections])
        if len(folds) < 3 or np.count_nonzero(held.sum(axis=0) - held, axis=1).min() < 2:
            return None
        fits = _fits(folds, methods, blended=blended)
        losses += _losses(rows, folds.selections, fits, sample.head, least) / repeats
        optimism += _optimism(folds, [chain for _, chain in fits], least) / repeats
    return losses, max(optimism, 0.0) / float(sample.outcome_mass.sum()) ** 2


def _fits(folds: PooledFolds, methods: Sequence[Method], *, blended: bool) -> list[tuple[Chain, Chain]]:
    """For each fold, the baseline and the calibrator that the other folds give.

    The selection for fold i cross-validates over the other folds. The fit without folds i and j serves both
    selections, so five folds take 15 fits of each method.
    """
    fitted, held = cache(partial(folds.chains, methods)), [*map(folds.held, range(len(folds)))]

    def without(outer: int) -> tuple[Chain, Chain]:
        baseline, *chains = fitted(outer)
        if len(methods) == 1:
            return baseline, chains[0]
        others = ((each, fitted(*sorted((at, outer)))) for at, each in enumerate(held) if at != outer)
        inner = out_of_fold(methods, others)
        if not blended:
            return baseline, chains[np.argmin([*map(inner.loss_of, inner.likelihoods.values())])]
        by_name = {method.name: chain for method, chain in zip(methods, chains, strict=True)}
        return baseline, auto.choose(inner, methods).mixture(by_name)

    return [*map(without, range(len(folds)))]


def _losses(
    rows: Predictions, folds: Sequence[Selection], fits: Sequence[tuple[Chain, Chain]], head: Chain, least: float
) -> Floats:
    """(2, rows): each row's log loss, before and after calibration."""
    losses = np.zeros((2, len(rows)))
    for selection, pair in zip(folds, fits, strict=True):
        at = np.flatnonzero(selection)
        given = [likelihoods(evaluate(head + chain, rows.scores[at]), rows.labels[at]) for chain in pair]
        losses[:, at] -= rows.mass_in(selection)[at] / rows.mass[at] * np.log(np.maximum(given, least))
    return losses


def _optimism(folds: PooledFolds, chains: Sequence[Chain], least: float) -> float:
    """The folds' summed log loss under the fits that did not see them, less that under the average fit."""

    def losses(held: Sample) -> Floats:
        return -np.log(np.maximum([*map(held.likelihoods, chains)], least)) @ held.outcome_mass

    table = np.array([losses(folds.held(fold)) for fold in range(len(folds))])
    return float(np.trace(table) - table.mean(axis=1).sum())
