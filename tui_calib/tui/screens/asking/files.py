"""The file picker."""

from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tui_calib.text import printable
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.paths import PathField, matches, typed_path
from tui_calib.tui.widgets import Hints, Menu

_TABLES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".jsonl", ".ndjson", "/")


class FilePicker(Dialog[Path]):
    """Inside a folder, the line above its entries opens them all as one table."""

    _listed: list[str]
    _first_entry = 0

    def compose(self) -> ComposeResult:
        with self.frame("Open a table of scores and labels", tall=True):
            yield PathField(placeholder="Type a path or a pattern, or choose below")
            yield Menu()
            yield Hints(("enter", "open"), ("tab", "complete"), ("esc", "back"))

    def on_mount(self) -> None:
        self._list("")

    def _list(self, typed: str) -> None:
        found = matches(typed)
        self._listed = [name for name in found if name.lower().endswith(_TABLES)] or found
        self._listed += [typed + "../"] if typed[-1:] in ("", "/") else []
        whole = [Text("All of this folder, as one table", "italic")] if found and typed.endswith("/") else []
        entries = [Text(printable(name[typed.rfind("/") + 1 :])) for name in self._listed]
        self._first_entry = len(whole)
        self.query_one(Menu).fill([*whole, *entries], self._first_entry)

    def on_input_changed(self, event: Field.Changed) -> None:
        self._list(event.value)

    def on_key(self, event: events.Key) -> None:
        self.query_one(Menu).press(event.key)

    def on_input_submitted(self, event: Field.Submitted) -> None:
        cursor = self.query_one(Menu).cursor - self._first_entry
        if cursor < 0:
            self.answer(typed_path(event.value))
            return
        exact = not cursor and event.value in matches(event.value)
        chosen = self._listed[cursor] if self._listed and not exact else event.value
        if chosen.endswith("/"):
            self.query_one(Field).replace_all(chosen)
        elif chosen:
            self.answer(typed_path(chosen))
