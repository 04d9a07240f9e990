"""Zip archives, which is what .npz, .xlsx and .pt files are."""

import zipfile

from tui_calib.errors import CalibrationError
from tui_calib.reading.formats.file import File


def members(file: File) -> dict[str, int]:
    """Each member's unpacked size, from the archive's index alone. A file that is no archive has none."""
    if file.source.magic not in (b"PK\x03\x04", b"PK\x05\x06"):
        return {}
    try:
        with zipfile.ZipFile(file.source.file) as archive:
            return {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise CalibrationError(
            f"{file.source.name} is damaged or unfinished. Save or copy it again. "
            "If it is another kind of binary file, save it as CSV or Parquet."
        ) from error


def check_unpacked_size(file: File, limit: int) -> None:
    """The index can be trusted: `zipfile` unpacks no more of a member than it says."""
    if (size := sum(members(file).values())) > limit:
        raise CalibrationError(
            f"{file.source.name} unpacks to {size:,} bytes; the limit is {limit:,}. Save the rows as Parquet."
        )
