"""Output for terminals that show only ASCII."""

import os
import unicodedata

from rich.cells import cell_len

_LIKE = {
    "-": "─━╌▔▁—–−",
    "|": "│┃▏▎▕▊▌▐",
    "+": "┌┐└┘├┤┬┴┼╭╮╰╯",
    "#": "●█▉▇▆▅▄▃▂▀",
    ":": "░",
    ".": "·…",
    ">": "▶▸→❯",
    "<": "◀←",
    "^": "▲↑",
    "v": "▼↓",
}
_TABLE = {char: plain for plain, chars in _LIKE.items() for char in chars}


def to_ascii(text: str) -> str:
    """The same width in 7 bits. A character with no likeness becomes question marks."""
    if text.isascii():
        return text
    return "".join(char if char.isascii() else _likeness(char) for char in text)


def _likeness(char: str) -> str:
    base = _TABLE.get(char) or unicodedata.normalize("NFKD", char)[0]
    return (base if base.isascii() else "?") * cell_len(char)


def needs_ascii() -> bool:
    """Whether the locale or the terminal cannot show Unicode. Python itself reports UTF-8 even under LANG=C."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "UTF-8")
    if locale == "C.UTF-8" and not os.environ.get("LC_ALL") and os.environ.get("LANG") in ("C", "POSIX"):
        # Python sets LC_CTYPE to this by itself when it starts in the C locale (PEP 538).
        return True
    return "utf8" not in locale.lower().replace("-", "") or os.environ.get("TERM") in ("linux", "vt100", "dumb")
