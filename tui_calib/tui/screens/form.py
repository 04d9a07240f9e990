"""A few settings to edit."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from tui_calib.errors import CalibrationError
from tui_calib.options import Settings
from tui_calib.text import quoted
from tui_calib.tui.field import Field
from tui_calib.tui.screens.dialog import Dialog
from tui_calib.tui.widgets import Hints, Words


class Entry(NamedTuple):
    label: str
    parse: Callable[[str], Any]
    expected: str


def _optional(text: str) -> float | None:
    return float(text) if text else None


def _yes(text: str) -> bool:
    return bool(["no", "n", "", "yes", "y"].index(text.lower()) > 2)


_ENTRIES = {
    "holdout": Entry("Share of rows to fit on", float, "a share such as 0.5"),
    "seed": Entry("Seed", int, "a whole number"),
    "prevalence": Entry("Production prevalence", _optional, "a share such as 0.02, or nothing"),
    "split_by_time": Entry("Fit on the past only", _yes, "yes or no"),
    "cost_fp": Entry("Cost of a false alarm", float, "a number"),
    "cost_fn": Entry("Cost of a miss", float, "a number"),
    "bands": Entry(
        "Edges, in raw scores",
        lambda text: tuple(map(float, text.replace(",", " ").split())),
        "numbers, or nothing for deciles",
    ),
    "coverage": Entry("Coverage", _optional, "a share such as 0.9"),
    "per_class": Entry("Within each class", _yes, "yes or no"),
}


def _typed(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_typed, value))
    return (
        {None: "", True: "yes", False: "no"}[value]
        if value is None or isinstance(value, bool)
        else f"{value}".removesuffix(".0")
    )


class Form(Dialog[Settings]):
    """Gives the settings with the named fields changed."""

    def __init__(self, title: str, settings: Settings, names: list[str]) -> None:
        super().__init__()
        self._title, self._settings, self._names = title, settings, names

    def compose(self) -> ComposeResult:
        with self.frame(self._title):
            for name in self._names:
                with Horizontal(classes="entry"):
                    yield Words(_ENTRIES[name].label)
                    yield Field(_typed(getattr(self._settings, name)), _ENTRIES[name].expected)
            yield Words(id="fault")
            yield Hints(("enter", "apply"), *([("tab", "next")] if len(self._names) > 1 else []), ("esc", "back"))

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            (self.focus_previous if event.key == "up" else self.focus_next)()

    def on_input_submitted(self) -> None:
        try:
            self.answer(replace(self._settings, **self._values()))
        except CalibrationError as error:
            self.query_one("#fault", Words).show(Text(str(error), "red"))

    def _values(self) -> dict[str, Any]:
        values = {}
        for name, field in zip(self._names, self.query(Field), strict=True):
            entry = _ENTRIES[name]
            try:
                values[name] = entry.parse(field.value.strip())
            except ValueError as error:
                field.focus()
                raise CalibrationError(f"{entry.label}: give {entry.expected}, not {quoted(field.value)}.") from error
        return values
