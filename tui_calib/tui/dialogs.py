"""Which dialog opens when, and what its answer does."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from textual.screen import Screen

from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError, InvalidRowsError, UnclearColumnsError
from tui_calib.mention import option, worded
from tui_calib.options.faces import as_flag
from tui_calib.options.reading import ALL_COLUMNS, Reading
from tui_calib.options.settings import Settings
from tui_calib.text import listing, plural
from tui_calib.tui import jobs
from tui_calib.tui.actions import ACTIONS, DECIDE, OVERVIEW
from tui_calib.tui.screens.asking.choice import Choice
from tui_calib.tui.screens.asking.dialog import Dialog, Question
from tui_calib.tui.screens.asking.files import FilePicker
from tui_calib.tui.screens.asking.form import Form
from tui_calib.tui.session import Session
from tui_calib.tui.state import Request
from tui_calib.tui.widgets import in_app

T = TypeVar("T")


class Dialogs:
    def __init__(self, screen: Screen[None], session: Session, *, ascii_only: bool) -> None:
        self._screen, self._app, self._session, self._ascii_only = screen, screen.app, session, ascii_only
        self._picked_file = False
        self._from_form: Request | None = None

    def _ask(self, dialog: Dialog[T], then: Callable[[T], object], otherwise: Callable[[], object] = str) -> None:
        def answered(answer: T | None) -> None:
            if answer is None:
                otherwise()
            else:
                then(answer)

        self._app.push_screen(dialog, answered)

    def _tell(self, title: str, text: str, then: Callable[[], object] = str) -> None:
        self._ask(Question(title, text, ("enter", "close")), lambda _: then(), then)

    def _give_up(self, error: CalibrationError | None = None) -> None:
        """Go back to what was open or, if nothing was, to where the user came from."""
        if self._session.loaded is None:
            if self._picked_file and error:
                self.open()
            else:
                self._app.exit(error and f"Error: {worded(error.message, as_flag)}", 2 if error else 0)

    def problem(self, request: Request, error: CalibrationError) -> None:
        from tui_calib.tui.screens.asking.further import is_way_out

        give_up = partial(self._give_up, error)
        # The picker has no place for the columns of the segments, so it could not mend those.
        if isinstance(error, UnclearColumnsError) and not error.message.startswith(option("segments")):
            self._pick_columns(request, request.reading, error)
        elif isinstance(error, InvalidRowsError):
            answers: dict[str, Callable[[], None]] = {
                "d": lambda: self._session.load(replace(request, reading=replace(request.reading, drop_invalid=True))),
                "c": lambda: self._pick_columns(request, request.reading, error),
                "q": give_up,
            }
            rows = plural(error.rows, "invalid row")
            question = Question(
                rows, in_app(error.first), ("d", f"drop {rows}"), ("c", "choose other columns"), ("q", "give up")
            )
            self._ask(question, lambda key: answers[key](), give_up)
        elif is_way_out(error) or request is self._from_form:
            self.further(request, error)
        elif self._session.loaded or self._picked_file:
            self._tell("That does not work", in_app(error.message), give_up)
        else:
            give_up()

    def open(self) -> None:
        def picked(path: Path) -> None:
            request, self._picked_file = self._session.request, True
            if request.source:
                settings = request.settings
                kept = Settings(settings.holdout, settings.seed, bins=settings.bins, folds=settings.folds)
                request = Request(None, settings=kept)
            self._session.load(replace(request, source=Source(path)))

        def left() -> None:
            if not self._session.doing:
                self._give_up()

        self._ask(FilePicker(), picked, left)

    def further(self, failed: Request | None = None, error: CalibrationError | None = None) -> None:
        from tui_calib.tui.screens.asking.further import FurtherFiles

        def chosen(reading: Reading) -> None:
            self._from_form = replace(request, reading=reading)
            self._session.load(self._from_form)

        if failed or self._session.loaded:
            request = failed or self._session.request
            self._ask(FurtherFiles(request.reading, error), chosen, partial(self._give_up, error))

    def columns(self) -> None:
        if loaded := self._session.loaded:
            self._pick_columns(self._session.request, loaded.dataset.reading)

    def _pick_columns(self, request: Request, reading: Reading, error: CalibrationError | None = None) -> None:
        from tui_calib.tui.screens.asking.columns import ColumnPicker

        picker = ColumnPicker(
            request,
            reading,
            in_app(getattr(error, "first", error.message).split(" Say which, as in ")[0]) if error else "",
        )

        def left() -> None:
            if picker.wants_files:
                self.further(request, error)
            else:
                self._give_up(error)

        self._ask(picker, lambda chosen: self._session.load(replace(request, reading=chosen)), left)

    def split(self) -> None:
        if loaded := self._session.loaded:
            reading, model = loaded.dataset.reading, loaded.dataset.models[0].model
            names = ["holdout"] * (reading.split is None) + ["seed"] + ["split_by_time"] * (reading.time is not None)
            names += ["prevalence"] * (not model.of_top_label) + ["folds"] * (reading.split is None)
            self._ask(Form("Split", self._session.request.settings, names), self._session.change)

    def palette(self) -> None:
        screen, choice = self._screen, Choice("Commands", [(each.title, each.shown) for each in ACTIONS])
        self._ask(choice, lambda at: screen.call_later(screen.run_action, ACTIONS[at].action))

    def export(self) -> None:
        def saved(message: str) -> None:
            self._session.written.append(message)
            self._tell("Exported", message)

        def ready() -> None:
            from tui_calib.tui.screens.asking.export import ExportDialog

            assert self._session.shown
            self._ask(ExportDialog(self._session.shown), saved)

        self._session.when_done(ready)

    def page(self, name: str) -> None:
        if name == "help":
            self._show(name)
        elif name != OVERVIEW:
            self._session.when_done(partial(self._show, name))

    def filter(self) -> None:
        def chosen(reading: Reading) -> None:
            self._session.load(replace(self._session.request, reading=reading))

        if loaded := self._session.loaded:
            columns = f"Columns: {listing(loaded.dataset.columns, 30)}"
            self._ask(Form("Filter the rows", loaded.dataset.reading, ["where"], columns), chosen)

    def back(self) -> None:
        if visit := self._session.go_back():
            self._show(visit.page, visit.row)

    def _show(self, name: str, row: str = "") -> None:
        from tui_calib.tui.pages import TOPICS, request_for_part
        from tui_calib.tui.screens.breakdown import BreakdownPage
        from tui_calib.tui.screens.decide import DecidePage
        from tui_calib.tui.screens.page import Leaving, Page
        from tui_calib.tui.screens.segments import SegmentsPage

        topic, session = TOPICS[name], self._session
        shown, request = session.shown, session.request
        try:
            if shown:
                topic.check(shown.study.model)
        except CalibrationError as error:
            self._tell("Not for this model", in_app(error.message))
            return
        unset = any(getattr(request.settings, each) is None for each in topic.settings)
        unnamed = topic.role and not getattr(request.reading, topic.role)
        if unset or unnamed or (name == DECIDE and not request.settings.decides):
            self._edit(name)
            return
        ascii_only, listed = self._ascii_only, SegmentsPage if name == "segments" else BreakdownPage
        page = (
            listed(session, name, row, ascii_only=ascii_only)
            if topic.is_list
            else (DecidePage if name == DECIDE else Page)(session, name, ascii_only=ascii_only)
        )

        def left(leaving: Leaving) -> None:
            if leaving.reason == "edit":
                self._edit(name)
            elif leaving.reason == "tab":
                self.page(leaving.name)
            else:
                session.when_done(partial(go_into, leaving.name))

        def go_into(part: str) -> None:
            whole = session.shown
            assert whole

            def work(_: jobs.Progress) -> Iterator[Request]:
                yield request_for_part(whole, name, part)

            def found(request: Request) -> None:
                if session.request == whole.loaded.request:
                    session.go_into(request, name, part)

            jobs.start(self._screen, work, found, partial(self.problem, whole.loaded.request), group="part")

        self._ask(page, left)

    def _edit(self, name: str) -> None:
        from tui_calib.tui.pages import TOPICS

        topic, session, reopen = TOPICS[name], self._session, partial(self._show, name)
        assert session.loaded
        request, dataset = session.request, session.loaded.dataset
        if name == DECIDE:
            from tui_calib.tui.screens.decide import DecideForm

            def changed(settings: Settings) -> None:
                session.change(settings, reopen if settings.decides else None)

            self._ask(DecideForm(request.settings, dataset.models[0].model), changed)
            return
        if not topic.role:
            unset = {each: first for each, first in topic.settings.items() if getattr(request.settings, each) is None}
            form = Form(topic.edits.capitalize(), replace(request.settings, **unset), list(topic.settings))
            self._ask(form, lambda settings: session.change(settings, reopen))
            return

        from tui_calib.reading.asking.preview import columns_for

        columns = columns_for(dataset, topic.role)

        if not columns:
            self._tell(
                "Not for this file", f"It has no column besides the scores and the label to be the {topic.edits}."
            )
            return

        if topic.role == "segments":
            self._ask_segments(dataset.reading, columns)
            return

        def chosen(at: int) -> None:
            role: dict[str, Any] = {topic.role: columns[at]}
            session.load(replace(request, reading=replace(dataset.reading, **role)), reopen)

        self._ask(Choice(topic.edits.capitalize(), [(column, "") for column in columns]), chosen)

    def _ask_segments(self, reading: Reading, columns: list[str]) -> None:
        def chosen(answer: Reading) -> None:
            reopen = partial(self._show, "segments") if answer.segments else None
            self._session.load(replace(self._session.request, reading=answer), reopen)

        offered = replace(reading, segments=reading.segments or (ALL_COLUMNS,))
        note = f"Name columns, with commas, to get rules that repair them too: {listing(columns, 30)}"
        self._ask(Form("Find segments", offered, ["segments"], note), chosen)
