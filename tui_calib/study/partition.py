"""Which rows calibrate, which set the conformal threshold, and which test."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tui_calib.data.copies import is_copied
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Model, Predictions, Selection
from tui_calib.data.split import split_by_time, stratified_split
from tui_calib.data.targets import Targets
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Ints, Mask, in_parallel
from tui_calib.options.settings import Settings
from tui_calib.study.folds import check_folds, draw_folds, in_folds
from tui_calib.text import printable, quoted

# A threshold is one number, so it needs fewer rows than the fit does.
_RESERVED_SHARE = 1 / 3
# Weights that differ by much more than this lose the lighter class to rounding in sums of squares.
_LEAST_PREVALENCE = 1e-9


@dataclass(frozen=True, eq=False)
class Partition:
    """One model's rows. `reserved` are calibration rows that no fit and no selection sees.

    `stratum` is the test rows' share of all rows if a stratified split tied their base rate to that of all, else 1.
    A given prevalence makes it 0.

    With `folds`, the fold of each test row, all rows test, and `fitting` holds them all for the fit that is exported.
    `has_score` marks this model's among the test rows that any model could have, unless it has them all.
    `by_design` says that the user chose the test rows, by a column, a file or time.
    """

    every: Predictions
    fitting: Predictions
    reserved: Predictions | None
    test: Predictions
    stratum: float
    unreserved: Selection | None = None
    folds: Ints | None = None
    has_score: Mask | None = None
    by_design: bool = False

    @property
    def calibration_rows(self) -> int:
        return self.fitting.rows + (self.reserved.rows if self.reserved else 0)

    def for_refit(self) -> Predictions:
        return self.every if self.unreserved is None else self.every.take(self.unreserved)


def _sides(dataset: Dataset, settings: Settings) -> list[Selection]:
    rows = dataset.models[0]
    if dataset.calibration is not None:
        if settings.split_by_time:
            raise CalibrationError(f"{option('split')} and {option('split_by_time')} are two ways to split. Give one.")
        if is_copied(rows, dataset.calibration):
            test = f"The rows of {printable(dataset.reading.test)}" if dataset.reading.test else "The test rows"
            raise CalibrationError(
                f"{test} and the calibration rows are copies: each on the smaller side is on the other too. Rows that "
                "were fitted on make a calibrator look better than it is. Test on other rows, or on a holdout."
            )
        return [dataset.calibration, ~dataset.calibration]
    if settings.holdout in (0, 1):
        return [np.full(len(rows), side == settings.holdout) for side in (1, 0)]
    if settings.split_by_time:
        return split_by_time(rows, settings.holdout)
    return stratified_split(rows, [settings.holdout, 1 - settings.holdout], np.random.default_rng(settings.seed))


@contextmanager
def naming(dataset: Dataset, model: Model) -> Iterator[None]:
    """A refusal that concerns one of several targets says which."""
    try:
        yield
    except CalibrationError as error:
        if not isinstance(dataset, Targets):
            raise
        raise CalibrationError(f"{quoted(model.name)}: {error.message}", error.answers) from error


def partitions(dataset: Dataset, settings: Settings) -> list[Partition]:
    """One split for all the models, each of which then leaves out the rows that it has no score for.

    Scores with labels of their own are each split as they would be alone.
    """
    if isinstance(dataset, Targets):
        found = []
        for alone in dataset.alone:
            with naming(dataset, alone.models[0].model):
                found += partitions(alone, settings)
        return found
    if settings.folds:
        return _cross_partitions(dataset, settings, settings.folds)
    calibration, test = _sides(dataset, settings)
    reserved = None
    if settings.coverage is not None:
        if not calibration.any():
            raise CalibrationError(
                f"{option('coverage')} needs calibration rows to set its threshold. Raise {option('holdout')} above 0."
            )
        shares, rng = [1 - _RESERVED_SHARE, _RESERVED_SHARE], np.random.default_rng([settings.seed, 2])
        parts = stratified_split(dataset.models[0].take(calibration), shares, rng)
        calibration, reserved = (_within(calibration, part) for part in parts)
    return [_partition(rows, dataset, settings, (calibration, reserved, test)) for rows in dataset.models]


def _cross_partitions(dataset: Dataset, settings: Settings, count: int) -> list[Partition]:
    if dataset.calibration is not None:
        raise CalibrationError(f"{option('split')} and {option('folds')} are two ways to split. Give one.")
    if settings.coverage is not None:
        raise CalibrationError(
            f"{option('coverage')} needs rows that no fit sees, and with {option('folds')} the calibrator is fitted "
            "on all rows. Leave one of them out."
        )
    membership, found = draw_folds(dataset.models[0], count, settings.seed), []
    for rows in dataset.models:
        every, present = _usable(rows, dataset, settings)
        test, folds = in_folds(every, membership if present is None else membership[present])
        check_folds(test, folds)
        has_score = None if present is None else present[np.nonzero(membership)[0]]
        stratum = 0.0 if settings.prevalence else 1.0
        found.append(Partition(every, every, None, test, stratum, folds=folds, has_score=has_score))
    return found


def _usable(rows: Predictions, dataset: Dataset, settings: Settings) -> tuple[Predictions, Mask | None]:
    """The rows that have a score, weighted to any prevalence; and which they are, unless they are all."""
    present = None
    if len(dataset.models) > 1 and (missing := np.isnan(rows.scores)).any():
        present = ~np.asarray(missing.reshape(len(rows), -1).any(axis=1))
        if not present.any():
            raise CalibrationError(f"The score column {quoted(rows.model.name)} has no value in the rows used.")
        rows = rows.take(present)
    return rows if settings.prevalence is None else at_prevalence(rows, settings.prevalence), present


def _within(outer: Selection, inner: Selection) -> Selection:
    part = np.zeros_like(inner, shape=len(outer))
    part[np.flatnonzero(outer)] = inner
    return cast(Selection, part)


def _partition(
    rows: Predictions, dataset: Dataset, settings: Settings, parts: tuple[Selection, Selection | None, Selection]
) -> Partition:
    calibration, reserved, test = parts
    by_design = dataset.calibration is not None or settings.split_by_time
    stratified = not by_design and rows.groups is None
    stratum = 0.0 if settings.prevalence else 1 - settings.holdout if stratified else 1.0
    rows, present = _usable(rows, dataset, settings)
    has_score = None if present is None else present[test > 0]
    if present is not None:
        calibration, test = calibration[present], test[present]
        reserved = None if reserved is None else reserved[present]
    fitting, tested = in_parallel(
        lambda part: rows if part.dtype == np.bool_ and part.all() else rows.take(part), [calibration, test]
    )
    if reserved is None:
        return Partition(rows, fitting, None, tested, stratum, has_score=has_score, by_design=by_design)
    rest = ~reserved if reserved.dtype == np.bool_ else rows.copies.astype(np.int64) - reserved
    return Partition(
        rows, fitting, rows.take(reserved), tested, stratum, rest, has_score=has_score, by_design=by_design
    )


def at_prevalence(rows: Predictions, prevalence: float) -> Predictions:
    """The rows weighted by class, so that they stand for a population with this share of positives."""
    if rows.model.of_top_label:
        raise CalibrationError(
            f"{option('prevalence')} is the share of one positive class, so it needs a binary model. "
            f"Unless there is a {option('predicted')} class, {option('positive')} makes it one."
        )
    if not _LEAST_PREVALENCE <= prevalence <= 1 - _LEAST_PREVALENCE:
        raise CalibrationError(
            f"{option('prevalence')} must be at least {_LEAST_PREVALENCE:g} from 0 and 1; got {prevalence!r}."
        )
    if not rows.class_rows.all():
        raise CalibrationError(f"{option('prevalence')} needs rows of both classes.")
    factors = np.array([1 - prevalence, prevalence]) / rows.class_shares
    return replace(rows, weights=rows.importance * factors[rows.labels])
