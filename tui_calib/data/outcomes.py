"""From the labels as they were read to rows that stand for all: outcomes may be late, censored or selective.

Rows whose outcome is not known join those that wait. The others get weights, so that every measure and fit follows.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tui_calib.data.censoring import LEAST_FOLLOWED, LEAST_REACHING, FollowUp, censoring_weights
from tui_calib.data.dataset import LEFT_OUT, USED, WAITING, Dataset
from tui_calib.data.maturity import mature_periods
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.selection import Selection, selection_of
from tui_calib.errors import Answer, CalibrationError
from tui_calib.mention import option
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Ints, Mask, dot
from tui_calib.text import listing, percent, plural, quoted, score_text

MISSING_LABELS = "missing_labels"


def standing_for_all(dataset: Dataset, *, needs_labels: bool = True) -> Dataset:
    """Unless it `needs_labels`, none may be left."""
    if not dataset.labelled or not (dataset.waiting or dataset.follow_up):
        return dataset
    if dataset.waiting:
        dataset = _without_late(dataset, needs_labels)
    if dataset.labelled and dataset.waiting:
        dataset = _with_selection(dataset)
    return _with_censoring(dataset, dataset.follow_up) if dataset.labelled and dataset.follow_up else dataset


def ranked(models: list[Predictions]) -> Predictions:
    """With one score a row: of several classes the highest, and of several models their mean rank."""
    first = models[0]
    if first.scores.ndim > 1:
        return first.as_events(first.scores if first.model.scale.bounded else _softmax(first.scores))
    if len(models) == 1:
        return first
    ranks = [np.where(each.has_score(), np.searchsorted(np.sort(each.scores), each.scores), np.nan) for each in models]
    return replace(first, scores=np.nanmean(ranks, axis=0))


def _softmax(logits: Floats) -> Floats:
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _scored(dataset: Dataset) -> tuple[list[Predictions], Mask]:
    """Each model's rows that have a score, and which of them are used."""
    fates = dataset.fates
    used = np.ones(len(dataset.models[0]), np.bool_) if fates is None else fates[fates != LEFT_OUT] == USED
    return [dataset.scored(at) for at in range(len(dataset.models))], used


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


def _times(dataset: Dataset, rows: Predictions) -> list[Levels]:
    """The scored rows' periods or, if none were named, by each column that is plainly a time."""
    if rows.periods or not dataset.others or dataset.fates is None:
        return [rows.periods] if rows.periods else []
    with suppress(CalibrationError):
        return dataset.others.times(np.flatnonzero(dataset.fates != LEFT_OUT), dataset.table_rows)
    return []


def _without_late(dataset: Dataset, needs_labels: bool) -> Dataset:
    scored, used = _scored(dataset)
    rows = ranked(scored)
    for times in _times(dataset, rows):
        dated = times.codes >= 0
        count = mature_periods(replace(rows, periods=times).take(dated), used[dated]) if used[dated].any() else None
        if count is None or count == len(times.names):
            continue
        late = replace(dataset, immature=times.names[count:], late_by=times.column)
        if count:
            return _leaving_late(late, times.codes[used] < count, named=rows.periods is not None)
        if not needs_labels:
            return replace(late, labelled=False, models=tuple(scored), waiting=(), fates=_all_used(dataset))
        raise CalibrationError(
            f"By {quoted(times.column)}, no period has all its labels yet, and the first to come are no fair sample. "
            "Add earlier rows.",
            [Answer("If they are a fair sample", {"time": None, **dataset.reading.ignoring(times.column)})],
        )
    return dataset


def _all_used(dataset: Dataset) -> Ints | None:
    return None if dataset.fates is None else (dataset.fates != LEFT_OUT).view(np.int8)


def _leaving_late(dataset: Dataset, mature: Mask, *, named: bool) -> Dataset:
    undo = "" if named else f" To undo: {option('ignore', dataset.late_by)}."
    said = f"Labels are still coming in for {listing(dataset.immature, 2)}, so those outcomes are left out.{undo}"
    return dataset if mature.all() else _saying(_keeping(dataset, mature, "immature"), said)


