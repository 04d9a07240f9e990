"""Excel's .xlsx workbooks. A sheet is turned into text, and then read as any CSV is."""

import csv
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import numpy as np

from tui_calib.numerics import Ints
from tui_calib.reading.formats.archive import check_unpacked_size, members
from tui_calib.reading.formats.converted import converted
from tui_calib.reading.formats.delimited import Delimited
from tui_calib.reading.formats.excel.sheets import SEPARATOR, write_sheet
from tui_calib.reading.formats.file import File
from tui_calib.reading.query.cells import UNCALCULATED
from tui_calib.text import quoted

MAX_UNPACKED_BYTES = 2_000_000_000
"""Room for a full sheet, a million rows, of about 50 columns."""


class _SheetText(File):
    """The workbook for messages and the hash, and one sheet's text for everything else."""

    def __init__(self, file: File, sheet: str | None) -> None:
        super().__init__(file.source, None)
        self.path = self.saved = converted(file, partial(write_sheet, file, sheet), sheet or "")
        self.title = self.saved.with_suffix(".title").read_text(encoding="utf-8")

    def text(self, errors: str = "strict") -> IO[str]:
        return self.saved.open(encoding="utf-8", errors=errors, newline="")


class Workbook(Delimited):
    def __init__(self, file: File, sheet: str | None = None) -> None:
        check_unpacked_size(file, MAX_UNPACKED_BYTES)
        self._sheet = _SheetText(file, sheet)
        super().__init__(self._sheet)

    @staticmethod
    def recognises(file: File) -> bool:
        return "xl/workbook.xml" in members(file)

    @property
    def paths(self) -> tuple[Path, ...]:
        return (self._sheet.saved, self._sheet.copy)

    def alike(self, file: File) -> None:
        """The first bytes of two workbooks say nothing of their sheets."""

    def loss(self) -> str:
        with self._sheet.text() as text:
            if not any(UNCALCULATED in line for line in text):
                return ""
        return f"{self.file.source.name} has formulas that were never calculated. Open it in Excel, and save it."

    @cached_property
    def _record_starts(self) -> Ints:
        """A cell may hold line breaks, so the lines of the text are not the rows of the sheet."""
        with self._sheet.text() as text:
            records = csv.reader(text, delimiter=SEPARATOR)
            return np.array([1, *(records.line_num + 1 for _ in records)])

    def lines(self, places: Ints, rows: int) -> Ints:
        """The rows of the sheet."""
        return np.searchsorted(self._record_starts, super().lines(places, rows), side="right")

    def locate(self, row: int, column: int) -> tuple[str, str]:
        where, cell = super().locate(row, column)
        number = np.searchsorted(self._record_starts, int(where.rpartition(" ")[2]), side="right")
        return f"{self.file.source.name}, sheet {quoted(self._sheet.title)}, row {number}", cell
