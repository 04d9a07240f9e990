"""Excel's .xlsx workbooks. A sheet is turned into text, and then read as any CSV is."""

import csv
from functools import partial
from pathlib import Path
from typing import IO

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

    def locate(self, row: int, column: int) -> tuple[str, str]:
        where, cell = super().locate(row, column)
        line = int(where.rpartition(" ")[2])
        with self._sheet.text() as text:
            # A cell may hold line breaks, so the lines of the text are not the rows of the sheet.
            records = csv.reader(text, delimiter=SEPARATOR)
            number = next((at for at, _ in enumerate(records, 1) if records.line_num >= line), line)
        return f"{self.file.source.name}, sheet {quoted(self._sheet.title)}, row {number}", cell
