"""`tui-calib FILE`: the app."""

import os
import sys
from typing import Any

import click

from tui_calib.cli.flags import EXPLORING, flags, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import ascii_only
from tui_calib.cli.report import report
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings


def _attach_keyboard() -> bool:
    """Put the terminal on descriptor 0, where Textual reads keys. False if there is no terminal."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    if not os.isatty(0):
        try:
            keyboard = os.open("/dev/tty", os.O_RDONLY)
        except OSError:
            return False
        os.dup2(keyboard, 0)
    return True


@click.command(cls=Command)
@flags(EXPLORING)
def explore(**given: Any) -> None:
    """Open FILE in the app. With no FILE, pick one."""
    settings = Settings.of(given)
    source = source_of(given) if given["file"] or given["demo"] else None
    pipe = os.dup(0) if source and source.path is None else None
    if not _attach_keyboard():
        click.get_current_context().invoke(report, **given)
        return
    from tui_calib.tui.launch import launch
    from tui_calib.tui.state import Request

    source = source if pipe is None else Source(os.fdopen(pipe, "rb"))
    request = Request(source, Reading.of(given), settings, given["calibrator"])
    click.get_current_context().exit(launch(request, ascii_only=ascii_only()))
