"""The form for what is read besides the file: its labels, a file to test on, and a workbook's sheet."""

import os
from typing import Any

from tui_calib.errors import CalibrationError
from tui_calib.mention import MARK, worded
from tui_calib.options.faces import OPTIONS, as_key
from tui_calib.options.option import FILE
from tui_calib.options.reading import Reading
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.form import Form

_NAMES = ["labels", "on", "test", "test_labels", "sheet"]
_NOTE = "Leave empty what does not apply. Without a key, labels are paired with the rows by position."


def _mentioned(error: CalibrationError) -> list[str]:
    return [name for name, _ in MARK.findall(error.message) if name in _NAMES]


def _as_field(name: str, value: Any) -> str:
    """An option of this form goes by its field, since its key leads here."""
    if name not in _NAMES:
        return as_key(name, value)
    return f"the field '{OPTIONS[name].label}'" + ("" if value in (None, "FILE", "COL") else f" = {value}")


def is_way_out(error: CalibrationError) -> bool:
    """Whether the message names an option of this form."""
    return bool(_mentioned(error))


class FurtherFiles(Form[Reading]):
    def __init__(self, reading: Reading, error: CalibrationError | None = None) -> None:
        note = worded(error.message, _as_field) if error else _NOTE
        super().__init__("Labels, test file and sheet", reading, _NAMES, note)
        self._first = next(iter(_mentioned(error)), _NAMES[0]) if error else _NAMES[0]

    def on_mount(self) -> None:
        self.set_focus(self.query(Field)[_NAMES.index(self._first)])

    def _values(self) -> dict[str, Any]:
        """No shell has expanded a ~ that is typed here."""
        return {
            name: os.path.expanduser(value) if value and OPTIONS[name].values is FILE else value  # noqa: PTH111 - it is text
            for name, value in super()._values().items()
        }
