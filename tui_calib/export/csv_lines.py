"""Lines of CSV, put together a column at a time: DuckDB spells the cells, and NumPy joins their bytes.

Each piece of a line is a `Texts` with a row for each line. A cell is quoted only if it has to be.
"""

from collections.abc import Sequence
from functools import cached_property

import duckdb
import numpy as np
from numpy.typing import NDArray

from tui_calib.numerics import Floats
from tui_calib.reading.query.arrow import Texts, record_batches, texts
from tui_calib.reading.query.cells import literal
from tui_calib.reading.query.database import connect
from tui_calib.reading.query.table import Table

_NEED_QUOTES = ',"\r\n'


def csv_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if any(char in text for char in _NEED_QUOTES) else text


def _csv_cell_sql(text: str) -> str:
    needs_quotes = " OR ".join(f"contains({text}, {literal(char)})" for char in _NEED_QUOTES)
    return f"""CASE WHEN {needs_quotes} THEN '"' || replace({text}, '"', '""') || '"' ELSE {text} END"""


def own_cells(table: Table, columns: Sequence[int] = ()) -> str:
    """SQL for these cells of a row, or for all of the file's own: without the columns that are taken out of cells."""
    cells = ", ".join(map(table.text, columns or range(len(table.header))))
    # One lambda for all: a CASE for each of a thousand columns takes many seconds to plan.
    return f"array_to_string(list_transform([{cells}], lambda cell: coalesce({_csv_cell_sql('cell')}, '')), ',')"


class CsvLines:
    """The cells that follow a row's `own_cells`. One that has no value is empty."""

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        """Not the table's, whose query is still running. One thread reads an array in order."""
        return connect().execute("SET threads = 1")

    def numbers(self, values: Floats) -> Texts:
        """The cells of (n, K) values, each after a comma and spelled as by `repr`. NaN is no value."""
        self._database.register("batch", {"value": values.ravel()})
        cell = "',' || CASE WHEN NOT isnan(value) THEN value::VARCHAR ELSE '' END"
        parts = [
            texts(each[0]) for each in record_batches(self._database.sql(f"SELECT {cell} FROM batch"), values.size)
        ]
        lengths = np.concatenate([part.lengths for part in parts]).reshape(values.shape)
        return Texts(np.concatenate([part.data for part in parts]), lengths.sum(axis=1))

    def names(self, column: NDArray[np.object_]) -> Texts:
        """The cells of a column of few values, each after a comma. None is no value."""
        values = column.tolist()
        spelled = {each: f",{'' if each is None else csv_cell(str(each))}".encode() for each in set(values)}
        cells = [spelled[each] for each in values]
        return Texts(np.frombuffer(b"".join(cells), np.uint8), np.fromiter(map(len, cells), np.int64))


def joined(pieces: Sequence[Texts]) -> Texts:
    """Each row's pieces, one after the other, and a line feed."""
    rows = len(pieces[0].lengths)
    lengths = np.column_stack([*(piece.lengths for piece in pieces), np.ones(rows, np.int64)])
    piece_of_byte = np.tile(np.arange(len(pieces) + 1, dtype=np.uint8), rows).repeat(lengths.ravel())
    data = np.full(len(piece_of_byte), ord("\n"), np.uint8)
    for index, piece in enumerate(pieces):
        data[piece_of_byte == index] = piece.data
    return Texts(data, lengths.sum(axis=1))
