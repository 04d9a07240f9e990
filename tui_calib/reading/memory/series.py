"""What pandas and Polars add to an array: names, an index, and their own missing values. Neither is imported."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.errors import CalibrationError
from tui_calib.numerics import Mask, is_masked


def column_names(values: object) -> tuple[str, ...]:
    """A frame's columns or a series' name. The numbers that pandas gives to columns are no names."""
    names = list(getattr(values, "columns", [getattr(values, "name", None)]))
    return tuple(names) if all(isinstance(name, str) and name for name in names) else ()


def column_name(values: object) -> str | None:
    return next(iter(column_names(values)), None)


def as_array(values: Any) -> NDArray[Any]:
    """Every value as it is. Left alone, NumPy turns a NaN among text into "nan", and rounds long ids beside one."""
    dtype = getattr(values, "dtype", None)
    if is_masked(values):
        return np.where(values.mask, np.array(None), values.data.astype(object))
    if isinstance(dtype, np.dtype):
        return np.asarray(values)
    if hasattr(values, "null_count") and hasattr(values, "to_list"):
        return np.asarray(values.to_list(), dtype=object) if values.null_count() else np.asarray(values)
    return np.asarray(values, dtype=object)


def is_absent(value: Any) -> bool:
    try:
        return bool(value is None or value != value)  # NaN and NaT differ from themselves.
    except TypeError:  # pandas' NA is neither equal nor unequal to anything.
        return True


def absent(array: NDArray[Any]) -> Mask:
    return np.array([is_absent(value) for value in array], bool) if array.dtype == object else array != array


def joined(pieces: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """One after the other. Where their types differ, each value keeps its own."""
    if len({piece.dtype.kind for piece in pieces}) > 1:
        # As objects, nanoseconds would be integers.
        pieces = [
            (piece.astype("datetime64[s]") if piece.dtype.kind == "M" else piece).astype(object) for piece in pieces
        ]
    return np.concatenate(pieces) if len(pieces) > 1 else pieces[0]


def check_pairing(columns: Mapping[str, object], *, strict: bool) -> str:
    """Refuse pandas objects whose indexes put a key in different rows. Returns a warning if they merely differ.

    An index that counts from 0 may mean nothing, as that of `Series(model.predict(x_test))` does. So the objects are
    never aligned, and such an index speaks only if the other has the very same keys. `strict` refuses any difference.
    """
    found = {name: getattr(values, "index", None) for name, values in columns.items()}
    indexes: list[tuple[str, Any]] = [(name, index) for name, index in found.items() if hasattr(index, "equals")]
    warning = ""
    for (first, ours), (name, theirs) in combinations(indexes, 2):
        if ours.equals(theirs):
            continue
        doubt = (
            f"{first} and {name} have different indexes, and rows are paired by position. If that is "
            f"right, pass {name}.to_numpy(); to pair them by index, pass {name}.loc[{first}.index]."
        )
        keys = set(ours), set(theirs)
        counting = any(list(each) == list(range(len(each))) for each in (ours, theirs))
        if strict or keys[0] == keys[1] or (keys[0] & keys[1] and not counting):
            raise CalibrationError(doubt)
        warning = warning or doubt
    return warning
