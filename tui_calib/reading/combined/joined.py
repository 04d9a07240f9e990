"""Scores with their labels from another table. Every row of the scores stays, in its order."""

from tui_calib.data.names import folded, words
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import Reading, is_named_label
from tui_calib.reading.combined.paired import Column, Paired
from tui_calib.reading.combined.partners import Partners
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.npy.array_columns import LABEL, SCORE
from tui_calib.reading.guessing import hints
from tui_calib.text import quoted

_SCORES, _LABELS = range(2)
_UNNAMED = (SCORE, "column1", "0")
"""What a lone column is called in a .npy, in text with no header, and by pandas."""
_KEY_SHARE = 0.5
"""A column with more distinct values than this share of its rows tells them apart, as a key does."""


class Joined(Paired):
    """`outcomes` are the names of the labels' columns. `doubts` are warnings about the join."""

    def __init__(self, scores: Adapter, labels: Adapter, reading: Reading, names: tuple[str, str]) -> None:
        self._reading = reading
        super().__init__([scores, labels], reading.on, names)
        self.outcomes = [column.name for column in self._columns if column.side == _LABELS]

    @property
    def partners(self) -> Partners:
        return self.pairs[_LABELS]

    @property
    def header(self) -> tuple[str, ...]:
        return self.inner[0].header if self.names == self.inner[0].names else self.names

    def _named(self, every: list[Column]) -> list[Column]:
        """A name in both tables goes to the labels if it is an outcome's, and else to the scores.

        The other column is left out if it holds the same, and is otherwise renamed.
        """
        self.doubts = list(filter(None, [self.partners.near_miss]))
        scores = [column for column in every if column.side == _SCORES]
        labels = [column for column in every if column.side == _LABELS and [column.at] != self.partners.keys[1:]]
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

    def _agree(self, ours: Column, theirs: Column) -> bool:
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
