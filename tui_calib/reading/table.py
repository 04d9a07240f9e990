"""A file as columns that DuckDB can query, whatever its format."""

import codecs
import csv
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from tui_calib.data.names import folded
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.files import scratch_folder
from tui_calib.reading import cells
from tui_calib.reading.cells import literal
from tui_calib.reading.database import connect, first_line
from tui_calib.reading.formats.layout import MAX_LINE_BYTES, Layout, find_layout, with_plain_ends
from tui_calib.text import listing, plural, quoted

MAX_COLUMNS = 5000
_HEAD_LINES = 200
_SAMPLE_ROWS, _SAMPLE_CELLS = 3000, 200_000
_NUMERIC_TYPES = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*")

Sample = list[tuple[str | None, ...]]
"""Some rows' text, column by column."""


@dataclass(frozen=True)
class Condition:
    """The user's SQL, the definitions of the names that it uses, and the columns that it needs to be numbers."""

    sql: str
    definitions: tuple[str, ...]
    numeric: tuple[int, ...]


class Table:
    """Column i is `__i` in SQL, so that no name from the file is ever part of a query.

    `types` are the columns' SQL types, where the format has any.
    """

    def __init__(self, source: Source, encoding: str | None = None) -> None:
        self.source = source = source.snapshot()
        source.check_gzip()
        self.layout: Layout | None = None
        self._encoding = _codec(encoding)
        self._path, self._copy = source.file, scratch_folder() / "plain"
        self._connection = connect(self._path, self._copy)
        self._parquet = source.magic == b"PAR1"
        self.types: list[str] = []
        with self._explained():
            self.names = self._parquet_names() if self._parquet else self._open_text()
        if len(self.names) > MAX_COLUMNS:
            raise CalibrationError(f"{source.name} has {len(self.names):,} columns; the limit is {MAX_COLUMNS:,}.")

    def _open_text(self) -> tuple[str, ...]:
        name = self.source.name
        with self.source.text(self._encoding) as text:
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), _HEAD_LINES))
        if any("\0" in line for line in lines):
            raise UnicodeError
        if any(len(line) >= MAX_LINE_BYTES for line in lines):
            raise CalibrationError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
        is_json = re.match(r'\s*(\[\s*)?\{\s*"', "".join(lines[:3]))
        self.layout = None if is_json else find_layout(lines)
        if not (is_json or self.layout):
            raise CalibrationError(f"{name} is empty.")
        layout = self.layout
        # DuckDB's `skip` loses its place in an unpaired quote, and its JSON reader refuses a byte-order mark.
        unpaired = layout and any(line.count('"') % 2 for line in lines[: layout.skip])
        if self._encoding != "utf-8-sig" or unpaired or (layout.padded if layout else self.source.magic[0] > 127):
            self._transcode()
        return self.layout.names if self.layout else self._json_keys()

    def _transcode(self) -> None:
        """Go on with a plain copy: UTF-8, with one kind of line end, and blank above its first row."""
        with self.source.text(self._encoding) as text, self._copy.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines("\n" for _ in islice(text, self.layout.skip if self.layout else 0))
            if self.layout and self.layout.padded:
                rows = csv.reader(map(str.strip, text), delimiter=" ", skipinitialspace=True)
                csv.writer(copy, delimiter=" ", lineterminator="\n").writerows(rows)
            elif self.layout:
                copy.writelines(with_plain_ends(text, self.layout.separator))
            else:
                shutil.copyfileobj(text, copy)
        self._path = self._copy

    def _reader(self, form: str, options: str = "") -> str:
        if form != "parquet":
            options += f", compression = '{'gzip' if self.source.gzipped and self._path != self._copy else 'none'}'"
        return f"read_{form}({literal(str(self._path))}, hive_partitioning = false{options})"

    def _parquet_names(self) -> tuple[str, ...]:
        """DuckDB adds a number to a name that differs from an earlier one only in case. That is undone here."""
        found = self._connection.execute(f"DESCRIBE FROM {self._reader('parquet')}").fetchall()
        schema = self._connection.execute(f"SELECT name FROM parquet_schema({literal(str(self._path))})").fetchall()
        self.types, stored = [column[1] for column in found], {name for (name,) in schema}
        return tuple(name if name in stored else re.sub(r"_\d+$", "", name) for name, *_ in found)

    def _json_keys(self) -> tuple[str, ...]:
        """Every key of every object, in order of first appearance."""
        shapes = self._connection.execute(
            "SELECT CASE WHEN starts_with(json, '{') THEN json_keys(json) END AS keys, min(n) "
            f"FROM (SELECT json, row_number() OVER () AS n FROM {self._reader('json_objects')}) GROUP BY 1 ORDER BY 2"
        ).fetchall()
        for keys, row in shapes:
            if keys is None or len(set(keys)) < len(keys):
                fault = "is not a JSON object" if keys is None else "has the same key twice"
                raise CalibrationError(f"{self.source.name}, row {row} {fault}. Fix that row.")
        return tuple(dict.fromkeys(key for keys, _ in shapes for key in keys))

    @property
    def scan(self) -> str:
        """The table, for a FROM clause."""
        aliases = [f"__{index}" for index in range(len(self.names))]
        if self._parquet:
            return f"{self._reader('parquet')} AS t({', '.join(aliases)})"
        columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in (aliases if self.layout else self.names))
        if self.layout is None and (len(set(map(str.lower, self.names))) < len(self.names) or not all(self.names)):
            # As columns, such keys would be renamed and read as empty.
            paths = ", ".join(literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in self.names)
            picked = ", ".join(f"cells[{at + 1}] AS {alias}" for at, alias in enumerate(aliases))
            objects = self._reader("json_objects")
            return f"(SELECT {picked} FROM (SELECT json_extract_string(json, [{paths}]) AS cells FROM {objects}))"
        if self.layout is None:
            return f"{self._reader('json', f', records = true, columns = {{{columns}}}')} AS t({', '.join(aliases)})"
        return self._reader(
            "csv",
            f", auto_detect = false, header = false, skip = {self.layout.skip}, columns = {{{columns}}}, "
            f"""delim = {literal(self.layout.separator)}, quote = '"', escape = '"', store_rejects = true, """
            f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES}",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        name = self.source.name
        try:
            with self.source.explained():
                yield
        except UnicodeError as error:
            encoding = "UTF-8" if self._encoding == "utf-8-sig" else self._encoding
            raise CalibrationError(
                f"{name} is not {encoding} text. If it is text, name its encoding, as in --encoding cp1252 or "
                "--encoding utf-16. If it is a workbook or another binary file, save it as CSV or Parquet."
            ) from error
        except (duckdb.Error, csv.Error) as error:
            raise CalibrationError(f"Cannot read {name}: {first_line(error).replace(str(self._path), name)}") from error

    def _fetched(self, select: str, rest: str, fetch: str) -> Any:
        def attempt() -> Any:
            self._connection.execute("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
            return getattr(self._connection.execute(f"{select} FROM {self.scan} {rest}"), fetch)()

        with self._explained():
            try:
                return attempt()
            except duckdb.InvalidInputException as error:
                # DuckDB's words for a file whose line ends are mixed.
                if "invalid state" not in str(error) or self._path == self._copy:
                    raise
                self._transcode()
                return attempt()

    def _in_passes(self, expressions: Sequence[str]) -> list[Sequence[str]]:
        """Parquet decodes a whole row group of each column read, so its columns are read a few at a time."""
        size = 32 if self._parquet else len(expressions)
        return [expressions[start : start + size] for start in range(0, len(expressions), size)]

    def rows(self, select: str, rest: str = "") -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = self._fetched(f"SELECT {select}", rest, "fetchall")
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
        passes = self._in_passes([*expressions, *([condition.sql] if condition else [])])
        inner = ", ".join(["*", *(condition.definitions if condition else ())])
        rest = ")" if limit is None else f"LIMIT {limit})"
        found: list[NDArray[Any]] = []
        for some in passes:
            select = ", ".join(f"{each} AS __out{index}" for index, each in enumerate(some))
            # Expressions that differ only in their column have one plan, and a thousand take seconds to plan.
            shapes = ", ".join({re.sub(r"__\d+", "", each): each for each in some}.values())
            if len(passes) == 1 and self._keeps_order(f"SELECT {shapes} FROM (SELECT {inner}", rest):
                return list(self._fetched(f"SELECT {select} FROM (SELECT {inner}", rest, "fetchnumpy").values())
            numbered = f"SELECT {select}, __row FROM (SELECT {inner}, row_number() OVER () AS __row"
            *arrays, numbers = self._fetched(numbered, rest, "fetchnumpy").values()
            found += _in_order_of(numbers, arrays)
        return found

    def _keeps_order(self, select: str, rest: str) -> bool:
        """Whether the query only reads and projects. DuckDB keeps the order of a file through those two."""
        plan = self._fetched(f"EXPLAIN (FORMAT json) {select}", rest, "fetchone")[1]
        operators = json.loads(plan)
        while len(operators) == 1 and operators[0]["name"].strip() == "PROJECTION":
            operators = operators[0]["children"]
        return len(operators) == 1 and not operators[0]["children"]

    def batches(self, select: str, size: int) -> Iterator[list[tuple[Any, ...]]]:
        """Whole rows, in the file's order."""
        query = f"SELECT {select} FROM {self.scan}"
        if not self._keeps_order(f"SELECT {select}", ""):
            query = f"SELECT {select} FROM (SELECT *, row_number() OVER () AS __row FROM {self.scan}) ORDER BY __row"
        with self._explained():
            result = self._connection.execute(query)
            yield from iter(lambda: result.fetchmany(size), [])

    def ragged_rows(self) -> tuple[int, str]:
        """How many rows the last whole pass skipped for their number of cells, and a message on the first."""
        if self.layout is None:
            return 0, ""
        with self._explained():
            faults = self._connection.execute(
                "SELECT error_type::VARCHAR, count(DISTINCT line), min(line) FROM reject_errors "
                "WHERE trim(csv_line, e' \\t\\r\\n') != '' GROUP BY ALL ORDER BY 3"
            ).fetchall()
            for fault, _, line in faults:
                if "ENCODING" in fault:
                    raise UnicodeError
                if "COLUMNS" not in fault:
                    cause = "a quote that is not closed, or a quote inside quotes that is not doubled"
                    cause = f"more than the limit of {MAX_LINE_BYTES:,} bytes" if "SIZE" in fault else cause
                    raise CalibrationError(f"{self.source.name}, line {line:,}: it has {cause}. Fix that line.")
            if not faults:
                return 0, ""
            with self.source.text(self._encoding, "replace") as text:
                odd = ((line, row) for line, row, fits in self.layout.rows(text) if not fits)
                line, row = next(odd, (faults[0][2], []))
        found = f"{plural(len(row), 'cell')} where the header has {len(self.names)}"
        message = f"{self.source.name}, line {line}: {quoted(self.layout.separator.join(row))} has {found}."
        return sum(count for _, count, _ in faults), message

    def place(self, row: int, column: int) -> str:
        """Where a cell is and what it holds, for a message."""
        if self.layout is None:
            where, text = f"row {row + 1}", self.rows(self.text(column), f"LIMIT 1 OFFSET {row}")[0][0]
        else:
            with self._explained(), self.source.text(self._encoding, "replace") as lines:
                fitting = ((line, each) for line, each, fits in self.layout.rows(lines) if fits)
                line, found = next(islice(fitting, row, None), (row + self.layout.skip + 1, []))
            where, text = f"line {line}", found[column] if found else ""
        return f"{self.source.name}, {where}, column {quoted(self.names[column])}: {quoted(text or '')}"

    def find(self, name: str, flag: str) -> int:
        """The column of this name: exactly, or else in any case."""
        matches = [index for index, each in enumerate(self.names) if each == name] or [
            index for index, each in enumerate(self.names) if folded(each) == folded(name)
        ]
        if len(matches) > 1:
            raise CalibrationError(f"{self.source.name} has {len(matches)} columns named {quoted(name)}. Rename them.")
        if not matches:
            raise UnclearColumnsError(
                f"{flag}: {self.source.name} has no column {quoted(name)}. Its columns are {listing(self.names)}."
            )
        return matches[0]

    def text(self, column: int) -> str:
        return f"__{column}::VARCHAR" if self._parquet else f"__{column}"

    def number(self, column: int, *, percent: bool = False) -> str:
        """SQL for a column's numbers. Unless they are wanted as `percent`, 12% is 0.12."""
        if self.types and _NUMERIC_TYPES.fullmatch(self.types[column]):
            return f"coalesce(__{column}::DOUBLE, 'nan'::DOUBLE)"
        comma = self._decimal_commas and not any(
            "." in cell and not re.fullmatch(cells.THOUSANDS, cell) for cell in self.head[column] if cell
        )
        return cells.number_sql(self.text(column), decimal_comma=comma, percent_sign=1 if percent else 100)

    @cached_property
    def _decimal_commas(self) -> bool:
        return any(
            "," in cell and cells.DECIMAL_COMMA.fullmatch(cell) and not re.fullmatch(cells.THOUSANDS, cell)
            for column in self.head
            for cell in column
            if cell
        )

    @property
    def sample_size(self) -> int:
        return min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // len(self.names), 50))

    def _sample(self, rest: str) -> Sample:
        passes = self._in_passes([self.text(column) for column in range(len(self.names))])
        found = [column for some in passes for column in zip(*self.rows(", ".join(some), rest), strict=True)]
        return found or [()] * len(self.names)

    @cached_property
    def head(self) -> Sample:
        return self._sample(f"LIMIT {self.sample_size}")

    @cached_property
    def spread(self) -> Sample:
        """Rows from all over the file, whose first rows may be all of one class."""
        if len(self.head[0]) < self.sample_size:
            return self.head
        step = max(self.rows("count(*)")[0][0] // self.sample_size, 1)
        return self._sample(f"QUALIFY hash(row_number() OVER ()) % {step} = 0")


def _in_order_of(numbers: NDArray[Any], arrays: list[NDArray[Any]]) -> list[NDArray[Any]]:
    if (numbers[1:] > numbers[:-1]).all():
        return arrays
    order = np.argsort(numbers)
    return [array[order] for array in arrays]


def _codec(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise CalibrationError(f"--encoding: {quoted(encoding or '')} is no text encoding. Try cp1252.") from error
    name = codecs.lookup(encoding or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name
