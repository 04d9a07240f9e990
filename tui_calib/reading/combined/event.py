"""A table with one more column: whether each row meets the condition that is its outcome."""

from collections.abc import Sequence

from tui_calib.options.reading import EVENT
from tui_calib.reading.combined.wrapper import Wrapper
from tui_calib.reading.formats.adapter import Adapter


class WithEvent(Wrapper):
    """`sql` uses the names in `definitions`, which are of the columns that it `reads`. Its NULL is a missing label."""

    def __init__(
        self, table: Adapter, sql: str, definitions: Sequence[str], reads: Sequence[int], name: str = EVENT
    ) -> None:
        self._sql, self._definitions, self.reads, self._name = sql, definitions, reads, name
        super().__init__(table)
        self.types = [*table.types, "VARCHAR"] if table.types else ()

    def read_names(self) -> tuple[str, ...]:
        return (*self.inner[0].names, self._name)

    @property
    def header(self) -> tuple[str, ...]:
        return self.inner[0].header

    @property
    def scan(self) -> str:
        *own, last = self.aliases
        named = f"SELECT {', '.join([*own, *self._definitions])} FROM {self.inner[0].scan}"
        return f"(SELECT {', '.join(own)}, ({self._sql})::TINYINT::VARCHAR AS {last} FROM ({named}))"

    def lacking(self, column: int) -> Sequence[str]:
        columns = self.reads if self.names[column] == self._name else [column]
        return [file for each in columns for file in self.inner[0].lacking(each)]

    def locate(self, row: int, column: int) -> tuple[str, str]:
        return super().locate(row, self.reads[0] if self.names[column] == self._name else column)
