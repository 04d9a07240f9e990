"""Tables side by side. The first gives the rows and their order, and each of the others their partners' cells."""

import weakref
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from tui_calib.reading.combined.partners import Partners
from tui_calib.reading.combined.wrapper import Wrapper
from tui_calib.reading.formats.adapter import Adapter


class Column(NamedTuple):
    """The column `at` of the table at the position `side`."""

    name: str
    side: int
    at: int


class Paired(Wrapper):
    """Rows are paired by the key `on`, or by position. A row with no partner in a table has NULL in its columns.

    `pairs` has the `Partners` of each table after the first, by its position. `files` name the tables in messages.
    """

    def __init__(self, tables: Sequence[Adapter], on: str | None, files: Sequence[str]) -> None:
        self._on, self._files = on, files
        super().__init__(*tables)

    @abstractmethod
    def _named(self, every: list[Column]) -> list[Column]:
        """Those of all the tables' columns that it keeps, each with a name that tells it from the other tables'."""

    def read_names(self) -> tuple[str, ...]:
        every = [Column(name, side, at) for side, each in enumerate(self.inner) for at, name in enumerate(each.names)]
        with self.explained():
            # A cycle would keep the database, and all that it has cached, until the garbage collector came by.
            whole = weakref.proxy(self)
            self.pairs = {side: Partners(whole, side, self._on, self._files) for side in range(1, len(self.inner))}
            self._columns = self._named(every)
        if any(each.types for each in self.inner):
            types = [each.scan_types for each in self.inner]
            self.types = [types[side][at] for _, side, at in self._columns]
        return tuple(column.name for column in self._columns)

    @property
    def scan(self) -> str:
        joins = (f"LEFT JOIN {pair.side(1, f't{at}')} ON t0.key = t{at}.key" for at, pair in self.pairs.items())
        select = ", ".join(f"t{side}.__{at} AS __{place}" for place, (_, side, at) in enumerate(self._columns))
        return f"(SELECT {select} FROM {self.pairs[1].side(0, 't0')} {' '.join(joins)} ORDER BY t0.n)"

    def decimal_commas(self) -> set[int]:
        commas = [each.decimal_commas() for each in self.inner]
        return {place for place, (_, side, at) in enumerate(self._columns) if at in commas[side]}

    def lacking(self, column: int) -> Sequence[str]:
        _, side, at = self._columns[column]
        return self.inner[side].lacking(at)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        _, side, at = self._columns[column]
        partner = int(self.pairs[side].of_rows[row]) if side else row
        if partner < 0:
            return self.pairs[side].where(0, row), ""
        with self.inner[side].explained():
            return self.inner[side].locate(partner, at)
