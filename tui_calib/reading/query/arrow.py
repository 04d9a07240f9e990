"""A query's result a batch at a time, as NumPy arrays, with no Python object for a cell.

DuckDB streams whole columns only through Arrow's C interface, whose layout is frozen:
https://arrow.apache.org/docs/format/CStreamInterface.html. This reads doubles and text from it, without pyarrow.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from tui_calib.numerics import Floats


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


class _Array(ctypes.Structure):
    _fields_ = (
        ("length", c_int64),
        ("null_count", c_int64),
        ("offset", c_int64),
        ("n_buffers", c_int64),
        ("n_children", c_int64),
        ("buffers", POINTER(c_void_p)),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


class _Schema(ctypes.Structure):
    _fields_ = (
        ("format", c_char_p),
        ("name", c_char_p),
        ("metadata", c_void_p),
        ("flags", c_int64),
        ("n_children", c_int64),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


class _Stream(ctypes.Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    )


_capsule_address = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_DOUBLE = b"g"
_TEXT_OFFSETS = {b"u": np.int32, b"U": np.int64}


def column_batches(relation: duckdb.DuckDBPyRelation, size: int) -> Iterator[list[Any]]:
    """The columns of at most `size` rows at a time: `Floats` for DOUBLE, `Texts` for VARCHAR, and never NULL."""
    capsule = _stream_capsule(relation, size)  # It owns the stream's memory, so it must outlive `stream`.
    stream = _Stream.from_address(_capsule_address(capsule, b"arrow_array_stream"))
    with _received(stream, stream.get_schema, _Schema()) as schema:
        formats = [_Schema.from_address(child).format for child in schema.children[: schema.n_children]]
    while True:
        with _received(stream, stream.get_next, _Array()) as batch:
            if not batch.release:
                return
            arrays = [_Array.from_address(child) for child in batch.children[: batch.n_children]]
            for start in range(0, batch.length, size):
                rows = min(size, batch.length - start)
                yield [_column(array, each, start, rows) for array, each in zip(arrays, formats, strict=True)]


def _stream_capsule(relation: Any, size: int) -> object:
    """The public call takes no size and holds 131,072 rows at a time, which of a wide table is gigabytes.

    So it serves only a release of DuckDB that lacks the private call behind it.
    """
    try:
        return relation._submit("stream", size).arrow_capsule()
    except (AttributeError, TypeError):
        return relation.__arrow_c_stream__()


@contextmanager
def _received(stream: _Stream, get: Callable[..., int], into: _Schema | _Array) -> Iterator[Any]:
    """What `get` fills in, whose memory is DuckDB's until it is released. The end of a stream has no `release`."""
    if get(byref(stream), byref(into)):
        raise duckdb.Error((stream.get_last_error(byref(stream)) or b"the query failed").decode(errors="replace"))
    try:
        yield into
    finally:
        if into.release:
            into.release(byref(into))


def _column(array: _Array, format_code: bytes, start: int, rows: int) -> Floats | Texts:
    if array.null_count or array.dictionary or format_code not in (_DOUBLE, *_TEXT_OFFSETS):
        raise TypeError(f"Expected doubles or text, without NULL, in a column of Arrow's format {format_code!r}.")
    start += array.offset
    if format_code == _DOUBLE:
        return _copied(array.buffers[1], np.float64, start, rows)
    offsets = _copied(array.buffers[1], _TEXT_OFFSETS[format_code], start, rows + 1).astype(np.int64)
    data = _copied(array.buffers[2], np.uint8, int(offsets[0]), int(offsets[-1] - offsets[0]))
    return Texts(data, np.diff(offsets))


def _copied(address: int, dtype: type, start: int, count: int) -> NDArray[Any]:
    values: NDArray[Any] = np.empty(count, dtype)
    if count:
        ctypes.memmove(values.ctypes.data, address + start * values.itemsize, values.nbytes)
    return values
