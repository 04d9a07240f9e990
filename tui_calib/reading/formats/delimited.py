"""CSV, and other text with a separator between its cells."""

import csv
import re
from itertools import islice

import duckdb
import numpy as np

from tui_calib.errors import CalibrationError
from tui_calib.memo import remembered
from tui_calib.numerics import Ints
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.layout import MAX_LINE_BYTES, Layout, find_layout, with_plain_ends
from tui_calib.reading.query.cells import DECIMAL_COMMA, THOUSANDS, literal
from tui_calib.text import plural, quoted

_REJECTS = "reject_errors JOIN reject_scans USING (scan_id, file_id) WHERE trim(csv_line, e' \\t\\r\\n') != ''"
"""The lines, other than blank ones, that the last query skipped, in all the files that it read."""


class EmptyFileError(CalibrationError):
    """The file has neither rows nor a header."""


def has_decimal_comma(cell: str) -> bool:
    return "," in cell and bool(DECIMAL_COMMA.fullmatch(cell)) and not re.fullmatch(THOUSANDS, cell)


def rejecting_paths(database: duckdb.DuckDBPyConnection) -> set[str]:
    """The files in which the last query skipped lines. One that came to no text file leaves no record."""
    if not database.execute("FROM duckdb_tables() WHERE table_name = 'reject_errors'").fetchall():
        return set()
    return {path for (path,) in database.execute(f"SELECT DISTINCT file_path FROM {_REJECTS}").fetchall()}


@remembered
def _row_starts(file: File, layout: Layout) -> Ints:
    with file.text("replace") as text:
        return np.fromiter((line for line, _, fits in layout.rows(text) if fits), np.int64)


class Delimited(Adapter):
    @staticmethod
    def recognises(file: File) -> bool:
        """Any text may be a table of one column."""
        return True

    def read_names(self) -> tuple[str, ...]:
        lines = self.file.first_lines
        layout = find_layout(lines)
        if layout is None or "".join(lines).split() in (["[]"], ["[", "]"]):
            raise EmptyFileError(f"{self.file.source.name} is empty.")
        self._layout = layout
        # DuckDB's `skip` loses its place in an unpaired quote.
        unpaired = any(line.count('"') % 2 for line in lines[: layout.skip])
        if not self.file.utf8 or unpaired or layout.padded:
            self._rewrite()
        return layout.names

    def alike(self, file: File) -> Adapter | None:
        """If all its lines above the rows are the same, and its first row fits them."""
        layout, above = self._layout, self.file.first_lines[: self._layout.skip]
        if not above or layout.separator == " ":
            return None
        with file.text() as text:
            lines = [text.readline(MAX_LINE_BYTES) for _ in range(layout.skip + 1)]
        if lines[:-1] != above or any(len(cells) != len(self.names) for _, cells, _ in layout.rows(lines)):
            return None
        moved = self.moved_to(file)
        if self.file.copied:
            moved._rewrite()
        return moved

    def decimal_commas(self) -> set[int]:
        rows = (cells for _, cells, fits in self._layout.rows(self.file.first_lines) if fits)
        return {column for cells in rows for column, cell in enumerate(cells) if has_decimal_comma(cell)}

    def _rewrite(self) -> None:
        """Go on with a plain copy: UTF-8, with one kind of line end, and blank above its first row."""
        with self.file.text() as text, self.file.rewritten() as copy:
            copy.writelines("\n" for _ in islice(text, self._layout.skip))
            if self._layout.padded:
                rows = csv.reader(map(str.strip, text), delimiter=" ", skipinitialspace=True)
                csv.writer(copy, delimiter=" ", lineterminator="\n").writerows(rows)
            else:
                copy.writelines(with_plain_ends(text, self._layout.separator))

    @property
    def header(self) -> tuple[str, ...]:
        return self._layout.header

    @property
    def scan(self) -> str:
        columns = ", ".join(f"{literal(alias)}: 'VARCHAR'" for alias in self.aliases)
        return self.file.text_reader(
            "read_csv",
            f"auto_detect = false, header = false, skip = {self._layout.skip}, columns = {{{columns}}}",
            f"""delim = {literal(self._layout.separator)}, quote = '"', escape = '"', store_rejects = true""",
            f"max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES}",
        )

    def recover(self, error: duckdb.Error) -> bool:
        # These are DuckDB's words for a file whose line ends are mixed.
        mixed_ends = isinstance(error, duckdb.InvalidInputException) and "invalid state" in str(error)
        if not mixed_ends or self.file.copied:
            return False
        self._rewrite()
        return True

    def ragged_rows(self) -> tuple[int, str]:
        name = self.file.source.name
        if str(self.file.path) not in rejecting_paths(self.database):
            return 0, ""
        faults = self.database.execute(
            f"SELECT error_type::VARCHAR, count(DISTINCT line), min(line) FROM {_REJECTS} "
            f"AND file_path = {literal(str(self.file.path))} GROUP BY ALL ORDER BY 3"
        ).fetchall()
        for fault, _, line in faults:
            if "ENCODING" in fault:
                raise UnicodeError
            if "COLUMNS" not in fault:
                cause = "a quote that is not closed, or a quote inside quotes that is not doubled"
                cause = f"more than the limit of {MAX_LINE_BYTES:,} bytes" if "SIZE" in fault else cause
                raise CalibrationError(f"{name}, line {line:,}: it has {cause}. Fix that line.")
        if not faults:
            return 0, ""
        with self.file.text("replace") as text:
            odd = ((line, row) for line, row, fits in self._layout.rows(text) if not fits)
            line, row = next(odd, (faults[0][2], []))
        found = f"{plural(len(row), 'cell')} where the header has {len(self.names)}"
        message = f"{name}, line {line}: {quoted(self._layout.separator.join(row))} has {found}."
        return sum(count for _, count, _ in faults), message

    def lines(self, places: Ints, rows: int) -> Ints:
        """Blank lines, ragged rows and cells of several lines can only add lines. Without them, nothing is parsed."""
        if self.file.line_count == self._layout.skip + rows:
            return places + self._layout.skip + 1
        starts = _row_starts(self.file, self._layout)
        return starts[places] if len(starts) == rows else np.zeros_like(places)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        with self.file.text("replace") as text:
            fitting = ((line, cells) for line, cells, fits in self._layout.rows(text) if fits)
            line, cells = next(islice(fitting, row, None), (row + self._layout.skip + 1, []))
        return f"{self.file.source.name}, line {line}", cells[column] if cells else ""
