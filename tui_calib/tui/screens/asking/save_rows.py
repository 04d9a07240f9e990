"""A name for the rows in view, and the writing of them."""

from rich.text import Text
from textual.app import ComposeResult

from tui_calib.export.listed_rows import check_name, write_rows
from tui_calib.text import plural, printable
from tui_calib.tui.exporting import check_path
from tui_calib.tui.screens.asking.paths import PathField, typed_path
from tui_calib.tui.screens.asking.saving import Objections, SavingDialog
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Words
from tui_calib.views.row_pages import Order, RowPages


class SaveRows(SavingDialog):
    def __init__(self, shown: Shown, pages: RowPages, order: Order) -> None:
        super().__init__()
        self._shown, self._pages, self._order = shown, pages, order
        self.status = Words(Text("End the name in .csv or .parquet.", "dim"), id="fault")

    def compose(self) -> ComposeResult:
        with self.frame(f"Save {plural(len(self._pages.listing), 'row')}"):
            yield PathField("rows.csv")
            yield self.status
            yield Hints(("enter", "save"), ("tab", "complete"), ("esc", "back"))

    def on_input_submitted(self, event: PathField.Submitted) -> None:
        path, pages = typed_path(event.value), self._pages

        def check() -> Objections:
            check_path(self._shown.loaded, path)
            check_name(path)
            return {"overwrite": f"{printable(str(path))} exists."} if path.exists() else {}

        def write() -> str:
            listing = pages.listing.take(pages.ordered(self._order, None))
            write_rows(path, pages.own, listing.places, listing.written(), range(len(pages.own.names)))
            return f"Wrote {plural(len(listing), 'row')} to {printable(str(path))}."

        self.save(check, write)
