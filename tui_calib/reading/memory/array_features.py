"""A caller's mapping or data frame as the columns that rules test."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.features import Categories, Features, Numbers
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats
from tui_calib.reading.memory.series import as_array, is_absent
from tui_calib.reading.query.cells import is_missing
from tui_calib.text import listing, quoted


def columns_of(given: Any, argument: str, rows: int, wanted: Collection[str] | None = None) -> dict[str, NDArray[Any]]:
    """The `wanted` columns, or all, each with a value for every row. For one row, plain values will do."""
    if not (hasattr(given, "columns") or hasattr(given, "keys")):
        need = f"The calibrator's rules need the columns {listing(wanted)}. " if wanted else ""
        raise CalibrationError(f"{need}Give {argument} as a data frame, or a dictionary of columns by name.")
    names = list(given.columns if hasattr(given, "columns") else given.keys())
    if lacking := [name for name in wanted or () if name not in names]:
        raise CalibrationError(f"The calibrator's rules need {listing(lacking)}, which {argument} lacks.")
    found = {}
    for name in names if wanted is None else wanted:
        if not (isinstance(name, str) and name):
            raise CalibrationError(f"The columns of {argument} need names that are text; got {name!r}.")
        found[name] = np.atleast_1d(as_array(given[name]))
        if found[name].shape != (rows,):
            raise CalibrationError(
                f"{quoted(name)} in {argument} must have one value for each of the {rows:,} rows; "
                f"got the shape {found[name].shape}."
            )
    return found


def _number(value: Any) -> float:
    """NaN if it is missing, and infinite if it is no number."""
    if is_absent(value) or (isinstance(value, str) and is_missing(value)):
        return np.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.inf


def _floats(array: NDArray[Any]) -> Floats:
    if array.dtype.kind in "mM":
        return np.full(len(array), np.inf)
    return array.astype(np.float64) if array.dtype.kind in "biuf" else np.array([*map(_number, array.tolist())], float)


def _numbers(array: NDArray[Any], name: str) -> Numbers:
    values = _floats(array)
    if (bad := np.isinf(values)).any():
        raise CalibrationError(
            f"{quoted(name)} must hold finite numbers or missing values; "
            f"got {quoted(str(array[bad.argmax()]))} at index {bad.argmax()}."
        )
    return Numbers(values)


def _text(value: Any, known: Sequence[str]) -> str:
    """A library that read the file has lost the spelling of True and of 7.0, so these take that of a `known` value."""
    if isinstance(value, str):
        return value.strip(" ")
    text = "" if is_absent(value) else str(value)
    if text in ("True", "False"):
        return next((each for each in known if each.lower() == text.lower()), text.lower())
    return text if text in known else text.removesuffix(".0")


def _categories(array: NDArray[Any], known: Sequence[str] = ()) -> Categories:
    texts = [_text(value, known) for value in array]
    names = tuple(sorted(set(texts) - {""}))
    codes = {name: code for code, name in enumerate(names)}
    return Categories(names, np.array([codes.get(text, -1) for text in texts], dtype=np.int32))


def features_as_fitted(
    columns: Mapping[str, NDArray[Any]], numeric: Mapping[str, bool], known: Mapping[str, Sequence[str]]
) -> Features:
    """Each column as numbers or as text, as `numeric` says. `known` has the values that rules name."""
    return {
        name: _numbers(array, name) if numeric[name] else _categories(array, known.get(name, ()))
        for name, array in columns.items()
    }


def features_by_type(columns: Mapping[str, NDArray[Any]]) -> Features:
    """Columns that the caller chose for rules. All but numbers are text, even booleans and strings of digits."""

    def holds_numbers(array: NDArray[Any]) -> bool:
        if array.dtype != object:
            return array.dtype.kind in "iuf"
        present = (value for value in array if not is_absent(value))
        return not any(isinstance(value, str | bool | np.bool_) or np.isinf(_number(value)) for value in present)

    for name, array in columns.items():
        if array.dtype.kind in "mM":
            raise CalibrationError(f"{quoted(name)} in segments holds times. Give the month or the weekday instead.")
    found = features_as_fitted(columns, {name: holds_numbers(array) for name, array in columns.items()}, {})
    return {name: replace(column, named=True) for name, column in found.items()}
