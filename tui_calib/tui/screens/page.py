"""A full screen for one section of the report."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import ClassVar, Generic, TypeVar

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
from tui_calib.tui.screens.dialog import Dialog
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Words, in_app
from tui_calib.views.blocks import Section

T = TypeVar("T")
EDIT = "edit"


class MethodPage(Dialog[str], Generic[T]):
    """Shows what `build` makes, in a worker, for one method at a time. Gives `EDIT` if the user asks to edit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "close"),
        Binding("left", "method(-1)", priority=True),
        Binding("right", "method(1)", priority=True),
        Binding("e", "edit"),
    ]

    def __init__(
        self, shown: Shown | None, build: Callable[..., T], *, edits: str = "", by_method: bool = True, ascii_only: bool
    ) -> None:
        super().__init__()
        self.shown, self._build, self._edits, self._by_method, self.ascii_only = (
            shown,
            build,
            edits,
            by_method,
            ascii_only,
        )

    def hints(self, *first: tuple[str, str]) -> Hints:
        method = [("left/right", "method")] if self._by_method else []
        return Hints(*first, *method, *([("e", self._edits)] if self._edits else []), ("esc", "back"))

    def set_title(self, title: str) -> None:
        self.query_one("#title", Words).show(Text(printable(title), "bold"))

    def on_mount(self) -> None:
        self.rebuild()

    def rebuild(self) -> None:
        shown = self.shown

        def work(_: jobs.Progress) -> Iterator[T]:
            yield self._build(shown)

        jobs.start(self, work, self.built, self.failed)

    def built(self, content: T) -> None:
        raise NotImplementedError

    def failed(self, error: CalibrationError) -> None:
        raise NotImplementedError

    def action_method(self, by: int) -> None:
        if self.shown and self._by_method:
            self.shown = replace(self.shown, method=self.shown.neighbour(by))
            self.rebuild()

    def action_edit(self) -> None:
        if self._edits:
            self.answer(EDIT)


class Page(MethodPage[Section]):
    _section: Section | None = None

    def compose(self) -> ComposeResult:
        yield Words("Working…", id="title")
        with VerticalScroll():
            yield Static(id="body")
        yield self.hints(("up/down", "scroll"))

    def built(self, content: Section) -> None:
        self._section = content.worded(as_key)
        self.set_title(content.title)
        self.on_resize()

    def failed(self, error: CalibrationError) -> None:
        self.built(Section("Not available", [in_app(error.message)]))

    def on_resize(self) -> None:
        from tui_calib.views.terminal.render import render

        body: RenderableType = ""
        if self._section:
            height = min(max(self.size.height - 11, 13), 24)
            body = render(self._section, self.size.width - 2, height, ascii_only=self.ascii_only, titled=False)
        self.query_one("#body", Static).update(body)
