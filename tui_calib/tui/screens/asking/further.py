"""The form for what is read besides the file: its labels, a file to test on, and a workbook's sheet."""

import os
from typing import Any

from tui_calib.errors import CalibrationError
from tui_calib.mention import MARK
from tui_calib.options.faces import OPTIONS
from tui_calib.options.option import FILE
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.sides import without_sides
from tui_calib.tui.screens.asking.form import Form
from tui_calib.tui.widgets import in_app

_NAMES = ["labels", "on", "test", "test_labels", "sheet"]
_NOTE = "Leave empty what does not apply. Without a key, labels are paired with the rows by position."


def is_way_out(error: CalibrationError) -> bool:
    """Whether the message names an option of this form."""
    return any(name in _NAMES for name, _ in MARK.findall(error.message))


class FurtherFiles(Form[Reading]):
    def __init__(self, reading: Reading, error: CalibrationError | None = None) -> None:
        note = in_app(error.message) if error else _NOTE
        super().__init__("Labels, test file and sheet", without_sides(reading), _NAMES, note)

    def _values(self) -> dict[str, Any]:
        """No shell has expanded a ~ that is typed here."""
        return {
            name: os.path.expanduser(value) if value and OPTIONS[name].values is FILE else value  # noqa: PTH111 - it is text
            for name, value in super()._values().items()
        }
