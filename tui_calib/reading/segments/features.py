"""The columns that segments are made of, read as numbers or as text: whole, or a batch at a time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tui_calib.data.features import Categories, Features, Numbers
from tui_calib.data.names import folded
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.notice import Notice
from tui_calib.numerics import Mask
from tui_calib.options.reading import Reading
from tui_calib.reading.query.arrow import floats
from tui_calib.reading.query.columns import MAX_LEVELS, Columns
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import telling_profile, tested_columns
from tui_calib.reading.segments.leaks import leaking
from tui_calib.reading.segments.types import DATES, is_numeric, reason_to_skip
from tui_calib.text import quoted

FeatureTypes = Mapping[str, bool]
"""The columns that a saved calibrator's rules need, each with whether it is numbers."""
_NOT_A_NUMBER = "is not a number, as segments of its column need it to be"
_RULES = "The calibrator's rules"


def _trimmed(text: str | None) -> str:
    """Only spaces are removed, as by TRIM in every SQL engine."""
    return (text or "").strip(" ")


class FeatureColumns:
    """Making one asks `columns` for the reading's `segments` and for those in `types`. `take` them after the read.

    `outcomes` are the places of the labels, and `taken` those of every column that `all` has no business with.
    """

    def __init__(
        self, columns: Columns, reading: Reading, types: FeatureTypes, outcomes: Collection[int], taken: Collection[int]
    ) -> None:
        table = self._table = columns.table
        self._asked = bool(reading.segments)
        self._skipped: dict[str, str] = {}
        self._keys: dict[str, tuple[int, int]] = {}
        self._optional: set[str] = set()
        self._named: set[str] = set()
        for name, numeric in types.items():
            self._want(columns, name, table.find(name, _RULES), numeric)
        for column in (table.find(name, option("segments")) for name in reading.named_segments):
            name, profile = table.names[column], telling_profile(table, column)
            if column in outcomes:
                raise UnclearColumnsError(f"{option('segments')}: {quoted(name)} is the outcome. Name other columns.")
            if reading.event and folded(name) in map(folded, tested_columns(reading.event)):
                raise UnclearColumnsError(
                    f"{option('segments')}: {option('event')} reads {quoted(name)}, so it gives the outcome away. "
                    "Name other columns."
                )
            if profile.dates:
                raise CalibrationError(
                    f"{option('segments')}: {quoted(name)} holds {DATES}. Give it to {option('time')}, "
                    "or add a column of the month or the weekday."
                )
            self._named.add(name)
            self._want(columns, name, column, is_numeric(table, profile))
        for column, name in enumerate(table.names if reading.all_segments else ()):
            if column in taken or name in self._keys or folded(name) in table.ignored:
                continue
            profile = telling_profile(table, column)
            if reason := reason_to_skip(table, profile):
                self._skipped[name] = reason
            else:
                self._optional.add(name)
                self._want(columns, name, column, is_numeric(table, profile))

    def _want(self, columns: Columns, name: str, column: int, numeric: bool) -> None:
        if name not in self._keys:
            optional = name in self._optional
            key = columns.want_numbers(column) if numeric else columns.want_levels(column, optional=optional)
            self._keys[name] = column, key

    def take(self, columns: Columns) -> tuple[Features | None, dict[str, str]]:
        """Every row's features, and the columns that were skipped, each with its reason.

        A bad cell makes its row invalid only in a column that was named: `all` never changes the rows.
        """
        found: dict[str, Numbers | Categories] = {}
        skipped = dict(self._skipped)
        for name, (column, key) in self._keys.items():
            if key in columns.overflowing:
                skipped[name] = f"over {MAX_LEVELS:,} values"
            elif columns.has_levels(key):
                levels = columns.levels(key, spell=_trimmed, missing=lambda text: not _trimmed(text))
                found[name] = Categories(levels.names, levels.codes, name in self._named)
            else:
                values = columns.take(key)
                bad = np.isinf(values) & columns.kept
                if name in self._optional and bad.any():
                    skipped[name] = "numbers mixed with text"
                else:
                    columns.reject(bad, column, _NOT_A_NUMBER)
                    found[name] = Numbers(values, name in self._named)
        return found if self._keys or self._asked else None, skipped

    def vetted(
        self, models: tuple[Predictions, ...], skipped: dict[str, str]
    ) -> tuple[tuple[Predictions, ...], list[Notice]]:
        """The models without the optional columns that give the outcome away, and what to say of the columns."""
        rows = max(models, key=lambda each: len(each.model.classes))
        if rows.features is not None and not rows.model.task.takes_rules:
            raise CalibrationError(
                f"{option('segments')} needs a binary model, or a confidence with its {option('predicted')} class, and "
                f"this model has {len(rows.model.classes)} classes. For one against the rest, add {option('positive')}."
            )
        leaks = leaking(rows.features, rows) if rows.features else []
        notices = [
            Notice(
                "leak",
                f"{quoted(name)} all but gives the outcome away. If it is not known when the score is made, "
                "its segments and rules mean nothing.",
            )
            for name in leaks
            if name not in self._optional
        ]
        gone = self._optional.intersection(leaks)
        if skipped := skipped | dict.fromkeys(gone, "gives the outcome away"):
            reasons = ", ".join(f"{quoted(name)} ({skipped[name]})" for name in self._table.names if name in skipped)
            notices.append(Notice("skipped_columns", f"The search for segments skips {reasons}."))
        kept = rows.features and {name: column for name, column in rows.features.items() if name not in gone}
        return tuple(replace(each, features=kept) for each in models), notices


class FeatureBatches:
    """For rows that come a batch at a time: select `expressions`, and give their columns to `features`."""

    def __init__(self, table: Table, types: FeatureTypes) -> None:
        self._table, self._types = table, types
        self._columns = {name: table.find(name, _RULES) for name in types}
        self.expressions = [
            table.number(at) if types[name] else f"coalesce({table.text(at)}, '')" for name, at in self._columns.items()
        ]

    def features(self, columns: Sequence[Any]) -> Features:
        """From an Arrow column for each of `expressions`. A cell that is no number, where one is due, is infinite."""
        return {
            name: Numbers(floats(column)) if numeric else categories(column.to_pylist())
            for (name, numeric), column in zip(self._types.items(), columns, strict=True)
        }

    def invalid(self, features: Features, rows: int) -> Mask:
        bad = np.zeros(rows, np.bool_)
        for column in features.values():
            if isinstance(column, Numbers):
                bad |= np.isinf(column.values)
        return bad

    def fault(self, features: Features, row: int, rows_before: int) -> str:
        """The message for an `invalid` row of a batch."""
        name = next(name for name, each in features.items() if isinstance(each, Numbers) and np.isinf(each.values[row]))
        return f"{self._table.place(rows_before + row, self._columns[name])} {_NOT_A_NUMBER}."


def categories(texts: Sequence[str | None]) -> Categories:
    index = {"": -1}
    code_of = {text: index.setdefault(_trimmed(text), len(index) - 1) for text in dict.fromkeys(texts)}
    return Categories(tuple(index)[1:], np.fromiter(map(code_of.__getitem__, texts), np.int64, len(texts)))
