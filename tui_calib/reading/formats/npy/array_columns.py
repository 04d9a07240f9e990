"""From NumPy arrays to named columns.

No name depends on the file's own, so a calibrator fitted on one file applies to the next, or to a pipe.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.names import words
from tui_calib.errors import CalibrationError
from tui_calib.reading.guessing import hints
from tui_calib.text import quoted

Array = NDArray[Any]
Column = tuple[str, Array]
SCORE, LABEL = "score", "label"
"""The names of arrays that have none."""
_ROWS_TO_TELL = 30
"""In fewer rows, a model's own output may be all 0 and 1 by chance."""
_GLANCE_ROWS = 1000


def columns_of(arrays: Mapping[str, Array], file: str) -> list[Column]:
    """A vector is a column, and a matrix `a` is `a_0`, `a_1`… The one array of a .npy has the name ""."""
    shaped = {name: _without_unit_axes(array) for name, array in arrays.items()}
    tabular = {name: array for name, array in shaped.items() if array.ndim in (1, 2)}
    rows = max(tabular.values(), key=np.size).shape[0] if tabular else 0
    widths = {array.shape[1] for array in tabular.values() if array.ndim == 2} | {1, 2}
    # A vector with an entry for each class, such as their names, is no column.
    per_class = [name for name, each in tabular.items() if each.ndim == 1 and len(each) in widths - {rows}]
    names = [tabular.pop(name) for name in per_class]
    if not tabular or any(len(array) != rows for array in tabular.values()):
        shapes = ", ".join(f"{quoted(name) if name else 'an array'} of shape {arrays[name].shape}" for name in arrays)
        raise CalibrationError(
            f"{file} holds {shapes or 'no array'}. Save arrays of shape (n,) or (n, classes), all with the same n."
        )
    found: list[Column] = []
    for name, array in tabular.items():
        unnamed = re.fullmatch(r"(arr_\d+)?", name) and len(tabular) <= 2
        if array.dtype.names and array.ndim == 1:
            found += columns_of({field: array[field] for field in array.dtype.names}, file)
        elif unnamed and len(tabular) == 1:
            found += _alone(array)
        elif unnamed:
            found += _named(LABEL if _discrete(array) else SCORE, array)
        else:
            found += _named(name, array, _class_names(array, names, list(tabular.values())))
    return found


def _without_unit_axes(array: Array) -> Array:
    return array.squeeze(tuple(axis for axis in range(1, array.ndim) if array.shape[axis] == 1))


def _discrete(array: Array) -> bool:
    """Whether its first rows hold no fraction."""
    first = array[:_GLANCE_ROWS]
    return array.dtype.kind != "f" or bool(((first == np.floor(first)) | np.isnan(first)).all())


def _one_hot(array: Array) -> bool:
    if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size or not _discrete(array):
        return False
    return bool((np.count_nonzero(array, axis=1) == 1).all() and (array.max(axis=1) == 1).all())


def _class_names(matrix: Array, lists: list[Array], columns: list[Array]) -> list[str] | None:
    """The classes in the order of the matrix's columns, if the archive lists them and its labels are those words."""
    texts = [column for column in columns if column.dtype.kind == "U" and column.ndim == 1]
    for names in lists:
        fits = matrix.shape[1:] == names.shape and names.dtype.kind == "U"
        if fits and any(np.isin(column, names).all() for column in texts):
            return [str(name) for name in names]
    return None


def _named(name: str, array: Array, classes: list[str] | None = None) -> Iterator[Column]:
    if array.ndim == 1:
        yield name, array
    elif not words(name) & hints.SCORE and _one_hot(array):
        yield name, array.argmax(axis=1)
    else:
        yield from ((f"{name}_{classes[at] if classes else at}", array[:, at]) for at in range(array.shape[1]))


def _alone(array: Array) -> list[Column]:
    """A file's only array: labels, scores, or scores with the labels stacked beside them."""
    sure = array.dtype.kind != "f" or len(array) >= _ROWS_TO_TELL
    if (array.ndim == 1 and array.dtype.kind in "bUS") or (sure and _one_hot(array)):
        return [*_named(LABEL, array)]
    if array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind == "f" and sure:
        for labels, scores in ((array[:, -1], array[:, :-1]), (array[:, 0], array[:, 1:])):
            if _discrete(labels) and not _discrete(scores) and _are_labels(labels, scores):
                return [*_named(SCORE, _without_unit_axes(scores)), (LABEL, labels)]
    return [*_named(SCORE, array)]


def _are_labels(column: Array, scores: Array) -> bool:
    """Whether whole numbers are classes, and not the probability of a class that is always sure or ruled out."""
    with np.errstate(all="ignore"):
        completes_sum = np.allclose(scores[:_GLANCE_ROWS].sum(axis=1) + column[:_GLANCE_ROWS], 1, atol=0.02)
    return not completes_sum and 2 <= len(np.unique(column[np.isfinite(column)])) <= max(scores.shape[1], 2)
