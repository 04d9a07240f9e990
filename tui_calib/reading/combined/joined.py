"""Scores with their labels from another table. Every row of the scores stays, in its order."""

import weakref
from collections.abc import Sequence
from typing import NamedTuple

from tui_calib.data.names import folded, words
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import Reading, is_named_label
from tui_calib.reading.combined.partners import Partners
from tui_calib.reading.combined.wrapper import Wrapper
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.npy.array_columns import LABEL, SCORE
from tui_calib.reading.guessing import hints
from tui_calib.text import quoted

_SCORES, _LABELS = range(2)
_UNNAMED = (SCORE, "column1", "0")
"""What a lone column is called in a .npy, in text with no header, and by pandas."""
_KEY_SHARE = 0.5
"""A column with more distinct values than this share of its rows tells them apart, as a key does."""


class _Column(NamedTuple):
    name: str
    side: int
    at: int


class Joined(Wrapper):
    """A row with no partner has NULL in the labels' columns. `outcomes` are the names of those columns.

    `doubts` are warnings about the join.
    """

    def __init__(self, scores: Adapter, labels: Adapter, reading: Reading, names: tuple[str, str]) -> None:
        self._reading, self._files = reading, names
        super().__init__(scores, labels)

    def read_names(self) -> tuple[str, ...]:
        with self.explained():
            # A cycle would keep the database, and all that it has cached, until the garbage collector came by.
            self.partners = Partners(weakref.proxy(self), self._reading.on, self._files)
            self.doubts = list(filter(None, [self.partners.near_miss]))
            self._columns = self._merged()
        self.outcomes = [column.name for column in self._columns if column.side == _LABELS]
        if any(side.types for side in self.inner):
            types = [side.types or ["VARCHAR"] * len(side.names) for side in self.inner]
            self.types = [types[column.side][column.at] for column in self._columns]
        return tuple(column.name for column in self._columns)

    def _merged(self) -> list[_Column]:
        """A name in both tables goes to the labels if it is an outcome's, and else to the scores.

        The other column is left out if it holds the same, and is otherwise renamed.
        """
        scores, labels = (
            [_Column(name, side, at) for at, name in enumerate(self.inner[side].names)] for side in (_SCORES, _LABELS)
        )
        labels = [column for column in labels if [column.at] != self.partners.keys[1:]]
        if not labels:
            raise CalibrationError(f"{self._files[_LABELS]} has no column besides the key.")
        if len(labels) == 1 and labels[0].name in _UNNAMED and labels[0].name != self._reading.label:
            labels = [labels[0]._replace(name=LABEL)]
        elif all(column.name == f"{SCORE}_{at}" for at, column in enumerate(labels)):
            # A .npy of several targets, whose columns are named before it is known to hold labels.
            labels = [column._replace(name=f"{LABEL}_{at}") for at, column in enumerate(labels)]
        columns, by_name = {column: column.name for column in scores + labels}, {folded(c.name): c for c in scores}
        for theirs in labels:
            if (ours := by_name.get(folded(theirs.name))) is None:
                continue
            outcome = len(labels) == 1 or self._names_outcome(theirs.name)
            loser = ours if outcome else theirs
            if self._agree(ours, theirs):
                columns.pop(loser, None)
                continue
            name = f"{loser.name}_{hints.OWN if outcome else 'joined'}"
            while folded(name) in map(folded, columns.values()):
                name += "_"
            columns[loser] = name
            warning = (
                f"Both tables have a column {quoted(theirs.name)}, and they differ. "
                f"That of {self._files[loser.side]} is called {quoted(name)}."
            )
            self.doubts.append(warning)
        return [column._replace(name=name) for column, name in columns.items()]

    def _names_outcome(self, name: str) -> bool:
        named = words(name)
        likely = named & (hints.TRUTH | hints.OUTCOME) and not named & (hints.SCORE | hints.TIME | hints.BOOKKEEPING)
        return bool(likely) or is_named_label(name, self._reading.label)

    def _agree(self, ours: _Column, theirs: _Column) -> bool:
        """Whether partners hold the same in both. Rows paired by position must not differ in what looks like a key."""
        a, b = f"trim(s.__{ours.at}::VARCHAR)", f"trim(l.__{theirs.at}::VARCHAR)"
        differ = f"l.n IS NOT NULL AND {a} IS DISTINCT FROM {b}"
        ((row, left, right, distinct),) = self.partners.rows(
            f"SELECT min(s.n) FILTER ({differ}), arg_min({a}, s.n) FILTER ({differ}), "
            f"arg_min({b}, s.n) FILTER ({differ}), count(DISTINCT {a}) FROM {{joined}}"
        )
        keyed = distinct > max(_KEY_SHARE * len(self.partners.of_rows), 2) or "id" in words(ours.name)
        if row is not None and self.partners.on is None and keyed and not words(ours.name) & hints.SCORE:
            raise CalibrationError(
                f"Rows are paired by position, but {quoted(ours.name)} is {quoted(left or '')} in "
                f"{self.partners.where(_SCORES, row)} and {quoted(right or '')} in "
                f"{self.partners.where(_LABELS, row)}. "
                f"If it is their key, add {option('on', ours.name)}. If not, rename it in one of them."
            )
        return row is None

    @property
    def scan(self) -> str:
        select = ", ".join(f"{'sl'[each.side]}.__{each.at} AS __{at}" for at, each in enumerate(self._columns))
        return f"(SELECT {select} FROM {self.partners.joined} ORDER BY s.n)"

    def lacking(self, column: int) -> Sequence[str]:
        _, side, at = self._columns[column]
        return self.inner[side].lacking(at)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        _, side, at = self._columns[column]
        partner = int(self.partners.of_rows[row])
        if side == _LABELS and partner < 0:
            return self.partners.where(_SCORES, row), ""
        with self.inner[side].explained():
            return self.inner[side].locate(partner if side == _LABELS else row, at)
