"""`apply`'s rows as Parquet. The columns of a Parquet input are copied by Arrow, which keeps their exact types.

DuckDB would lose time zones, durations, categories, and the digits of long decimals.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tui_calib.errors import CalibrationError
from tui_calib.reading.formats.adapter import Piece
from tui_calib.reading.formats.parquet import Parquet
from tui_calib.reading.query.database import first_line
from tui_calib.reading.query.table import Table
from tui_calib.text import printable, quoted

_NOT_IN_ARROW = re.compile(r"\b(INTERVAL|TIME WITH TIME ZONE)\b")
_WIDTHS = re.compile(r"\d+|large_|half|\bu(?=int)|(?<=\[)[mun]?s\b| not null")
"""What tells a type from a wider one of its sort, in Arrow's name for it."""
_WAY_OUT = "Save the files alike, or write CSV."
_READ_ROWS, _READ_BYTES = 8192, 1 << 16
"""Small batches, and a small buffer for each column, keep memory flat however large a row group is."""


Batches = Callable[[list[str]], Iterator[tuple[Sequence[Any], Sequence[NDArray[Any]]]]]
"""From SQL expressions to, for each batch of rows, their Arrow columns and the values of the added columns."""


def write_parquet(path: Path, table: Table, added: dict[str, str], batches: Batches) -> int:
    """Write the table's own columns, then the `added` ones, each of its type. Returns the rows that the file has."""
    names = table.adapter.names[: len(table.header)]
    if repeated := [name for name, count in Counter(map(str.lower, [*names, *added])).items() if count > 1]:
        raise CalibrationError(
            f"Two columns are named {quoted(repeated[0])}, case aside, and a reader of Parquet would rename one. "
            "Write CSV, or rename it."
        )
    stored = (
        _StoredColumns(table) if any(isinstance(each.adapter, Parquet) for each in table.adapter.pieces()) else None
    )
    selected = [] if stored else table.adapter.aliases[: len(names)]
    if not stored:
        table.require_exact_cells()
    with _explained():
        fields = stored.fields if stored else table.arrow_schema(selected)
        new = [pa.field(name, kind) for name, kind in added.items()]
        own = [field.with_name(name) for field, name in zip(fields, names, strict=True)]
        schema = pa.schema(own + new, stored.metadata if stored else None)
        with pq.ParquetWriter(path, schema, use_deprecated_int96_timestamps=bool(stored and stored.int96)) as writer:
            for cells, values in batches(selected):
                results = [
                    pa.array(each, field.type, from_pandas=True) for each, field in zip(values, new, strict=True)
                ]
                columns = stored.take(len(values[0])) if stored else cells
                writer.write_table(pa.Table.from_arrays([*columns, *results], schema=schema))
    return int(pq.read_metadata(path).num_rows)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException as error:
        raise CalibrationError(f"Cannot write the Parquet file: {first_line(error)}. {_WAY_OUT}") from error


def _opened(piece: Piece) -> Any:
    # In nanoseconds, the year 9999 of Spark's INT96 would overflow in silence.
    return pq.ParquetFile(
        piece.adapter.file.path, buffer_size=_READ_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
    )


class _StoredColumns:
    """The columns of Parquet files, one below the other, as they are stored."""

    def __init__(self, table: Table) -> None:
        self._pieces = table.adapter.pieces()
        if others := [piece.adapter.file for piece in self._pieces if not isinstance(piece.adapter, Parquet)]:
            raise CalibrationError(
                f"{others[0].source.name} is no Parquet file, so its columns lack the others' types. {_WAY_OUT}"
            )
        # For each column, its types, each with the first file and field that has it.
        types: list[dict[Any, tuple[str, Any]]] = [{} for _ in table.header]
        times = set()
        for piece in self._pieces:
            with _explained(), _opened(piece) as file:
                schema = file.schema_arrow
                _refuse_what_arrow_lacks(piece, file)
                times |= {each.physical_type for each in file.schema if _is_timestamp(each)}
            constants = {column: pa.field(table.names[column], pa.string()) for column in piece.constants}
            for column, field in (constants | dict(zip(piece.places, schema, strict=True))).items():
                types[column].setdefault(field.type, (piece.adapter.file.source.name, field))
        self.int96 = times == {"INT96"}
        self.fields = [_common_field(name, each) for name, each in zip(table.names, types, strict=False)]
        # pandas casts each column to the type that its metadata names. Spark's would hide the new columns from it.
        kept = (b"pandas", b"geo") if all(len(each) == 1 for each in types) else ()
        self.metadata = {key: each for key, each in (schema.metadata or {}).items() if key in kept}
        self._batches = self._read()
        self._held = pa.schema(self.fields).empty_table()

    def _read(self) -> Iterator[Any]:
        for piece in self._pieces:
            with _opened(piece) as file:
                for batch in file.iter_batches(_READ_ROWS, use_threads=False):
                    own = dict(zip(piece.places, batch.columns, strict=True))
                    columns = [
                        own[at] if at in own else pa.repeat(piece.constants.get(at), len(batch))
                        for at in range(len(self.fields))
                    ]
                    yield pa.Table.from_arrays(columns, schema=pa.schema(self.fields))

    def take(self, rows: int) -> list[Any]:
        """The columns of the next rows."""
        while len(self._held) < rows and (more := next(self._batches, None)) is not None:
            self._held = pa.concat_tables([self._held, more])
        taken, self._held = self._held.slice(0, rows), self._held.slice(rows)
        return list(taken.columns)


def _refuse_what_arrow_lacks(piece: Piece, file: Any) -> None:
    """Older releases of Arrow mark every time of day as zoned, and have lost nothing when they read their own."""
    if not (file.metadata.created_by or "").startswith("parquet-cpp"):
        for name, kind in zip(piece.adapter.names, piece.adapter.types, strict=True):
            if _NOT_IN_ARROW.search(kind):
                raise CalibrationError(
                    f"{quoted(name)} holds intervals or zoned times of day. To keep them, write CSV."
                )


def _is_timestamp(column: Any) -> bool:
    return bool(column.physical_type == "INT96" or column.logical_type.type == "TIMESTAMP")


def _common_field(name: str, by_type: dict[Any, tuple[str, Any]]) -> Any:
    """The widest of types that differ only in their width, as 32-bit and 64-bit integers do. Others are refused."""
    kinds = [kind for kind in by_type if not pa.types.is_null(kind)]
    if len({_WIDTHS.sub("", str(kind).replace("double", "float")) for kind in kinds}) <= 1:
        schemas = [pa.schema([field.with_name(name).with_nullable(True)]) for _, field in by_type.values()]
        with suppress(pa.ArrowException):
            return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    found = " and ".join(f"{printable(str(kind))} in {by_type[kind][0]}" for kind in kinds[:3])
    raise CalibrationError(f"{quoted(name)} is {found}, and a Parquet column has one type. {_WAY_OUT}")
