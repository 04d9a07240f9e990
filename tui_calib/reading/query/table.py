"""A file as columns that DuckDB can query, whatever its format."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from tui_calib.data.names import folded
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Ints
from tui_calib.options.reading import Reading
from tui_calib.reading.assembly import assemble
from tui_calib.reading.combined.parts import some_files
from tui_calib.reading.combined.side_by_side import own_name
from tui_calib.reading.formats.adapter import MAX_COLUMNS, Adapter
from tui_calib.reading.formats.delimited import has_decimal_comma
from tui_calib.reading.query import arrow, cells
from tui_calib.reading.query.database import forget_rejects
from tui_calib.text import listing, quoted

_SAMPLE_ROWS = 3000
"""With balanced classes, this many rows give an AUC to about 0.01, which is ample for guessing the columns."""
_SAMPLE_CELLS, _LEAST_SAMPLE_ROWS = 200_000, 50
"""A sample's cells are looked at in Python, so that of a wide file has fewer rows."""
_PICKING_BATCH = 1 << 16
_NUMERIC_TYPES = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*")

Sample = list[tuple[str | None, ...]]
"""Some rows' text, column by column."""


@dataclass(frozen=True)
class Condition:
    """The user's SQL, the definitions of the names that it uses, and the columns that it takes as numbers or text.

    Of the latter, `dates` are compared as such, each in its form.
    """

    sql: str
    definitions: tuple[str, ...]
    numeric: tuple[int, ...]
    text: tuple[int, ...]
    dates: Mapping[int, str | None]


