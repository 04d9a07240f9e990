"""The formats that can be read."""

from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.delimited import Delimited
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.json_objects import JsonObjects
from tui_calib.reading.formats.parquet import Parquet

FORMATS: list[type[Adapter]] = [Parquet, JsonObjects, Delimited]
"""The first that recognises a file reads it. Binary formats come first, since those of text refuse other bytes."""


def open_adapter(file: File) -> Adapter:
    with file.explained():
        return next(adapter for adapter in FORMATS if adapter.recognises(file))(file)
