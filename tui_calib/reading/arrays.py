"""From a caller's arrays to a dataset, by the same rules as for a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tui_calib.data.dataset import Dataset
from tui_calib.data.labels import binary_classes, class_index
from tui_calib.data.names import name_of, spelling
from tui_calib.data.predictions import EMPTY, Levels, Model, Predictions
from tui_calib.data.scales import SCALES, as_floats, check_column_order, to_scores
from tui_calib.data.split import dense_codes
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints
from tui_calib.reading.cells import is_missing
from tui_calib.text import listing, quoted


def _column(values: ArrayLike, name: str, rows: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != (rows,):
        raise CalibrationError(
            f"{name} must have one value for each of the {rows:,} rows; got the shape {array.shape}."
        )
    return array


def _labels(values: ArrayLike, rows: int) -> Levels:
    array = _column(values, "labels", rows)
    distinct, codes = np.unique(array.astype(str) if array.dtype == object else array, return_inverse=True)
    return _merged("labels", [spelling(str(value)) for value in distinct], codes)


def _merged(column: str, names: Sequence[str], codes: Ints) -> Levels:
    """The levels that `codes` pick from `names`, equal names as one."""
    index = {each: at for at, each in enumerate(dict.fromkeys(names))}
    return Levels(column, tuple(index), np.array([index[each] for each in names])[codes])


def _name(value: Any) -> str:
    """A value as the name of a group or subgroup; empty if it is missing. The number 1.0 is 1, but text is text."""
    try:
        if value is None or value != value:  # NaN and NaT differ from themselves.
            return ""
    except TypeError:  # pandas' NA is neither equal nor unequal to anything.
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return name_of(str(value))


def _names(values: ArrayLike, column: str, rows: int) -> Levels:
    # From a list, NumPy would turn a NaN among text into "nan", and long ids beside a NaN into rounded floats.
    plain = isinstance(getattr(values, "dtype", None), np.dtype)
    array = _column(np.asarray(values, dtype=None if plain else object), column, rows)
    if array.dtype == object:
        array = np.array([_name(value) for value in array])
    distinct, codes = np.unique(array, return_inverse=True)
    return _merged(column, [_name(value) for value in distinct], codes)


def _groups(values: ArrayLike, rows: int) -> Ints:
    groups = _names(values, option("group"), rows)
    # "nan" is what is left of a NaN in an array of text.
    missing = np.isin(groups.names, ["", "nan"])[groups.codes]
    if missing.any():
        raise CalibrationError(
            f"{option('group')} hold a missing value, first at index {missing.argmax()}. "
            "Leave such rows out, or give each a group of its own."
        )
    return groups.codes


def _subgroups(values: ArrayLike, rows: int) -> Levels:
    subgroups = _names(values, "by", rows)
    return _merged("by", [name or EMPTY for name in subgroups.names], subgroups.codes)


def from_arrays(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    kind: str,
    classes: Sequence[object] | None,
    weights: ArrayLike | None,
    groups: ArrayLike | None,
    by: ArrayLike | None = None,
) -> Dataset:
    """Nothing is guessed and nothing is dropped here: a missing value is an error, except in `by`."""
    values = as_floats(scores, "scores")
    if kind not in tuple(SCALES):
        raise CalibrationError(f"{option('kind')} is one of {', '.join(SCALES)}; got {kind!r}.")
    if values.ndim not in (1, 2) or not len(values) or (values.ndim == 2 and (values.shape[1] < 2 or kind == "score")):
        raise CalibrationError(f"scores must have the shape (n,), or (n, K) for K classes; got {values.shape}.")
    SCALES[kind].check_all(values)
    outcomes = _labels(labels, len(values))
    names = _classes(values, outcomes, classes)
    check_column_order(scores, names)
    if values.ndim == 2 and len(names) == 2 and SCALES[kind].bounded:
        values = values[:, 1]
    columns = ("score",) if values.ndim == 1 else tuple(f"score_{name}" for name in names)
    model, codes = Model("score", kind, columns, names), class_index(names, outcomes.names)
    if None in codes:
        stray = outcomes.names[codes.index(None)]
        fault = (
            "is missing. Leave such rows out"
            if is_missing(stray)
            else f"is not among the classes {listing(names, 8)}. Name them all with {option('classes')}"
        )
        raise CalibrationError(f"The label {quoted(stray)} {fault}.")
    rows = Predictions(
        model,
        to_scores(model, values),
        np.array(codes, dtype=np.int16)[outcomes.codes],
        groups=None if groups is None else _groups(groups, len(values)),
        subgroups=None if by is None else _subgroups(by, len(values)),
    )
    left_out = {}
    if weights is not None:
        mass = _weights(weights, len(values))
        rows, left_out = replace(rows, weights=mass).take(mass > 0), {"weightless": int((mass == 0).sum())}
    if rows.groups is not None:
        rows = replace(rows, groups=dense_codes(rows.groups))
    return Dataset((rows,), left_out=left_out)


def _weights(values: ArrayLike, rows: int) -> Floats:
    mass = _column(as_floats(values, option("weight")), option("weight"), rows)
    if not (np.isfinite(mass).all() and mass.min() >= 0 and mass.any()):
        raise CalibrationError(f"{option('weight')} must be finite, 0 or more, and not all 0.")
    return mass


def _classes(scores: NDArray[Any], labels: Levels, given: Sequence[object] | None) -> tuple[str, ...]:
    count = scores.shape[1] if scores.ndim == 2 else 2
    if given is not None:
        names = tuple(spelling(str(each)) for each in given)
        if len(set(names)) != count or len(names) != count:
            raise CalibrationError(f"{option('classes')} must name {count} different labels; got {listing(names, 8)}.")
        return names
    if count > 2:
        return tuple(map(str, range(count)))
    try:
        return binary_classes("labels", Counter(labels.names), None, ["score"])
    except CalibrationError as error:
        raise CalibrationError(
            f"labels hold {listing(labels.names, 8)}. Pass {option('classes', ['negative', 'positive'])}."
        ) from error
