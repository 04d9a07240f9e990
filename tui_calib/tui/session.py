"""What the app holds, and how that changes as work finishes and the user chooses."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from textual.widget import Widget

from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import command_line
from tui_calib.tui import jobs
from tui_calib.tui.state import Loaded, Request, Shown
from tui_calib.views.style import Style


class Visit(NamedTuple):
    """What was on screen when the user opened the `row` of this `page` as the overview."""

    loaded: Loaded
    model: int
    method: str
    style: Style
    page: str
    row: str


class Session:
    """`request` is the latest one, which `loaded` may not have caught up with.

    `watchers` are called on every change. `trail` holds what was open before each subset that the user went into.
    """

    def __init__(self, owner: Widget, request: Request, failed: Callable[[Request, CalibrationError], None]) -> None:
        self.request, self._owner, self._tell_failure = request, owner, failed
        self.watchers: list[Callable[[], None]] = []
        self.trail: list[Visit] = []
        self.loaded: Loaded | None = None
        self.style, self.doing = Style(), "Starting"
        self.written: list[str] = []
        self._model, self._method, self._has_chosen = 0, "", False
        self._then: Callable[[], None] | None = None

    @property
    def shown(self) -> Shown | None:
        """Until the user picks a method, the cursor follows the recommendation."""
        if self.loaded is None:
            return None
        study = self.loaded.studies[min(self._model, len(self.loaded.studies) - 1)]
        shown = Shown(self.loaded, study, self._method, self.style)
        return shown if self._method in shown.methods else replace(shown, method=study.featured)

    @property
    def screen_is_due(self) -> bool:
        return self._then is not None

    def choose(self, *, method: str = "", model: int | None = None, style: Style | None = None) -> None:
        self._method, self.style = method or self._method, style or self.style
        self._model, self._has_chosen = self._model if model is None else model, True
        self._changed()

    def farewell(self) -> list[str]:
        """What was written, and the command that opens what is on screen again."""
        if self.loaded is None:
            return self.written
        from tui_calib.views.sections.overview.summary import repeating_words

        words = repeating_words(self.loaded.dataset, self.loaded.request.settings, self.loaded.request.calibrator)
        return [*self.written, f"To open this again: {command_line(words)}"]

    def _changed(self) -> None:
        for watcher in list(self.watchers):
            watcher()

    def go_into(self, reading: Reading, settings: Settings, page: str, row: str) -> None:
        """Open a subset of the rows, and remember the way back."""
        if self.loaded:
            self.trail.append(Visit(self.loaded, self._model, self._method, self.style, page, row))
            self.load(replace(self.loaded.request, reading=reading, settings=settings))

    def go_back(self) -> Visit | None:
        if not self.trail:
            return None
        visit = self.trail.pop()
        self._owner.workers.cancel_group(self._owner, "work")
        self.loaded, self.request, self._then = visit.loaded, visit.loaded.request, None
        self._model, self._method, self.style = visit.model, visit.method, visit.style
        self._progressed("")
        return visit

    def begin(self) -> None:
        if self.request.source:
            self.load(self.request, self._then)
        else:
            self._progressed("")

    def change(self, settings: Settings, then: Callable[[], None] | None = None) -> None:
        if self.loaded:
            self.load(replace(self.request, settings=settings), then)

    def read_as(self, reading: Reading, then: Callable[[], None] | None = None) -> None:
        self.load(replace(self.request, reading=reading), then)

    def load(self, request: Request, then: Callable[[], None] | None = None) -> None:
        known, self.request, self._then = self.loaded, request, then
        failed = partial(self._failed, request, known, self.trail)

        def work(progress: jobs.Progress) -> Iterator[Loaded]:
            from tui_calib.tui.loading import load

            return load(request, known, progress)

        self._progressed(self.doing or "Working")
        jobs.stream(self._owner, work, self._arrived, failed, self._progressed)

    def when_done(self, then: Callable[[], None]) -> None:
        """Now, or as soon as the work in hand ends."""
        if self.doing:
            self._then = then
        elif self.loaded:
            then()

    def _arrived(self, loaded: Loaded) -> None:
        from tui_calib.study.curves import is_rare

        if self.loaded is None or loaded.dataset.models[0].model != self.loaded.dataset.models[0].model:
            self._model, self._method, self.style = 0, "", replace(self.style, log_odds=is_rare(loaded.studies[0]))
            self._has_chosen = False
        if loaded.best is not None and not self._has_chosen:
            self._model, self._has_chosen = loaded.best, True
        if self.loaded and loaded.request.source is not self.loaded.request.source:
            self.trail = []
        self.loaded = loaded
        self._changed()

    def _progressed(self, doing: str) -> None:
        self.doing = doing
        self._changed()
        if not doing and self._then:
            then, self._then = self._then, None
            self.when_done(then)

    def _failed(self, request: Request, known: Loaded | None, trail: list[Visit], error: CalibrationError) -> None:
        self.loaded, self.trail, self._then = known, trail, None
        if self.trail and self.trail[-1].loaded is known:
            self.trail.pop()
        self.request = known.request if known else request
        self._tell_failure(request, error)
        if known and not known.done and known.request != request:
            # The failed work had interrupted this.
            self.load(known.request)
