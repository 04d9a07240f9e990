"""Files that each hold a model's scores for the same cases, as one table. The first gives the rows and their order."""

import re
from collections.abc import Sequence

from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, CalibrationError
from tui_calib.reading.combined.paired import Column, Paired
from tui_calib.reading.combined.partners import Partners
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.guessing import hints
from tui_calib.text import plural, quoted


def in_file(name: str, at: int) -> str:
    """What a column of the first file is called in the file at this position."""
    return f"#{at + 1} {name}" if at else name


def own_name(name: str) -> str:
    """What the column is called in its own file."""
    return re.sub(r"^#\d+ ", "", name)


class SideBySide(Paired):
    def __init__(self, tables: Sequence[Adapter], on: str | None) -> None:
        super().__init__(tables, on, [each.file.source.name for each in tables])
        for at, pair in self.pairs.items():
            self._check(at, pair)

    def _named(self, every: list[Column]) -> list[Column]:
        return [column._replace(name=in_file(column.name, column.side)) for column in every]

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
        return bool(self.pairs[at].rows(f"SELECT 1 FROM {{joined}} WHERE {unlike} LIMIT 1"))
