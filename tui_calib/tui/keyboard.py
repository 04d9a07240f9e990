"""Keys take effect in the order they were typed, however many arrive at once.

Textual sends a key to whichever widget has the focus when the key arrives. A character takes effect there, but a bound
key such as Backspace only after it has bubbled up to the app, and a dialog gets the focus later still. So each key is
held here until all that the one before it set off has happened.
"""

import asyncio
import math
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext, suppress

from textual import events
from textual.app import App
from textual.worker import Worker

from tui_calib.tui.textual_internals import is_idle

Typed = events.Key | events.Paste

_TYPED_AHEAD = 0.25
"""Seconds. Nobody reads a screen and answers it sooner, so such a key is meant for the screen that is on its way."""
_MOST_TURNS = 1000
"""Of the event loop, for one key. Opening a dialog takes under a hundred; a stuck handler must not lock the keys."""
_FRAME = 1 / 60


class Keyboard:
    """`screen_is_due` says whether a screen will open as soon as the work in hand ends."""

    def __init__(self, app: App[str | None], screen_is_due: Callable[[], bool]) -> None:
        self._app, self._screen_is_due = app, screen_is_due
        self._held: deque[Typed] = deque()
        self._released: Typed | None = None
        self._task: asyncio.Task[None] | None = None
        self._last_arrival, self._awaiting_work = -math.inf, False
        self._older_work: set[Worker[object]] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def holds(self, event: Typed) -> bool:
        """Take a key that has just arrived. It is posted to the app again in its turn, and then not taken."""
        if event.is_forwarded or event is self._released:
            return False
        typed_ahead, self._last_arrival = event.time - self._last_arrival < _TYPED_AHEAD, event.time
        if self._awaiting_work and _is(event, "ctrl+z"):
            return False
        if self._awaiting_work and (_is(event, "ctrl+c") or (_is(event, "escape") and not typed_ahead)):
            # The way out of a long wait.
            self._held.clear()
            self._awaiting_work = False
        else:
            self._awaiting_work |= typed_ahead and not self.busy and not _is(event, "ctrl+c", "ctrl+z")
        self._held.append(event)
        if not self.busy:
            self._task = asyncio.create_task(self._release_all())
        return True

    async def _release_all(self) -> None:
        app = self._app
        while self._held and app.is_running:
            await self._wait_for_work()
            # A burst is drawn once, so that a slow link is not left with a frame for each key.
            with app.batch_update() if len(self._held) > 1 else nullcontext():
                while self._held and app.is_running and not self._awaiting_work:
                    await self._release(self._held.popleft())
            if app.screen_stack:
                app.screen.check_idle()
        self._awaiting_work = False

    async def _release(self, event: Typed) -> None:
        app = self._app
        screens, workers = app.screen_stack, set(app.workers)
        self._released = event
        app.post_message(event)
        await self._settle()
        leads_on = app.screen_stack != screens or _is(event, "enter")
        self._older_work = workers if leads_on else None
        if self._held and not _is(self._held[0], "ctrl+c", "ctrl+z"):
            self._awaiting_work = leads_on or self._screen_is_due()

    async def _wait_for_work(self) -> None:
        """Until the screen that the last key asked for is there, filled and laid out."""
        await self._settle()
        while self._awaiting_work and self._app.is_running:
            if self._is_working():
                await asyncio.sleep(_FRAME)
                continue
            if self._older_work is not None:
                await self._next_frame()
            await self._settle()
            self._awaiting_work = self._awaiting_work and self._is_working()

    async def _next_frame(self) -> None:
        drawn = asyncio.Event()
        self._app.call_after_refresh(drawn.set)
        with suppress(TimeoutError):
            await asyncio.wait_for(drawn.wait(), _TYPED_AHEAD)

    def _is_working(self) -> bool:
        started = () if self._older_work is None else set(self._app.workers) - self._older_work
        return self._screen_is_due() or any(not worker.is_finished for worker in started)

    async def _settle(self) -> None:
        """Until no message is on its way."""
        app = self._app
        for _ in range(_MOST_TURNS):
            widgets = (widget for screen in app.screen_stack for widget in screen.walk_children(with_self=True))
            if not app.is_running or (is_idle(app) and all(map(is_idle, widgets))):
                return
            await asyncio.sleep(0)


def _is(event: Typed, *keys: str) -> bool:
    return isinstance(event, events.Key) and event.key in keys
