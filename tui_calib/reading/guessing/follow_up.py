"""A status beside a time of follow-up is no plain outcome: a 0 there may only mean that nobody knows yet."""

import re
from dataclasses import replace

import numpy as np

from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile, profiles
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import tested_columns
from tui_calib.text import quoted

_MOST_YEARS = 12
"""A median above this is more likely in months or days."""
_LONGEST = 1e5
"""Of days. Larger numbers are timestamps."""


def _may_be_follow_up(column: Profile, label: Profile) -> bool:
    plain = column.words & hints.TIME_UNIT and column.words <= hints.TIME_UNIT | hints.STATUS | {
        "to",
        "in",
        "obs",
        *label.words,
    }
    if (
        not (column.words & hints.FOLLOW_UP or (plain and label.words & hints.STATUS))
        or column.words & hints.PROBABILITY
    ):
        return False
    return column.numeric and len(column.values) > 4 and column.finite.min() >= 0 and 1 < column.finite.max() < _LONGEST


def _is_complete(column: Profile, label: Profile) -> bool:
    """Whether all rows of one outcome were followed for longer than any of the other, as to a fixed horizon."""
    labels = np.array([folded(cell or "") for cell in label.sample])
    times = [column.numbers[(labels == value) & np.isfinite(column.numbers)] for value in label.values]
    return len(times) == 2 and all(map(len, times)) and any(a.min() >= b.max() for a, b in (times, times[::-1]))


def _horizon(table: Table, reading: Reading) -> float | str:
    """As in `risk_5y`. A wrong guess would give a wrong verdict, so the user must fill in any other."""
    named = re.search(r"(\d+)_?(y|yrs?|years?)(?![a-z])", " ".join([*reading.score, table.source.name]).lower())
    return float(named[1]) if named and int(named[1]) else "H"


def with_status(table: Table, reading: Reading) -> Reading:
    """Beside a follow-up that was named, the one column that is named as a status is the label."""
    named = [
        name for name in table.names if words(name) & hints.STATUS and name not in (reading.follow_up, *reading.score)
    ]
    return replace(reading, label=named[0]) if reading.follow_up and not reading.label and len(named) == 1 else reading


def refuse_unmarked_follow_up(table: Table, reading: Reading) -> None:
    """Ask. The reading's label may be still unknown, or be the one column that its event reads."""
    if reading.classes or not (
        reading.follow_up or any(words(name) & (hints.FOLLOW_UP | hints.TIME_UNIT) for name in table.names)
    ):
        return
    named = {*map(folded, tested_columns(reading.event) if reading.event else filter(None, [reading.label]))}
    every = profiles(table, table.head)
    labels = [each for each in every if ({folded(each.name)} == named if named else each.words & hints.STATUS)]
    if reading.follow_up:
        for label in (each for each in labels if reading.event and len(each.values) > 2):
            raise UnclearColumnsError(
                f"{option('event')} cannot tell an end of follow-up from a competing event. "
                f"Give {option('label', label.name)} and {option('positive')} in its place."
            )
        return
    taken = {folded(name or "") for name in (*reading.score, reading.time, reading.weight, reading.count)}
    columns = [each for each in every if folded(each.name) not in taken | table.ignored]
    for label in (each for each in labels if 2 <= len(each.values) <= 4 and (reading.event or each in columns)):
        for column in (each for each in columns if _may_be_follow_up(each, label) and not _is_complete(each, label)):
            horizon = _horizon(table, reading) if np.median(column.finite) < _MOST_YEARS else "H"
            follow_up = {"event": None, "label": label.name, "follow_up": column.name, "horizon": horizon}
            plain = bool(len(label.values) == 2 or reading.event or reading.predicted or reading.where)
            raise UnclearColumnsError(
                f"{quoted(label.name)} stands beside {quoted(column.name)}, like a status and a time of follow-up. "
                "Taken as a plain outcome, rows whose follow-up ended early would count as free of the event.",
                [
                    Answer(f"If the score is the risk by the time {horizon}".removesuffix(".0"), follow_up),
                    *[Answer("If every row's outcome is known", reading.ignoring(column.name))] * plain,
                ],
            )
