"""The base of an adapter whose rows are a query over other adapters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tui_calib.errors import CalibrationError
from tui_calib.numerics import Ints
from tui_calib.reading.formats.adapter import Adapter, Piece
from tui_calib.reading.formats.file import File
from tui_calib.reading.query.database import first_line
from tui_calib.text import listing


class Wrapper(Adapter):
    """A subclass gives its columns: `read_names`, `scan`, `types`, `decimal_commas`, `lacking` and `locate`.

    Its rows and its header are those of the first of the `inner` adapters, unless it says otherwise. All of them share
    its `database` once that is first used. Their scans can change in `recover`, so `scan` must ask for them each time.
    """

    def __init__(self, *inner: Adapter) -> None:
        self.inner = inner
        self.columns_per_pass = min(filter(None, (each.columns_per_pass for each in inner)), default=None)
        self.warnings = [warning for each in inner for warning in each.warnings]
        super().__init__(inner[0].file)

    @staticmethod
    def recognises(file: File) -> bool:
        return False

    @property
    def header(self) -> tuple[str, ...]:
        return self.inner[0].header

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(path for each in self.inner for path in each.paths)

    @property
    def files(self) -> tuple[File, ...]:
        return tuple(file for each in self.inner for file in each.files)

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
        """In the name of the file that DuckDB's message speaks of, if any."""
        with self.file.explained():
            try:
                yield
            except duckdb.Error as error:
                named = [file for file in self.files if str(file.path) in str(error)]
                if not named and len(self.files) > 1:
                    names = listing((file.source.name for file in self.files), 3)
                    raise CalibrationError(f"Cannot read one of {names}: {first_line(error)}") from error
                with next(iter(named), self.file).explained():
                    raise

    def recover(self, error: duckdb.Error) -> bool:
        mended = []
        for each in self.inner:
            with each.explained():
                mended.append(each.recover(error))
        return any(mended)

    def ragged_rows(self) -> tuple[int, str]:
        return ragged_in(self.inner)

    def lines(self, places: Ints, rows: int) -> Ints:
        with self.inner[0].explained():
            return self.inner[0].lines(places, rows)


def ragged_in(adapters: Sequence[Adapter]) -> tuple[int, str]:
    """`ragged_rows` of them all: the sum, and the first message."""
    total, first = 0, ""
    for each in adapters:
        with each.explained():
            count, message = each.ragged_rows()
        total, first = total + count, first or message
    return total, first
