"""The forms for what is read besides the file, and for an outcome that is more than a column."""

import os
from typing import Any

from tui_calib.errors import CalibrationError
from tui_calib.mention import MARK, worded
from tui_calib.options.faces import OPTIONS, as_key
from tui_calib.options.option import FILE
from tui_calib.options.reading import Reading
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.form import Form

FILES, OUTCOME = "F", "O"
_FORMS = {
    FILES: (
        "Labels, test file and sheet",
        ["labels", "on", "test", "test_labels", "sheet", "each_file"],
        "Leave empty what does not apply. Without a key, rows are paired by position.",
    ),
    OUTCOME: (
        "The outcome",
        ["event", "follow_up", "horizon", "censored"],
        "Leave empty what does not apply. With follow-up, the score is the risk of the event by the horizon.",
    ),
}


def _mentioned(error: CalibrationError, key: str) -> list[str]:
    return [name for name, _ in MARK.findall(error.message) if name in _FORMS[key][1]]


def way_out(error: CalibrationError) -> str | None:
    """The key of the form that has an option which the message names."""
    return next((key for key in _FORMS if _mentioned(error, key)), None)


class Further(Form[Reading]):
    def __init__(self, key: str, reading: Reading, error: CalibrationError | None = None, follow_up: str = "") -> None:
        self._follow_up = follow_up
        title, names, note = _FORMS[key]

        def as_field(name: str, value: Any) -> str:
            """An option of this form goes by its field, since its key leads here."""
            if name not in names:
                return as_key(name, value)
            return f"the field '{OPTIONS[name].label}'" + ("" if value in (None, "FILE", "COL", "H") else f" = {value}")

        super().__init__(title, reading.typed, names, worded(error.message, as_field) if error else note)
        self._first = names.index(next(iter(_mentioned(error, key) if error else ()), names[0]))

    def on_mount(self) -> None:
        if self._follow_up:
            self.query(Field)[self._names.index("follow_up")].value = self._follow_up
        self.set_focus(self.query(Field)[self._first])

    def _values(self) -> dict[str, Any]:
        """No shell has expanded a ~ that is typed here. An event takes the place of the label."""
        values = super()._values()
        return dict.fromkeys(["label", "positive"] if values.get("event") else ()) | {
            name: os.path.expanduser(value) if value and OPTIONS[name].values is FILE else value  # noqa: PTH111 - it is text
            for name, value in values.items()
        }
