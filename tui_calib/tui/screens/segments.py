"""The list of faulty segments. Conditions are long, so it runs the whole width, above the diagram."""

from typing import ClassVar

from rich.cells import set_cell_size
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tui_calib.text import shorten
from tui_calib.tui.screens.breakdown import BreakdownPage, ChartView
from tui_calib.tui.widgets import Menu, Words


class SegmentsPage(BreakdownPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("t", "page('rules')")]
    _cut_at = 0

    def compose(self) -> ComposeResult:
        yield from self.heading()
        yield Words(id="summary")
        yield Menu()
        yield Words(id="where")
        yield ChartView(ascii_only=self.session.style.ascii_only)
        yield self.hints(("enter", "rows"), ("o", "as overview"), ("t", "rules"), ("l", "log-odds"), ("r", "gaps"))

    def _list(self) -> None:
        if self._content is None:
            return
        table, names, menu = self._content.table, list(self._content.names), self.query_one(Menu)
        first, *widths = table.widths
        first = max(min(first, self.size.width - sum(widths) - 2 * len(widths) - 4), 10)

        def line(where: str, *figures: str) -> Text:
            return Text("  ".join([set_cell_size(shorten(where, first), first), *map(str.rjust, figures, widths)]))

        self._matching, self._cut_at = list(range(len(names))), first
        menu.header, menu.display = line(*table.header), bool(names)
        menu.styles.width, menu.styles.height = "100%", 1 + min(len(names), max(self.size.height // 6, 1))
        menu.fill([line(*row) for row in table.rows], names.index(self._row) if self._row in names else 0)
        self.query_one(ChartView).styles.height = "1fr"
        self.on_menu_moved()

    def _describe(self) -> None:
        """The condition of the segment in hand, in full if the list cuts it."""
        where = self.query_one("#where", Words)
        where.show(self._row)
        where.display = bool(self._matching) and len(self._row) > self._cut_at

    def action_filter(self) -> None:
        """The list is too short to need one."""
