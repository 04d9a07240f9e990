"""Where the table stands in a text file: its separator, its header, and the line of each row.

DuckDB's sniffer takes a title for the header and falls back to one column on a ragged row, so the first
lines are laid out here with the `csv` module and DuckDB is told the result.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

MAX_LINE_BYTES = 2_000_000
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*%?\s*")

csv.field_size_limit(MAX_LINE_BYTES)

Record = tuple[int, list[str]]
"""The line on which a row ends, and its cells."""


@dataclass(frozen=True)
class Layout:
    """`skip` lines come before the first row. `padded` columns are lined up with runs of spaces."""

    separator: str
    header: tuple[str, ...]
    skip: int
    padded: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """A column with no name is named after its position."""
        return tuple(name.strip() or f"column{index + 1}" for index, name in enumerate(self.header))

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str], bool]]:
        """Each row's line, its cells, and whether their number fits the header."""
        width = len(self.names)
        for line, cells in _records(islice(lines, self.skip, None), self.separator):
            fits = len(cells) >= width and not any(cells[width:])
            if fits or width == 1 or "".join(cells).strip() or len(cells) > 1:
                yield line + self.skip, cells, fits or not cells


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    for cells in reader:
        yield reader.line_num, cells


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _merit(records: list[Record]) -> tuple[bool, bool, float]:
    """How much like a table of numbers the lines are when cut this way."""
    width, count = Counter(len(cells) for _, cells in records).most_common(1)[0]
    numeric = sum(_numbers(cells) > 0 for _, cells in records if len(cells) == width)
    return width > 1, 2 * numeric >= count, round(count / len(records), 1)


def find_layout(lines: list[str]) -> Layout | None:
    """The layout of a file that begins with these lines, or None if they are blank."""
    cuts = {mark: [record for record in _records(lines, mark) if _filled(record[1])] for mark in _SEPARATORS}
    cuts = {mark: records for mark, records in cuts.items() if records}
    if not cuts:
        return None
    separator = max(cuts, key=lambda mark: _merit(cuts[mark]))
    if not _merit(cuts[separator])[0] or _one_column_of_decimal_commas(lines):
        separator = "," if ";" not in cuts or not _one_column_of_decimal_commas(lines) else ";"
    records = cuts.get(separator) or next(iter(cuts.values()))
    widths = Counter(len(cells) for _, cells in records[len(records) > 1 :])
    width = max(widths, key=lambda each: (widths[each], each == len(records[0][1])))
    if len(records) == 1 and not _numbers(records[0][1]):
        return Layout(separator, tuple(records[0][1]), records[0][0])
    first = _first_row(records, width)
    padded = separator == " " and any(re.search(r"^ |  | $", line) for line in lines[records[first][0] - 1 :])
    header = _header(records[:first], width, separator)
    if header is None:
        start = records[first - 1][0] if first else 0
        return Layout(separator, tuple(f"column{index + 1}" for index in range(width)), start, padded)
    return Layout(separator, tuple(header[1]), header[0], padded)


def _one_column_of_decimal_commas(lines: list[str]) -> bool:
    header, *rows = [line.strip() for line in lines if line.strip()]
    return bool(rows and re.fullmatch(r"[^\W\d]\w*", header)) and all(map(_NUMBER.fullmatch, rows))


def _first_row(records: list[Record], width: int) -> int:
    """The first full record that holds a number, unless it is pandas' header of column numbers."""
    for index, (_, cells) in enumerate(records):
        if len(cells) == width and _numbers(cells):
            below = [row for _, row in records[index + 1 : index + 21] if len(row) == width]
            if _is_title(cells, below):
                continue
            return min(index + _names_columns(cells, below), len(records) - 1) if below else index
    return min(1, len(records) - 1)


def _text_over_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Whether some cell is a word above a column of numbers."""
    return any(
        re.search(r"[^\W\d]", cell)
        and not _numbers([cell])
        and cell.strip().lower() not in ("na", "nan", "null", "n/a")
        for cell, column in zip(cells, zip(*below, strict=True), strict=False)
        if _numbers(list(column)) == len(column)
    )


def _is_title(cells: list[str], below: list[list[str]]) -> bool:
    """A line such as `Rows,500` that a header follows."""
    return (
        len(below) > 1
        and not _numbers(below[0])
        and _filled(below[0]) >= len(cells) - 1 > 0
        and (_text_over_numbers(below[0], below[1:]) and not _numbers(cells[:1]))
    )


def _names_columns(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a record with numbers in it is a header all the same, as in `0,1,2,label`."""
    numbers = [cell.strip() for cell in cells if _numbers([cell])]
    counting = len(numbers) > 1 and numbers in ([str(n + base) for n in range(len(numbers))] for base in (0, 1))
    return counting and (len(numbers) < len(cells) or any("." in cell for cell in below[0]))


def _header(above: list[Record], width: int, separator: str) -> Record | None:
    """The last record above the numbers that can name the columns."""
    fitting: list[Record] = []
    for line, cells in above:
        if cells[0].startswith("#") and cells[0].strip() != "#":
            cells = [cells[0].lstrip("# "), *cells[1:]]
        elif cells[0] == "#" and len(cells) == width + 1:
            cells = cells[1:]
        if len(cells) == width - 1 and (separator in " \t" or (line, cells) == above[-1]) and width > 2:
            # One name short: R leaves out the name of its row names.
            cells = ["", *cells] if separator in " \t" else [*cells, ""]
        if len(cells) >= width and 2 * _filled(cells) >= width and not cells[0].startswith("sep="):
            fitting.append((line, cells[:width] if not _filled(cells[width:]) else cells))
    if not fitting:
        return None
    named = [record for record in fitting if _filled(record[1]) >= width - 1 and not _all_missing(record[1])]
    # Of two header rows, the one that tells more columns apart has the names; the other groups them or gives units.
    return max(named or fitting, key=lambda record: len({cell.strip() for cell in record[1]} - {""}))


def _all_missing(cells: list[str]) -> bool:
    return all(cell.strip().lower() in ("", "na", "nan", "null") for cell in cells)
