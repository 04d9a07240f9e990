"""A file that can be read in more than one way: choose the way."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tui_calib.errors import Answer, CalibrationError
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.widgets import Hints, Menu, Words, in_app


class Answers(Dialog[Answer | str]):
    """Gives an answer, or the key that it was left by: c for the column picker, O for the outcome's form."""

    def __init__(self, error: CalibrationError) -> None:
        super().__init__()
        self._error = error

    def compose(self) -> ComposeResult:
        with self.frame("Which is right?"):
            yield Words(in_app(self._error.message) + "\n")
            yield Menu([Text(in_app(answer.case)) for answer in self._error.answers])
            yield Hints(
                ("↑↓", "move"), ("enter", "open"), ("c", "choose the columns"), ("O", "outcome"), ("esc", "back")
            )

    def on_mount(self) -> None:
        self.query_one(Menu).styles.height = len(self._error.answers) + 1

    def on_key(self, event: events.Key) -> None:
        menu = self.query_one(Menu)
        if not menu.press(event.key) and event.key in ("enter", "c", "O"):
            event.stop()
            self.answer(self._error.answers[menu.cursor] if event.key == "enter" else event.key)
