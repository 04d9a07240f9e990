"""Cross-fitting in place of a holdout: each row gets its probability from a fit to the other folds."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.method import Fit
from tui_calib.data.features import at_rows
from tui_calib.data.predictions import Levels, Predictions, Selection
from tui_calib.data.split import stratified_split
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints
from tui_calib.text import plural, quoted


def draw_folds(rows: Predictions, count: int, seed: int) -> Selection:
    """(rows, folds): whether each row is in each fold or, for counted rows, how many of its copies are.

    The folds are stratified by class and keep groups whole.
    """
    units, noun = (rows.rows, "row") if rows.groups is None else (len(np.unique(rows.groups)), "group")
    if units < count:
        raise CalibrationError(
            f"{option('folds', count)} needs a {noun} for each fold, and the data has {plural(units, noun)}."
        )
    parts = stratified_split(rows, [1 / count] * count, np.random.default_rng(seed))
    return cast(Selection, np.stack(parts, axis=1))


def in_folds(rows: Predictions, membership: Selection) -> tuple[Predictions, Ints]:
    """The rows, and the fold of each. A counted row is repeated for each fold that has some of its copies."""
    at, folds = np.nonzero(membership)
    if membership.dtype == np.bool_:
        return rows, folds

    def levels(of: Levels | None) -> Levels | None:
        return of and replace(of, codes=of.codes[at])

    repeated = replace(
        rows,
        scores=rows.scores[at],
        labels=rows.labels[at],
        weights=None if rows.weights is None else rows.weights[at],
        counts=membership[at, folds].astype(np.int64),
        subgroups=levels(rows.subgroups),
        periods=levels(rows.periods),
        features=rows.features and at_rows(rows.features, at),
    )
    return repeated, folds


def check_folds(rows: Predictions, folds: Ints) -> None:
    """Refuse folds of which one leaves fewer than two classes to fit on."""
    for fold in np.unique(folds):
        present = np.flatnonzero(rows.per_class(folds != fold))
        if len(present) < 2:
            left = f"only the class {quoted(rows.model.classes[present[0]])}" if len(present) else "no row"
            unit = "rows" if rows.groups is None else "groups"
            raise CalibrationError(
                f"Without one of the folds, {quoted(rows.model.name)} has {left} to fit on. Each class needs {unit} "
                f"in two folds or more: use more {unit}, or {option('holdout', 0)} in place of {option('folds')} "
                "to measure without fitting."
            )


class CrossFitter:
    """A `Fitter` for each fold, on the rows outside it. So `auto` chooses its blend without that fold, too."""

    def __init__(self, rows: Predictions, folds: Ints, seed: int) -> None:
        self._rows = rows
        self._held_out = [folds == fold for fold in np.unique(folds)]
        self._fitters = [Fitter(rows.take(~held), seed) for held in self._held_out]

    def probabilities(self, method: str, progress: Callable[[str], None]) -> Floats:
        """The method's out-of-fold probabilities, in the rows' order."""

        def fit(fold: int) -> Fit:
            progress(f"Fitting {method}, fold {fold + 1} of {len(self._fitters)}")
            return self._fitters[fold].fit(method)

        return self._out_of_fold(fit)

    def baseline(self) -> Floats:
        return self._out_of_fold(lambda fold: Fit(self._fitters[fold].baseline))

    def _out_of_fold(self, fit_of: Callable[[int], Fit]) -> Floats:
        p = np.empty(self._rows.scores.shape)
        for fold, held in enumerate(self._held_out):
            p[held] = fit_of(fold).probabilities(self._rows.take(held))
        return p
