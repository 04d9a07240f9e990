"""Each face's words for an option: a flag, or the app's key. Python's are in mention.py, as errors need them."""

from typing import Any

from tui_calib.options.exporting import Exporting
from tui_calib.options.limits import Limits
from tui_calib.options.listing import Showing
from tui_calib.options.option import NAMES, Option, declarations, flag
from tui_calib.options.reading import Reading
from tui_calib.options.settings import THRESHOLD_OPTIONS, Settings
from tui_calib.text import printable, shell_word

GROUPS = (Reading, Settings, Exporting, Limits, Showing)
OPTIONS: dict[str, Option] = {name: declared for group in GROUPS for name, declared in declarations(group).items()}


def _text(value: Any) -> str:
    return printable(
        NAMES.write(value) if isinstance(value, list) else value if isinstance(value, str) else f"{value:g}"
    )


def as_flag(name: str, value: Any) -> str:
    """Ready to paste into a shell."""
    return flag(name, value) if value is None or value is False else f"{flag(name)} {shell_word(_text(value))}"


def as_key(name: str, value: Any, key: str = "") -> str:
    """With the `key` that a dialog has for it, or else the main screen's. With neither it is a flag to start with."""
    if not (key := key or (OPTIONS[name].key if name in OPTIONS else "")):
        return as_flag(name, value)
    given = "" if value is None else f" = {'no' if value is False else _text(value)}"
    words = OPTIONS[name].label.lower() if name in THRESHOLD_OPTIONS else name.replace("_", " ")
    return f"{words}{given} (key {key})"
