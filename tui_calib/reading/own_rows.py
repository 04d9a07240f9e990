"""The file's own cells for some of its rows, fetched when they are asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tui_calib.data.dataset import Dataset
from tui_calib.data.names import folded
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import GLANCE, Profile
from tui_calib.reading.query import arrow
from tui_calib.reading.query.cells import literal
from tui_calib.reading.query.table import Table

_EXACT, _LONGEST_ID = 1e15, 1e37
"""Whole numbers between these are ids that a double would merge."""
_TEXT_CHARACTERS = 25
"""Cells this long on average are text to be read, and no category."""


class OwnRows:
    """Every method takes places in the table in any order, and answers in that order. Each takes a pass."""

    def __init__(self, dataset: Dataset) -> None:
        assert isinstance(dataset.table, Table)
        self.table, self._dataset, self.where = dataset.table, dataset, dataset.reading.where
        self.names = [self.table.reference(at) for at in range(len(self.table.header))]

    def columns(self, named: Sequence[str] = ()) -> list[int]:
        """Those that are named; or all, with an id and the text first, and last the scores and the label."""
        if named:
            return list(dict.fromkeys(self.table.find(name, option("show")) for name in named))
        reading = self._dataset.reading
        scores = {name for rows in self._dataset.models for name in rows.model.columns}
        shown = {folded(name) for name in (*scores, *([] if reading.predicted else [reading.label or ""]))}

        columns = [Profile(at, self.table.names[at], self.table.head[at][:GLANCE]) for at in range(len(self.names))]
        ids = [each for each in columns if each.words & hints.ID or each.name == reading.on]

        def rank(column: Profile) -> int:
            cells = "".join(filter(None, column.sample))
            if folded(column.name) in shown:
                return 4
            if column in ids:
                return 0 if column is ids[0] else 3
            if len(cells) >= _TEXT_CHARACTERS * len(column.sample) and not cells.isalnum():
                return 1
            return 2 if column.name in (reading.label, reading.predicted) else 3

        return [column.index for column in sorted(columns, key=rank)]

    def fetched(self, expressions: Sequence[str], places: Ints) -> tuple[Any, Ints]:
        """An Arrow table of the distinct rows in the file's order, and which of them each place is."""
        rising, each = np.unique(places, return_inverse=True)
        return self.table.picked(expressions, rising, self._dataset.table_rows), each

    def cells(self, places: Ints, columns: Sequence[int], longest: int | None = None) -> list[tuple[str, ...]]:
        """A cell of more than `longest` characters comes with one more than that."""
        texts = [f"coalesce({self.table.text(at)}, '')" for at in columns]
        found, each = self.fetched([f"left({text}, {longest + 1})" for text in texts] if longest else texts, places)
        rows = list(zip(*(column.to_pylist() for column in found.columns), strict=True))
        return [rows[at] for at in each]

    def holding(self, places: Ints, text: str) -> Mask:
        """Whether any cell holds this text, in any case."""
        cells = ", ".join(map(self.table.text, range(len(self.names))))
        return (
            self._numbers(f"contains(lower(concat_ws(chr(31), {cells})), lower({literal(text)}))::DOUBLE", places) > 0
        )

    def sort_keys(self, places: Ints, column: int) -> Floats:
        """Numbers that rise as the column's values do. An empty cell has NaN."""
        from pyarrow import compute

        profile, text = Profile(column, "", self.table.head[column]), self.table.text(column)
        if profile.numeric and (
            profile.fractional or not _EXACT <= np.abs(profile.finite).max(initial=0) < _LONGEST_ID
        ):
            keys = self._numbers(self.table.number(column), places)
            return np.where(np.isinf(keys), np.nan, keys)
        key = f"try_cast({text} AS DECIMAL(38, 0))" if profile.numeric else f"lower(nullif({text}, ''))"
        found, each = self.fetched([key], places)
        ranks = compute.rank(found.column(0), tiebreaker="dense").cast("float64")
        known = compute.is_valid(found.column(0)).cast("float64").combine_chunks()
        return np.where(arrow.floats(known) > 0, arrow.floats(ranks), np.nan)[each]

    def _numbers(self, expression: str, places: Ints) -> Floats:
        found, each = self.fetched([expression], places)
        return arrow.floats(found.column(0).combine_chunks())[each] if len(places) else np.zeros(0)

    def lines(self, places: Ints) -> Ints:
        rising, each = np.unique(places, return_inverse=True)
        with self.table.lock, self.table.adapter.explained():
            return self.table.adapter.lines(rising, self._dataset.table_rows)[each]

    def files(self, places: Ints) -> list[str] | None:
        """The part that each row is in, if there are several."""
        if not (parts := self.table.file_rows()):
            return None
        names, sizes = zip(*parts, strict=True)
        return [names[at] for at in np.searchsorted(np.cumsum(sizes), places, side="right")]
