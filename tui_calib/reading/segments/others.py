"""The columns that nobody named, read for some rows: those that could make a segment, and those that are times."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tui_calib.data.features import Features, Numbers
from tui_calib.data.names import folded
from tui_calib.data.predictions import Levels
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Ints
from tui_calib.reading import periods
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.query.arrow import floats
from tui_calib.reading.query.cells import is_missing
from tui_calib.reading.query.dates import are_local_dates, date_forms, seconds_sql
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import telling_profile
from tui_calib.reading.segments.features import FeatureBatches, categories
from tui_calib.reading.segments.leaks import named_for_outcome, repeats_classes
from tui_calib.reading.segments.types import is_numeric, reason_to_skip

_MOST_COLUMNS, _MOST_TIMES, _MOST_GLANCED = 24, 2, 200
"""Their pairs take a tenth of a second or two. Of more columns, the categories are taken before the numbers."""
_GLANCE = 500
"""Cells enough to tell a category of up to 250 values from an id."""
_MOST_SUBGROUPS = 30
_PERIOD = re.compile(r"(19|20)\d\d[-/_ ]?(0[1-9]|1[0-2]|[qhwm]\d\d?)", re.IGNORECASE)
_STAMP_WORDS = frozenset({"time", "timestamp", "ts", "date", "at"})
_EPOCH = (6e8, 4e9)
"""Seconds since 1970, from 1989 to 2096."""


def other_columns(table: Table, taken: Collection[int], label: int) -> "TableColumns | None":
    """None if there is no such column."""
    free = [at for at, name in enumerate(table.names) if at not in taken and folded(name) not in table.ignored]
    return TableColumns(table, free[:_MOST_GLANCED], label) if free else None


def time_expression(table: Table, column: Profile) -> tuple[str, str] | None:
    """If the column is plainly a date or a period: its SQL, and whether that gives seconds, numbers or names."""
    text, values = table.text(column.index), column.values
    if not values or column.words & hints.NOT_SCORING_TIME or table.lacks(column.index):
        return None
    if column.dates:
        return seconds_sql(text, None), "seconds"
    if are_local_dates(column.sample):
        forms = date_forms(column.sample)
        return (seconds_sql(text, forms[0]), "seconds") if len(forms) == 1 else None
    if not column.numeric:
        named = column.words & hints.TIME and all(re.search(r"\d", value) for value in values)
        return (f"coalesce({text}, '')", "names") if named or all(map(_PERIOD.fullmatch, values)) else None
    low, high = column.finite.min(), column.finite.max()
    if column.words & _STAMP_WORDS and any(_EPOCH[0] * unit < low and high < _EPOCH[1] * unit for unit in (1, 1000)):
        return table.number(column.index), "numbers"
    # `week` and `fiscal_year` count periods. `time` and `day_of_week` do not.
    unit = column.words & (hints.TIME - {"time"})
    counts = unit and not column.fractional and (column.words == unit or low >= 1900)
    return (table.number(column.index), "numbers") if counts else None


class TableColumns:
    def __init__(self, table: Table, free: list[int], label: int) -> None:
        self._table, self._free, self._label = table, free, label

    def _profiles(self) -> Iterator[Profile]:
        table = self._table
        for at in self._free:
            whole = Profile(at, table.names[at], table.head[at])
            column = replace(whole, sample=whole.sample[:: max(len(whole.sample) // _GLANCE, 1)])
            column = column if column.values else telling_profile(table, at)
            if table.names.count(column.name) == 1 and not named_for_outcome(column, table.names[self._label]):
                yield column

    def fit_for(self, role: str) -> list[str]:
        with self._table.lock:
            timed = {column: bool(time_expression(self._table, column)) for column in self._profiles()}
        if role == "time":
            return [column.name for column in timed if timed[column]]
        few = [each for each in timed if 1 < len(each.values) <= min(_MOST_SUBGROUPS, each.values.total() / 4)]
        return [each.name for each in sorted(few, key=lambda each: (timed[each], each.numeric)) if not each.fractional]

    def times(self, places: Ints, rows: int) -> list[Levels]:
        return self.at(places, rows, features=False)[1]

    def at(self, places: Ints, rows: int, *, features: bool = True) -> tuple[Features, list[Levels]]:
        with self._table.lock:
            table, times, types = self._table, {}, {}
            for column in self._profiles():
                if time := time_expression(table, column):
                    times[column.name] = time
                elif features and not reason_to_skip(table, column) and not are_local_dates(column.sample[:20]):
                    types[column.name] = is_numeric(table, column)
            times = dict([*times.items()][:_MOST_TIMES])
            batches = FeatureBatches(table, dict(sorted(types.items(), key=lambda each: each[1])[:_MOST_COLUMNS]))
            if not (times or types):
                return {}, []
            wanted = [f"coalesce({table.text(self._label)}, '')", *(sql for sql, _ in times.values())]
            found = table.picked([*wanted, *batches.expressions], places, rows)
        labels, *columns = (each.combine_chunks() for each in found.columns)
        classes = categories(labels.to_pylist() if types else [])
        usable = {
            name: column
            for name, column in batches.features(columns[len(times) :]).items()
            if not (isinstance(column, Numbers) and np.isinf(column.values).any())
            and not repeats_classes(column, classes)
        }
        made = (_periods(name, form, column) for (name, (_, form)), column in zip(times.items(), columns, strict=False))
        return usable, [each for each in made if each]


def _periods(name: str, form: str, column: Any) -> Levels | None:
    """None where `time` would refuse the column."""
    if form != "names":
        values = floats(column)
        make = periods.from_seconds if form == "seconds" else periods.from_numbers
        return None if np.isinf(values).any() or np.isnan(values).all() else make(name, values)
    named = categories(["" if is_missing(text) else text for text in column.to_pylist()])
    with suppress(CalibrationError):
        return periods.from_names(Levels(name, named.names, named.codes))
    return None
