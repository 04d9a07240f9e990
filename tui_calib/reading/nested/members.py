"""Which lists and fields of a table become columns. A few rows decide, so one that is not wanted costs no pass."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from tui_calib.data.names import words
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing import hints
from tui_calib.reading.nested import lists
from tui_calib.reading.nested.names import item_name
from tui_calib.reading.query.cells import is_missing, literal, to_number

_MOST_DEPTH = 6
"""Deeper than any tool nests a model's output."""
_MOST_FIELDS = lists.MAX_LENGTH
_NUMERIC_LIST = re.compile(r"(DOUBLE|FLOAT|U?\w*INT(EGER)?|DECIMAL\(\d+,\s*\d+\))\[\d*\]")
_SUM_SLACK = 0.02
"""Probabilities that are rounded to two places still sum this near to 1."""


@dataclass(frozen=True)
class Member:
    """A column of the file, or a field within one, with some of its cells as text. `sql` gives its value."""

    name: str
    column: int
    sql: str
    type: str
    sample: tuple[str, ...]

    @property
    def is_list(self) -> bool:
        return 2 * sum(map(lists.is_list, self.sample)) > len(self.sample)

    @property
    def numbers_sql(self) -> str:
        """A list's cells as DOUBLE[]."""
        typed = _NUMERIC_LIST.fullmatch(self.type)
        return f"{self.sql}::DOUBLE[]" if typed else lists.list_sql(f"{self.sql}::VARCHAR")

    def first_item(self) -> "Member":
        """Of a list of words or of objects."""
        text = f"to_json({self.sql})::VARCHAR" if is_object_type(self.type) else f"{self.sql}::VARCHAR"
        sample = tuple(found[0] for cell in self.sample if (found := re.search(r"\{[^{}]*\}", cell)))
        return Member(item_name(self.name, 0), self.column, f"(try_cast({text} AS VARCHAR[]))[1]", "VARCHAR", sample)

    def fields(self) -> Iterator["Member"]:
        """The fields that the sampled objects have."""
        objects = [found for cell in self.sample if (found := _object(cell))]
        for key in list(dict.fromkeys(key for each in objects for key in each))[:_MOST_FIELDS]:
            values = [each[key] for each in objects if each.get(key) is not None]
            sample = tuple(value if isinstance(value, str) else json.dumps(value) for value in values)
            pointer = literal("/" + key.replace("~", "~0").replace("/", "~1"))
            whole = f"to_json({self.sql})" if is_object_type(self.type) else f"try_cast({self.sql}::VARCHAR AS JSON)"
            yield Member(
                f"{self.name}.{key}", self.column, f"json_extract_string({whole}, {pointer})", "VARCHAR", sample
            )


def is_object_type(sql_type: str) -> bool:
    return sql_type.startswith(("STRUCT", "MAP")) and sql_type.endswith((")", ")[]"))


def _object(cell: str) -> dict[str, Any] | None:
    if not cell.lstrip().startswith("{") or lists.is_vector(cell):
        return None
    try:
        found: dict[str, Any] = json.loads(cell)
    except (ValueError, RecursionError):
        return None
    return found


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        for each in value:
            yield from _texts(each)


class Wanted:
    """What a reading names: in an option that takes columns, or in its condition."""

    def __init__(self, reading: Reading) -> None:
        self._given = [
            text.casefold() for text in _texts(astuple(replace(reading, ignore=()))) if text != reading.where
        ]
        self._where = (reading.where or "").casefold()

    def names(self, name: str) -> bool:
        """Whether it names this column, an item of it, or a pattern that reaches inside a cell to it."""
        name = name.casefold()
        prefixes = tuple(text[:-1] for text in self._given if text.endswith("*") and "." in text)
        given = any(text == name or text.startswith((name + "[", name + "=")) for text in self._given)
        return given or name.startswith(prefixes) or f'"{name}"' in self._where or f'"{name}[' in self._where

    def least_length(self, name: str) -> int:
        """One more than the last item of this list that it names."""
        pattern = re.escape(name.casefold()) + r"\[(\d{1,4})\]"
        return max((int(found[1]) + 1 for text in self._given if (found := re.match(pattern, text))), default=0)


def wanted_members(columns: Sequence[Member], wanted: Wanted) -> list[Member]:
    """The lists and fields that are named, and those that may be a model's scores or their label."""
    found: list[Member] = []

    def visit(member: Member, depth: int, *, named: bool) -> None:
        own, before = words(member.name), len(found)
        if member.is_list:
            guessed = not own & hints.FEATURES and (own & hints.CLASS_SCORES or _adds_up(member))
            found.extend([member] if named or guessed else [])
            return
        if wanted.least_length(member.name):
            first = member.first_item()
            visit(first, depth + 1, named=wanted.names(first.name))
            return
        for field in member.fields() if depth < _MOST_DEPTH else ():
            visit(field, depth + 1, named=named or wanted.names(field.name))
        leaf = words(member.name.rpartition(".")[2])
        scores = own & hints.SCORE and not own & hints.FEATURES and all(np.isfinite(_numbers(member.sample)))
        if depth and (named or (len(found) == before and member.sample and (scores or leaf & hints.TRUTH))):
            found.append(member)

    for column in columns:
        visit(column, 0, named=wanted.names(column.name))
    return found


def _numbers(cells: Sequence[str]) -> list[float]:
    return [to_number(cell) for cell in cells if not is_missing(cell)]


def _adds_up(member: Member) -> bool:
    """Whether the lists are shares of 1, whatever their name. One-hot lists are not a model's."""
    rows = (_numbers(re.findall(r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?", cell)) for cell in member.sample)
    return all(len(row) > 1 and min(row) >= 0 and abs(sum(row) - 1) < _SUM_SLACK for row in rows) and any(
        re.search(r"\.\d*[1-9]", cell) for cell in member.sample
    )
