"""The Textual app: one main screen, in the terminal's own colours."""

import os
import signal
from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.color import Color
from textual.filter import LineFilter
from textual.reactive import Reactive

from tui_calib.tui.keyboard import Keyboard
from tui_calib.tui.screens.main import MainScreen
from tui_calib.tui.state import Request
from tui_calib.tui.textual_internals import DiscreetApp
from tui_calib.views.terminal.seven_bit import to_ascii


class _SevenBit(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(segment.text), segment.style, segment.control) for segment in segments]


class CalibrationApp(DiscreetApp):
    """Its result is a message for the terminal that it leaves."""

    CSS_PATH = "app.tcss"
    TITLE = "tui-calib"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]
    # As the default, so that the styles are not parsed twice before the first frame.
    theme = Reactive("ansi-dark", init=False)

    def __init__(self, request: Request, *, ascii_only: bool = False) -> None:
        self._extra_filters = [_SevenBit()] if ascii_only else []
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self.main = MainScreen(request, ascii_only=ascii_only)
        self.keyboard = Keyboard(self, lambda: self.main.session.screen_is_due)

    async def on_event(self, event: events.Event) -> None:
        if not (isinstance(event, events.Key | events.Paste) and self.keyboard.holds(event)):
            await super().on_event(event)

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))

    def action_suspend_process(self) -> None:
        """Stop the whole job, as the terminal would. Under `ssh -t` no shell is there to resume it, so it runs on."""
        if not self.is_headless and os.getpgrp() != os.getsid(0):
            os.killpg(os.getpgrp(), signal.SIGTSTP)

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._extra_filters]
