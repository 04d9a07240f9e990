"""Scratch copies of the files that DuckDB cannot read as they are."""

from collections.abc import Callable
from pathlib import Path

from tui_calib.files import scratch_file
from tui_calib.reading.formats.file import File

_copies: dict[tuple[object, ...], Path] = {}


def converted(file: File, write: Callable[[Path], None], part: str = "") -> Path:
    """The copy that `write` makes of this part of the file. The app, which opens a file often, converts it once."""
    status = file.source.file.stat()
    key = (file.source.file, status.st_ino, status.st_size, status.st_mtime_ns, part)
    if key not in _copies or not _copies[key].exists():
        copy = scratch_file()
        write(copy)
        _copies[key] = copy
    return _copies[key]
