"""A workbook's sheets as the text that a spreadsheet would save, at full precision.

openpyxl reads them. It streams the rows, and gives a cell's format and errors: #DIV/0! must not pass for an empty cell.
"""

import csv
import math
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from tui_calib.errors import Answer, CalibrationError
from tui_calib.mention import option
from tui_calib.reading.formats.excel.gaps import filled
from tui_calib.reading.formats.file import File
from tui_calib.reading.query.cells import to_number
from tui_calib.text import listing, printable, quoted

SEPARATOR = "\t"
_GLANCE_ROWS, _LEAST_ROWS = 200, 5
"""A sheet may hold the table if, of this many first rows, that many have a number. A page of notes has fewer."""
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
"""The parts of a number format that are shown as they stand. A % in them does not scale the number."""


class NoSuchSheetError(CalibrationError):
    """The sheet may be meant for another workbook of the run."""


def write_sheet(file: File, sheet: str | None, copy: Path) -> None:
    """Write the named sheet, or the only one with a table, with a record for each row. Its title goes beside it."""
    from openpyxl.reader.excel import ExcelReader

    draft, first, last = copy.with_suffix(".draft"), math.inf, 0
    # The warnings are about styles and extensions, which hold no values.
    with file.source.file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
            reader.read()
            chosen = _choose(reader.wb.worksheets, sheet, file.source.name)
            member = next(link.target for each, link in reader.parser.find_sheets() if each.name == chosen.title)
            with draft.open("w", encoding="utf-8", newline="") as text:
                writer = csv.writer(text)
                for row in filled(_rows(chosen), reader.archive, member):
                    used = [at for at, cell in enumerate(row) if cell]
                    first, last = (min(first, used[0]), max(last, used[-1])) if used else (first, last)
                    writer.writerow(row if used else [])
        except CalibrationError:
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged part.
            cause = f"{file.source.name} is a damaged workbook ({printable(str(error))})"
            raise CalibrationError(f"{cause}. Open it, and save it again as .xlsx or CSV.") from error
    if math.isinf(first):
        raise CalibrationError(f"{file.source.name}: the sheet {quoted(chosen.title)} is empty.")
    copy.with_suffix(".title").write_text(chosen.title, encoding="utf-8")
    with draft.open(encoding="utf-8", newline="") as rows, copy.open("w", encoding="utf-8", newline="") as text:
        padded = (row and (row + [""] * (last + 1 - len(row)))[int(first) : last + 1] for row in csv.reader(rows))
        csv.writer(text, delimiter=SEPARATOR).writerows(padded)
    draft.unlink()


def _choose(sheets: list[Any], wanted: str | None, file: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        # A workbook's titles differ in more than case.
        if named := [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]:
            return named[0]
        raise NoSuchSheetError(f"{option('sheet')}: {file} has no sheet {quoted(wanted)}, only {listing(titles)}.")
    heads = {sheet: [*islice(_rows(sheet), _GLANCE_ROWS)] for sheet in sheets if sheet.sheet_state == "visible"}
    tables = [sheet for sheet, rows in heads.items() if sum(map(_has_number, rows)) >= _LEAST_ROWS]
    found = tables or [sheet for sheet, rows in heads.items() if any(map(any, rows))] or sheets[:1]
    if len(found) > 1:
        raise CalibrationError(
            f"{file} has tables on the sheets {listing(sheet.title for sheet in found)}.",
            [Answer(f"To read {quoted(sheet.title)}", {"sheet": sheet.title}) for sheet in found],
        )
    return found[0]


def _has_number(row: list[str]) -> bool:
    return any(math.isfinite(to_number(cell)) for cell in row)


def _rows(sheet: Any) -> Iterator[list[str]]:
    # Some writers state a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    return ([_text(cell) for cell in row] for row in sheet.iter_rows())


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        shown = cell.number_format or ""
        if "%" in _LITERALS.sub("", shown):
            return f"{Decimal(str(value)).scaleb(2):f}%"
        if isinstance(value, int) and not shown.strip("0"):
            return str(value).zfill(len(shown))
    return str(value)
