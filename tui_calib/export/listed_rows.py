"""Some of a table's rows as a file or as JSON: their own cells, and then the added columns."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.export.csv_lines import CsvLines, csv_cell, joined, own_cells
from tui_calib.files import atomic, check_ending
from tui_calib.numerics import Ints
from tui_calib.options.reading import FILE_NAME
from tui_calib.reading.own_rows import OwnRows
from tui_calib.reading.query import arrow

_BATCH_ROWS = 20_000


def check_name(path: Path) -> None:
    check_ending(path, (".csv", ".parquet"), "Rows are written as CSV or Parquet")


Columns = Mapping[str, NDArray[Any]]


def _added(own: OwnRows, places: Ints, added: Columns, taken: Sequence[str]) -> Columns:
    """A name that the file has too gets an underscore. A line that cannot be told is None."""
    lines, files = own.lines(places), own.files(places)
    found = {} if files is None else {FILE_NAME: np.array(files, dtype=object)}
    found |= {"line": lines if lines.all() else np.where(lines > 0, lines.astype(object), np.array(None)), **added}
    names = {name.lower() for name in taken}

    def free(name: str) -> str:
        return free(f"{name}_") if name in names else name

    return {free(name): values for name, values in found.items()}


def records(own: OwnRows, places: Ints, added: Columns, columns: Sequence[int]) -> list[dict[str, Any]]:
    names = [own.table.reference(at) for at in columns]
    added = _added(own, places, added, names)
    rows = zip(own.cells(places, columns), *(each.tolist() for each in added.values()), strict=True)
    return [dict(zip([*names, *added], [*cells, *values], strict=True)) for cells, *values in rows]


def write_rows(path: Path, own: OwnRows, places: Ints, added: Columns, columns: Sequence[int]) -> None:
    """In the order of the `places`, whole or not at all."""
    own.table.require_exact_cells()
    with atomic(path) as draft:
        (_write_parquet if path.suffix.lower() == ".parquet" else _write_csv)(draft, own, places, added, columns)


def _in_order(own: OwnRows, expressions: list[str], places: Ints) -> Iterator[tuple[slice, Any]]:
    """Batches of rows. Text is held with 64-bit offsets meanwhile, since all of it may pass 2 GB."""
    import pyarrow as pa

    found, each = own.fetched(expressions, places)
    wide = pa.schema(
        [field.with_type(pa.large_string()) if field.type == pa.string() else field for field in found.schema]
    )
    held = found.cast(wide).combine_chunks()
    for start in range(0, max(len(each), 1), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        yield rows, held.take(arrow.indices(each[rows])).cast(found.schema)


def _write_csv(path: Path, own: OwnRows, places: Ints, added: Columns, columns: Sequence[int]) -> None:
    table, spelled = own.table, CsvLines()
    header = [table.header[at] if at < len(table.header) else table.names[at] for at in columns]
    added = _added(own, places, added, [table.names[at] for at in columns])
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(csv_cell, [*header, *added])) + "\n")
        for rows, batch in _in_order(own, [own_cells(table, columns)], places) if len(places) else ():
            more = (
                spelled.numbers(each[rows, None]) if each.dtype.kind == "f" else spelled.names(each[rows])
                for each in added.values()
            )
            file.write(joined([arrow.texts(batch.column(0).combine_chunks()), *more]).whole())


def _write_parquet(path: Path, own: OwnRows, places: Ints, added: Columns, columns: Sequence[int]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = [own.table.reference(at) for at in columns]
    added = {name: pa.array(values, from_pandas=True) for name, values in _added(own, places, added, names).items()}
    added = {name: each.cast(pa.string()) if pa.types.is_null(each.type) else each for name, each in added.items()}
    batches = [batch for _, batch in _in_order(own, [own.table.adapter.aliases[at] for at in columns], places)]
    pq.write_table(pa.table([*pa.concat_tables(batches).columns, *added.values()], names=[*names, *added]), path)
