"""A caller's labels, groups and times as levels."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.names import name_of, spelling
from tui_calib.data.predictions import EMPTY, Levels
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Ints
from tui_calib.reading import periods
from tui_calib.reading.memory.series import is_absent
from tui_calib.reading.query.cells import is_missing, to_number

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]|$)")


def _merged(column: str, names: Sequence[str], codes: Ints) -> Levels:
    """The levels that `codes` pick from `names`, equal names as one."""
    index = {each: at for at, each in enumerate(dict.fromkeys(names))}
    return Levels(column, tuple(index), np.array([index[each] for each in names])[codes])


def label_levels(array: NDArray[Any]) -> Levels:
    if array.dtype == object and all(isinstance(value, int | float) for value in array):
        array = np.array(array.tolist())  # So that True and 1 are one label.
    distinct, codes = np.unique(array.astype(str) if array.dtype == object else array, return_inverse=True)
    return _merged("labels", [spelling(str(value)) for value in distinct], codes)


def _name(value: Any) -> str:
    """A value as the name of a group or subgroup; empty if it is missing. The number 1.0 is 1, but text is text."""
    if is_absent(value):
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return name_of(str(value))


def _names(array: NDArray[Any], column: str) -> Levels:
    if array.dtype == object:
        array = np.array([_name(value) for value in array])
    distinct, codes = np.unique(array, return_inverse=True)
    return _merged(column, [_name(value) for value in distinct], codes)


def group_codes(array: NDArray[Any]) -> Ints:
    groups = _names(array, option("group"))
    # "nan" is what is left of a NaN in an array of text.
    missing = np.isin(groups.names, ["", "nan"])[groups.codes]
    if missing.any():
        raise CalibrationError(
            f"{option('group')} hold a missing value, first at index {missing.argmax()}. "
            "Leave such rows out, or give each a group of its own."
        )
    return groups.codes


def subgroup_levels(array: NDArray[Any], column: str) -> Levels:
    subgroups = _names(array, column)
    return _merged(column, [name or EMPTY for name in subgroups.names], subgroups.codes)


def period_levels(array: NDArray[Any], column: str) -> tuple[Levels, str]:
    """The periods that a file's column of these times would have, and any doubt about their order."""
    if array.dtype.kind == "M" and not np.isnat(array).any():
        return periods.from_seconds(column, array.astype("datetime64[s]").astype(np.float64)), ""
    levels = _names(array, column)
    missing = np.array([not name or is_missing(name) for name in levels.names])[levels.codes]
    if missing.any():
        raise CalibrationError(
            f"{option('time')} hold a missing value, first at index {missing.argmax()}. Leave such rows out."
        )
    if all(_ISO_DATE.match(name) for name in levels.names):
        return periods.from_seconds(column, np.array([_seconds(name) for name in levels.names])[levels.codes]), ""
    numbers = np.array([to_number(name) for name in levels.names])
    if not np.isfinite(numbers).all():
        return periods.from_names(levels), ""
    if array.dtype.kind in "UO" and periods.are_numerals(levels.names):
        return periods.from_numerals(levels)
    return periods.from_numbers(column, numbers[levels.codes]), ""


def _seconds(text: str) -> float:
    """A time with a zone is an instant. One without is taken as it reads, whatever the machine's zone."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise CalibrationError(f"{option('time')} hold {text!r}, which is no time: {error}.") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
