"""An adapter with a column for each wanted item of a list, and for each wanted field of an object."""

import re
from contextlib import suppress
from typing import Any

import duckdb

from tui_calib.data.names import words
from tui_calib.errors import CalibrationError
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.extended import Computed, Extended
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.guessing import hints
from tui_calib.reading.nested import harness, lists
from tui_calib.reading.nested.members import Member, Wanted, is_object_type, wanted_members
from tui_calib.reading.nested.names import item_name
from tui_calib.reading.query.cells import is_missing
from tui_calib.text import quoted

_GLANCED_ROWS = 50
"""A tool writes all of its cells alike, so these need only outlast a few empty ones."""
_WIDE = 100
"""In a table with more columns, those that are numbered are features or classes, and hold no lists."""
_TOO_LONG = "list past the limit"
"""The error with which a query stops at the first such list."""
_HOLDS_MEMBERS = re.compile(r"\s*(\w*\(|\[|\{)")


def with_members(adapter: Adapter, reading: Reading) -> Adapter:
    """The adapter itself, unless its cells hold lists or fields that are wanted."""
    wanted = Wanted(reading)
    columns = _glance(adapter, wanted)
    log = any(member.name == "filtered_resps" and harness.is_log(adapter.names, member.sample) for member in columns)
    members = [
        member for member in wanted_members(columns, wanted) if member.name not in adapter.names or member.is_list
    ]
    if log:
        members = [member for member in members if wanted.names(member.name)]
    return Unpacked(adapter, members, wanted, harness_log=log) if members or log else adapter


def _glance(adapter: Adapter, wanted: Wanted) -> list[Member]:
    """The columns whose first cells may hold lists or objects."""
    names, types = adapter.names, adapter.scan_types

    def worth_a_look(name: str, sql_type: str) -> bool:
        if sql_type not in ("VARCHAR", "JSON") and not sql_type.endswith("]") and not is_object_type(sql_type):
            return False
        numbered = len(names) > _WIDE and re.search(r"\d", name)
        return not (numbered or words(name) & hints.FEATURES) or wanted.names(name)

    places = [at for at, name in enumerate(names) if worth_a_look(name, types[at])][:_WIDE]
    select = ", ".join(
        f"to_json(__{at})::VARCHAR" if is_object_type(types[at]) else f"__{at}::VARCHAR" for at in places
    )
    rows = []
    # A file that cannot be read is explained by the first query that needs its rows.
    with suppress(duckdb.Error):
        rows = adapter.rows(select, f"LIMIT {_GLANCED_ROWS}") if places else []
    samples = [tuple(cell for cell in column if not is_missing(cell)) for column in zip(*rows, strict=True)]
    return [
        Member(names[at], at, f"__{at}", types[at], sample)
        for at, sample in zip(places, samples, strict=False)
        if any(map(_HOLDS_MEMBERS.match, sample))
    ]


class Unpacked(Extended):
    """A name that the file has for a column of its own stays with that."""

    def __init__(self, adapter: Adapter, members: list[Member], wanted: Wanted, *, harness_log: bool) -> None:
        self._lists: list[str] = []
        self._found: list[Computed] = []
        self._adapter, self._wanted = adapter, wanted
        for member in members:
            self._found.append(Computed(member.name, member.sql, [member.column]))
            if member.is_list:
                self._add_list(member.name, member.numbers_sql, member.column)
        if harness_log:
            self._add_choices()
        added = {each.name: each for each in self._found if each.name not in adapter.names}
        super().__init__(adapter, [*added.values()], self._lists)
        if len(adapter.names) <= (adapter.columns_per_pass or 0):
            # Each pass would decode the whole list again.
            self.columns_per_pass = None

    def _summary(self, select: str) -> tuple[Any, ...]:
        with self._adapter.explained():
            return self._adapter.rows(select)[0]

    def _add_list(self, name: str, numbers: str, column: int) -> None:
        too_long = f"error('{_TOO_LONG}')"
        checked = f"[CASE WHEN n > {lists.MAX_LENGTH} THEN {too_long} ELSE n END FOR n IN [len({numbers})]][1]"
        with self._adapter.explained():
            try:
                longest = self._adapter.rows(f"max({checked})")[0][0] or 0
            except duckdb.Error as error:
                if _TOO_LONG not in str(error):
                    raise
                if not self._wanted.names(name):
                    return
                raise CalibrationError(
                    f"{self._adapter.file.source.name}: {quoted(name)} holds a list of over {lists.MAX_LENGTH:,} "
                    "numbers, which is the limit. Save a score for each class, or the top one with its class."
                ) from None
        values = f"__list{len(self._lists)}"
        self._lists.append(f"{numbers} AS {values}")
        for position in range(max(longest, min(self._wanted.least_length(name), lists.MAX_LENGTH))):
            item = Computed(item_name(name, position), lists.item_sql(values, position), [column], "DOUBLE")
            self._found.append(item)

    def _add_choices(self) -> None:
        names = self._adapter.names
        scores = harness.scores_sql(names)
        self._add_list(harness.SCORES, scores, names.index("filtered_resps"))
        label = harness.label_sql(names, scores, self._summary, self._adapter.file.source.name)
        self._found.append(Computed(harness.LABEL, label, [names.index("target")]))
