"""What the dialogs that write a file have in common."""

from collections.abc import Callable
from functools import partial

from rich.text import Text

from tui_calib.errors import CalibrationError
from tui_calib.tui import jobs
from tui_calib.tui.screens.asking.dialog import Dialog, Question
from tui_calib.tui.widgets import Words, in_app

Objections = dict[str, str]
"""By what the user would agree to, such as "overwrite", the reason to ask first. An empty reason is none."""
_TITLES = {"export": "Export anyway?", "overwrite": "Overwrite?"}


class SavingDialog(Dialog[str]):
    """Gives a message on what was written. It stays open while it works, and says how that goes in its `status`."""

    status: Words
    _busy = False

    def save(self, check: Callable[[], Objections], write: Callable[[], str]) -> None:
        """Both run in a worker."""
        if not self._busy:
            self._busy = True
            jobs.start(self, lambda _: check(), partial(self._confirm, write), self._failed)

    def _confirm(self, write: Callable[[], str], objections: Objections) -> None:
        doing = next(filter(objections.get, objections), "")
        self._busy = not doing
        if doing:
            question = Question(_TITLES[doing], in_app(objections.pop(doing)), ("y", doing), ("n", "go back"))
            self.app.push_screen(question, lambda key: self._confirm(write, objections) if key == "y" else None)
        else:
            self.status.show("Checking and writing…")
            jobs.start(self, lambda _: write(), self.answer, self._failed)

    def _failed(self, error: CalibrationError) -> None:
        self._busy = False
        self.status.show(Text(in_app(error.message), "red"))

    def action_close(self) -> None:
        if not self._busy:
            super().action_close()
