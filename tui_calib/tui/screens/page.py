"""A full screen for one section of the report, under the strip of tabs."""

from collections.abc import Hashable, Iterator
from typing import ClassVar, Generic, NamedTuple, TypeVar, cast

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
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.keys import DiagramKeys
from tui_calib.tui.session import Session
from tui_calib.tui.widgets import Hints, Words, in_app
from tui_calib.views.blocks import Section

T = TypeVar("T")


class Leaving(NamedTuple):
    """Why a page closed: to `edit` its settings, for another `tab`, or to `open` one of its rows."""

    reason: str
    name: str = ""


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
    _section: Section | None = None

    def compose(self) -> ComposeResult:
        yield from self.heading()
        with VerticalScroll():
            yield Static(id="body")
        yield self.hints(("↑↓", "scroll"))

    def built(self, content: Section) -> None:
        self._section = content.worded(lambda name, value: as_key(name, value, "e" * (name in self.topic.settings)))
        self.set_title(content.title)
        self.on_resize()

    def failed(self, error: CalibrationError) -> None:
        self.built(Section("Not available", [in_app(error.message)]))

    def on_resize(self) -> None:
        from tui_calib.views.terminal.render import render

        body: RenderableType = ""
        if self._section:
            height = min(max(self.size.height - 13, 11), 24)
            body = render(self._section, self.size.width - 2, height, ascii_only=self.ascii_only, titled=False)
        self.query_one("#body", Static).update(body)
