"""A query's result a batch at a time, with no Python object for a cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from tui_calib.numerics import Floats, Ints


@dataclass(frozen=True)
class Texts:
    """A column of text: its rows' UTF-8 bytes end to end, and how many each row has."""

    data: NDArray[np.uint8]
    lengths: NDArray[np.int64]

    def __iter__(self) -> Iterator[str]:
        data = self.data.tobytes()
        return (data[start:end].decode() for start, end in pairwise([0, *self.lengths.cumsum().tolist()]))

    def whole(self) -> str:
        return str(self.data.data, "utf-8")


def record_batches(relation: duckdb.DuckDBPyRelation, size: int) -> Iterator[Any]:
    """Arrow's batches of at most `size` rows."""
    try:
        yield from relation.to_arrow_reader(size)
    except OSError as error:  # What Arrow makes of a query that fails midway.
        raise duckdb.Error(str(error)) from error


def indices(places: Ints) -> Any:
    """From their buffer, as in `floats`."""
    import pyarrow

    return pyarrow.Array.from_buffers(pyarrow.int64(), len(places), [None, pyarrow.py_buffer(places.astype(np.int64))])


def picked(batches: Iterator[Any], places: Ints) -> tuple[Any, int]:
    """An Arrow table of the rows at these rising places, and the number of all rows."""
    import pyarrow

    kept, seen = [], 0
    for batch in batches:
        own = places[slice(*np.searchsorted(places, [seen, seen + len(batch)]))] - seen
        kept.append(batch if len(own) == len(batch) else batch.take(indices(own)))
        seen += len(batch)
    return pyarrow.Table.from_batches(kept) if kept else None, seen


def floats(column: Any) -> Floats:
    """A DOUBLE column that has no NULL. From its buffer, since `to_numpy` takes half a second to import pandas."""
    return np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset).copy()


def texts(column: Any) -> Texts:
    """A VARCHAR column that has no NULL."""
    _, ends, data = column.buffers()
    offsets = np.frombuffer(ends, np.int32, len(column) + 1, 4 * column.offset).astype(np.int64)
    return Texts(np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], np.diff(offsets))