class Table:
    """Queries and samples of the rows that a format's adapter gives. Column i is `__i` in SQL.

    `header` is `names` as the file spells them. `types` are the columns' SQL types, where the format has any.
    `ignored` has the folded names of the columns from which nothing is to be guessed.
    `adapter` gives the rows, and knows which files they were put together from. Once the rows are read, threads
    that come back for more hold the `lock`.
    """

    def __init__(self, source: Source, reading: Reading | None = None) -> None:
        self.source = source = source.snapshot()
        reading = reading or Reading()
        self.wrap(adapter := assemble(source, reading))
        self.warnings, self._gaps_allowed = tuple(adapter.warnings), reading.drop_invalid
        self.lock = threading.RLock()
        self.further = {name: own for name in self.names if reading.each_file and (own := own_name(name)) != name}
        """Where each file is a model, the later files' columns, with their own names."""
        self.ignored = frozenset(map(folded, [*reading.ignore, *self.further]))
        self.event: tuple[str, Condition] | None = None
        if len(self.names) > MAX_COLUMNS:
            raise CalibrationError(f"{source.name} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}.")

    def wrap(self, adapter: Adapter) -> None:
        """Go on with these rows, which may have more columns."""
        self.adapter, self.names, self.header, self.types = adapter, adapter.names, adapter.header, adapter.types
        for sample in ("head", "spread", "_repeats"):
            vars(self).pop(sample, None)

    def _fetched(self, select: str, rest: str, fetch: str, *, sampled: bool = False) -> Any:
        """The result of `select FROM the table rest`, as DuckDB's method named `fetch` gives it."""
        adapter = self.adapter

        def run(database: duckdb.DuckDBPyConnection) -> Any:
            scan = adapter.sample_scan if sampled else adapter.scan
            return getattr(database.execute(f"{select} FROM {scan} {rest}"), fetch)()

        with adapter.explained():
            return adapter.query(run)

    def _in_passes(self, expressions: Sequence[str]) -> list[Sequence[str]]:
        size = self.adapter.columns_per_pass or len(expressions)
        return [expressions[start : start + size] for start in range(0, len(expressions), size)]

    def rows(self, select: str, rest: str = "", *, sampled: bool = False) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = self._fetched(f"SELECT {select}", rest, "fetchall", sampled=sampled)
        return found

    def distinct(self, column: int, most: int) -> set[str] | None:
        """Every text in a column, or None if there are more than `most`."""
        found = self.rows(f"DISTINCT {self.text(column)}", f"LIMIT {most + 1}")
        return {text for (text,) in found if text is not None} if len(found) <= most else None

    def arrays(
        self, expressions: Sequence[str], condition: Condition | None = None, limit: int | None = None
    ) -> list[NDArray[Any]]:
        """Every row's value of each expression, and last of the condition, in the file's order.

        One query has whole rows for its result. Where there are several, each carries the rows' numbers and is
        put in order by them. So is one whose plan could shuffle the rows, as a join or a window in `condition` does.
        """
        if condition and limit is None:
            for column in sorted([*condition.numeric, *condition.text]):
                self.require(column, option("where"))
        passes = self._in_passes([*expressions, *([f"coalesce({condition.sql}, false)"] if condition else [])])
        inner = ", ".join(["*", *(condition.definitions if condition else ())])
        rest = ")" if limit is None else f"LIMIT {limit})"
        found: list[NDArray[Any]] = []
        for some in passes:
            select = ", ".join(f"{each} AS __out{index}" for index, each in enumerate(some))
            if len(passes) == 1 and self._keeps_order(f"SELECT {_shapes(some)} FROM (SELECT {inner}", rest):
                return list(self._fetched(f"SELECT {select} FROM (SELECT {inner}", rest, "fetchnumpy").values())
            numbered = f"SELECT {select}, __row FROM (SELECT {inner}, row_number() OVER () AS __row"
            *arrays, numbers = self._fetched(numbered, rest, "fetchnumpy").values()
            found += _in_order_of(numbers, arrays)
        return found

    def _keeps_order(self, select: str, rest: str) -> bool:
        plan = self._fetched(f"EXPLAIN (FORMAT json) {select}", rest, "fetchone")[1]
        operators = json.loads(plan)
        return len(operators) == 1 and _in_file_order(operators[0])

    def _ordered(self, expressions: Sequence[str]) -> str:
        in_order, scan = self._keeps_order(f"SELECT {_shapes(expressions)}", ""), self.adapter.scan
        rows = scan if in_order else f"(SELECT *, row_number() OVER () AS __row FROM {scan}) ORDER BY __row"
        select = ", ".join(f"{each} AS __out{index}" for index, each in enumerate(expressions))
        return f"SELECT {select} FROM {rows}"

    def batches(self, expressions: Sequence[str], size: int) -> Iterator[Any]:
        """Whole rows in the file's order, at most `size` at a time, as Arrow's record batches."""
        query = self._ordered(expressions)
        with self.adapter.explained():
            yield from arrow.record_batches(self.adapter.database.sql(query), size)

    def picked(self, expressions: Sequence[str], places: Ints, rows: int) -> Any:
        """An Arrow table of these rising places, by one more pass over the `rows` rows that were read before."""
        with self.lock:
            self.require_unchanged()
            forget_rejects(self.adapter.database)
            found, seen = arrow.picked(self.batches(expressions, _PICKING_BATCH), places)
            self.require_unchanged()
            if seen != rows:
                # DuckDB skips a row if a cell that the query uses is no text, and this names its line.
                self.ragged_rows()
                raise CalibrationError(f"Some cells of {self.source.name} cannot be read. Save it again, in UTF-8.")
            self.rest()
        return found

    def rest(self) -> None:
        """For a table that stays open. DuckDB's threads keep some 100 MB that they have freed, until they end."""
        self.adapter.database.execute("SET threads = 1; RESET threads")

    def require_unchanged(self) -> None:
        if self.source.changed_while_read():
            raise CalibrationError(f"{self.source.name} has changed since it was read. Open it again.")

    def arrow_schema(self, expressions: Sequence[str]) -> Any:
        """That of `batches`, even of a table with no rows."""
        return self.adapter.database.sql(f"{self._ordered(expressions)} LIMIT 0").to_arrow_reader().schema

    def require_exact_cells(self) -> None:
        """For a caller that passes the cells on."""
        if loss := next(filter(None, (piece.adapter.loss() for piece in self.adapter.pieces())), None):
            raise CalibrationError(loss)

    def count_whole_rows(self) -> int:
        """DuckDB decodes only the cells that a query uses, and skips a row if one is no text. So this uses them all."""
        cells = [] if self.types else [f"count(__{column})" for column in range(len(self.header))]
        rows: int = self.rows(", ".join(["count(*)", *cells]))[0][0]
        return rows

    def ragged_rows(self) -> tuple[int, str]:
        """How many rows the last whole pass skipped for their number of cells, and a message on the first."""
        with self.adapter.explained():
            return self.adapter.ragged_rows()

    def file_rows(self) -> list[tuple[str, int]]:
        """If its rows come from several files, the name of each and its number of rows, in order."""
        with self.lock, self.adapter.explained():
            return self.adapter.file_rows() if self.adapter.is_stacked else []

    def place(self, row: int, column: int) -> str:
        """Where a cell is and what it holds, for a message."""
        with self.adapter.explained():
            where, text = self.adapter.locate(row, column)
        return f"{where}, column {quoted(self.further.get(name := self.names[column], name))}: {quoted(text)}"

    def find(self, name: str, named_by: str) -> int:
        """The column of this name: exactly, or else in any case. `named_by` leads the message if there is none."""
        matches = [index for index, each in enumerate(self.names) if each == name] or [
            index for index, each in enumerate(self.names) if folded(each) == folded(name)
        ]
        matches = matches or [
            index for index in range(len(self.names)) if "#" in name and self.reference(index) == name
        ]
        if len(matches) > 1 and not self._hold_the_same(matches):
            ways = " or ".join(quoted(self.reference(index)) for index in matches)
            raise UnclearColumnsError(
                f"{named_by}: {self.source.name} has {len(matches)} columns named {quoted(name)}, which differ. "
                f"Name one as {ways}."
            )
        if not matches:
            raise UnclearColumnsError(
                f"{named_by}: {self.source.name} has no column {quoted(name)}. Its columns are {listing(self.names)}."
            )
        self.require(matches[0], named_by)
        return matches[0]

    def reference(self, column: int) -> str:
        """What `find` takes for this column: its name or, for the second of that name, `name#2`."""
        name = self.names[column]
        return name if self._repeats[name] == 1 else f"{name}#{self.names[: column + 1].count(name)}"

    @cached_property
    def _repeats(self) -> Counter[str]:
        return Counter(self.names)

    def _hold_the_same(self, columns: list[int]) -> bool:
        differs = " OR ".join(f"{self.text(columns[0])} IS DISTINCT FROM {self.text(each)}" for each in columns[1:])
        return not self.rows("1", f"WHERE {differs} LIMIT 1")

    def require(self, column: int, named_by: str) -> None:
        """Refuse a column that some of the files lack, unless rows may be dropped."""
        if not self._gaps_allowed and (files := self.lacks(column)):
            raise UnclearColumnsError(
                f"{named_by}: {some_files(files)} {'has' if len(files) == 1 else 'have'} no column "
                f"{quoted(self.names[column])}, though other files do. Give it one name in all of them, "
                f"or add {option('drop_invalid')} to take it as missing there."
            )

    def text(self, column: int) -> str:
        """SQL for a column's text."""
        return f"__{column}::VARCHAR" if self.types else f"__{column}"

    def holds_numbers(self, column: int) -> bool:
        """Whether the format itself says that the column is numbers."""
        return bool(self.types and _NUMERIC_TYPES.fullmatch(self.types[column]))

    def lacks(self, column: int) -> Sequence[str]:
        """The names of the files that are without the column."""
        with self.adapter.explained():
            return self.adapter.lacking(column)

    def number(self, column: int, *, percent: bool = False) -> str:
        """SQL for a column's numbers. Unless they are wanted as `percent`, 12% is 0.12."""
        if self.holds_numbers(column):
            return f"coalesce(__{column}::DOUBLE, 'nan'::DOUBLE)"
        comma = self._decimal_commas and not any(
            "." in cell and not re.fullmatch(cells.THOUSANDS, cell) for cell in self.head[column] if cell
        )
        comma = comma or column in self._commas_in_parts
        return cells.number_sql(self.text(column), decimal_comma=comma, percent_sign=1 if percent else 100)

    @cached_property
    def _decimal_commas(self) -> bool:
        return any(has_decimal_comma(cell) for column in self.head for cell in column if cell)

    @cached_property
    def _commas_in_parts(self) -> set[int]:
        """The first rows of the table do not speak for the files further down."""
        return self.adapter.decimal_commas() if len(self.adapter.files) > 1 else set()

    @property
    def sample_size(self) -> int:
        return min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // len(self.names), _LEAST_SAMPLE_ROWS))

    def _sample(self, rest: str, *, sampled: bool = False) -> Sample:
        passes = self._in_passes([self.text(column) for column in range(len(self.names))])
        rows = (self.rows(", ".join(some), rest, sampled=sampled) for some in passes)
        found = [column for some in rows for column in zip(*some, strict=True)]
        return found or [()] * len(self.names)

    @cached_property
    def head(self) -> Sample:
        return self._sample(f"LIMIT {self.sample_size}")

    @cached_property
    def spread(self) -> Sample:
        """Rows from all over the file, whose first rows may be all of one class."""
        if len(self.head[0]) < self.sample_size:
            return self.head
        count = self.rows("count(*)", sampled=True)[0][0]
        if not (sampled := count >= self.sample_size):
            count = self.rows("count(*)")[0][0]
        step = max(count // self.sample_size, 1)
        return self._sample(f"QUALIFY hash(row_number() OVER ()) % {step} = 0", sampled=sampled)


def _shapes(expressions: Sequence[str]) -> str:
    """One of each form. Expressions that differ only in their column have one plan, and a thousand are slow to plan."""
    return ", ".join({re.sub(r"__\d+", "", each): each for each in expressions}.values())


def _in_file_order(operator: dict[str, Any]) -> bool:
    """Whether a plan only reads, projects and appends. DuckDB keeps the order of the files through those three."""
    children = operator["children"]
    return not children or (operator["name"].strip() in ("PROJECTION", "UNION") and all(map(_in_file_order, children)))


def _in_order_of(numbers: NDArray[Any], arrays: list[NDArray[Any]]) -> list[NDArray[Any]]:
    if (numbers[1:] > numbers[:-1]).all():
        return arrays
    order = np.argsort(numbers)
    return [array[order] for array in arrays]
