"""What calibrating gains, with every row measured by a fit and a selection that did not see it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.fitting.crossvalidation import OutOfFold
from tui_calib.calibrators.methods import auto
from tui_calib.calibrators.methods.method import Method, Sample
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.steps import Chain, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.data.split import stratified_split
from tui_calib.data.tally import Tally
from tui_calib.memo import remembered
from tui_calib.numerics import EPSILON, Floats, Ints, sums_by
from tui_calib.study.verdict.all_rows import SEED
from tui_calib.study.verdict.gain import Gain

_FOLDS = 5
_CELLS = 128
"""Fits take the rows pooled into about this many cells. The losses are measured on the rows themselves."""
_QUICK = ("raw", "temperature", "shift", "platt", "isotonic-smooth", "vector")
"""The part of auto's blend that stands for it: its quick members, one of which can follow any rising curve."""
_Z = 1.96


@remembered
def cross_fitted_gain(rows: Predictions, names: tuple[str, ...]) -> Gain | None:
    """The gain of auto if it is among `names`, else of the best of them. None if the rows are too few to fold.

    Each row's losses are averaged over the repeats. With b its loss before, a after and w its mass, the gain is
    1 - R for R = sum(w a) / sum(w b). Its variance is that of sum(w (a - R b)) / sum(w b), over rows or groups.
    """
    sample: Sample = ClassSample.of(rows) if rows.model.multiclass else BinarySample.of(rows)
    blended = auto.AUTO in names
    quick = [method for method in auto.candidates(rows.model) if method.name in _QUICK]
    methods = quick if blended else [METHODS[name] for name in names]
    pool, rng, repeats = _pooling(sample, rows), np.random.default_rng(SEED), sample.fold_plan(rows)[1]
    losses = np.zeros((2, len(rows)))
    for _ in range(repeats):
        masses = [rows.mass_in(part) for part in stratified_split(rows, [1 / _FOLDS] * _FOLDS, rng)]
        masses = [mass for mass in masses if mass.any()]
        if len(masses) < 3 or any(np.count_nonzero(rows.per_class(sum(masses) - mass) > 0) < 2 for mass in masses):
            return None
        losses += _losses(rows, np.array(masses), pool, methods, blended=blended) / repeats
    before, after = losses
    total = max(float(before.sum()), EPSILON)
    ratio = float(after.sum()) / total
    residuals = after - ratio * before
    if rows.groups is None:
        units, squares = rows.rows, float(np.sum(residuals**2 / rows.copies))
    else:
        units, squares = len(np.unique(rows.groups)), float(np.sum(np.bincount(rows.groups, residuals) ** 2))
    margin = _Z * (squares * units / (units - 1)) ** 0.5 / total
    return Gain(1 - ratio, 1 - ratio - margin, min(1 - ratio + margin, 1.0))


def _pooling(sample: Sample, rows: Predictions) -> Callable[[Floats], Sample]:
    """From a mass for each row to the sample of those rows."""
    if isinstance(sample, ClassSample):
        return lambda mass: replace(
            sample, scores=rows.scores[mass > 0], labels=rows.labels[mass > 0], mass=mass[mass > 0]
        )
    starts = sample.tally.cell_starts(_CELLS)
    scores = sample.tally.coarse(starts).scores
    slots = 2 * sample.tally.cell_of(starts, evaluate(sample.head, rows.scores)) + rows.labels

    def pooled(mass: Floats) -> Sample:
        neg, pos = sums_by(slots, mass, 2 * len(scores)).reshape(-1, 2).T
        filled = pos + neg > 0
        return replace(sample, tally=Tally.counted(scores[filled], pos[filled], neg[filled]))

    return pooled


def _losses(
    rows: Predictions, masses: Floats, pool: Callable[[Floats], Sample], methods: Sequence[Method], *, blended: bool
) -> Floats:
    """(2, rows): each row's mass times its log loss, before and after calibration, for one set of folds.

    The selection for fold i cross-validates over the other folds. The fit without folds i and j serves both
    selections, so five folds take 15 fits of each method.
    """
    folds = [pool(mass) for mass in masses]

    @cache
    def fitted(*left_out: int) -> list[Chain]:
        train = pool(np.delete(masses, left_out, axis=0).sum(axis=0))
        return [train.baseline, *(method.fit(train).chain for method in methods)]

    def shares(outer: int) -> Floats:
        if len(methods) == 1:
            return np.ones(1)
        inner = [(fold, fitted(*sorted((at, outer)))) for at, fold in enumerate(folds) if at != outer]
        mass = np.concatenate([fold.outcome_mass for fold, _ in inner])
        given = np.hstack([[fold.likelihoods(chain) for chain in chains] for fold, chains in inner])
        baseline, *likelihoods = np.maximum(given, EPSILON)
        if not blended:
            return np.asarray(np.eye(len(methods))[np.argmax(np.log(likelihoods) @ mass)])
        choice = auto.choose(OutOfFold(mass, dict(zip(methods, likelihoods, strict=True)), baseline), methods)
        return np.array([choice.weights.get(method.name, 0.0) for method in methods])

    losses = np.zeros((2, len(rows)))
    for outer, mass in enumerate(masses):
        held = np.flatnonzero(mass)
        scores, labels = evaluate(folds[outer].head, rows.scores[held]), rows.labels[held]
        baseline, *likelihoods = (_of_outcome(evaluate(chain, scores), labels) for chain in fitted(outer))
        losses[:, held] -= mass[held] * np.log(np.maximum([baseline, shares(outer) @ likelihoods], EPSILON))
    return losses


def _of_outcome(p: Floats, labels: Ints) -> Floats:
    """The probability given to what happened in each row."""
    return np.where(labels == 1, p, 1 - p) if p.ndim == 1 else p[np.arange(len(labels)), labels]
