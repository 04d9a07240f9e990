"""A full screen for one section of the report, under the strip of tabs."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar, Generic, TypeVar, cast

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from tui_calib.errors import CalibrationError
from tui_calib.options.faces import as_key
from tui_calib.text import printable
from tui_calib.tui import jobs
from tui_calib.tui.actions import AXES, TABS
from tui_calib.tui.pages import TOPICS
from tui_calib.tui.panes.tabs import TabStrip
from tui_calib.tui.rows_behind import BY_POSITION, Finder, pages_of
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.keys import DiagramKeys
from tui_calib.tui.screens.leaving import Leaving
from tui_calib.tui.screens.rows import RowsPage
from tui_calib.tui.session import Session
from tui_calib.tui.widgets import Hints, Words, in_app
from tui_calib.views.blocks import Section, Table

T = TypeVar("T")
_ABOVE_THE_TABLE = 5


class MethodPage(DiagramKeys, Dialog[Leaving], Generic[T]):
    """Shows what its topic builds, in a worker, and again whenever the session changes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "close"),
        Binding("left", "method(-1)", priority=True),
        Binding("right", "method(1)", priority=True),
        Binding("e", "edit"),
        *(Binding(each.keys, each.action) for each in AXES),
        *(Binding(each.keys, f"tab('{each.tab}')") for each in TABS),
    ]

    def __init__(self, session: Session, name: str, row: str = "", *, ascii_only: bool) -> None:
        """In a list, the cursor starts on `row`, and keeps to its row when the list is built again."""
        super().__init__()
        self._row = row
        self.session, self.topic_name, self.topic, self.ascii_only = session, name, TOPICS[name], ascii_only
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

        def work(progress: jobs.Progress) -> Iterator[T]:
            yield cast(T, self.topic.build(shown and self.topic.told(shown, progress)))  # type: ignore[arg-type]

        jobs.start(self, work, self.built, self.failed)

    def built(self, content: T) -> None:
        raise NotImplementedError

    def failed(self, error: CalibrationError) -> None:
        raise NotImplementedError

    def action_method(self, by: int) -> None:
        if (shown := self.session.shown) and self.topic.by_method:
            self.session.choose(method=shown.neighbour(by))

    def show_rows(self, find: Finder) -> None:
        """Above this page, which stays as it is."""

        def left(leaving: Leaving | None) -> None:
            if leaving:
                self.call_later(self.action_tab, leaving.name)

        if (shown := self.session.shown) and not self.session.doing:
            page = RowsPage(shown, self.topic_name, lambda progress: pages_of(self.topic.told(shown, progress), find))
            self.app.push_screen(page, left)

    def action_edit(self) -> None:
        if self.topic.edits:
            self.answer(Leaving("edit"))

    def action_tab(self, name: str) -> None:
        if name != self.topic_name:
            self.answer(Leaving("tab", name))

    def on_tab_strip_picked(self, event: TabStrip.Picked) -> None:
        event.stop()
        self.action_tab(event.tab)


class Page(MethodPage[Section]):
    """Where the lines of its table stand for rows, the arrows move a cursor among them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "line(-1)", priority=True),
        Binding("down", "line(1)", priority=True),
        Binding("enter", "rows"),
    ]
    _section: Section | None = None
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
        blocks = self._section.blocks if self._section and self.topic_name in BY_POSITION else ()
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
        self._section = content.worded(lambda name, value: as_key(name, value, "e" * (name in self.topic.settings)))
        self.set_title(content.title)
        self.on_resize()

    def failed(self, error: CalibrationError) -> None:
        self.built(Section("Not available", [in_app(error.message)]))

    def on_resize(self) -> None:
        from tui_calib.views.terminal.render import render

        body: RenderableType = ""
        if section := self._section:
            if table := self._table:
                self._cursor = min(self._cursor, len(table.rows) - 1)
                blocks = [replace(table, cursor=self._cursor) if each is table else each for each in section.blocks]
                section = Section(section.title, blocks)
            height = min(max(self.size.height - 13, 11), 24)
            body = render(section, self.size.width - 2, height, ascii_only=self.ascii_only, titled=False)
        self.query_one("#body", Static).update(body)
