"""Where the table stands in a text file: its separator, its header, and the line of each row.

DuckDB's sniffer takes a title for the header and falls back to one column on a ragged row, so the first
lines are laid out here with the `csv` module and DuckDB is told the result.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from tui_calib.data.names import words
from tui_calib.reading.guessing import hints
from tui_calib.reading.query.cells import UNCALCULATED, is_missing

MAX_LINE_BYTES = 2_000_000
"""Room for the most columns that are read, at 400 bytes each."""
_ROLE_WORDS = (hints.TRUTH | hints.SCORE) - {"true", "y", "p", "%", "scores", "predictions"}
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*%?\s*")
_LIST = re.compile(r"\s*\[\s*[-+]?[\d.][-+.\deE]*[,\s][-+.,\s\deE]*\]\s*")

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
        return tuple(re.sub("\r\n?", "\n", name.strip()) or f"column{at + 1}" for at, name in enumerate(self.header))

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str], bool]]:
        """The line on which each row starts, its cells, and whether their number fits the header."""
        width, ended = len(self.names), 0
        for line, cells in _records(islice(lines, self.skip, None), self.separator):
            fits = len(cells) >= width and not any(cells[width:])
            if fits or width == 1 or "".join(cells).strip() or len(cells) > 1:
                yield ended + 1 + self.skip, cells, fits or not cells
            ended = line


def with_plain_ends(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Each record's own text, ending in a line feed. Line ends inside quotes stay as they are."""

    def noting(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        for line in lines:
            taken.append(line)
            yield line

    for line in lines:
        taken = [line]
        if '"' in line:
            # A quote that never closes is left for DuckDB, which names its line.
            with suppress(csv.Error):
                next(csv.reader(noting(taken), delimiter=separator, skipinitialspace=True))
        yield "".join(taken).rstrip("\r\n") + "\n"


def _records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    for cells in reader:
        yield reader.line_num, cells


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _numbers(cells: list[str]) -> int:
    """The cells that hold a number or a list of them, as no name of a column does."""
    return sum(bool(_NUMBER.fullmatch(cell) or _LIST.fullmatch(cell) or cell == UNCALCULATED) for cell in cells)


def _merit(records: list[Record]) -> tuple[bool, bool, float]:
    """How much like a table of numbers the lines are when cut this way."""
    width, count = Counter(len(cells) for _, cells in records).most_common(1)[0]
    numeric = sum(_numbers(cells) > 0 for _, cells in records if len(cells) == width)
    return width > 1, 2 * numeric >= count, round(count / len(records), 1)


def _tears_a_list(cells: list[str]) -> bool:
    """Whether a bracket opens in one cell and closes in a later one, as where `[0.1 0.9]` is cut at spaces."""
    opened = next((at for at, cell in enumerate(cells) if cell.rfind("[") > max(map(cell.rfind, "])"))), len(cells))
    return any("]" in cell for cell in cells[opened + 1 :])


def find_layout(lines: list[str]) -> Layout | None:
    """The layout of a file that begins with these lines, or None if they are blank."""
    cuts = {mark: [record for record in _records(lines, mark) if _filled(record[1])] for mark in _SEPARATORS}
    if not all(cuts.values()):
        return None
    if 2 * sum(_tears_a_list(cells) for _, cells in cuts[" "]) >= len(cuts[" "]):
        del cuts[" "]
    separator = max(cuts, key=lambda mark: _merit(cuts[mark]))
    if _one_column_of_numbers(lines):
        separator = ";"
    elif not _merit(cuts[separator])[0]:
        separator = ","
    records = cuts[separator]
    widths = Counter(len(cells) for _, cells in records[len(records) > 1 :])
    width = max(widths, key=lambda each: (widths[each], each == len(records[0][1])))
    first = _first_row(records, width)
    rows = [cells for _, cells in records[first:] if len(cells) == width]
    padded = separator == " " and any(
        re.search(r"^ |  | \r?$", line) for line in lines[records[: first + 1][-1][0] - 1 :]
    )
    if width == 1 and _begins_with_a_value(records):
        return Layout(separator, ("column1",), records[0][0] - 1)
    header = _header(records[:first], rows, width, separator)
    if header is None and (not rows or _names_columns(rows[0], rows[1:21])):
        header = records[min(first, len(records) - 1)]
    if header is None:
        start = records[first - 1][0] if first else 0
        return Layout(separator, tuple(f"column{index + 1}" for index in range(width)), start, padded)
    return Layout(separator, tuple(header[1]), header[0], padded)


def _one_column_of_numbers(lines: list[str]) -> bool:
    """Under a header of one word, a comma in every line is a decimal comma."""
    header, *rows = [line.strip() for line in lines if line.strip()]
    return bool(rows and re.fullmatch(r"[^\W\d]\w*", header)) and all(map(_NUMBER.fullmatch, rows))


def _begins_with_a_value(records: list[Record]) -> bool:
    """Whether the first cell of a lone column comes again, as a label does and a header does not."""
    first, *rest = (cells for _, cells in records)
    return first in rest and not _names_a_role(first)


def _first_row(records: list[Record], width: int) -> int:
    """The first full record that holds a number and is no title such as `Rows,500`."""
    full = [(index, cells) for index, (_, cells) in enumerate(records) if len(cells) == width]
    for at, (index, cells) in enumerate(full):
        below = [row for _, row in full[at + 1 : at + 21]]
        headed = len(below) > 1 and not _numbers(below[0]) and _text_over_numbers(below[0], below[1:])
        if _numbers(cells) and (_numbers(cells[:1]) or not headed):
            return index
    return 1


def _text_over_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Whether some cell is a word above a column of numbers."""
    return any(
        re.search(r"[^\W\d]", cell) and not (_numbers([cell]) or is_missing(cell))
        for cell, column in zip(cells, zip(*below, strict=True), strict=False)
        if _numbers(list(column)) == len(column)
    )


def _names_a_role(cells: list[str]) -> bool:
    return any(words(cell) and words(cell) <= _ROLE_WORDS for cell in cells)


def _names_columns(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a record with numbers in it is a header all the same, as `3,4,5,label` and pandas' `0,1` are."""
    counting = [cell.strip() for cell in cells] == [*map(str, range(len(cells)))] and len(cells) > 1
    numbered = counting and bool(below) and any("." in cell for cell in below[0])
    return numbered or _text_over_numbers(cells, below) or "label" in map(str.casefold, cells)


def _header(above: list[Record], rows: list[list[str]], width: int, separator: str) -> Record | None:
    """The record above the numbers that is most like their names."""
    found = []
    for line, given in above:
        cells = _fitted(given, rows, width, separator)
        last = (line, given) == above[-1] and len(cells) > 1 and not _numbers(cells)
        if (len(cells) >= width or last) and 2 * _numbers(cells) < len(cells) and not cells[0].startswith("sep="):
            # Beside the names there may be a title, a comment, a row that groups the columns, or one of units.
            distinct = len({cell.strip() for cell in cells if not is_missing(cell)})
            found.append(((len(cells) == width, _names_a_role(cells), given[0][:1] != "#", distinct), (line, cells)))
    return max(found, key=lambda each: each[0])[1] if found else None


def _fitted(cells: list[str], rows: list[list[str]], width: int, separator: str) -> list[str]:
    """A header without NumPy's #, with a name for R's row names, and with as many last separators as the rows."""
    if cells[0] == "#" and len(cells) == width + 1:
        cells = cells[1:]
    elif cells[0].startswith("#") and cells[0].strip() != "#":
        cells = [cells[0].lstrip("# "), *cells[1:]]
    if len(cells) == width - 1 and rows and not any(row[-1] for row in rows):
        return [*cells, ""]
    if len(cells) == width - 1 > 1 and len({row[0] for row in rows}) == len(rows) > (separator == ","):
        return ["", *cells]
    return cells if _filled(cells[width:]) else cells[:width]
