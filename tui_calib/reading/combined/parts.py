"""The files of a source as one adapter."""

from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.registry import open_adapter


def open_source(source: Source, reading: Reading) -> Adapter:
    """The adapter for a snapshot of a file, a pattern or a folder. For a further input, pass `source.further(...)`."""
    if source.parts:
        raise CalibrationError(f"{source.name} is several files. Name one.")
    source.check_gzip()
    return open_adapter(File(source, reading.encoding))
