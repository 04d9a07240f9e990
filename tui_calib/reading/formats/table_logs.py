"""Delta, Hudi and Iceberg tables. Only their log says which rows of their Parquet files still count."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from tui_calib.errors import CalibrationError
from tui_calib.text import printable

_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}


def refuse_logged(files: Iterable[Path]) -> None:
    """Raise if any of these Parquet files lies within such a table, at any depth and however it was named."""
    folders = {Path(os.path.realpath(file)).parent for file in files}
    for folder in sorted({above for each in folders for above in (each, *each.parents)}):
        for name, log in _LOGS.items():
            if _holds(folder, log):
                raise CalibrationError(
                    f"{printable(str(folder))} is a table in {name}'s format, whose files may hold rows that were "
                    "deleted or replaced. Export it as Parquet or CSV, to another folder."
                )


def _holds(folder: Path, pattern: str) -> bool:
    return any(glob.iglob(pattern, root_dir=folder))  # noqa: PTH207 - Path.glob raises where it may not look
