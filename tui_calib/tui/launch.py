"""Running the app in a real terminal, and leaving that terminal as it was found."""

import asyncio
import codecs
import os
import signal
import sys
from functools import partial

from textual.drivers import linux_driver

from tui_calib.files import leave
from tui_calib.tui.app import CalibrationApp
from tui_calib.tui.state import Request


def launch(request: Request, *, ascii_only: bool) -> int:
    """Returns the exit status. Workers may still be running: the caller must not wait for them."""
    for name in ("COLUMNS", "LINES"):
        # Exported, they would freeze the size.
        os.environ.pop(name, None)
    # Textual decodes keys strictly, so one byte from a Latin-1 keyboard would end the app.
    vars(linux_driver)["getincrementaldecoder"] = lambda name: partial(codecs.getincrementaldecoder(name), "ignore")
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    app = CalibrationApp(request, ascii_only=ascii_only)
    if hasattr(signal, "SIGHUP"):
        # The terminal is gone, so there is nothing to restore and nobody to tell.
        loop.add_signal_handler(signal.SIGHUP, leave, 128 + signal.SIGHUP)
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, app.exit, None, 128 + number)
    message = loop.run_until_complete(app.run_async())
    for line in filter(None, [*app.main.session.farewell(), message]):
        print(line, file=sys.stderr)
    return app.return_code or 0
