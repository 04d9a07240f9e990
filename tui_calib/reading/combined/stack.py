"""Tables one below the other, with their columns matched by name."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise

import duckdb
import numpy as np

from tui_calib.data.names import folded
from tui_calib.numerics import Ints
from tui_calib.reading.combined.wrapper import Wrapper, ragged_in
from tui_calib.reading.formats.adapter import Adapter, Piece
from tui_calib.reading.formats.delimited import Delimited, rejecting_paths
from tui_calib.reading.query.cells import literal

_INTEGER = re.compile(r"U?(TINY|SMALL|BIG)?INT(EGER)?")
_FLOAT = re.compile(r"FLOAT|DOUBLE")
_SAMPLED_TABLES = 100
"""A pass costs about a millisecond for each file. This many miss a twentieth of the rows under once in 100 tables."""

Constants = Mapping[str, str | None]
"""Further columns, each with one text for all the rows of a table. A column of the table's own comes before these."""


class Stack(Wrapper):
    """The rows of the first table, then those of the second, and so on. A column that a table lacks is NULL there.

    Neighbours that are laid out alike form a run, which DuckDB reads in one call. It keeps the order of a list of
    files, and that of UNION ALL.
    """

    def __init__(self, tables: Sequence[Adapter], constants: Sequence[Constants]) -> None:
        self._given = constants
        super().__init__(*tables)

    def read_names(self) -> tuple[str, ...]:
        layouts = dict.fromkeys([*(table.names for table in self.inner), *map(tuple, self._given)])
        names, self._places = _matched(layouts)
        self._constants = [
            {column: given[name] for name, column in zip(given, self._places[tuple(given)], strict=True)}
            for given in self._given
        ]
        found = self._types_by_column(len(names))
        self.types = [_common_type(each) for each in found] if all(table.types for table in self.inner) else ()
        self._has_integers = {at for at, each in enumerate(found) if any(map(_INTEGER.fullmatch, each))}
        return names

    def _types_by_column(self, width: int) -> list[set[str]]:
        found: list[set[str]] = [set() for _ in range(width)]
        for names, types in {(table.names, tuple(table.types)) for table in self.inner}:
            for column, each in zip(self._places[names], types, strict=False):
                found[column].add(each)
        for table, constants in zip(self.inner, self._constants, strict=True):
            for column in constants.keys() - self._places[table.names]:
                found[column].add("VARCHAR")
        return found

    @property
    def header(self) -> tuple[str, ...]:
        first = self.inner[0].header
        return (*first, *self.names[len(first) :])

    @cached_property
    def _runs(self) -> list[list[int]]:
        def reader(at: int) -> object:
            table = self.inner[at]
            scan, path = table.scan, literal(str(table.file.path))
            takes_a_list = scan.startswith("read_") and scan.count(path) == 1
            return (table.names, tuple(table.types), scan.replace(path, "")) if takes_a_list else at

        return [list(run) for _, run in groupby(range(len(self.inner)), reader)]

    def _union(self, runs: list[list[int]], *, numbered: bool = False) -> str:
        """If `numbered`, the last column is `__table`, the position of a row's table. That needs whole runs."""
        selects = []
        for run in runs:
            first = self.inner[run[0]]
            scan, within = first.scan, "0"
            if len(run) > 1:
                paths = ", ".join(literal(str(self.inner[at].file.path)) for at in run)
                scan, within = scan.replace(literal(str(first.file.path)), f"[{paths}]"), "file_index::BIGINT"
            own = dict(zip(self._places[first.names], first.aliases, strict=True))
            for column, kind in zip(self._places[first.names], first.types, strict=False):
                if column in self._has_integers and _FLOAT.fullmatch(kind):
                    own[column] = _without_point(own[column])
            cells = [own.get(column) or self._constant(run, column, within) for column in range(len(self.names))]
            typed = enumerate(zip(cells, self.scan_types, strict=True))
            columns = [f"{cell}::{kind} AS __c{at}" for at, (cell, kind) in typed]
            selects.append(f"SELECT {', '.join(columns + [f'{run[0]} + {within}'] * numbered)} FROM {scan}")
        return f"({' UNION ALL '.join(selects)}) AS stack({', '.join(self.aliases + ['__table'] * numbered)})"

    def _constant(self, run: list[int], column: int, within: str) -> str:
        values = ["NULL" if (text := self._constants[at].get(column)) is None else literal(text) for at in run]
        return f"({values[0]})" if len(set(values)) == 1 else f"([{', '.join(values)}][{within} + 1])"

    @cached_property
    def scan(self) -> str:
        return self._union(self._runs)

    @property
    def sample_scan(self) -> str:
        """Some of the tables, drawn by their files' sizes. A regular step could fall in with the folders' pattern."""
        if len(self.inner) <= _SAMPLED_TABLES:
            return self.scan
        sizes = np.array([table.file.source.file.stat().st_size + 1 for table in self.inner])
        drawn = set(np.random.default_rng(0).choice(len(sizes), _SAMPLED_TABLES, replace=False, p=sizes / sizes.sum()))
        return self._union([some for run in self._runs if (some := [at for at in run if at in drawn])])

    def recover(self, error: duckdb.Error) -> bool:
        vars(self).pop("_runs", None)
        vars(self).pop("scan", None)
        return super().recover(error)

    def ragged_rows(self) -> tuple[int, str]:
        paths = rejecting_paths(self.database)
        return ragged_in([each for each in self.inner if type(each) is not Delimited or str(each.file.path) in paths])

    def decimal_commas(self) -> set[int]:
        leaders = (self.inner[run[0]] for run in self._runs)
        return {self._places[table.names][column] for table in leaders for column in table.decimal_commas()}

    @cached_property
    def _sizes(self) -> list[int]:
        query = f"SELECT __table, count(*) FROM {self._union(self._runs, numbered=True)} GROUP BY 1"
        counts = dict(self.database.execute(query).fetchall())
        return [counts.get(at, 0) for at in range(len(self.inner))]

    def file_rows(self) -> list[tuple[str, int]]:
        tables = zip(self.inner, self._sizes, strict=True)
        return [file for table, rows in tables for file in table.file_rows() or [(table.file.source.name, rows)]]

    def pieces(self) -> list[Piece]:
        tables = zip(self.inner, self._constants, strict=True)
        return [Piece(table, self._places[table.names], constants) for table, constants in tables]

    def lacking(self, column: int) -> Sequence[str]:
        found: list[str] = []
        own_columns = {names: places.index(column) for names, places in self._places.items() if column in places}
        for at, table in enumerate(self.inner):
            if table.names in own_columns:
                found += table.lacking(own_columns[table.names])
            elif column not in self._constants[at] and self._sizes[at]:
                found.append(table.file.source.name)
        return found

    def lines(self, places: Ints, rows: int) -> Ints:
        starts, found = [0, *accumulate(self._sizes)], np.zeros(len(places), np.int64)
        for at, (first, end) in enumerate(pairwise(np.searchsorted(places, starts))):
            if first < end:
                with self.inner[at].explained():
                    found[first:end] = self.inner[at].lines(places[first:end] - starts[at], self._sizes[at])
        return found

    def locate(self, row: int, column: int) -> tuple[str, str]:
        starts = [0, *accumulate(self._sizes)]
        at = bisect_right(starts, row) - 1
        table, places = self.inner[at], self._places[self.inner[at].names]
        with table.explained():
            where, text = table.locate(row - starts[at], places.index(column) if column in places else 0)
        return where, text if column in places else self._constants[at].get(column) or ""


