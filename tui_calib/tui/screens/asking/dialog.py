"""The frame of every dialog, and the plainest one: a question that one key answers."""

from pathlib import Path
from typing import ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from tui_calib.text import printable
from tui_calib.tui.widgets import Hints, Words

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Escape gives None."""

    CSS_PATH = Path(__file__).parents[2] / "dialogs.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def frame(self, title: str, *, tall: bool = False) -> Vertical:
        frame = Vertical(classes="frame tall" if tall else "frame")
        frame.border_title = Text(printable(title))
        return frame

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        # Keys that were typed ahead reach a dialog that has already closed.
        if self.is_active:
            self.dismiss(result)


class Question(Dialog[str]):
    """Gives the key that was pressed, of those offered."""

    def __init__(self, title: str, text: str, *choices: tuple[str, str]) -> None:
        super().__init__()
        self._title, self._text, self._choices = title, text, choices

    def compose(self) -> ComposeResult:
        with self.frame(self._title):
            yield Words(self._text + "\n")
            yield Hints(*self._choices)

    def on_key(self, event: events.Key) -> None:
        if event.key in dict(self._choices):
            event.stop()
            self.answer(event.key)