def _with_selection(dataset: Dataset) -> Dataset:
    """Rows that wait because they are late, or lack a time, say nothing of who gets a label."""
    scored, used = _scored(dataset)
    rows, settled = ranked(scored), np.ones(len(used), np.bool_)
    for times in _times(dataset, rows) if dataset.immature or rows.periods else ():
        if times.column == dataset.late_by or rows.periods:
            settled = (times.codes >= 0) & (times.codes < len(times.names) - len(dataset.immature))
    if (selection := selection_of(rows.take(settled), used[settled])) is None:
        return dataset
    chances = selection.chance_of(rows.scores[used])
    notices = [
        Notice(MISSING_LABELS, _on_selection(selection, rows)),
        *(each for each in dataset.notices if each.kind != "dropped_rows" or dataset.loss.lost),
    ]
    weighted = _weighted(dataset, 1 / np.where(chances > 0, chances, 1))
    return replace(weighted, selection=selection, notices=tuple(notices))


def _on_selection(selection: Selection, rows: Predictions) -> str:
    chances = selection.chances[selection.chances > 0]
    if not selection.chances.all():
        share = np.average(selection.chance_of(rows.scores) == 0, weights=rows.mass)
        text = f"{percent(share)} of the rows lie in a range of scores with no labels. The measures are of the others."
        if len(chances) == 1:
            return text
    else:
        text = ""
    span = f"from {percent(chances.min())} to {percent(chances.max())} of the rows, depending on the score"
    return (
        f"Labels exist for {span}, so labelled rows are weighted to stand for all. That assumes that among like "
        f"scores, having a label says nothing of the outcome. {text}"
    ).strip()


def beyond_labels(dataset: Dataset) -> Mask | None:
    """Among the scored rows, those in a range of scores that has no labels, if any."""
    if dataset.selection is None or dataset.selection.chances.all():
        return None
    return np.asarray(dataset.selection.chance_of(ranked(list(dataset.population)).scores) == 0)


def unlabelled_scores(rows: Predictions) -> str:
    """For the rows `beyond_labels`."""
    own = ranked([rows])
    low, high = (score_text(float(own.model.scale.shown(each)), 3) for each in (own.scores.min(), own.scores.max()))
    return f"No labels for {plural(rows.rows, 'row')} with scores from {low} to {high}: nothing here holds for those."


def _with_censoring(dataset: Dataset, follow_up: FollowUp) -> Dataset:
    """Periods and subgroups may each be followed in their own way, so each that is large enough has its own weights."""
    rows = ranked(list(dataset.models))
    weights = censoring_weights(follow_up, rows.scores, rows.mass, rows.copies)
    if weights is None:
        raise _too_far(follow_up, rows)
    kept, levels = np.ones(len(rows), np.bool_), rows.periods or rows.subgroups
    for code in reversed(range(len(levels.names))) if levels else ():
        assert levels
        inside = np.flatnonzero(levels.codes == code)
        own = (
            censoring_weights(follow_up[inside], rows.scores[inside], rows.mass[inside], rows.copies[inside])
            if len(inside)
            else None
        )
        if own is not None:
            weights[inside] = own
        elif rows.periods and not kept[levels.codes > code].any() and kept[levels.codes < code].any():
            kept[inside] = False
            dataset = replace(dataset, immature=levels.names[code:], late_by=levels.column)
    in_time = follow_up.times <= follow_up.horizon
    dataset = replace(dataset, models=tuple(replace(each, labels=each.labels * in_time) for each in dataset.models))
    if not kept.all():
        said = f"Too few rows of {listing(dataset.immature, 2)} reach the horizon, so those outcomes are left out."
        dataset = _saying(_keeping(dataset, kept, "immature"), said)
    known, total = follow_up.known[kept], dataset.rows
    if not known.all():
        dataset = _weighted(_keeping(dataset, known, "censored"), weights[kept][known])
        said = f"{dataset.left_out['censored']:,} of {plural(total, 'row')} were censored before the horizon."
        dataset = _saying(dataset, f"{said} Those with like scores are weighted to stand for them.")
    return replace(dataset, follow_up=None)


def _too_far(follow_up: FollowUp, rows: Predictions) -> CalibrationError:
    reaching, times = dot(rows.copies, follow_up.times >= follow_up.horizon), follow_up.times
    horizon = option("horizon", follow_up.horizon)
    return CalibrationError(
        f"Only {reaching:,.0f} of {plural(rows.rows, 'row')} were followed as far as {horizon}. It takes "
        f"{LEAST_REACHING}, and a {percent(LEAST_FOLLOWED)} chance to be followed that long. Half of the times are "
        f"below {np.median(times):.4g}, and the longest is {times.max():.4g}. Check that the horizon is in their unit."
    )
