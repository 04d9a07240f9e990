"""A table with further columns that are computed from its own: an outcome's condition, a list's items, a field."""

from collections.abc import Sequence
from typing import NamedTuple

from tui_calib.reading.combined.wrapper import Wrapper
from tui_calib.reading.formats.adapter import Adapter


class Computed(NamedTuple):
    """A column whose `sql` is a function of the columns that it `reads`. A message shows the cell of the first."""

    name: str
    sql: str
    reads: Sequence[int]
    type: str = "VARCHAR"


class Extended(Wrapper):
    """The table's own columns, which alone are its `header`, then the `added`, whose SQL may use the `definitions`."""

    def __init__(self, table: Adapter, added: Sequence[Computed], definitions: Sequence[str]) -> None:
        self._table, self._added, self._definitions = table, added, definitions
        self._reads = [*([at] for at in range(len(table.names))), *(each.reads for each in added)]
        self.types = [*table.types, *(each.type for each in added)] if table.types else ()
        super().__init__(table)

    def read_names(self) -> tuple[str, ...]:
        return (*self._table.names, *(each.name for each in self._added))

    @property
    def scan(self) -> str:
        own, types = self._table.aliases, self.scan_types
        added = [f"({each.sql})::{types[at]} AS __{at}" for at, each in enumerate(self._added, len(own))]
        defined = f"SELECT {', '.join([*own, *self._definitions])} FROM {self._table.scan}"
        return f"(SELECT {', '.join(own + added)} FROM ({defined}))"

    def decimal_commas(self) -> set[int]:
        return self._table.decimal_commas()

    def lacking(self, column: int) -> Sequence[str]:
        return [file for each in self._reads[column] for file in self._table.lacking(each)]

    def locate(self, row: int, column: int) -> tuple[str, str]:
        with self._table.explained():
            return self._table.locate(row, self._reads[column][0])
