"""A table to calibrate on, with a table to test on below it. A further column is their split."""

import filecmp
from collections import defaultdict

import duckdb

from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import SIDE
from tui_calib.reading.combined.stack import Stack
from tui_calib.reading.formats.adapter import Adapter

_EMPTY_BYTES = 4096
"""A part with columns and no rows may be this large, and is rightly the same on both sides."""


def check_apart(calibration: Source, test: Source) -> None:
    """Refuse snapshots that share a file or a copy of one, whose rows would be measured by a fit that saw them."""
    fitted = defaultdict(list)
    for part in calibration.parts or [calibration]:
        fitted[part.file.stat().st_size].append(part)
    for part in test.parts or [test]:
        for other in fitted[size := part.file.stat().st_size]:
            if other.identity == part.identity:
                found = "is among the files to calibrate on"
            elif size > _EMPTY_BYTES and filecmp.cmp(part.file, other.file, shallow=False):
                found = f"is a copy of {other.name}, which calibrates"
            else:
                continue
            raise CalibrationError(
                f"{part.name} {found}, so it cannot be the {option('test')} file too. "
                "Rows that were fitted on make a calibrator look better than it is."
            )


def with_test_rows(calibration: Adapter, test: Adapter) -> Adapter:
    for table in (calibration, test):
        name = table.file.source.name
        if SIDE in table.names:
            raise CalibrationError(f"{name} has a column named {SIDE}, which {option('test')} needs. Rename it.")
    both = Stack([calibration, test], [{SIDE: "calibration"}, {SIDE: "test"}])
    database = both.database
    for table in (calibration, test):
        with table.explained():
            try:
                rows = database.execute(f"SELECT 1 FROM {table.scan} LIMIT 1").fetchall()
            except duckdb.Error:
                # Reading the whole table mends this fault or explains it.
                continue
        if not rows and not table.ragged_rows()[0]:
            raise CalibrationError(f"{table.file.source.name} has a header but no rows.")
    return both
