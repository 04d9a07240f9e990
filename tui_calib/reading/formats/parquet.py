"""Parquet files."""

import re

from tui_calib.reading.cells import literal
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File


class Parquet(Adapter):
    # A whole row group of each column in a query is decoded at once, so a wide file is read a few columns at a time.
    columns_per_pass = 32

    @staticmethod
    def recognises(file: File) -> bool:
        return file.source.magic == b"PAR1"

    @property
    def _reader(self) -> str:
        return f"read_parquet({literal(str(self.file.path))}, hive_partitioning = false)"

    def read_names(self) -> tuple[str, ...]:
        """DuckDB adds a number to a name that differs from an earlier one only in case. That is undone here."""
        found = self.database.execute(f"DESCRIBE FROM {self._reader}").fetchall()
        schema = self.database.execute(f"SELECT name FROM parquet_schema({literal(str(self.file.path))})").fetchall()
        self.types, stored = [column[1] for column in found], {name for (name,) in schema}
        return tuple(name if name in stored else re.sub(r"_\d+$", "", name) for name, *_ in found)

    @property
    def scan(self) -> str:
        return f"{self._reader} AS t({', '.join(self.aliases)})"
