"""Wording helpers shared by messages, views and exports."""

import math
import re
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Sequence

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
# Those that turn the direction of text, and the two that mark a mention of an option.
_OTHER_CONTROLS = {"\ufdd0", "\ufdd1", *map(chr, range(0x202A, 0x202F)), *map(chr, range(0x2066, 0x206A))}


def printable(text: str) -> str:
    """Users' text on one line, with control characters spelled out so that no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE or char in _OTHER_CONTROLS else char
        for char in text
    )


def shorten(text: str, limit: int) -> str:
    text = printable(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(text: str) -> str:
    return f"'{shorten(text, 60)}'"


def shell_word(word: str) -> str:
    """A condition goes in double quotes, unless it holds something that a shell would expand in them."""
    return f'"{word}"' if re.fullmatch(r"""[^"$`\\!]*'[^"$`\\!]*""", word) else shlex.quote(word)


def command_line(words: Iterable[str]) -> str:
    return printable(" ".join(["tui-calib", *map(shell_word, words)]))


def listing(names: Iterable[str], limit: int = 24) -> str:
    """Names for a message, cut short when there are many."""
    shown = [quoted(name) for name in names]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def common_prefix(texts: Sequence[str]) -> str:
    """The longest text that they all begin with. The first and the last in sorted order differ soonest."""
    first, last = min(texts, default=""), max(texts, default="")
    return next((first[:at] for at, char in enumerate(first) if char != last[at]), first)


def plural(count: float, noun: str, nouns: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else nouns or noun + 's'}"


def _places(distance: float, least: int) -> int:
    """Decimal places that show two significant digits of a small distance."""
    return least if distance <= 0 else min(max(least, 1 - math.floor(math.log10(distance) + 1e-9)), least + 5)


def percent(share: float, least: int = 0) -> str:
    """A share with `least` decimals, or as many more as keep 0.2% and 99.8% from reading as none and all."""
    return f"{100 * share:.{_percent_places(share, least)}f}%"


def _percent_places(share: float, least: int) -> int:
    return _places(100 * min(abs(share), abs(1 - share)), least)


def percent_column(shares: Iterable[float | None]) -> Callable[[float | None], str]:
    """Writes these shares with equal decimals: enough for two significant digits of the least, within reason."""
    needed = sorted(_percent_places(share, 1) for share in shares if share and share != 1) or [1]
    # One tiny share adds a single decimal to what the middle one needs.
    places = min(needed[-1], needed[len(needed) // 2] + 1)
    return lambda share: "-" if share is None else f"{100 * share:.{places}f}%"


def percents_apart(first: float, second: float) -> tuple[str, str]:
    """Two shares that a sentence contrasts, with the decimals that it takes for them to read differently."""
    least = next((places for places in range(7) if percent(first, places) != percent(second, places)), 1)
    return percent(first, least), percent(second, least)


def probability(value: float, places: int = 2) -> str:
    """A probability that reads as 0 or 1 only when it is exactly that."""
    if value in (0, 1):
        return f"{value:.0f}"
    if value < 1e-5:
        return f"{value:.0e}"
    if 1 - value < 1e-5:
        return ">0.99999"
    return f"{value:.{_places(min(value, 1 - value), places)}f}"


def score_text(value: float, digits: int) -> str:
    """A score to this many significant digits, counted from 1 or from 100 where it lies just below that."""
    gap = 1 - value if 0.9 < value < 1 else 1 - value / 100 if 99.9 < value < 100 else 1
    return f"{value:.{min(digits - math.ceil(math.log10(max(gap, 1e-17))), 17)}g}"


def figure(value: float | None, places: int = 3, *, signed: bool = False) -> str:
    """A measured value, or a dash where it is undefined."""
    if value is None:
        return "-"
    sign = "+" if signed else ""
    return f"{value:{sign}.3g}" if abs(value) >= 1e7 else f"{value:{sign},.{places}f}"


def places_for(value: float, least: int = 3) -> int:
    """Decimal places at which `value` keeps two significant digits."""
    return _places(abs(value), least)


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"
