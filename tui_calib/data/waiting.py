"""What late, selective and censored outcomes share: some rows wait, and the others are weighted to stand for them."""

from dataclasses import replace

import numpy as np

from tui_calib.data.dataset import LEFT_OUT, USED, WAITING, Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Mask, dot, softmax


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


def scored_rows(dataset: Dataset) -> tuple[list[Predictions], Mask]:
    """Each model's rows that have a score, and which of them are used."""
    return [dataset.scored(at) for at in range(len(dataset.models))], dataset.scored_used()


def keeping(dataset: Dataset, kept: Mask, reason: str) -> Dataset:
    """The used rows that are not `kept` wait."""
    if kept.all():
        return dataset
    (scored, used), lost = scored_rows(dataset), round(dot(dataset.models[0].copies, ~kept))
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


def reweighted(dataset: Dataset, factors: Floats) -> Dataset:
    models = (replace(rows, weights=factors * (1 if rows.weights is None else rows.weights)) for rows in dataset.models)
    return replace(dataset, models=tuple(models), population=tuple(scored_rows(dataset)[0]))


def saying(dataset: Dataset, line: str) -> Dataset:
    return replace(dataset, assumed=(*dataset.assumed, line))


def unlabelled(dataset: Dataset) -> Dataset:
    """For its scores alone."""
    fates = None if dataset.fates is None else (dataset.fates != LEFT_OUT).view(np.int8)
    return replace(
        dataset, labelled=False, models=tuple(scored_rows(dataset)[0]), waiting=(), fates=fates, follow_up=None
    )


def sides(calibration: Mask | None, rows: int) -> list[Mask]:
    """Test rows that the user set aside may have got their labels in another way."""
    return (
        [np.ones(rows, np.bool_)]
        if calibration is None
        else [each for each in (calibration, ~calibration) if each.any()]
    )
