"""From the labels as they were read to rows that stand for all: outcomes may be late, censored or selective.

Rows whose outcome is not known join those that wait. The others get weights, so that every measure and fit follows.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tui_calib.data.censoring import LEAST_FOLLOWED, LEAST_REACHING, FollowUp, censoring_weights
from tui_calib.data.cohort import Cohort, Followed
from tui_calib.data.dataset import LEFT_OUT, USED, WAITING, Dataset
from tui_calib.data.features import Categories
from tui_calib.data.maturity import mature_periods
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.selection import selection_of
from tui_calib.errors import Answer, CalibrationError
from tui_calib.mention import option
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Mask, dot, softmax
from tui_calib.text import listing, percent, plural, quoted, score_text

MISSING_LABELS = "missing_labels"
_TELLING_ROWS, _CLEAR = 30, 4
"""Fewer rows may all be censored early by chance. In standard errors, for the values of many columns."""


def standing_for_all(dataset: Dataset, *, needs_labels: bool = True) -> Dataset:
    """Unless it `needs_labels`, none may be left."""
    if not dataset.labelled or not (dataset.waiting or dataset.follow_up):
        return dataset
    if dataset.waiting:
        times = _times(dataset)
        dataset = _without_late(dataset, times, needs_labels)
        dataset = _with_selection(dataset, times) if dataset.labelled else dataset
    return _with_censoring(dataset, needs_labels) if dataset.labelled and dataset.follow_up else dataset


def ranked(models: list[Predictions]) -> Predictions:
    """With one score a row: of several classes the highest, and of several models their ranks' sum."""
    first = models[0]
    if first.scores.ndim > 1:
        return first.as_events(first.scores if first.model.scale.bounded else softmax(first.scores))
    if len(models) == 1:
        return first
    ranks = [np.where(each.has_score(), np.searchsorted(np.sort(each.scores), each.scores), np.nan) for each in models]
    centred = [np.nan_to_num(each - np.nanmean(each)) for each in ranks]
    return replace(first, scores=np.sum([each * np.sign(dot(each, centred[0])) for each in centred], axis=0))


def _scored(dataset: Dataset) -> tuple[list[Predictions], Mask]:
    """Each model's rows that have a score, and which of them are used."""
    return [dataset.scored(at) for at in range(len(dataset.models))], dataset.scored_used()


def _keeping(dataset: Dataset, kept: Mask, reason: str) -> Dataset:
    """The used rows that are not `kept` wait."""
    if kept.all():
        return dataset
    (scored, used), lost = _scored(dataset), round(dot(dataset.models[0].copies, ~kept))
    used[used] = kept
    fates = np.full(len(used), USED, np.int8) if dataset.fates is None else dataset.fates.copy()
    fates[fates != LEFT_OUT] = np.where(used, USED, WAITING)
    return replace(
        dataset,
        models=tuple(rows.take(kept) for rows in dataset.models),
        waiting=tuple(replace(rows, labels=rows.labels * 0).take(~used) for rows in scored),
        fates=fates,
        calibration=None if dataset.calibration is None else dataset.calibration[kept],
        follow_up=dataset.follow_up and dataset.follow_up[kept],
        left_out={**dataset.left_out, reason: dataset.left_out.get(reason, 0) + lost},
    )


def _weighted(dataset: Dataset, factors: Floats) -> Dataset:
    models = (replace(rows, weights=factors * (1 if rows.weights is None else rows.weights)) for rows in dataset.models)
    return replace(dataset, models=tuple(models), population=tuple(_scored(dataset)[0]))


def _saying(dataset: Dataset, line: str) -> Dataset:
    return replace(dataset, assumed=(*dataset.assumed, line))


def _times(dataset: Dataset) -> list[Levels]:
    """The scored rows' periods or, if none were named, by each column that is plainly a time."""
    if periods := dataset.scored().periods:
        return [periods]
    if not dataset.others or dataset.fates is None:
        return []
    with suppress(CalibrationError):
        return dataset.others.times(dataset.scored_places(), dataset.table_rows)
    return []


def _without_late(dataset: Dataset, each_time: list[Levels], needs_labels: bool) -> Dataset:
    scored, used = _scored(dataset)
    rows = ranked(scored)
    for times in each_time:
        dated = times.codes >= 0
        count = mature_periods(replace(rows, periods=times).take(dated), used[dated]) if used[dated].any() else None
        if count is None or count == len(times.names):
            continue
        late = replace(dataset, immature=times.names[count:], late_by=times.column)
        if count:
            return _leaving_late(late, times.codes[used] < count, named=rows.periods is not None)
        if not needs_labels:
            return _unlabelled(late)
        raise CalibrationError(
            f"By {quoted(times.column)}, no period has all its labels yet, and the first to come are no fair sample. "
            "Add earlier rows.",
            [Answer("If they are a fair sample", {"time": None, **dataset.reading.ignoring(times.column)})],
        )
    return dataset


