"""The base of an adapter whose rows are a query over other adapters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tui_calib.numerics import Ints
from tui_calib.reading.formats.adapter import Adapter, Piece
from tui_calib.reading.formats.file import File


class Wrapper(Adapter):
    """A subclass gives `read_names` and `scan` and, if it moves rows or columns, `types` and `locate`.

    As it stands it is the first of the `inner` adapters. All of them share its `database` once that is first used.
    Their scans can change in `recover`, so `scan` must ask for them each time.
    """

    def __init__(self, *inner: Adapter) -> None:
        self.inner, self.types = inner, inner[0].types
        self.columns_per_pass = min(filter(None, (each.columns_per_pass for each in inner)), default=None)
        self.warnings = [warning for each in inner for warning in each.warnings]
        super().__init__(inner[0].file)

    @staticmethod
    def recognises(file: File) -> bool:
        return False

    def read_names(self) -> tuple[str, ...]:
        return self.inner[0].names

    @property
    def scan(self) -> str:
        return self.inner[0].scan

    @property
    def header(self) -> tuple[str, ...]:
        return self.inner[0].header if self.names == self.inner[0].names else self.names

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(path for each in self.inner for path in each.paths)

    @property
    def files(self) -> tuple[File, ...]:
        return tuple(file for each in self.inner for file in each.files)

    @property
    def is_stacked(self) -> bool:
        return self.inner[0].is_stacked

    def file_rows(self) -> list[tuple[str, int]]:
        return self.inner[0].file_rows()

    def pieces(self) -> list[Piece]:
        return self.inner[0].pieces()

    def attach(self, database: duckdb.DuckDBPyConnection) -> None:
        super().attach(database)
        for each in self.inner:
            each.attach(database)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """In the name of the file that DuckDB's message speaks of, or else of the first."""
        with self.file.explained():
            try:
                yield
            except duckdb.Error as error:
                with next((file for file in self.files if str(file.path) in str(error)), self.file).explained():
                    raise

    def before_query(self) -> None:
        for each in self.inner:
            each.before_query()

    def recover(self, error: duckdb.Error) -> bool:
        mended = []
        for each in self.inner:
            with each.explained():
                mended.append(each.recover(error))
        return any(mended)

    def ragged_rows(self) -> tuple[int, str]:
        return ragged_in(self.inner)

    def decimal_commas(self) -> set[int]:
        names = {each.names[column] for each in self.inner for column in each.decimal_commas()}
        return {column for column, name in enumerate(self.names) if name in names}

    def lacking(self, column: int) -> Sequence[str]:
        first = self.inner[0]
        return first.lacking(first.names.index(self.names[column])) if self.names[column] in first.names else ()

    def lines(self, places: Ints, rows: int) -> Ints:
        with self.inner[0].explained():
            return self.inner[0].lines(places, rows)

    def locate(self, row: int, column: int) -> tuple[str, str]:
        with self.inner[0].explained():
            return self.inner[0].locate(row, column)


def ragged_in(adapters: Sequence[Adapter]) -> tuple[int, str]:
    """`ragged_rows` of them all: the sum, and the first message."""
    total, first = 0, ""
    for each in adapters:
        with each.explained():
            count, message = each.ragged_rows()
        total, first = total + count, first or message
    return total, first
