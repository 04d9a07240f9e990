"""Which rows calibrate, which set the conformal threshold, and which test."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tui_calib.data.copies import is_copied
from tui_calib.data.dataset import Dataset
from tui_calib.data.drawing import has_past_and_future, split_by_time, stratified_split
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions, Selection
from tui_calib.data.targets import Targets
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Ints, Mask, in_parallel
from tui_calib.options.plan import Plan
from tui_calib.options.settings import Settings
from tui_calib.study.folds import Folds, fold_membership
from tui_calib.text import printable, quoted

# A threshold is one number, so it needs fewer rows than the fit does.
_RESERVED_SHARE = 1 / 3
# Weights that differ by much more than this lose the lighter class to rounding in sums of squares.
_LEAST_PREVALENCE = 1e-9


@dataclass(frozen=True, eq=False)
class Split:
    """One model's rows, by what they are used for.

    every       All its labelled rows.
    fitting     Those that the methods are fitted and chosen on.
    test        Those that the methods are measured on.
    reserved    Calibration rows that no fit sees, kept for the conformal threshold. `unreserved` are all the others.
    folds       If set, all rows test, each by a fit to the other folds, and the exported fit is to all rows.
    assumed     A line on a way to split that nobody asked for, with the way to turn it off.
    tested      Which of all its rows test, unless all do.
    has_score   Where models share a file and this one lacks some scores: which of the shared test rows it has.
    population  All rows that have a score, where the labelled ones are no plain sample of them. Shares are of these.
    beyond_labels  Those of them in a range of scores that has no labels.
    """

    plan: Plan
    every: Predictions
    fitting: Predictions
    test: Predictions
    reserved: Predictions | None = None
    unreserved: Selection | None = None
    folds: Folds | None = None
    has_score: Mask | None = None
    assumed: tuple[str, ...] = ()
    tested: Selection | None = None
    population: Predictions | None = None
    beyond_labels: Predictions | None = None

    @property
    def test_places(self) -> Ints:
        """Where each test row is among `every`."""
        if self.folds and self.folds.repeats is not None:
            return self.folds.repeats
        return np.arange(len(self.every)) if self.tested is None else np.flatnonzero(self.tested)

    @property
    def calibration_rows(self) -> int:
        return self.fitting.rows + (self.reserved.rows if self.reserved else 0)

    @property
    def has_holdout(self) -> bool:
        """Whether some rows test and no fit saw them, so that a refit would have more."""
        return len(self.test) > 0 and self.folds is None

    def for_refit(self) -> Predictions:
        return self.every if self.unreserved is None else self.every.take(self.unreserved)


@contextmanager
def naming(dataset: Dataset, model: Model) -> Iterator[None]:
    """A refusal that concerns one of several targets says which."""
    try:
        yield
    except CalibrationError as error:
        if not isinstance(dataset, Targets):
            raise
        raise CalibrationError(f"{quoted(model.name)}: {error.message}", error.answers) from error


def splits(dataset: Dataset, settings: Settings) -> list[Split]:
    """One split for all the models, each of which then leaves out the rows that it has no score for.

    Scores with labels of their own are each split as they would be alone.
    """
    if isinstance(dataset, Targets):
        found = []
        for alone in dataset.alone:
            with naming(dataset, alone.models[0].model):
                found += splits(alone, settings)
        return found
    if settings.prevalence and dataset.population:
        raise CalibrationError(
            f"{option('prevalence')} is for rows that were sampled by outcome, and these are weighted for unknown "
            f"outcomes already. Leave it out, or keep only the labelled rows with {option('where')}."
        )
    found, beyond = _splits(dataset, settings), dataset.beyond_labels
    for at, rows in enumerate(dataset.population):
        scored = rows.has_score()
        outside = None if beyond is None else rows.take(scored & beyond) or None
        found[at] = replace(found[at], population=rows.take(scored), beyond_labels=outside)
    return found


def _splits(dataset: Dataset, settings: Settings) -> list[Split]:
    plan, first = Plan(dataset.reading, settings), dataset.models[0]
    for rows in dataset.models:
        rows.model.require_event(*settings.one_sided)
    if first.periods and settings.split_by_time is None and plan.leaves_split_open:
        by_time = has_past_and_future(first, settings.holdout)
        said = (f"The past calibrates and the future tests. To undo: {option('split_by_time', False)}.",)
        return [
            replace(each, assumed=said * by_time) for each in _splits(dataset, replace(settings, split_by_time=by_time))
        ]
    if settings.folds:
        membership = fold_membership(first, settings.folds, settings.seed)
        return [_in_folds(plan, *_usable(rows, dataset, settings), membership) for rows in dataset.models]
    fitting, test = _sides(dataset, settings)
    sides = [fitting, test]
    if settings.coverage is not None:
        if not fitting.any():
            raise CalibrationError(
                f"{option('coverage')} needs calibration rows to set its threshold. Raise {option('holdout')} above 0."
            )
        shares, rng = [1 - _RESERVED_SHARE, _RESERVED_SHARE], np.random.default_rng([settings.seed, 2])
        fitted, reserved = (_within(fitting, each) for each in stratified_split(first.take(fitting), shares, rng))
        sides = [fitted, test, reserved]
    return [_on_sides(plan, *_usable(rows, dataset, settings), sides) for rows in dataset.models]


def _sides(dataset: Dataset, settings: Settings) -> list[Selection]:
    """The calibration rows and the test rows."""
    rows = dataset.models[0]
    if dataset.calibration is not None:
        if is_copied(rows, dataset.calibration):
            file = dataset.source and dataset.reading.test
            raise CalibrationError(
                f"{f'The rows of {printable(file)}' if file else 'The test rows'} and the calibration rows are copies: "
                "each on the smaller side is on the other too. Rows that were fitted on make a calibrator look better "
                "than it is. Test on other rows, or on a holdout."
            )
        return [dataset.calibration, ~dataset.calibration]
    if settings.holdout in (0, 1):
        return [np.full(len(rows), side == settings.holdout) for side in (1, 0)]
    if settings.split_by_time:
        return split_by_time(rows, settings.holdout)
    return stratified_split(rows, [settings.holdout, 1 - settings.holdout], np.random.default_rng(settings.seed))


def _usable(rows: Predictions, dataset: Dataset, settings: Settings) -> tuple[Predictions, Mask | None]:
    """The rows that have a score, weighted to any prevalence; and which they are, unless they are all."""
    present = None
    if len(dataset.models) > 1 and np.isnan(rows.scores).any():
        present = rows.has_score()
        if not present.any():
            raise CalibrationError(f"The score column {quoted(rows.model.name)} has no value in the rows used.")
        rows = rows.take(present)
    return rows if settings.prevalence is None else at_prevalence(rows, settings.prevalence), present


def _within(outer: Selection, inner: Selection) -> Selection:
    among_all = np.zeros_like(inner, shape=len(outer))
    among_all[np.flatnonzero(outer)] = inner
    return cast(Selection, among_all)


def _in_folds(plan: Plan, every: Predictions, present: Mask | None, membership: Selection) -> Split:
    folds = Folds.of(every, membership if present is None else membership[present])
    folds.check()
    has_score = None if present is None else present[np.nonzero(membership)[0]]
    return Split(plan, every, every, folds.rows, folds=folds, has_score=has_score)


def _on_sides(plan: Plan, every: Predictions, present: Mask | None, sides: list[Selection]) -> Split:
    """`sides` are the fitting rows, the test rows and any reserved rows, among those of all models."""
    has_score, prevalence = None if present is None else present[sides[1] > 0], plan.settings.prevalence
    sides = sides if present is None else [side[present] for side in sides]
    # A random draw of rows by class gives each side the rate of all rows. Any other side has a rate of its own.
    stratified = not plan.by_design and every.design.unit == "row"

    def taken(side: Selection) -> Predictions:
        rows = every if side.dtype == np.bool_ and side.all() else every.take(side)
        if prevalence is None:
            return rows
        name = "test rows" if side is sides[1] else "calibration rows"
        return replace(rows, freedom=0.0) if stratified or not len(rows) else at_prevalence(rows, prevalence, name)

    fitting, test, *reserved = in_parallel(taken, sides)
    if stratified and prevalence is None and test is not every:
        test = replace(test, freedom=1 - plan.settings.holdout)
    if not reserved:
        return Split(plan, every, fitting, test, has_score=has_score, tested=sides[1])
    rest = ~sides[2] if sides[2].dtype == np.bool_ else every.copies.astype(np.int64) - sides[2]
    return Split(plan, every, fitting, test, reserved[0], rest, has_score=has_score, tested=sides[1])


def at_prevalence(rows: Predictions, prevalence: float, side: str = "rows") -> Predictions:
    """The rows weighted by class, so that they stand for a population with this share of positives."""
    if rows.model.of_top_label:
        raise CalibrationError(
            f"{option('prevalence')} is the share of one positive class, so it needs a binary model. "
            f"Unless there is a {option('predicted')} class, {option('positive')} makes it one."
        )
    if rows.followed:
        raise CalibrationError(f"{option('prevalence')} cannot weight rows whose outcomes are censored. Leave it out.")
    if not _LEAST_PREVALENCE <= prevalence <= 1 - _LEAST_PREVALENCE:
        raise CalibrationError(
            f"{option('prevalence')} must be at least {_LEAST_PREVALENCE:g} from 0 and 1; got {prevalence!r}."
        )
    if not rows.class_rows.all():
        raise CalibrationError(f"{option('prevalence')} needs both classes, and the {side} have only one.")
    factors = np.array([1 - prevalence, prevalence]) / rows.class_shares
    return replace(rows, weights=rows.design.importance * factors[rows.labels], freedom=0.0)
