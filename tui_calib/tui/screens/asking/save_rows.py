"""A name for the rows in view, and the writing of them."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tui_calib.errors import CalibrationError
from tui_calib.export.listed_rows import check_name, write_rows
from tui_calib.text import plural, printable
from tui_calib.tui import jobs
from tui_calib.tui.exporting import check_path
from tui_calib.tui.screens.asking.dialog import Dialog, Question
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.paths import completed, typed_path
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Words, in_app
from tui_calib.views.row_pages import Order, RowPages


class SaveRows(Dialog[str]):
    """Gives a sentence on what was written."""

    def __init__(self, shown: Shown, pages: RowPages, order: Order) -> None:
        super().__init__()
        self._shown, self._pages, self._order, self._busy = shown, pages, order, False

    def compose(self) -> ComposeResult:
        with self.frame(f"Save {plural(len(self._pages.listing), 'row')}"):
            yield Field("rows.csv")
            yield Words(Text("End the name in .csv or .parquet.", "dim"), id="fault")
            yield Hints(("enter", "save"), ("tab", "complete"), ("esc", "back"))

    def on_key(self, event: events.Key) -> None:
        if event.key == "tab":
            field = self.query_one(Field)
            field.replace_all(completed(field.value))

    def action_close(self) -> None:
        if not self._busy:
            super().action_close()

    def on_input_submitted(self, event: Field.Submitted) -> None:
        path = typed_path(event.value)

        def work(_: jobs.Progress) -> Iterator[bool]:
            check_path(self._shown.loaded, path)
            check_name(path)
            yield path.exists()

        def checked(exists: bool) -> None:
            if not exists:
                self._write(path)
                return
            question = Question("Overwrite?", f"{printable(str(path))} exists.", ("y", "overwrite"), ("n", "go back"))
            self.app.push_screen(question, lambda key: self._write(path) if key == "y" else None)

        if not self._busy:
            jobs.start(self, work, checked, self._failed)

    def _write(self, path: Path) -> None:
        pages = self._pages

        def work(_: jobs.Progress) -> Iterator[str]:
            listing = pages.listing.take(pages.ordered(self._order, None))
            write_rows(path, pages.own, listing.places, listing.written(), range(len(pages.own.names)))
            yield f"Wrote {plural(len(listing), 'row')} to {printable(str(path))}."

        self._busy = True
        self.query_one("#fault", Words).show("Writing…")
        jobs.start(self, work, self.answer, self._failed)

    def _failed(self, error: CalibrationError) -> None:
        self._busy = False
        self.query_one("#fault", Words).show(Text(in_app(error.message), "red"))
