"""A full screen for one section of the report, under the strip of tabs."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, TypeVar, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from tui_calib.errors import CalibrationError
from tui_calib.options.faces import as_key
from tui_calib.text import printable
from tui_calib.tui import jobs
from tui_calib.tui.actions import AXES
from tui_calib.tui.pages import TOPICS
from tui_calib.tui.panes.tabs import TabStrip
from tui_calib.tui.rows_behind import BY_POSITION, Finder, pages_of
from tui_calib.tui.screens.keys import DiagramKeys
from tui_calib.tui.screens.rows import RowsPage
from tui_calib.tui.screens.tabbed import Leaving, Tabbed
from tui_calib.tui.session import Session
from tui_calib.tui.widgets import Hints, Words, in_app
from tui_calib.views.blocks import Section, Table
from tui_calib.views.terminal.render import render

T = TypeVar("T")
BLANK = Section("", [])
_ABOVE_THE_TABLE = 5


class MethodPage(DiagramKeys, Tabbed, Generic[T]):
    """Shows what its topic builds, in a worker, and again whenever the session changes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "method(-1)", priority=True),
        Binding("right", "method(1)", priority=True),
        Binding("e", "edit"),
        *(Binding(each.keys, each.action) for each in AXES),
    ]

    def __init__(self, session: Session, name: str, row: str = "") -> None:
        """In a list, the cursor starts on `row`, and keeps to its row when the list is built again."""
        super().__init__()
        self._row = row
        self.session, self.topic_name, self.topic = session, name, TOPICS[name]
        self._built_from: Hashable = ()

    def heading(self) -> ComposeResult:
        yield TabStrip(self.topic_name)
        yield Words("Working…", id="title")

    def hints(self, *first: tuple[str, str]) -> Hints:
        method = [("←→", "method")] if self.topic.by_method else []
        edits = [("e", self.topic.edits.split(" of ")[0])] if self.topic.edits else []
        return Hints(*first, *method, *edits, ("esc", "back"))

    def set_title(self, title: str) -> None:
        ready = self.topic.is_ready(self.session.request) or title == "Not available"
        note = "" if ready else "  (a suggestion: e to choose)"
        self.query_one("#title", Words).show(Text.assemble((printable(title), "bold"), (note, "dim")))

    def draw(self, pane: str, section: Section) -> None:
        """An option that this page edits goes by the key e."""
        section = section.worded(lambda name, value: as_key(name, value, "e" * (name in self.topic.settings)))
        height = min(max(self.size.height - 13, 11), 24)
        drawn = render(section, self.size.width - 2, height, ascii_only=self.session.style.ascii_only, titled=False)
        self.query_one(pane, Static).update(drawn if section.blocks else "")

    def on_mount(self) -> None:
        self.session.watchers.append(self._rebuild)
        self._rebuild()

    def on_unmount(self) -> None:
        self.session.watchers.remove(self._rebuild)

    def _rebuild(self) -> None:
        shown = self.session.shown
        if not self.is_attached or not self.query(TabStrip):
            return
        self.query_one(TabStrip).show(shown)
        state = shown and (shown.study, shown.method, shown.style)
        if state == self._built_from or (self.session.doing and self._built_from):
            return
        self._built_from = state

        def work(progress: jobs.Progress) -> T:
            return cast(T, self.topic.build(shown and self.topic.told(shown, progress)))  # type: ignore[arg-type]

        jobs.start(self, work, self.built, self.failed)

    def built(self, content: T) -> None:
        raise NotImplementedError

    def failed(self, error: CalibrationError) -> None:
        raise NotImplementedError

    def action_method(self, by: int) -> None:
        if (shown := self.session.shown) and self.topic.by_method:
            self.session.choose(method=shown.neighbour(by))

    def show_rows(self, find: Finder) -> None:
        if (shown := self.session.shown) and not self.session.doing:
            page = RowsPage(shown, self.topic_name, lambda progress: pages_of(self.topic.told(shown, progress), find))
            self.open_above(page)

    def action_edit(self) -> None:
        if self.topic.edits:
            self.answer(Leaving("edit"))

    def action_page(self, name: str) -> None:
        if name != self.topic_name:
            super().action_page(name)


class Page(MethodPage[Section]):
    """Where the lines of its table stand for rows, the arrows move a cursor among them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "line(-1)", priority=True),
        Binding("down", "line(1)", priority=True),
        Binding("enter", "rows"),
    ]
    _section = BLANK
    _cursor = 0

    def compose(self) -> ComposeResult:
        yield from self.heading()
        with VerticalScroll():
            yield Static(id="body")
        yield self.hints(
            *([("↑↓", "line"), ("enter", "rows")] if self.topic_name in BY_POSITION else [("↑↓", "scroll")])
        )

    @property
    def _table(self) -> Table | None:
        blocks = self._section.blocks if self.topic_name in BY_POSITION else ()
        return next((each for each in blocks if isinstance(each, Table)), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("line", "rows") or self._table is not None

    def action_line(self, by: int) -> None:
        self._cursor = max(self._cursor + by, 0)
        self.on_resize()
        scroll = self.query_one(VerticalScroll)
        scroll.scroll_to(y=max(self._cursor + _ABOVE_THE_TABLE - scroll.size.height, 0), animate=False)

    def action_rows(self) -> None:
        self.show_rows(partial(BY_POSITION[self.topic_name], self._cursor))

    def built(self, content: Section) -> None:
        self._section = content
        self.set_title(content.title)
        self.on_resize()

    def failed(self, error: CalibrationError) -> None:
        self.built(Section("Not available", [in_app(error.message)]))

    def on_resize(self) -> None:
        section = self._section
        if table := self._table:
            self._cursor = min(self._cursor, len(table.rows) - 1)
            blocks = [replace(table, cursor=self._cursor) if each is table else each for each in section.blocks]
            section = Section(section.title, blocks)
        self.draw("#body", section)
