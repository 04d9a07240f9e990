"""The main screen: the three panes and the verdict, for what the session holds."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from tui_calib.errors import CalibrationError
from tui_calib.files import reserved
from tui_calib.tui.actions import ACTIONS, OVERVIEW
from tui_calib.tui.panes.details import DetailsPane
from tui_calib.tui.panes.diagram import DiagramPane
from tui_calib.tui.panes.header import HeaderPane
from tui_calib.tui.panes.methods import MethodsPane
from tui_calib.tui.panes.metrics import MetricsPane
from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.panes.tabs import TabStrip
from tui_calib.tui.panes.verdict import VerdictPane
from tui_calib.tui.screens.keys import DiagramKeys
from tui_calib.tui.session import Session
from tui_calib.tui.state import Request
from tui_calib.tui.widgets import Hints, Words
from tui_calib.views.style import Style

if TYPE_CHECKING:
    from tui_calib.tui.dialogs import Dialogs
    from tui_calib.tui.navigation import Navigation

_LEAST_WIDTH, _LEAST_HEIGHT = 72, 20


class MainScreen(DiagramKeys, Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding(each.keys, each.action, each.title) for each in ACTIONS]

    def __init__(self, request: Request, *, ascii_only: bool) -> None:
        super().__init__()
        self.session = Session(self, request, lambda failed, error: self.dialogs.problem(failed, error))
        self.session.watchers.append(self._redraw)
        self.session.style = Style(ascii_only=ascii_only)
        self._rows, self._maximised = 0, False
        self._inputs: list[Path] = []
        self._while_mounted = ExitStack()

    @cached_property
    def dialogs(self) -> "Dialogs":
        """They load on first use: the first frame needs none."""
        from tui_calib.tui.dialogs import Dialogs

        return Dialogs(self, self.session)

    @cached_property
    def navigation(self) -> "Navigation":
        """It loads with the first page, and brings all the analyses."""
        from tui_calib.tui.navigation import Navigation

        return Navigation(self, self.session, self.dialogs)

    def compose(self) -> ComposeResult:
        yield Words(id="notice")
        yield Hints()

    def on_unmount(self) -> None:
        self._while_mounted.close()

    def on_mount(self) -> None:
        self._while_mounted.enter_context(reserved(self._inputs))
        self._redraw()
        self.call_after_refresh(self._begin)

    async def _begin(self) -> None:
        """The panes have nothing to show yet, so the first frame does not wait for them."""
        side = Vertical(Horizontal(MethodsPane(), MetricsPane(), id="table"), DetailsPane(), id="side")
        panes = Horizontal(DiagramPane(), side, id="panes")
        await self.mount(
            Vertical(TabStrip(), HeaderPane(), VerdictPane(), panes, Words(id="read-out"), id="all"),
            before=self.query_one(Hints),
        )
        self.on_resize()
        self.session.begin()
        if self.session.request.source is None:
            self.dialogs.open()

    def on_resize(self) -> None:
        width, height = self.size
        self.set_class(height >= 32, "tall")
        for side in self.query("#side"):
            side.styles.width = width - 1 - min(width - 41, max(width // 2, 2 * height - 10))
        self._redraw()

    def _redraw(self) -> None:
        session = self.session
        shown = session.shown
        width, height = self.size
        small = shown is not None and (width < _LEAST_WIDTH or height < _LEAST_HEIGHT)
        needs = f"The window is {width}x{height}; this needs {_LEAST_WIDTH}x{_LEAST_HEIGHT}."
        self.query_one("#notice", Words).show(f"{needs} Enlarge it, or use tui-calib report." if small else "tui-calib")
        self.set_class(shown is not None and not small, "shown")
        style = session.style
        self.set_class(self._maximised or style.all_methods or style.view == "table", "maximised")
        for pane in self.query(Pane):
            pane.show(shown)
        if shown and (rows := len(shown.listed)) != self._rows:
            self._rows, self.query_one("#table").styles.height = rows, rows + 2
        without_cursor = style.all_methods or style.view not in ("reliability", "gaps")
        hints = [("esc", "back")] * (bool(session.trail) or self.has_class("maximised"))
        closer = "look closer" if shown and shown.study.noticed else "rows"
        closer = f"{shown.method}'s rows" if shown and self.has_class("reading") else closer
        hints += [("enter", closer)]
        hints += [("↑↓", "method"), *[("←→", "bin")] * (not without_cursor), ("e", "export")]
        hints += [("m", "model")] * bool(shown and len(shown.loaded.dataset.models) > 1)
        hints += [("?", "help"), ("M", "fewer" if style.more_methods else "more methods")]
        hints += [("w", "zoom") if self.has_class("maximised") else ("z", "enlarge"), ("a", "all")]
        hints += [("/", "filter"), ("t", "table"), ("b", "bins"), ("c", "columns"), (":", "commands")]
        hints += [("f", "mapping"), ("r", "gaps")]
        hints += [("s", "split"), ("v", "verdict")]
        self.query_one(Hints).show(*([(session.doing + "…", "")] if session.doing else hints), ("q", "quit"))

    def on_methods_pane_picked(self, event: MethodsPane.Picked) -> None:
        self.session.choose(method=event.method)

    def action_move(self, by: int) -> None:
        if shown := self.session.shown:
            self.session.choose(method=shown.neighbour(by))

    def action_model(self) -> None:
        if shown := self.session.shown:
            self.session.choose(model=(shown.loaded.studies.index(shown.study) + 1) % len(shown.loaded.studies))

    def action_maximise(self) -> None:
        self._maximised = not self._maximised
        self._redraw()

    def action_zoom(self) -> None:
        style = self.session.style
        self.session.choose(style=replace(style, zoomed=style.log_odds or not style.zoomed, log_odds=False))

    def action_cursor(self, by: int) -> None:
        for diagram in self.query(DiagramPane):
            diagram.move_cursor(by)

    def on_diagram_pane_read_out(self, event: DiagramPane.ReadOut) -> None:
        self.set_class(bool(event.sentences), "reading")
        self._redraw()
        # Where a sentence needs both lines, raw's gives way to the method's.
        fit = all(len(sentence) <= self.size.width for sentence in event.sentences)
        self.query_one("#read-out", Words).show("\n".join(event.sentences[0 if fit else -1 :]), layout=False)

    def action_page(self, name: str) -> None:
        if name == "help":
            self.navigation.show(name)
        elif name != OVERVIEW:
            self.session.when_done(lambda: self.navigation.show(name))

    def action_closer(self) -> None:
        at = next((diagram.cursor for diagram in self.query(DiagramPane)), None)
        self.session.when_done(lambda: self.navigation.look_closer() if at is None else self.navigation.show_bin(at))

    def action_export(self) -> None:
        request = self.session.request
        # Files that cannot be listed any more keep the protection that they had.
        with suppress(CalibrationError):
            self._inputs += request.source.inputs(request.reading.files) if request.source else []
        self.dialogs.export()

    def action_ask(self, dialog: str) -> None:
        """By the name of its method in `Dialogs`."""
        getattr(self.dialogs, dialog)()

    def action_further(self, key: str = "F") -> None:
        self.dialogs.further(key=key)

    def action_back(self) -> None:
        """One step at a time: the cursor, then the whole window, then the part of the rows."""
        style = self.session.style
        if self.has_class("reading"):
            self.query_one(DiagramPane).drop_cursor()
        elif self.has_class("maximised"):
            self._maximised = False
            view = "reliability" if style.view == "table" else style.view
            self.session.choose(style=replace(style, all_methods=False, view=view))
        elif (visit := self.session.go_back()) and visit.page != OVERVIEW:
            self.navigation.show(visit.page, visit.row)
