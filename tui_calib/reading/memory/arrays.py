"""From a caller's arrays to a dataset, by the same rules as for a file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tui_calib.data.dataset import Dataset, fates_of
from tui_calib.data.drawing import sorted_out
from tui_calib.data.features import Features
from tui_calib.data.follow_up import FollowUp
from tui_calib.data.labels import (
    binary_classes,
    class_index,
    event_is_last,
    follow_up_classes,
    in_sorted_order,
    name_classes,
    which_column,
)
from tui_calib.data.model import Model
from tui_calib.data.names import spelling
from tui_calib.data.outcomes import standing_for_all
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.scales import SCALES, as_floats, check_column_order, class_kind
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.notice import noted
from tui_calib.numerics import Floats, Ints
from tui_calib.options.reading import Reading
from tui_calib.reading.memory.array_features import columns_of, features_by_type
from tui_calib.reading.memory.array_levels import group_codes, label_levels, period_levels, subgroup_levels
from tui_calib.reading.memory.series import absent, as_array, column_name, column_names, joined
from tui_calib.reading.query.cells import is_missing
from tui_calib.text import listing, quoted

Arrays = Mapping[str, ArrayLike]
"""By the names of their arguments: `scores`, and any of `labels`, `weights`, `counts`, `groups`, `by` and `times`.

