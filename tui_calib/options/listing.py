"""The options that say which rows to list, and how."""

import math
from dataclasses import dataclass

from tui_calib.options.option import NAMES, NUMBERS, TEXT, WHOLE, Options, Rule, declare

SORTS = ("surprise", "score", "change", "line")
PRINTED_ROWS = 20
_RANGE = Rule(
    "takes two rising numbers, as in 0.7,0.8",
    lambda ends: len(ends) == 2 and all(map(math.isfinite, ends)) and ends[0] < ends[1],
)
_COUNT = Rule("is a whole number, 1 or more", lambda count: hasattr(count, "__index__") and count > 0)


@dataclass(frozen=True)
class Showing(Options):
    between: tuple[float, ...] | None = declare(None, NUMBERS, "A,B", "Raw probabilities above A and up to B.", _RANGE)
    sort: str | None = declare(None, TEXT, "", "The highest first; line is the file's order.", choices=SORTS)
    limit: int | None = declare(None, WHOLE, "N", f"How many rows.  [default: {PRINTED_ROWS}; all, with -o]", _COUNT)
    show: tuple[str, ...] = declare((), NAMES, "A,B", "Only these of the file's columns.")
