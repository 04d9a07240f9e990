"""A status beside a time of follow-up is no plain outcome: a 0 there may only mean that nobody knows yet."""

import re

import numpy as np

from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile, profiles
from tui_calib.reading.query.table import Table
from tui_calib.text import quoted

_STATUS = frozenset(
    {
        "status",
        "event",
        "dead",
        "death",
        "died",
        "censored",
        "censor",
        "cens",
        "cnsr",
        "fustat",
        "delta",
        "os",
        "pfs",
        "dfs",
        "rfs",
    }
)
_FOLLOW_UP = frozenset({"followup", "follow", "fu", "futime", "survival", "surv", "survtime", "rfstime", "tte"})
_TIME = frozenset({"time", "t", "duration", "days", "weeks", "months", "years"})
"""These may as well be a feature's words, so they count beside a `_STATUS`, and with no others."""
_LONGEST = 1e5
"""Of days. Larger numbers are timestamps."""


def _may_be_follow_up(column: Profile, label: Profile) -> bool:
    plain = column.words & _TIME and column.words <= _TIME | _STATUS | {"to", "in", "obs", *label.words}
    if not (column.words & _FOLLOW_UP or (plain and label.words & _STATUS)) or column.words & hints.PROBABILITY:
        return False
    return column.numeric and len(column.values) > 4 and column.finite.min() >= 0 and 1 < column.finite.max() < _LONGEST


def _is_complete(column: Profile, label: Profile) -> bool:
    """Whether all rows of one outcome were followed for longer than any of the other, as to a fixed horizon."""
    labels = np.array([folded(cell or "") for cell in label.sample])
    times = [column.numbers[(labels == value) & np.isfinite(column.numbers)] for value in label.values]
    return len(times) == 2 and all(map(len, times)) and any(a.min() >= b.max() for a, b in (times, times[::-1]))


def refuse_unmarked_follow_up(table: Table, reading: Reading) -> None:
    """Ask. The reading's label may be still unknown."""
    names = [words(name) for name in table.names]
    if reading.follow_up or reading.classes or reading.event or not any(each & (_FOLLOW_UP | _TIME) for each in names):
        return
    taken = {
        folded(name or "") for name in (*reading.score, reading.time, reading.weight, reading.count)
    } | table.ignored
    columns = [each for each in profiles(table, table.head) if folded(each.name) not in taken]
    labels = [
        each
        for each in columns
        if folded(each.name) == folded(reading.label or "") or (not reading.label and each.words & _STATUS)
    ]
    for label in (each for each in labels if 2 <= len(each.values) <= 4):
        for column in (each for each in columns if _may_be_follow_up(each, label) and not _is_complete(each, label)):
            named = re.search(r"\d+", " ".join(reading.score))
            horizon = (
                float(
                    named[0] if named and 0 < int(named[0]) < column.finite.max() else f"{np.median(column.finite):.1g}"
                )
                or 1.0
            )
            follow_up = {"label": label.name, "follow_up": column.name, "horizon": horizon}
            raise UnclearColumnsError(
                f"{quoted(label.name)} stands beside {quoted(column.name)}, like a status and a time of follow-up. "
                "Taken as a plain outcome, rows whose follow-up ended early would count as free of the event.",
                [
                    Answer(f"If the score is the risk by some time, put that in place of {horizon:g}", follow_up),
                    Answer("If every row's outcome is known", reading.ignoring(column.name)),
                ],
            )
