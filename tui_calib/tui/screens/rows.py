"""A list of the file's rows, a page at a time; and one row whole."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from tui_calib.errors import CalibrationError
from tui_calib.text import printable
from tui_calib.tui import jobs
from tui_calib.tui.panes.tabs import TabStrip
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.tabbed import Tabbed
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Menu, Words, in_app
from tui_calib.views.blocks import Section
from tui_calib.views.row_pages import Order, RowPages
from tui_calib.views.rows import table
from tui_calib.views.terminal.render import grid_lines, render

_HINTS = (("enter", "whole"), ("←→", "more"), ("/", "find"), ("e", "save"), ("s r c", "sort"))


class RowsPage(Tabbed):
    """`make` runs in a worker. `tab` is the one that the rows were opened from, which stays open below."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,space", "turn(1)"),
        Binding("pageup", "turn(-1)"),
        Binding("home", "sorted"),
        Binding("end", "end"),
        Binding("question_mark", "page('help')"),
        Binding("right", "sideways(1)"),
        Binding("left", "sideways(-1)"),
        Binding("enter", "whole"),
        Binding("s", "sort"),
        Binding("r", "reverse"),
        Binding("c", "by_column"),
        Binding("slash", "search"),
        Binding("e", "save"),
    ]

    def __init__(
        self, shown: Shown, tab: str, make: Callable[[jobs.Progress], RowPages], order: Order | None = None
    ) -> None:
        super().__init__()
        self._shown, self._tab, self._make, self._first_order = shown, tab, make, order
        self._pages: RowPages | None = None
        self._order, self._cursor, self._column = Order("line"), 0, 0
        self._drawn: tuple[object, ...] = ()

    def compose(self) -> ComposeResult:
        yield TabStrip(self._tab)
        yield Words(Text("Reading the rows…", "bold"), id="which")
        yield Words(id="rates")
        yield Menu()
        yield Field(placeholder="Text to look for in any cell")
        yield Hints(*_HINTS, ("esc", "back"))

    def on_mount(self) -> None:
        self.query_one(TabStrip).show(self._shown)
        self.query_one(Field).display = False

        def made(pages: RowPages) -> None:
            self._pages, self._order = pages, self._first_order or Order(pages.sorts[0])
            self._draw()

        jobs.start(self, self._make, made, self._failed)

    def _failed(self, error: CalibrationError) -> None:
        """Nothing that was read before stays in view."""
        self._pages, menu = None, self.query_one(Menu)
        self.query_one("#which", Words).show(Text("Not available", "bold"))
        self._show_rates(Text())
        self.query_one(Hints).show(("esc", "back, where o on the overview opens a file"))
        menu.header = None
        menu.fill(list(Text(in_app(error.message)).wrap(self.app.console, self.size.width - 2)), -1)

    @property
    def _page(self) -> int:
        """The rows that fit under the tabs, the heading, the rates, their rule and the header, and above the keys."""
        return max(self.size.height - 5 - len(self._pages.rates if self._pages else ""), 1)

    def _draw(self) -> None:
        if (pages := self._pages) is None:
            return
        order, menu, start = self._order, self.query_one(Menu), self._cursor - self._cursor % self._page
        stop = start + self._page
        try:
            found = pages.at_hand(order, start, stop)
        except CalibrationError as error:
            self._failed(error)
            return
        if found is None:
            self.query_one("#which", Words).show(Text("Reading the rows…", "bold"), layout=False)
            self._drawn = ()
            jobs.start(self, lambda _: pages.read(order, start, stop), lambda _: self._draw(), self._failed)
            return
        state = (order, start, self._column, self.size)
        if state != self._drawn:
            self._drawn = state
            header, *menu.lines = (
                grid_lines(table(*found, pages.names, self.size.width - 1, self._column)[0]) if found[1] else [Text()]
            )
            menu.header = header
            place = f"rows {start + 1:,} to {start + len(found[1]):,}, {printable(pages.words(order))}"
            self.query_one("#which", Words).show(Text(printable(pages.heading), "bold"), layout=False)
            self._show_rates(Text(place * bool(found[1])))
        menu.fill(menu.lines, self._cursor - start)

    def _show_rates(self, on_the_rule: Text) -> None:
        rates = self.query_one("#rates", Words)
        rates.show("\n".join(self._pages.rates if self._pages else ()))
        rates.border_subtitle = on_the_rule

    def on_resize(self) -> None:
        self._draw()

    def on_menu_moved(self, event: Menu.Moved) -> None:
        self.action_move(event.by)

    def action_move(self, by: int) -> None:
        if self._pages:
            self._cursor = max(min(self._cursor + by, len(self._pages.listing) - 1), 0)
            self._draw()

    def action_turn(self, by: int) -> None:
        self.action_move(by * self._page)

    def action_end(self) -> None:
        self.action_move(len(self._pages.listing) if self._pages else 0)

    def action_sideways(self, by: int) -> None:
        if self._pages:
            self._column = min(max(self._column + by, 0), len(self._pages.names) - 1)
            self._draw()

    def action_sorted(self, order: Order | None = None) -> None:
        self._order, self._cursor = order or self._order, 0
        self._draw()

    def action_sort(self) -> None:
        if self._pages:
            sorts, by = self._pages.sorts, self._order.by
            self.action_sorted(Order(sorts[(sorts.index(by) + 1) % len(sorts) if isinstance(by, str) else 0]))

    def action_reverse(self) -> None:
        self.action_sorted(replace(self._order, reverse=not self._order.reverse))

    def action_by_column(self) -> None:
        """By the first of the file's columns in view."""
        self.action_sorted(Order(self._column))

    def action_whole(self) -> None:
        pages, order, cursor = self._pages, self._order, self._cursor
        if pages and self._drawn and len(pages.listing):
            jobs.start(
                self,
                lambda _: pages.whole(order, cursor),
                lambda row: self.app.push_screen(WholeRow(row)),
                self._failed,
            )

    def action_search(self) -> None:
        if self._pages:
            self._ask_for_text(typing=True)

    def _ask_for_text(self, *, typing: bool) -> None:
        field = self.query_one(Field)
        field.display, self.query_one(Hints).display, field.value = typing, not typing, ""
        self.set_focus(field if typing else None)

    def on_input_submitted(self, event: Field.Submitted) -> None:
        self._ask_for_text(typing=False)
        if (pages := self._pages) and (text := event.value):
            self.open_above(RowsPage(self._shown, self._tab, lambda _: pages.holding(text), self._order))

    def action_close(self) -> None:
        if self.query_one(Field).display:
            self._ask_for_text(typing=False)
        else:
            super().action_close()

    def action_save(self) -> None:
        from tui_calib.tui.screens.asking.save_rows import SaveRows

        if self._pages and len(self._pages.listing):
            self.app.push_screen(SaveRows(self._shown, self._pages, self._order), self._saved)

    def _saved(self, message: str | None) -> None:
        if message:
            self._show_rates(Text(message))


class WholeRow(Dialog[None]):
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter", "close")]

    def __init__(self, row: Section) -> None:
        super().__init__()
        self._row = row

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(render(self._row, self.app.size.width - 2, 0, ascii_only=False))
        yield Hints(("↑↓", "scroll"), ("esc", "back"))