def _unlabelled(dataset: Dataset) -> Dataset:
    fates = None if dataset.fates is None else (dataset.fates != LEFT_OUT).view(np.int8)
    return replace(dataset, labelled=False, models=tuple(_scored(dataset)[0]), waiting=(), fates=fates, follow_up=None)


def _sides(calibration: Mask | None, rows: int) -> list[Mask]:
    """Test rows that the user set aside may have got their labels in another way."""
    return (
        [np.ones(rows, np.bool_)]
        if calibration is None
        else [each for each in (calibration, ~calibration) if each.any()]
    )


def _leaving_late(dataset: Dataset, mature: Mask, *, named: bool) -> Dataset:
    undo = "" if named else f" To undo: {option('ignore', dataset.late_by)}."
    said = f"Labels are still coming in for {listing(dataset.immature, 2)}, so those outcomes are left out.{undo}"
    return dataset if mature.all() else _saying(_keeping(dataset, mature, "immature"), said)


def _with_selection(dataset: Dataset, each_time: list[Levels]) -> Dataset:
    """Rows that wait because they are late, or lack a time, say nothing of who gets a label."""
    scored, used = _scored(dataset)
    rows, settled = ranked(scored), np.ones(len(used), np.bool_)
    for times in each_time:
        if times.column == dataset.late_by or rows.periods:
            settled = (times.codes >= 0) & (times.codes < len(times.names) - len(dataset.immature))
    chances, each_model = np.ones(len(used)), [ranked([each]) for each in scored]
    for side in _sides(dataset.scored_sides, len(used)):
        # Of several models, one usually decided who got a label.
        found = [
            (selection, own)
            for own in each_model
            if (known := side & settled & own.has_score())[used].any()
            and (selection := selection_of(own.take(known), used[known]))
        ]
        if found:
            selection, own = max(found, key=lambda each: each[0].log_likelihood)
            chances[side] = selection.chance_of(np.nan_to_num(own.scores[side], nan=np.nanmedian(own.scores)))
    if (chances == 1).all():
        return dataset
    others = (each for each in dataset.notices if each.kind != "dropped_rows" or dataset.loss.lost)
    return replace(
        _weighted(dataset, 1 / np.where(chances > 0, chances, 1)[used]),
        beyond_labels=None if chances.all() else chances == 0,
        notices=(Notice(MISSING_LABELS, _on_selection(chances, rows.mass)), *others),
    )


def _on_selection(chances: Floats, mass: Floats) -> str:
    low, high = map(percent, np.quantile(chances[chances > 0], [0.01, 0.99]))
    weighted = (
        f"The share of rows with a label runs from {low} to {high}, depending on the score, so labelled rows are "
        "weighted to stand for all. That assumes that among like scores, having a label says nothing of the outcome."
    )
    share = percent(float(np.average(chances == 0, weights=mass)))
    beyond = f"{share} of the rows lie in a range of scores that has no labels, and are in no measure."
    return " ".join([weighted] * (low != high or bool(chances.all())) + [beyond] * (not chances.all()))


def unlabelled_scores(rows: Predictions) -> str:
    """For the rows `beyond_labels`."""
    own = ranked([rows])
    low, high = (score_text(float(own.model.scale.shown(each)), 3) for each in (own.scores.min(), own.scores.max()))
    return f"No labels for {plural(rows.rows, 'row')} with scores from {low} to {high}: nothing here holds for those."


def _censoring_weights(follow_up: FollowUp, rows: Predictions) -> Floats | None:
    """Periods and subgroups may each be followed in their own way, so each that is large enough has its own weights.

    One that clearly cannot reach the horizon has none, as NaN. So have the latest periods, however small.
    """
    levels, redundancy = rows.periods or rows.subgroups, rows.clustering.redundancy
    weights = censoring_weights(follow_up, rows.scores, rows.mass, rows.copies, redundancy)
    latest = rows.periods is not None
    for code in np.unique(levels.codes)[::-1] if levels and weights is not None else ():
        assert levels and weights is not None
        inside = np.flatnonzero(levels.codes == code)
        own, mass, copies = follow_up[inside], rows.mass[inside], rows.copies[inside]
        if (found := censoring_weights(own, rows.scores[inside], mass, copies, redundancy)) is not None:
            weights[inside], latest = found, False
        elif (latest or copies.sum() >= _TELLING_ROWS) and own.still_followed(mass)[1] < LEAST_FOLLOWED:
            weights[inside] = np.nan
    return weights


