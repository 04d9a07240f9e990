"""Files that each hold a model's scores for the same cases, as one table. The first gives the rows and their order."""

import re
from collections.abc import Sequence

from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, CalibrationError
from tui_calib.reading.combined.partners import Partners
from tui_calib.reading.combined.wrapper import Wrapper
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.guessing import hints
from tui_calib.text import plural, quoted


def in_file(name: str, at: int) -> str:
    """What a column of the first file is called in the file at this position."""
    return f"#{at + 1} {name}" if at else name


def own_name(name: str) -> str:
    """What the column is called in its own file."""
    return re.sub(r"^#\d+ ", "", name)


class SideBySide(Wrapper):
    """Rows are paired by the key `on`, or by position. A row that a later file lacks has NULL in its columns."""

    def __init__(self, tables: Sequence[Adapter], on: str | None) -> None:
        first, *others = tables
        self.partners = [
            Partners(Wrapper(first, each), on, (first.file.source.name, each.file.source.name)) for each in others
        ]
        self._columns = [(at, column) for at, each in enumerate(tables) for column in range(len(each.names))]
        super().__init__(*tables)
        if any(each.types for each in tables):
            self.types = [tables[at].types[column] if tables[at].types else "VARCHAR" for at, column in self._columns]
        for at, pair in enumerate(self.partners, 1):
            self._check(at, pair)

    def _check(self, at: int, pair: Partners) -> None:
        found = int((pair.of_rows >= 0).sum())
        if not found:
            raise CalibrationError(
                f"No {quoted(pair.on or '')} of {pair.names[0]} is in {pair.names[1]}. {pair.near_miss}"
            )
        if spare := pair.labels - found:
            self.warnings = [
                *self.warnings,
                f"Left out: {plural(spare, 'row')} of {pair.names[1]} that {pair.names[0]} lacks.",
            ]
        for name in self.inner[0].names if pair.on is None else ():
            if words(name) & hints.ID and self.differs(name, at):
                raise CalibrationError(
                    f"Rows are paired by position, but {quoted(name)} differs between {' and '.join(pair.names)}.",
                    [Answer("If it is their key", {"on": name})],
                )

    def differs(self, name: str, at: int) -> bool:
        """Whether some pair of rows holds two values in this column of the first file and of that at this position."""
        ours, theirs = ([*map(folded, each.names)] for each in (self.inner[0], self.inner[at]))
        if folded(name) not in ours or folded(name) not in theirs:
            return False
        a, b = (f"trim({side}.__{names.index(folded(name))}::VARCHAR)" for side, names in (("s", ours), ("l", theirs)))
        unlike = f"{a} <> {b} AND coalesce(try_cast({a} AS DOUBLE) <> try_cast({b} AS DOUBLE), true)"
        return bool(self.partners[at - 1].rows(f"SELECT 1 FROM {{joined}} WHERE {unlike} LIMIT 1"))

    def read_names(self) -> tuple[str, ...]:
        return tuple(in_file(self.inner[at].names[column], at) for at, column in self._columns)

    @property
    def header(self) -> tuple[str, ...]:
        return self.inner[0].header

    @property
    def scan(self) -> str:
        joins = (
            f"LEFT JOIN {pair.side(1, f't{at}')} ON t0.key = t{at}.key" for at, pair in enumerate(self.partners, 1)
        )
        select = ", ".join(f"t{at}.__{column} AS __{place}" for place, (at, column) in enumerate(self._columns))
        return f"(SELECT {select} FROM {self.partners[0].side(0, 't0')} {' '.join(joins)} ORDER BY t0.n)"

    def decimal_commas(self) -> set[int]:
        commas = [each.decimal_commas() for each in self.inner]
        return {place for place, (at, column) in enumerate(self._columns) if column in commas[at]}

    def locate(self, row: int, column: int) -> tuple[str, str]:
        at, own = self._columns[column]
        with self.inner[at].explained():
            return self.inner[at].locate(max(int(self.partners[at - 1].of_rows[row]), 0) if at else row, own)
