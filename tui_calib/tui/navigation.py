"""From page to page: opening one, asking first for what it needs, and going into one of its rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from textual.screen import Screen

from tui_calib.analyses.narrowing import narrowed_options, options_for_notice
from tui_calib.analyses.registry import ANALYSES
from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.tui import jobs
from tui_calib.tui.actions import DECIDE, OVERVIEW, ROWS, SEGMENTS, TABS
from tui_calib.tui.dialogs import Dialogs
from tui_calib.tui.page_forms import PageForms
from tui_calib.tui.pages import TOPICS
from tui_calib.tui.rows_behind import Finder, every_row, of_bin, pages_of
from tui_calib.tui.screens.asking.choice import Choice
from tui_calib.tui.screens.breakdown import BreakdownPage
from tui_calib.tui.screens.decide import DecidePage
from tui_calib.tui.screens.page import MethodPage, Page
from tui_calib.tui.screens.rows import RowsPage
from tui_calib.tui.screens.segments import SegmentsPage
from tui_calib.tui.screens.tabbed import Leaving
from tui_calib.tui.session import Session
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import in_app

_Views = tuple[type[MethodPage[Any]], Callable[[PageForms], None]]


def _page_and_form(name: str) -> _Views:
    topic = TOPICS[name]
    own: dict[str, _Views] = {DECIDE: (DecidePage, PageForms.threshold), SEGMENTS: (SegmentsPage, PageForms.segments)}
    usual = (BreakdownPage if topic.is_list else Page, PageForms.column if topic.role else PageForms.settings)
    return own.get(name, usual)


def _in_its_place(name: str, model: Model) -> str:
    """Of the tabs that share a key, the one that applies."""
    keys = [tab.keys for tab in TABS if tab.tab == name]
    return next(
        (tab.tab for tab in TABS if tab.keys in keys and tab.tab in ANALYSES and ANALYSES[tab.tab].applies(model)), name
    )


class Navigation:
    def __init__(self, screen: Screen[None], session: Session, dialogs: Dialogs) -> None:
        self._screen, self._session, self._dialogs = screen, session, dialogs

    def show(self, name: str, row: str = "") -> None:
        session = self._session
        if name == ROWS:
            self.show_rows(ROWS, every_row)
            return
        try:
            if session.shown:
                name = _in_its_place(name, session.shown.study.model)
                TOPICS[name].check(session.shown.study.model)
        except CalibrationError as error:
            self._dialogs.tell("Not for this model", in_app(error.message))
            return
        if (
            name == DECIDE
            and session.shown
            and session.shown.study.model.event_by_place
            and not session.request.settings.decides
        ):
            self._ask_for_event(session.shown, partial(self.show, name))
        elif TOPICS[name].opens(session.request):
            page, _ = _page_and_form(name)
            self._dialogs.ask(page(session, name, row), partial(self._left, name))
        else:
            self._edit(name)

    def _ask_for_event(self, shown: Shown, then: Callable[[], None]) -> None:
        def chosen(at: int) -> None:
            self._session.read_as(replace(shown.loaded.dataset.reading, positive=classes[at]), then)

        classes = shown.study.model.classes
        self._dialogs.ask(Choice("Which class do you act on?", [(each, "") for each in classes]), chosen)

    def show_rows(self, tab: str, find: Finder) -> None:
        if shown := self._session.shown:
            self._dialogs.ask(RowsPage(shown, tab, lambda _: pages_of(shown, find)), partial(self._left, tab))

    def show_bin(self, at: int) -> None:
        self.show_rows(OVERVIEW, partial(of_bin, at))

    def look_closer(self) -> None:
        """A segment opens as the overview, and a change over time as its tab. Of several, the user picks one.

        With none, the rows themselves open.
        """
        shown = self._session.shown
        notices = shown.study.noticed if shown else ()

        def go(at: int) -> None:
            if shown and notices[at].kind == "segment":
                self._session.go_into(*options_for_notice(shown.loaded.dataset, shown.study, notices[at]), OVERVIEW, "")
            else:
                self.show(notices[at].kind)

        if len(notices) > 1:
            self._dialogs.ask(Choice("Look closer", [(each.text, "") for each in notices]), go)
        elif notices:
            go(0)
        else:
            self.show(ROWS)

    def _left(self, name: str, leaving: Leaving) -> None:
        if leaving.reason == "edit":
            self._edit(name)
        elif leaving.reason == "open":
            self._session.when_done(partial(self._go_into, name, leaving.name))
        elif leaving.name != OVERVIEW:
            self._session.when_done(partial(self.show, leaving.name))

    def _edit(self, name: str) -> None:
        _, form = _page_and_form(name)
        form(PageForms(self._session, self._dialogs, TOPICS[name], partial(self.show, name)))

    def _go_into(self, name: str, part: str) -> None:
        session, whole = self._session, self._session.shown
        assert whole

        def work(progress: jobs.Progress) -> tuple[Reading, Settings]:
            told = TOPICS[name].told(whole, progress)
            return narrowed_options(told.loaded.dataset, told.study, ANALYSES[name], part)

        def found(options: tuple[Reading, Settings]) -> None:
            if session.request == whole.loaded.request:
                session.go_into(*options, name, part)

        jobs.start(self._screen, work, found, partial(self._dialogs.problem, whole.loaded.request), group="part")
