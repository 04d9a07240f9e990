"""JSON with an object for each row, one to a line or all in an array, or one object that holds the whole table."""

import json
import re
import shutil
from collections.abc import Sequence
from typing import Self

import duckdb
import numpy as np

from tui_calib.errors import CalibrationError
from tui_calib.numerics import Ints
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.json_document import OPENING_CHARACTERS, rows_within
from tui_calib.reading.query.cells import literal

_KEYS = "CASE WHEN starts_with(json, '{') THEN json_keys(json) END"
"""SQL for an object's keys, and NULL for any other value."""


class JsonObjects(Adapter):
    @staticmethod
    def recognises(file: File) -> bool:
        with file.text() as text:
            return bool(re.match(r'\s*(\[\s*)?\{\s*"', text.read(OPENING_CHARACTERS)))

    def moved_to(self, file: File) -> Self:
        """Unless the rows had to be taken out of this one."""
        return type(self)(file) if self.file.copied else super().moved_to(file)

    @property
    def _objects(self) -> str:
        return self.file.text_reader("read_json_objects")

    def read_names(self) -> tuple[str, ...]:
        """Every key of every object, in order of first appearance."""
        # DuckDB's JSON reader takes only UTF-8, and refuses a byte-order mark.
        if (rows := rows_within(self.file)) is not None:
            with self.file.rewritten() as copy:
                copy.writelines(json.dumps(row) + "\n" for row in rows)
        elif not self.file.utf8 or not self.file.source.magic[:1].isascii():
            with self.file.text() as text, self.file.rewritten() as copy:
                shutil.copyfileobj(text, copy)
        shapes = self.database.execute(
            f"SELECT {_KEYS} AS keys, min(n) "
            f"FROM (SELECT json, row_number() OVER () AS n FROM {self._objects}) GROUP BY 1 ORDER BY 2"
        ).fetchall()
        for keys, row in shapes:
            if keys is None or len(set(keys)) < len(keys):
                fault = "is not a JSON object" if keys is None else "has the same key twice"
                raise CalibrationError(f"{self.file.source.name}, row {row} {fault}. Fix that row.")
        return tuple(dict.fromkeys(key for keys, _ in shapes for key in keys))

    @property
    def scan(self) -> str:
        if len(set(map(str.lower, self.names))) < len(self.names) or not all(self.names):
            return self._scan_by_pointer()
        columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in self.names)
        reader = self.file.text_reader("read_json", "records = true", f"columns = {{{columns}}}")
        return f"{reader} AS t({', '.join(self.aliases)})"

    def lines(self, places: Ints, rows: int) -> Ints:
        """Of JSON Lines. Rows that are laid out in any other way have their numbers."""
        if self.file.line_count == rows:
            return places + 1
        with self.file.text("replace") as text:
            filled = np.fromiter((number for number, line in enumerate(text, 1) if not line.isspace()), np.int64)
        return filled[places] if len(filled) == rows else places + 1

    def _scan_by_pointer(self) -> str:
        """For keys that are empty or differ only in case. As columns, they would be renamed and read as empty."""
        pointers = ", ".join(literal("/" + name.replace("~", "~0").replace("/", "~1")) for name in self.names)
        picked = ", ".join(f"cells[{at + 1}] AS {alias}" for at, alias in enumerate(self.aliases))
        return f"(SELECT {picked} FROM (SELECT json_extract_string(json, [{pointers}]) AS cells FROM {self._objects}))"


def schemas(files: Sequence[File], database: duckdb.DuckDBPyConnection) -> dict[File, str]:
    """The lists of keys that occur in each plain JSON Lines file among these, by one query.

    If any is damaged, opening it alone says which.
    """
    by_path = {str(file.path): file for file in files if file.utf8 and file.source.magic.startswith(b'{"')}
    if not by_path:
        return {}
    objects = f"read_json_objects([{', '.join(map(literal, by_path))}], hive_partitioning = false, filename = true)"
    try:
        found = database.execute(
            "SELECT filename, to_json(list(keys ORDER BY keys))::VARCHAR "
            f"FROM (SELECT DISTINCT filename, {_KEYS} AS keys FROM {objects}) GROUP BY 1"
        ).fetchall()
    except duckdb.Error:
        return {}
    return {by_path[path]: schema for path, schema in found}
