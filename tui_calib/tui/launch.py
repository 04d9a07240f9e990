"""Running the app in a real terminal, and leaving that terminal as it was found."""

import asyncio
import os
import re
import signal
import sys
from encodings import utf_8
from typing import Any

from textual.drivers import linux_driver

from tui_calib.files import leave
from tui_calib.tui.app import CalibrationApp
from tui_calib.tui.state import Request

_ESCAPE_THEN_KEY = re.compile(r"\x1b(?=[^\[Obf\x7f])")
"""Not the start of a sequence, nor Alt with b, f or Backspace, which move and delete by word in a field."""
_ESCAPE_ALONE = "\x1b[27u"


class _KeyDecoder(utf_8.IncrementalDecoder):
    """Textual's own is strict, so one byte from a Latin-1 keyboard would end the app.

    Escape and the next key, arriving together, are also the bytes of Alt with that key. Here they stay two keys.
    """

    def __init__(self) -> None:
        super().__init__("ignore")

    def decode(self, input: Any, final: bool = False) -> str:
        return _ESCAPE_THEN_KEY.sub(lambda _: _ESCAPE_ALONE, super().decode(input, final))


def launch(request: Request, *, ascii_only: bool) -> int:
    """Returns the exit status. Workers may still be running: the caller must not wait for them."""
    for name in ("COLUMNS", "LINES"):
        # Exported, they would freeze the size.
        os.environ.pop(name, None)
    vars(linux_driver)["getincrementaldecoder"] = lambda _: _KeyDecoder
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    app = CalibrationApp(request, ascii_only=ascii_only)
    if hasattr(signal, "SIGHUP"):
        # The terminal is gone, so there is nothing to restore and nobody to tell.
        loop.add_signal_handler(signal.SIGHUP, leave, 128 + signal.SIGHUP)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
        loop.add_signal_handler(number, app.exit, None, 128 + number)
    message = loop.run_until_complete(app.run_async())
    for line in filter(None, [*app.main.session.farewell(), message]):
        print(line, file=sys.stderr)
    return app.return_code or 0
