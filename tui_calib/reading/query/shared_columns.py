"""One pass over the file for several readings, each of which then keeps and rejects its own rows."""

from collections.abc import Collection
from copy import copy
from functools import cached_property

from tui_calib.reading.query.columns import MAX_LEVELS, Columns
from tui_calib.reading.query.table import Table


class SharedColumns(Columns):
    """`labels` are the columns whose values, if the first rows do not show them all, are listed in one query."""

    def __init__(self, table: Table, where: str | None, labels: Collection[int]) -> None:
        super().__init__(table, where)
        self._labels = labels

    @cached_property
    def _label_values(self) -> dict[int, set[str]]:
        lists = (f"list(DISTINCT {self.table.text(column)})[:{MAX_LEVELS + 1}]" for column in self._labels)
        (found,) = self.table.rows(", ".join(lists))
        return {
            column: {text for text in texts if text is not None}
            for column, texts in zip(self._labels, found, strict=True)
            if texts and len(texts) <= MAX_LEVELS
        }

    def _expect_all(self, key: int) -> None:
        column = self._levels[key][0]
        if column in self._labels and column in self._label_values:
            self._expect(key, column, self._label_values[column])
        else:
            super()._expect_all(key)

    def fork(self) -> Columns:
        """After `read`: the same arrays, with an account of the rows that no other fork sees."""
        own = copy(self)
        own.kept, own.invalid, own.spoiled = self.kept.copy(), self.invalid.copy(), self.spoiled.copy()
        own._arrays, own._faults = dict(self._arrays), list(self._faults)
        return own