`segments` is a data frame or a mapping of columns."""
_MOST_COPIES = 1e13
"""As in a file: hundreds of such counts still sum exactly."""


def from_arrays(
    given: Arrays,
    *,
    kind: str,
    classes: Sequence[object] | None,
    test: Arrays | None = None,
    use_names: bool = False,
    features: Features | None = None,
    needs_labels: bool = True,
    horizon: float | None = None,
    censored: object = None,
) -> Dataset:
    """Nothing is guessed here, and a missing value is an error, except in `labels`, `by` and `segments`.

    With `test`, the given rows calibrate. With `use_names`, the model's columns are named as the scores' are.
    `features` are those that a saved calibrator's rules need, already read. Unless it `needs_labels`, all labels may
    be missing.
    """
    if kind not in tuple(SCALES):
        raise CalibrationError(f"{option('kind')} is one of {', '.join(SCALES)}; got {kind!r}.")
    kind = class_kind(kind) if as_floats(given["scores"], "scores").ndim == 2 else kind
    sides = [_checked(given, kind)]
    if test is not None:
        sides.append(_checked_test(test, given, kind))
    arrays = {name: joined([side[name] for side in sides]) for name in sides[0]}
    if "segments" in given:
        features = _segments([given, test] if test else [given], [len(side["scores"]) for side in sides])
    names = {name: column_name(values) for name, values in given.items()}
    values, labels = arrays["scores"], arrays.get("labels")
    unknown = (
        np.zeros(len(values), np.bool_)
        if labels is None or (classes is not None and any(each is None for each in classes))
        else absent(labels)
    )
    if needs_labels and unknown.all():
        raise CalibrationError("Every label is missing.")
    if labels is not None and unknown.any():
        # So that the classes can be found, the rows that wait borrow a label.
        labels = None if unknown.all() else np.where(unknown, labels[unknown.argmin()], labels)
    outcomes, follow_up = None if labels is None else label_levels(labels), None
    ended = None if censored is None else str(censored)
    reading = Reading(
        follow_up=names["follow_up"] or "follow_up" if "follow_up" in names else None, horizon=horizon, censored=ended
    )
    if outcomes and reading.horizon:
        ended, event = (ended or str(classes[0]), str(classes[-1])) if classes is not None else (ended, None)
        classes = follow_up_classes("labels", Counter(outcomes.names), event, ended)
        codes = np.array([2 if code is None else code for code in class_index(classes, outcomes.names)])[outcomes.codes]
        follow_up = FollowUp(_times(arrays["follow_up"], values), codes == 0, reading.horizon)
        outcomes = Levels("labels", classes, (codes == 1).view(np.int8))
    model = _model(given["scores"], values, kind, _classes(given["scores"], values, outcomes, classes), use_names)
    times, doubt = period_levels(arrays["times"], names["times"] or "times") if "times" in arrays else (None, "")
    rows = Predictions(
        model,
        model.scores_of(values[:, 1] if values.ndim == 2 and len(model.columns) == 1 else values),
        np.zeros(len(values), np.int16) if outcomes is None else _class_codes(outcomes, model.classes),
        _weights(arrays["weights"]) if "weights" in arrays else None,
        _counts(arrays["counts"]) if "counts" in arrays else None,
        group_codes(arrays["groups"]) if "groups" in arrays else None,
        subgroup_levels(arrays["by"], names["by"] or "by") if "by" in arrays else None,
        times,
        features,
    )
    kept = np.logical_and.reduce(
        [np.ones(len(rows), np.bool_), *(each > 0 for each in (rows.weights, rows.counts) if each is not None)]
    )
    if not kept.any():
        raise CalibrationError(f"Every row has 0 in {option('weight')} or in {option('count')}.")
    labelled = outcomes is not None and not unknown[kept].all()
    used = kept & ~unknown if labelled else kept
    rows, waiting = sorted_out(replace(rows, labels=rows.labels * ~unknown), used, kept & ~used)
    left_out = {"weightless": int((~kept).sum()), "missing": len(waiting)}
    reading = replace(
        reading,
        score=model.columns if use_names else (),
        classes=model.classes if values.ndim == 2 else (),
        label=names.get("labels"),
        weight="weights" if "weights" in given else None,
        group=names.get("groups"),
        test=None if test is None else "test",
        by=names.get("by"),
        time=times.column if times else None,
        segments=tuple(features or ()) if "segments" in given else (),
    )
    dataset = Dataset(
        (rows,),
        reading=reading,
        calibration=None if test is None else np.flatnonzero(used) < len(sides[0]["scores"]),
        left_out=left_out,
        notices=tuple(noted("reading", [doubt])),
        labelled=labelled,
        waiting=(waiting,) if len(waiting) else (),
        fates=fates_of(used, kept & ~used),
        first_test_row=None if test is None else len(sides[0]["scores"]),
        scored_sides=None if test is None else np.flatnonzero(kept) < len(sides[0]["scores"]),
        follow_up=follow_up and follow_up[used],
    )
    return standing_for_all(dataset, needs_labels=needs_labels)


def _checked(given: Arrays, kind: str) -> dict[str, NDArray[Any]]:
    """As NumPy's arrays, all of one length."""
    scores = as_floats(given["scores"], "scores")
    if scores.ndim not in (1, 2) or not len(scores) or (scores.ndim == 2 and (scores.shape[1] < 2 or kind == "score")):
        raise CalibrationError(f"scores must have the shape (n,), or (n, K) for K classes; got {scores.shape}.")
    SCALES[kind].check_all(scores)
    if getattr(getattr(given.get("follow_up"), "dtype", None), "kind", "") == "m":
        raise CalibrationError(f"{option('follow_up')} must be numbers, in the horizon's unit: divide by that unit.")
    arrays = {"scores": scores}
    for name in (name for name in given if name not in ("scores", "segments")):
        array = arrays[name] = (
            as_floats(given[name], name) if name in ("weights", "counts", "follow_up") else as_array(given[name])
        )
        if array.shape != (len(scores),):
            raise CalibrationError(
                f"{name} must have one value for each of the {len(scores):,} rows; got the shape {array.shape}."
            )
    return arrays


def _checked_test(test: Arrays, given: Arrays, kind: str) -> dict[str, NDArray[Any]]:
    if test.keys() != given.keys():
        raise CalibrationError(f"test must be a dictionary of {listing(given)}, as the calibration rows have these.")
    try:
        arrays = _checked(test, kind)
    except CalibrationError as error:
        raise CalibrationError(f"In test: {error.message}") from error
    ours, theirs = column_names(given["scores"]), column_names(test["scores"])
    if arrays["scores"].shape[1:] != np.shape(given["scores"])[1:] or (len(ours) > 1 and theirs not in ((), ours)):
        raise CalibrationError("The scores in test must have the same columns as the others, in the same order.")
    return arrays


