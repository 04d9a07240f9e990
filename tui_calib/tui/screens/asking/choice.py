"""One of many: typing narrows the list."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tui_calib.text import printable
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.widgets import Hints, Menu


class Choice(Dialog[int]):
    """Gives the index of the chosen option. Each has a name, and a note that is shown dimly."""

    def __init__(self, title: str, options: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._title, self._options = title, options
        self._matching: list[int] = []

    def compose(self) -> ComposeResult:
        with self.frame(self._title, tall=True):
            yield Field(placeholder="Type to filter")
            yield Menu()
            yield Hints(("enter", "choose"), ("esc", "back"))

    def on_mount(self) -> None:
        self._filter("")

    def _filter(self, typed: str) -> None:
        words = typed.casefold().split()
        self._matching = [
            at for at, (name, _) in enumerate(self._options) if all(word in name.casefold() for word in words)
        ]
        width = min(max((len(name) for name, _ in self._options), default=0), 54)
        shown = (self._options[at] for at in self._matching)
        self.query_one(Menu).fill(
            [Text.assemble(printable(name).ljust(width), "  ", (printable(note), "dim")) for name, note in shown]
        )

    def on_input_changed(self, event: Field.Changed) -> None:
        self._filter(event.value)

    def on_key(self, event: events.Key) -> None:
        self.query_one(Menu).press(event.key)

    def on_input_submitted(self) -> None:
        if self._matching:
            self.answer(self._matching[self.query_one(Menu).cursor])