def _matched(layouts: Collection[tuple[str, ...]]) -> tuple[tuple[str, ...], dict[tuple[str, ...], list[int]]]:
    """All names in order of first appearance, and for each layout its columns' places among them.

    Case is ignored, except in a name that some layout has in two cases. A repeated name is matched in order.
    """
    exact = {name for names in layouts for name, count in Counter(map(folded, set(names))).items() if count > 1}
    columns: dict[tuple[str, int], int] = {}
    every: list[str] = []
    places: dict[tuple[str, ...], list[int]] = {}
    for names in layouts:
        seen: Counter[str] = Counter()
        places[names] = []
        for name in names:
            key = name if folded(name) in exact else folded(name)
            seen[key] += 1
            if (key, seen[key]) not in columns:
                columns[key, seen[key]] = len(every)
                every.append(name)
            places[names].append(columns[key, seen[key]])
    return tuple(every), places


def _common_type(types: set[str]) -> str:
    """A type that holds every value of them all. No number does for long ids beside fractions, so those are text."""
    kinds = types - {'"NULL"'} or types
    if len(kinds) == 1:
        return next(iter(kinds))
    if all(map(_INTEGER.fullmatch, kinds)):
        return "HUGEINT" if "UBIGINT" in kinds else "BIGINT"
    return "DOUBLE" if all(map(_FLOAT.fullmatch, kinds)) else "VARCHAR"


def _without_point(number: str) -> str:
    """SQL for a float's text in which 7.0 is 7, as in the files where no gap made the column one of floats."""
    whole = f"CASE WHEN {number} = trunc({number}) THEN try_cast({number} AS BIGINT) END"
    return f"coalesce({whole}::VARCHAR, {number}::VARCHAR)"
