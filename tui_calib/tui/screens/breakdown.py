"""A list of classes, subgroups or periods that scrolls and filters, beside the chart of the one in hand."""

from collections.abc import Sequence
from typing import ClassVar

from rich.cells import set_cell_size
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget

from tui_calib.errors import CalibrationError
from tui_calib.tui.rows_behind import BY_NAME, parts
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.page import MethodPage
from tui_calib.tui.screens.tabbed import Leaving
from tui_calib.tui.widgets import Menu, Words, in_app
from tui_calib.views.blocks import Chart
from tui_calib.views.sections.breakdowns import Breakdown
from tui_calib.views.terminal.plot import draw


class ChartView(Widget):
    def __init__(self, *, ascii_only: bool) -> None:
        super().__init__(id="chart")
        self._ascii_only = ascii_only
        self._chart: Chart | None = None

    def show(self, chart: Chart | None) -> None:
        self._chart = chart
        self.refresh()

    def render(self) -> Text:
        if self._chart is None:
            return Text()
        width, height = self.size
        # A trend reads best wider than tall, and a cell is twice as tall as wide.
        height = height if self._chart.square else min(height, max(width // 3, 16))
        return draw(self._chart, width, height, ascii_only=self._ascii_only)


class BreakdownPage(MethodPage[Breakdown]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [Binding("slash", "filter"), Binding("enter", "rows"), Binding("o", "open")]
    _content: Breakdown | None = None
    _matching: Sequence[int] = ()

    def compose(self) -> ComposeResult:
        yield from self.heading()
        yield Words(id="summary")
        with Horizontal():
            yield Menu()
            yield ChartView(ascii_only=self.session.style.ascii_only)
        yield Words(id="row")
        yield Field(placeholder="Press / to find a name")
        axes = [("l", "log-odds"), ("r", "gaps")] if self.topic.by_method else []
        yield self.hints(("enter", "rows"), ("o", "as overview"), ("/", "find"), *axes)

    def built(self, content: Breakdown) -> None:
        self._content = content
        self.set_title(content.title)
        self.query_one("#summary", Words).show(content.summary)
        self._list()

    def failed(self, error: CalibrationError) -> None:
        self.set_title("Not available")
        self.query_one("#summary", Words).show(in_app(error.message))

    def _list(self) -> None:
        if self._content is None:
            return
        table, typed, menu = self._content.table, self.query_one(Field).value.casefold(), self.query_one(Menu)
        self._matching = [at for at, name in enumerate(self._content.names) if typed in name.casefold()]
        widths = table.widths
        widths[0] = min(widths[0], max(self.size.width // 8, 10))
        while sum(widths) + len(widths) + 2 > self.size.width - max(self.size.width * 0.45, 32) and len(widths) > 2:
            widths.pop()

        def line(cells: list[str], mark: str) -> Text:
            fitted = (
                set_cell_size(cell, width) if at == 0 or at in table.text else cell.rjust(width)
                for at, (cell, width) in enumerate(zip(cells, widths, strict=False))
            )
            return Text(" ".join(fitted) + mark)

        menu.header, menu.styles.width = line(list(table.header), ""), sum(widths) + len(widths) + 1
        # One space parts the columns as it does the words of a title, so a line shows where each title ends.
        menu.header.highlight_words(table.header, "underline")
        names = [self._content.names[at] for at in self._matching]
        lines = [line(list(table.rows[at]), "!" if at in table.marked else "") for at in self._matching]
        first_marked = next((place for place, at in enumerate(self._matching) if at in table.marked), 0)
        menu.fill(lines, names.index(self._row) if self._row in names else first_marked)
        self.on_menu_moved()

    def action_rows(self) -> None:
        if self._content and self._matching:
            name, row = self.topic_name, self._row
            self.show_rows(lambda shown: BY_NAME[name](parts(shown), row))

    def action_open(self) -> None:
        if self._content and self._matching:
            self.answer(Leaving("open", self._row))

    def on_menu_moved(self) -> None:
        chart = None
        if self._content and self._matching:
            at = self._matching[self.query_one(Menu).cursor]
            self._row, chart = self._content.names[at], self._content.charts[at]
        self.query_one(ChartView).show(chart)
        self._describe()

    def _describe(self) -> None:
        """The row in hand, with the columns that the list has no room for."""
        row = self.query_one("#row", Words)
        if self._content is None or not self._matching:
            row.show("No name matches." if self._content else "")
            return
        at, table = self._matching[self.query_one(Menu).cursor], self._content.table
        cells = ", ".join(
            f"{name} {cell.strip()}".removeprefix("finding ")
            for name, cell in zip(table.header[1:], table.rows[at][1:], strict=True)
            if cell not in ("", "-")
        )
        row.show(Text.assemble((table.rows[at][0], "bold"), ": ", cells), layout=False)

    def on_key(self, event: events.Key) -> None:
        self.query_one(Menu).press(event.key)

    def on_resize(self) -> None:
        self._list()

    def on_input_changed(self) -> None:
        self._list()

    def on_input_submitted(self) -> None:
        self.set_focus(None)

    def action_filter(self) -> None:
        self.query_one(Field).focus()
