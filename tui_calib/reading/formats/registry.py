"""The formats that can be read."""

from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.delimited import Delimited
from tui_calib.reading.formats.excel.workbook import Workbook
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.json_objects import JsonObjects
from tui_calib.reading.formats.npy.numpy_arrays import NumpyArrays
from tui_calib.reading.formats.parquet import Parquet
from tui_calib.reading.formats.refused import refuse_known

FORMATS: list[type[Adapter]] = [Parquet, NumpyArrays, Workbook, JsonObjects, Delimited]
"""The first that recognises a file reads it. Binary formats come first, since those of text refuse other bytes."""


def open_adapter(file: File, sheet: str | None = None) -> Adapter:
    with file.explained():
        refuse_known(file)
        found = next(adapter for adapter in FORMATS if adapter.recognises(file))
        return Workbook(file, sheet) if found is Workbook else found(file)
