"""Output for terminals that show only ASCII."""

import os
import sys
import unicodedata
from pathlib import Path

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


def _started_in_c_locale() -> bool:
    """Started so, Python overwrites LC_CTYPE with a UTF-8 locale (PEP 538) and turns its UTF-8 mode on (PEP 540)."""
    if os.environ.get("LANG") in ("C", "POSIX"):
        return True
    try:
        return not {b"LC_CTYPE=C", b"LC_CTYPE=POSIX"}.isdisjoint(Path("/proc/self/environ").read_bytes().split(b"\0"))
    except OSError:
        return os.name == "posix" and bool(sys.flags.utf8_mode) and "PYTHONUTF8" not in os.environ


def needs_ascii() -> bool:
    """Whether the locale or the terminal cannot show Unicode. Python itself reports UTF-8 even under LANG=C."""
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "UTF-8")
    if locale in ("C.UTF-8", "C.utf8", "UTF-8") and not os.environ.get("LC_ALL") and _started_in_c_locale():
        return True
    return "utf8" not in locale.lower().replace("-", "") or os.environ.get("TERM") in ("linux", "vt100", "dumb")