def _segments(sides: Sequence[Arrays], lengths: Sequence[int]) -> Features:
    pieces = [columns_of(side["segments"], "segments", rows) for side, rows in zip(sides, lengths, strict=True)]
    if not pieces[0] or pieces[0].keys() != pieces[-1].keys():
        raise CalibrationError("segments must have a column or more and, in test, the same ones.")
    return features_by_type({name: joined([piece[name] for piece in pieces]) for name in pieces[0]})


def _times(times: Floats, scores: Floats) -> Floats:
    if scores.ndim > 1 or not (np.isfinite(times).all() and times.min() >= 0):
        raise CalibrationError(f"{option('follow_up')} must be finite times, 0 or more, beside one column of risks.")
    return times


def _model(scores: ArrayLike, values: Floats, kind: str, classes: tuple[str, ...], use_names: bool) -> Model:
    """Of two columns of probabilities it takes the event's alone."""
    check_column_order(scores, classes)
    single = values.ndim == 1 or (len(classes) == 2 and SCALES[kind].bounded)
    own = column_names(scores)[-1:] if single else column_names(scores)
    if use_names and (not own or len(set(own)) < len(own)):
        raise CalibrationError("use_names=True needs scores in a Series with a name, or a frame with distinct names.")
    name = ",".join(own) if len(own) <= 4 else f"{own[0]}..{own[-1]}"
    columns = own if use_names else ("score",) if single else tuple(f"score_{each}" for each in classes)
    by_place = values.shape[1:] == (2,) and not event_is_last(classes)
    return Model(name or "score", kind, columns, classes, event_by_place="array" if by_place else "")


def _class_codes(outcomes: Levels, classes: tuple[str, ...]) -> Ints:
    codes = class_index(classes, outcomes.names)
    if None in codes:
        stray = outcomes.names[codes.index(None)]
        fault = (
            "is missing. Leave such rows out"
            if is_missing(stray)
            else f"is not among the classes {listing(classes, 8)}. Name them all with {option('classes')}"
        )
        raise CalibrationError(f"The label {quoted(stray)} {fault}.")
    return np.array(codes, dtype=np.int16)[outcomes.codes]


def _weights(mass: Floats) -> Floats:
    if not (np.isfinite(mass).all() and mass.min() >= 0 and mass.any()):
        raise CalibrationError(f"{option('weight')} must be finite, 0 or more, and not all 0.")
    return mass


def _counts(counts: Floats) -> Ints:
    if not ((counts >= 0) & (counts <= _MOST_COPIES) & (np.floor(counts) == counts)).all():
        raise CalibrationError(
            f"{option('count')} must be whole numbers from 0 to 1e13. For shares, use {option('weight')}."
        )
    return counts.astype(np.int64)


def _classes(
    scores: ArrayLike, values: Floats, labels: Levels | None, given: Sequence[object] | None
) -> tuple[str, ...]:
    count = values.shape[1] if values.ndim == 2 else 2
    if given is not None:
        names = tuple(spelling(str(each)) for each in given)
        if len(set(names)) != count or len(names) != count:
            raise CalibrationError(f"{option('classes')} must name {count} different labels; got {listing(names, 8)}.")
        return names
    positions = tuple(map(str, range(count)))
    if labels is None:
        return positions
    if count > 2:
        if columns := column_names(scores):
            named = tuple(name_classes(columns, labels.names))
            # Labels 1 and 2 beside p_1, p_2 and p_3 are no positions.
            by_name = set(named) != set(positions) and None not in class_index(named, labels.names)
            if len(set(named)) == count and (by_name or None in class_index(positions, labels.names)):
                return named
        return positions
    try:
        pair = binary_classes("labels", Counter(labels.names), None, ["score"])
    except CalibrationError as error:
        raise CalibrationError(
            f"labels hold {listing(labels.names, 8)}. Pass {option('classes', ['negative', 'positive'])}."
        ) from error
    if values.ndim == 2 and not (check_column_order(scores, pair) or in_sorted_order(pair)):
        raise CalibrationError(f"{which_column(pair[1])} Or name each column's label in {option('classes')}.")
    return pair
