"""How the engine names an option in a sentence, without knowing whether it is a flag, an argument or a key.

`option` leaves a mark in the text, and the face that shows the text replaces it: see options/faces.py. The marks
are Unicode noncharacters, which are reserved for a program's own use.
"""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tui_calib.text import printable

T = TypeVar("T")
Face = Callable[[str, Any], str]
"""From an option's name and a value, or None, to the words for them."""

MARK = re.compile("\ufdd0(\\w+) (.*?)\ufdd1")
_ARGUMENTS = {
    "label": "labels",
    "weight": "weights",
    "count": "counts",
    "group": "groups",
    "time": "times",
    "bands": "edges",
    "no_intervals": "intervals=False",
    **{
        name: f"{name}=True"
        for name in ("split_by_time", "per_class", "drop_invalid", "fail_on_change", "force", "refit")
    },
}
"""The options that Python spells otherwise than by their names."""


def option(name: str, value: str | float | list[str] | None = None) -> str:
    """A mention of the option, or of giving it this value. `name` is that of its field, such as `drop_invalid`."""
    return f"\ufdd0{name} {json.dumps(printable(value) if isinstance(value, str) else value)}\ufdd1"


def worded(value: T, face: Face) -> T:
    """Text, or the lists and dictionaries that hold it, with every mention in the words of this face."""
    if isinstance(value, str):
        return cast(T, MARK.sub(lambda found: face(found[1], json.loads(found[2])), value))
    if isinstance(value, list):
        return cast(T, [worded(item, face) for item in value])
    if isinstance(value, dict):
        return cast(T, {key: worded(item, face) for key, item in value.items()})
    return value


def as_argument(name: str, value: Any) -> str:
    """The face of the Python API."""
    if name == "positive":
        # Arrays name both classes, the event last.
        return "classes" if value is None else f"classes=[..., {value!r}]"
    argument = name if value is False else _ARGUMENTS.get(name, name)
    return argument if value is None or "=" in argument else f"{argument}={value!r}"
