"""Whole columns as arrays, in one pass over the file, and the rows that cannot be used."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.names import spelling
from tui_calib.data.predictions import Levels
from tui_calib.errors import CalibrationError, InvalidRowsError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask, look_up
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.query import cells
from tui_calib.reading.query.dates import seconds_sql
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import condition
from tui_calib.text import quoted

MAX_LEVELS = 5000
"""Above the most classes that are read, and within the 16 bits that a level's code has."""
FEW_LEVELS = 4
"""Up to this many, comparing every row with each level is quicker than looking its own up."""
_UNSEEN = -2
"""The code of a value that the query was not told to expect."""
_BLOCK_COLUMNS = 64
"""Enough columns for a row of a block to fill whole cache lines, and a small part of a wide matrix."""


class Columns:
    """Ask for columns with `want_…`, then `read` once, then take each by the key that asking gave.

    Every array comes from one call of `Table.arrays`, so position i is the same row in all of them.
    """

    def __init__(self, table: Table, where: str | None) -> None:
        self.table = table
        self._expressions: list[str] = []
        self._levels: dict[int, tuple[int, list[str]]] = {}
        self._optional: set[int] = set()
        self.overflowing: set[int] = set()
        """The keys of `optional` columns that had too many levels to be read."""
        self._where = None if where is None else condition(table, where)
        self.filtered_as_text = set(self._where.text if self._where else ())
        self._checks: list[tuple[str, int, int, str]] = []
        for role, own in (("where", self._where), ("event", table.event and table.event[1])):
            self._checks += [(role, at, self.want_numbers(at), "a number") for at in (own.numeric if own else ())]
            for at, form in own.dates.items() if own else ():
                self._checks.append((role, at, self.want_seconds(at, form), "a date like the others"))
        self._arrays: dict[int, NDArray[Any]] = {}
        self._faults: list[tuple[int, Callable[[int], str]]] = []

    def profile(self, column: int) -> Profile:
        return Profile(column, self.table.names[column], self.table.head[column])

    def _want(self, expression: str) -> int:
        self._expressions.append(expression)
        return len(self._expressions) - 1

    def want_numbers(self, column: int, *, percent: bool = False) -> int:
        return self._want(self.table.number(column, percent=percent))

    def want_seconds(self, column: int, form: str | None = None) -> int:
        return self._want(seconds_sql(self.table.text(column), form))

    def want_identities(self, column: int) -> int:
        """A hash of each cell, or 0 where it is missing."""
        text = self.table.text(column)
        return self._want(f"CASE WHEN {cells.missing_sql(text)} THEN 0 ELSE hash(trim({text})) END")

    def want_short_hashes(self, column: int) -> int:
        """As `want_identities`, in half the memory. Of ten million ids, one in 400 then shares its hash."""
        text = self.table.text(column)
        # Most ids are longer than any word for a missing value, and skipping that test saves a third of the read.
        long, hashed = f"strlen({text}) > {max(map(len, cells.MISSING))}", f"(hash({text}) >> 32)::UINTEGER"
        return self._want(
            f"CASE WHEN {long} THEN {hashed} WHEN {cells.missing_sql(text)} THEN 0::UINTEGER ELSE {hashed} END"
        )

    def want_levels(self, column: int, *, optional: bool = False) -> int:
        """A code for each cell, so that the column's text never has to reach Python."""
        key = self._want("")
        if optional:
            self._optional.add(key)
        self._expect(key, column, {cell for cell in self.table.head[column] if cell is not None})
        seen, rows = len(self._levels[key][1]), len(self.table.head[column])
        if rows == self.table.sample_size and (seen <= 2 or 2 * seen > rows):
            # More values will come if the first rows have one (a sorted file, a rare event) or hardly repeat any.
            self._expect_all(key)
        return key

    def _expect(self, key: int, column: int, values: set[str]) -> None:
        text, names = self.table.text(column), sorted(value for value in values | {""} if "\0" not in value)
        if len(names) <= FEW_LEVELS:
            cases = " ".join(f"WHEN {cells.literal(name)} THEN {code}" for code, name in enumerate(names))
            known = f"CASE {text} {cases} END"
        else:
            known = f"enum_code(try_cast({text} AS ENUM({', '.join(map(cells.literal, names))})))"
        other = f"CASE WHEN {text} IS NULL THEN 0 ELSE {_UNSEEN} END"
        self._expressions[key] = f"coalesce(({known})::SMALLINT, {other}::SMALLINT)"
        self._levels[key] = column, names

    def _expect_all(self, key: int) -> None:
        column = self._levels[key][0]
        found = self.table.distinct(column, MAX_LEVELS)
        if found is None and key in self._optional:
            self.overflowing.add(key)
            self._expressions[key] = "0::SMALLINT"
            return
        if found is None:
            name = quoted(self.table.names[column])
            raise CalibrationError(f"{name} has over {MAX_LEVELS:,} distinct values: too many to be categories.")
        self._expect(key, column, found)

    def read(self) -> None:
        arrays = self.table.arrays(self._expressions, self._where)
        if unseen := [key for key in self._levels if arrays[key].min(initial=0) == _UNSEEN]:
            # The first rows lacked some value, as in a sorted file. All columns are read again, not that one alone.
            arrays.clear()
            for key in unseen:
                self._expect_all(key)
            arrays = self.table.arrays(self._expressions, self._where)
        self._arrays = dict(enumerate(arrays))
        self.ragged, self._first_ragged = self.table.ragged_rows()
        rows = len(self._arrays[0])
        if not rows and not self.ragged:
            raise CalibrationError(f"{self.table.source.name} has a header but no rows.")
        self.kept: Mask = np.ones(rows, np.bool_) if self._where is None else self._arrays.pop(len(self._expressions))
        self.invalid: Mask = np.zeros(rows, np.bool_)
        self.spoiled: Mask = np.zeros(rows, np.bool_)
        """The invalid rows whose score cannot count either, as it can beside a bad label or time."""
        for role, column, key, what in self._checks:
            bad = np.isinf(self._arrays.pop(key))
            self.kept |= bad & (role == "where")
            self.reject(bad, column, f"is not {what}, as {option(role)} needs it to be")

    def has_levels(self, key: int) -> bool:
        return key in self._levels

    def texts(self, key: int) -> list[str]:
        """What the codes of a column of levels stand for."""
        return self._levels[key][1]

    def peek(self, key: int) -> NDArray[Any]:
        return self._arrays[key]

    def take(self, key: int) -> NDArray[Any]:
        return self._arrays.pop(key)

    def matrix(self, keys: list[int]) -> Floats:
        """The columns side by side. They are let go block by block, so that they are not held twice."""
        matrix = np.empty((len(self.kept), len(keys)))
        for start in range(0, len(keys), _BLOCK_COLUMNS):
            block = slice(start, start + _BLOCK_COLUMNS)
            matrix[:, block] = np.array([self.take(key) for key in keys[block]]).T
        return matrix

    def levels(
        self, key: int, *, spell: Callable[[str], str] = spelling, missing: Callable[[str], bool] = cells.is_missing
    ) -> Levels:
        """The column's distinct values among the kept rows. Those that `spell` makes alike are one."""
        codes, (column, names) = self.take(key), self._levels[key]
        name = self.table.names[column]
        if codes.min(initial=0) == _UNSEEN:
            self.reject(codes == _UNSEEN, column, "holds a NUL character")
            codes = np.maximum(codes, 0)
        used = np.zeros(len(names), np.bool_)
        kept = codes if self._where is None else codes[self.kept]
        if len(names) <= FEW_LEVELS:
            used[:] = [(kept == code).any() for code in range(len(names))]
        else:
            used[kept] = True
        spelled = [spell(each) if seen and not missing(each) else None for each, seen in zip(names, used, strict=True)]
        index = {each: at for at, each in enumerate(dict.fromkeys(filter(None, spelled)))}
        recode: Ints = np.array([index.get(each or "", -1) for each in spelled], dtype=np.int16)
        return Levels(name, tuple(index), look_up(recode, codes))

    def reject(
        self, rows: Mask, column: int | Callable[[int], int], fault: str | Callable[[int], str], *, spoils: bool = True
    ) -> None:
        """Mark rows as invalid. The column and the fault may depend on the row."""
        if not rows.any() or not (rows := rows & self.kept).any():
            return
        self.invalid |= rows
        self.spoiled |= rows & spoils

        def message(row: int) -> str:
            place = self.table.place(row, column if isinstance(column, int) else column(row))
            return f"{place} {fault if isinstance(fault, str) else fault(row)}."

        self._faults.append((int(np.argmax(rows)), message))

    def settle(self, *, drop_invalid: bool) -> int:
        """How many rows are invalid. Unless they may be dropped, any is an error."""
        count = self.ragged + int(np.count_nonzero(self.invalid))
        if count and not drop_invalid:
            row, message = min(self._faults, key=lambda fault: fault[0], default=(0, lambda _: ""))
            raise InvalidRowsError(self._first_ragged or message(row), count)
        return count
