"""Somebody at the app's keys."""

from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key, key_to_character

from tui_calib.data.source import Source
from tui_calib.mention import MARK
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.tui.app import CalibrationApp
from tui_calib.tui.state import Request


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def send(self, *keys):
        """At once, as keys arrive over a slow link. The pilot's own presses wait for the clock after each."""
        for key in keys:
            event = events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, key_to_character(key))
            event.set_sender(self.app)
            self.app.post_message(event)

    async def settle(self):
        """Waits for the work in hand, and for what it sets off."""
        quiet = 0
        while self.app.is_running and quiet < 4:
            busy = self.app.main.session.doing or any(not worker.is_finished for worker in self.app.workers)
            busy = busy or self.app.keyboard.busy
            quiet = 0 if busy else quiet + 1
            await self.pilot.pause(0.01 if busy else 0)

    async def press(self, *keys):
        await self.settle()
        for key in keys:
            self.send(key)
            await self.settle()
        return self.text

    async def type(self, text, *keys):
        await self.press("ctrl+u")
        self.send(*text)
        return await self.press(*keys)

    @property
    def text(self):
        strips = self.app.screen._compositor.render_strips() if self.app.is_running else []
        text = "\n".join(strip.text for strip in strips)
        assert not MARK.search(text), "An option was left unworded."
        return text

    def row(self, start):
        return next(
            line.split(start, 1)[1].replace("[", " ").replace("]", " ").split()
            for line in self.text.splitlines()[3:]
            if start in line
        )


@asynccontextmanager
async def opened(file, size=(80, 24), ascii_only=False, calibrator=None, settings=None, **reading):
    request = Request(file and Source(Path(file)), Reading(**reading), settings or Settings(), calibrator)
    async with CalibrationApp(request, ascii_only=ascii_only).run_test(size=size) as pilot:
        user = User(pilot)
        await user.press()
        yield user
