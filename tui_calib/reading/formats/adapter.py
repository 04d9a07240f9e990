"""What a `Table` needs of a file format."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import duckdb

from tui_calib.numerics import Ints
from tui_calib.reading.formats.file import File
from tui_calib.reading.query.database import connect, forget_rejects

MAX_COLUMNS = 5000
"""Room for two models of the most classes that are read."""
T = TypeVar("T")
A = TypeVar("A", bound="Adapter")


class Piece(NamedTuple):
    """One file of a table: the `places` of its columns in that table, and the further columns that its folders give."""

    adapter: "Adapter"
    places: Sequence[int]
    constants: Mapping[int, str | None]


class Adapter(ABC):
    """One file's rows, as SQL. A format gives `recognises`, `read_names` and `scan`; the rest have defaults.

    Column i is `__i` in SQL, so that no name from the file is ever part of a query.
    """

    types: Sequence[str] = ()
    """The columns' SQL types, where the format has any. Without them, every column of `scan` is VARCHAR."""
    columns_per_pass: int | None = None
    """The most columns that one query should read, where memory grows with their number."""
    warnings: Sequence[str] = ()
    """What the user should know of how the table was put together."""
    inner: Sequence["Adapter"] = ()
    """The adapters that its rows are a query over. A format has none."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.names = self.read_names()

    @staticmethod
    @abstractmethod
    def recognises(file: File) -> bool:
        """Whether the file is of this format, by its first bytes: a pipe has no name to go by."""

    @abstractmethod
    def read_names(self) -> tuple[str, ...]:
        """Open the file, and give its columns' names."""

    @property
    @abstractmethod
    def scan(self) -> str:
        """The rows for a FROM clause, with `aliases` for columns.

        Every query must find the same rows in the same order, since a row is known by its position.
        A scan that joins or groups must therefore end in ORDER BY.
        """

    @property
    def sample_scan(self) -> str:
        """Rows that can stand for those of `scan` in a sample, where these are much quicker to read."""
        return self.scan

    @property
    def paths(self) -> tuple[Path, ...]:
        """The only files that `database` can open."""
        return (self.file.source.file, self.file.copy)

    @cached_property
    def database(self) -> duckdb.DuckDBPyConnection:
        shared = self.file.database if set(self.paths) <= {self.file.source.file, self.file.copy} else None
        self.attach(database := shared or connect(*self.paths))
        return database

    def attach(self, database: duckdb.DuckDBPyConnection) -> None:
        """Go on with this connection, which other adapters may share.

        A `scan` that needs anything registered or created does that here, under a name of this adapter's own.
        """
        self.database = database

    @property
    def files(self) -> tuple[File, ...]:
        return (self.file,)

    def layers(self, kind: type[A]) -> list[A]:
        """The adapters of this class that it is, or is made of, in the order of their rows."""
        return [self] if isinstance(self, kind) else [found for each in self.inner for found in each.layers(kind)]

    @property
    def is_stacked(self) -> bool:
        """Whether its rows come from several files, one below the other."""
        return len(self.pieces()) > 1

    def file_rows(self) -> list[tuple[str, int]]:
        """If it `is_stacked`, the name of each of those files and its number of rows, in order."""
        return []

    def pieces(self) -> list[Piece]:
        """The files whose rows, one below the other, are these."""
        return [Piece(self, range(len(self.names)), {})]

    def explained(self) -> AbstractContextManager[None]:
        """Turns a failure to read the rows into a message."""
        return self.file.explained()

    @property
    def aliases(self) -> list[str]:
        return [f"__{index}" for index in range(len(self.names))]

    @property
    def scan_types(self) -> Sequence[str]:
        return self.types or ["VARCHAR"] * len(self.names)

    @property
    def header(self) -> tuple[str, ...]:
        """The names as the file spells them, for writing them back."""
        return self.names

    def query(self, run: Callable[[duckdb.DuckDBPyConnection], T]) -> T:
        """`run` on the database, and once more if `recover` mends what stopped it. It must ask for `scan` itself."""

        def attempt() -> T:
            forget_rejects(self.database)
            return run(self.database)

        try:
            return attempt()
        except duckdb.Error as error:
            if not self.recover(error):
                raise
            return attempt()

    def rows(self, select: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.query(lambda database: database.execute(f"SELECT {select} FROM {self.scan} {rest}").fetchall())

    def recover(self, error: duckdb.Error) -> bool:
        """Mend the cause of a failed query, if that can be done, and say whether to try it again."""
        return False

    def ragged_rows(self) -> tuple[int, str]:
        """How many rows the last whole pass skipped for their number of cells, and a message on the first."""
        return 0, ""

    def alike(self, file: File) -> "Adapter | None":
        """An adapter for a file with the same first line, if that is quicker than opening it."""
        return None

    def moved_to(self, file: File) -> Self:
        """An adapter for a file that is known to be laid out as this one is."""
        moved = copy.copy(self)
        moved.file = file
        return moved

    def loss(self) -> str:
        """A message if `scan` does not give some cell as the file holds it, so that it cannot be passed on."""
        return ""

    def decimal_commas(self) -> set[int]:
        """The columns whose first rows, in any of the files, have a comma that can only be a decimal mark."""
        return set()

    def lacking(self, column: int) -> Sequence[str]:
        """The names of the files that have rows but not this column, which is NULL there."""
        return ()

    def lines(self, places: Ints, rows: int) -> Ints:
        """Where each of these rising places, among its `rows` rows, starts for someone who opens its file.

        That is a line of text, or else the row's number from 1. It is 0 where it cannot be told.
        """
        return places + 1

    def locate(self, row: int, column: int) -> tuple[str, str]:
        """Where a cell is, in the terms of someone who opens the file, and its text."""
        query = f"SELECT __{column}::VARCHAR FROM {self.scan} LIMIT 1 OFFSET {row}"
        return f"{self.file.source.name}, row {row + 1}", self.database.execute(query).fetchall()[0][0] or ""
