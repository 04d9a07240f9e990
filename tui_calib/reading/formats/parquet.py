"""Parquet files."""

import re
from collections.abc import Sequence

import duckdb

from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File
from tui_calib.reading.query.cells import literal
from tui_calib.text import listing

MAGIC = b"PAR1"
_DECIMAL_DIGITS = 38
"""DuckDB reads a longer decimal as a double."""


class Parquet(Adapter):
    # A whole row group of each column in a query is decoded at once, so a wide file is read a few columns at a time.
    columns_per_pass = 32

    @staticmethod
    def recognises(file: File) -> bool:
        return file.source.magic == MAGIC

    @property
    def _reader(self) -> str:
        return f"read_parquet({literal(str(self.file.path))}, hive_partitioning = false)"

    def read_names(self) -> tuple[str, ...]:
        """DuckDB adds a number to a name that differs from an earlier one only in case. That is undone here."""
        found = self.database.execute(f"DESCRIBE FROM {self._reader}").fetchall()
        path = literal(str(self.file.path))
        stored = dict(self.database.execute(f"SELECT name, precision FROM parquet_schema({path})").fetchall())
        self.types = [column[1] for column in found]
        self._rounded = [name for name, digits in stored.items() if (digits or 0) > _DECIMAL_DIGITS]
        return tuple(name if name in stored else re.sub(r"_\d+$", "", name) for name, *_ in found)

    def loss(self) -> str:
        rounded = listing(self._rounded)
        return rounded and f"{rounded} holds decimals of over {_DECIMAL_DIGITS} digits. To keep them, write Parquet."

    @property
    def scan(self) -> str:
        return f"{self._reader} AS t({', '.join(self.aliases)})"


def schemas(files: Sequence[File], database: duckdb.DuckDBPyConnection) -> dict[File, str]:
    """The schema of each Parquet file among these, by one query. If any is damaged, opening it alone says which."""
    by_path = {str(file.path): file for file in files if Parquet.recognises(file)}
    if not by_path:
        return {}
    fields = "name, type, type_length, repetition_type, num_children, converted_type, scale, precision, logical_type"
    try:
        found = database.execute(
            f"SELECT file_name, list(({fields}) ORDER BY column_id)::VARCHAR "
            f"FROM parquet_schema([{', '.join(map(literal, by_path))}]) GROUP BY 1"
        ).fetchall()
    except duckdb.Error:
        return {}
    return {by_path[path]: schema for path, schema in found}
