"""Which dialog opens when, and what its answer does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual.screen import Screen

from tui_calib.data.source import Source
from tui_calib.errors import Answer, CalibrationError, InvalidRowsError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.faces import as_flag
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import listing, plural, shorten
from tui_calib.tui.actions import ACTIONS
from tui_calib.tui.screens.asking.choice import Choice
from tui_calib.tui.screens.asking.dialog import Dialog, Question
from tui_calib.tui.screens.asking.files import FilePicker
from tui_calib.tui.screens.asking.form import Form
from tui_calib.tui.session import Session
from tui_calib.tui.state import Request
from tui_calib.tui.widgets import in_app

T = TypeVar("T")


class Dialogs:
    def __init__(self, screen: Screen[None], session: Session) -> None:
        self._screen, self._app, self._session = screen, screen.app, session
        self._picked_file = False
        self._from_form: tuple[Request | None, str] = None, ""

    def ask(self, dialog: Dialog[T], then: Callable[[T], object], otherwise: Callable[[], object] = str) -> None:
        def answered(answer: T | None) -> None:
            if answer is None:
                otherwise()
            else:
                then(answer)

        self._app.push_screen(dialog, answered)

    def tell(self, title: str, text: str, then: Callable[[], object] = str) -> None:
        self.ask(Question(title, text, ("enter", "close")), lambda _: then(), then)

    def _give_up(self, error: CalibrationError | None = None) -> None:
        """Go back to what was open or, if nothing was, to where the user came from."""
        if self._session.loaded is None:
            if self._picked_file and error:
                self.open()
            else:
                self._app.exit(error and f"Error: {error.text(as_flag)}", 2 if error else 0)

    def problem(self, request: Request, error: CalibrationError) -> None:
        from tui_calib.tui.screens.asking.further import way_out

        give_up = partial(self._give_up, error)
        if error.answers:
            self._offer_answers(request, error)
        # The picker has no place for the columns of the segments, so it could not mend those.
        elif isinstance(error, UnclearColumnsError) and not error.message.startswith(option("segments")):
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
            self.ask(question, lambda key: answers[key](), give_up)
        elif key := way_out(error) or (self._from_form[1] if request is self._from_form[0] else None):
            self.further(request, error, key)
        elif self._session.loaded or self._picked_file:
            self.tell("That does not work", in_app(error.message), give_up)
        else:
            give_up()

    def _offer_answers(self, request: Request, error: CalibrationError) -> None:
        from tui_calib.tui.screens.asking.answers import Answers

        def chosen(answer: Answer | str) -> None:
            if answer == "c":
                self._pick_columns(request, request.reading, error)
            elif isinstance(answer, str):
                self.further(request, error, answer)
            elif isinstance(answer.options.get("horizon"), str):
                plain = replace(request.reading, event=None, label=answer.options["label"])
                asked = CalibrationError(f"By when is the risk? Say so in {option('horizon')}.")
                self.further(replace(request, reading=plain), asked, "O", answer.options["follow_up"])
            else:
                self._session.load(replace(request, reading=replace(request.reading, **answer.options)))

        self.ask(Answers(error), chosen, partial(self._give_up, error))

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

        self.ask(FilePicker(), picked, left)

    def further(
        self, failed: Request | None = None, error: CalibrationError | None = None, key: str = "F", follow_up: str = ""
    ) -> None:
        from tui_calib.tui.screens.asking.further import Further

        def chosen(reading: Reading) -> None:
            # A test file takes the place of a share that was set earlier.
            settings = replace(request.settings, holdout=Settings.holdout) if reading.test else request.settings
            self._from_form = replace(request, reading=reading, settings=settings), key
            self._session.load(self._from_form[0])

        if failed or self._session.loaded:
            request = failed or self._session.request
            self.ask(Further(key, request.reading, error, follow_up), chosen, partial(self._give_up, error))

    def columns(self) -> None:
        if loaded := self._session.loaded:
            self._pick_columns(self._session.request, loaded.dataset.reading)

    def _pick_columns(self, request: Request, reading: Reading, error: CalibrationError | None = None) -> None:
        from tui_calib.tui.screens.asking.columns import ColumnPicker

        def chosen(answer: Reading | str) -> None:
            if isinstance(answer, str):
                self.further(request, error, answer)
            else:
                self._session.load(replace(request, reading=answer))

        picker = ColumnPicker(request, reading, getattr(error, "first", error.message) if error else "")
        self.ask(picker, chosen, partial(self._give_up, error))

    def split(self) -> None:
        if loaded := self._session.loaded:
            reading, model = loaded.dataset.reading, loaded.dataset.models[0].model
            drawn = reading.column("split") is None
            names = ["holdout"] * drawn + ["seed"] + ["split_by_time"] * (drawn and reading.time is not None)
            names += ["prevalence"] * (not model.of_top_label) + ["folds"] * drawn
            self.ask(Form("Split", self._session.request.settings, names), self._session.change)

    def palette(self) -> None:
        screen, choice = self._screen, Choice("Commands", [(each.title, each.shown) for each in ACTIONS])
        self.ask(choice, lambda at: screen.call_later(screen.run_action, ACTIONS[at].action))

    def export(self) -> None:
        def saved(message: str) -> None:
            self._session.written.append(message)
            self.tell("Exported", message)

        def ready() -> None:
            from tui_calib.tui.screens.asking.export import ExportDialog

            assert self._session.shown
            self.ask(ExportDialog(self._session.shown), saved)

        def whole_file() -> None:
            while self._session.go_back():
                pass

        def first_of_what() -> None:
            session = self._session
            where = session.request.reading.where
            if not session.trail or where == session.trail[0].loaded.request.reading.where:
                ready()
                return
            text = (
                f"Only the rows where {shorten(where or '', 200)} are open. A calibrator that is fitted on them is "
                "wrong for all others. To repair a segment within the whole file, go back and name its columns under "
                f"{option('segments')}."
            )
            choices = ("b", "back to the whole file"), ("p", "export for this part alone")
            self.ask(
                Question("Only a part", in_app(text), *choices), lambda key: (ready if key == "p" else whole_file)()
            )

        self._session.when_done(first_of_what)

    def filter(self) -> None:
        if loaded := self._session.loaded:
            columns = f"Columns: {listing(loaded.dataset.columns, 30)}"
            self.ask(Form("Filter the rows", loaded.dataset.reading, ["where"], columns), self._session.read_as)
