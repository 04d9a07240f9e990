"""A few settings to edit."""

from dataclasses import replace
from typing import Any, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from tui_calib.errors import CalibrationError
from tui_calib.options.faces import OPTIONS
from tui_calib.options.option import NUMBER, SHARE, TEXT, WHOLE
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import quoted
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.widgets import Hints, Words, in_app

T = TypeVar("T", Reading, Settings)


def _typed(name: str, value: object) -> str:
    text = "" if value is None else OPTIONS[name].values.write(value)
    return text.removesuffix(".0") if isinstance(value, float) else text


def _placeholder(name: str) -> str:
    values = OPTIONS[name].values
    return "" if values is TEXT else values.expected


class Form(Dialog[T]):
    """Gives the options with the named fields changed."""

    def __init__(self, title: str, options: T, names: list[str], note: str = "") -> None:
        super().__init__()
        self._options: T = options
        self._title, self._names, self._note = title, names, note

    def compose(self) -> ComposeResult:
        with self.frame(self._title):
            for name in self._names:
                with Horizontal(classes="entry"):
                    yield Words(OPTIONS[name].label)
                    yield Field(
                        _typed(name, getattr(self._options, name)),
                        _placeholder(name),
                        selected=OPTIONS[name].values in (NUMBER, SHARE, WHOLE),
                    )
            yield Words(Text(self._note, "dim"), id="fault")
            yield Hints(("enter", "apply"), *([("tab", "next")] if len(self._names) > 1 else []), ("esc", "back"))

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            (self.focus_previous if event.key == "up" else self.focus_next)()

    def on_input_submitted(self) -> None:
        try:
            self.answer(replace(self._options, **self._values()))
        except CalibrationError as error:
            self.query_one("#fault", Words).show(Text(in_app(error.message), "red"))

    def _values(self) -> dict[str, Any]:
        values = {}
        for name, field in zip(self._names, self.query(Field), strict=True):
            declared, text = OPTIONS[name], field.value.strip()
            try:
                values[name] = declared.values.parse(text) if text else getattr(type(self._options)(), name)
            except ValueError as error:
                field.focus()
                raise CalibrationError(
                    f"{declared.label}: give {declared.values.expected}, not {quoted(text)}."
                ) from error
        return values