def _with_censoring(dataset: Dataset, needs_labels: bool) -> Dataset:
    follow_up, rows = dataset.follow_up, ranked(list(dataset.models))
    assert follow_up
    weights, levels = np.ones(len(rows)), rows.periods or rows.subgroups
    for side in _sides(dataset.calibration, len(rows)):
        own = _censoring_weights(follow_up[side], rows.take(side))
        if own is not None and not np.isnan(own).all():
            weights[side] = own
        elif needs_labels:
            raise _too_far(follow_up[side], rows.take(side))
        else:
            young = replace(dataset, immature=rows.periods.names if rows.periods else ("",))
            return _unlabelled(young).noting("no_labels", _too_far(follow_up, rows).message)
    kept, in_time = ~np.isnan(weights), follow_up.times <= follow_up.horizon
    dataset = replace(dataset, models=tuple(replace(each, labels=each.labels * in_time) for each in dataset.models))
    if levels and not kept.all():
        short = [levels.names[code] for code in np.unique(levels.codes[~kept])]
        said = f"Too few rows of {listing(short, 2)} reach the horizon, so those outcomes are left out."
        dataset = _saying(_keeping(dataset, kept, "immature"), said)
        if rows.periods:
            dataset = replace(dataset, immature=levels.names[levels.codes[kept].max() + 1 :], late_by=levels.column)
    known, total = follow_up.known[kept], dataset.rows
    competing = round(dot(rows.copies, kept & in_time & ~follow_up.censored & (rows.labels == 0)))
    if not known.all():
        _refuse_censored_segments(dataset.models[0], known * weights[kept])
        lost, alike = dot(dataset.models[0].copies, ~known), f" and the same {quoted(levels.column)}" if levels else ""
        dataset = _saying(
            _with_known(dataset, weights[kept]),
            f"{lost:,.0f} of {plural(total, 'row')} were censored before the horizon. "
            f"Those with like scores{alike} are weighted to stand for them.",
        )
    if competing:
        dataset = _saying(dataset, f"{plural(competing, 'row')} had a competing event, and so not the event.")
    return replace(dataset, follow_up=None)


def _with_known(dataset: Dataset, weights: Floats) -> Dataset:
    """The known outcomes, weighted, with the censored rows in their train: see data/cohort.py."""
    follow_up = dataset.follow_up
    assert follow_up
    found = _weighted(_keeping(dataset, follow_up.known, "censored"), weights[follow_up.known])
    models = (
        replace(own, followed=_followed(rows, follow_up, dataset.calibration))
        for own, rows in zip(found.models, dataset.models, strict=True)
    )
    return replace(found, models=tuple(models), left_out=dataset.left_out)


def _followed(rows: Predictions, follow_up: FollowUp, calibration: Mask | None) -> Followed:
    """A censored row stays on its side and among the rows that have this model's score, or that lack it.

    Where it can, it also stays in its period and its group, by which rows are split.
    """
    parts = [2 * rows.has_score() + (calibration is not None and calibration)]
    for codes in (rows.periods.codes + 1 if rows.periods else None, rows.groups):
        if codes is not None:
            parts.insert(0, np.unique(parts[0] * (int(codes.max()) + 1) + codes, return_inverse=True)[1])
    everyone = Cohort(rows.scores, rows.labels == 1, follow_up, rows.design.importance, rows.copies)
    return Followed.of(everyone, parts, rows.features, rows.subgroups.codes if rows.subgroups else None)


def _refuse_censored_segments(rows: Predictions, weights: Floats) -> None:
    """Unless censoring follows a column, the weights average 1 in each of its values or quarters."""
    for name, column in (rows.features or {}).items():
        codes = (
            column.codes + 1
            if isinstance(column, Categories)
            else np.searchsorted(np.quantile(np.nan_to_num(column.values), [0.25, 0.5, 0.75]), column.values)
        )
        excess, variance = (
            np.bincount(codes, rows.mass * (weights - 1)),
            np.bincount(codes, rows.design.squares) * weights.var(),
        )
        if (excess**2 > _CLEAR**2 * variance).any():
            raise CalibrationError(
                f"Follow-up ends sooner for some values of {quoted(name)}, which would pass for a faulty segment. "
                f"Leave it out of the search, or look at it with {option('by', name)}, which allows for that."
            )


def _too_far(follow_up: FollowUp, rows: Predictions) -> CalibrationError:
    reaching, times = dot(rows.copies, follow_up.times >= follow_up.horizon), follow_up.times
    horizon = option("horizon", follow_up.horizon)
    return CalibrationError(
        f"{reaching:,.0f} of {plural(rows.rows, 'row')} were followed as far as {horizon}. It takes "
        f"{LEAST_REACHING}, and a {percent(LEAST_FOLLOWED)} chance to be followed that long. Half of the times are "
        f"below {np.median(times):.4g}, and the longest is {times.max():.4g}. Check that the horizon is in their unit."
    )
