"""How a full screen says why it closed."""

from typing import NamedTuple


class Leaving(NamedTuple):
    """To `edit` its settings, for another `tab`, or to `open` one of its lines as the overview."""

    reason: str
    name: str = ""
