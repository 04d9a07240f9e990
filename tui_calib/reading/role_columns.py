"""The columns of a reading, found and read, by role."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from tui_calib.data.names import folded, spelling
from tui_calib.data.predictions import Levels
from tui_calib.data.scales import SCALES
from tui_calib.errors import UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Ints, Mask, look_up
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing import roles
from tui_calib.reading.guessing.design import Wanted, want_clues
from tui_calib.reading.query.cells import is_missing
from tui_calib.reading.query.columns import FEW_LEVELS, MAX_LEVELS, Columns
from tui_calib.reading.query.dates import are_local_dates, date_forms
from tui_calib.reading.query.shared_columns import SharedColumns
from tui_calib.reading.query.table import Table
from tui_calib.reading.segments.features import FeatureColumns, FeatureTypes
from tui_calib.text import quoted

MAX_CLASSES = 2000
"""Twice the classes of ImageNet."""
_MOST_PERIODS_IN_HEAD = 1000
"""A third of the first rows. With more distinct numbers there, a column of times is not searched for periods."""


class RoleColumns:
    """Making one reads the columns, unless they are `shared`: see `read_together`.

    `at` and `keys` give each single role's place in the table and in `columns`; `scores` and `score_keys` do so for
    the scores. `missing` gathers the rows that lack a value in any role that has been taken. `classes` has
    each multiclass model's columns, with their labels where those are given. No search may use the `taken` columns.
    """

    def __init__(
        self, table: Table, reading: Reading, shared: Columns | None = None, types: FeatureTypes | None = None
    ) -> None:
        self.table, self.reading = table, reading
        self.taken: Collection[int] = ()
        self.columns = columns = shared or Columns(table, reading.where)
        self.classes = [roles.class_columns(table, group) for group in roles.class_groups(reading.classes)]
        for group in self.classes:
            if not 2 <= len(group) <= MAX_CLASSES:
                several = " Each time it is given, it names one whole model." if len(self.classes) > 1 else ""
                raise UnclearColumnsError(
                    f"{option('classes')} takes 2 to {MAX_CLASSES:,} columns; got {len(group):,}.{several}"
                )
            for index, _ in group:
                table.require(index, option("classes"))
        self.scores = [index for group in self.classes for index, _ in group] or [
            table.find(name, option("score")) for name in reading.score
        ]
        self.at = {
            role: table.find(name, option(role)) for role in roles.SINGLE if (name := reading.column(role)) is not None
        }
        used = Counter([*self.scores, *(self.at[role] for role in ("label", "predicted") if role in self.at)])
        if (repeated := used.most_common(1)[0])[1] > 1:
            raise UnclearColumnsError(f"{quoted(table.names[repeated[0]])} is named twice among the scores and labels.")
        percent = reading.kind is not None and SCALES[reading.kind].in_percent
        self.score_keys = [columns.want_numbers(index, percent=percent) for index in self.scores]
        if shared is None:
            self.keys = {role: self._want(role, column) for role, column in self.at.items()}
            self.features, self.clues = self._want_others([self], types)
            columns.read()
            self._begin(columns)

    @classmethod
    def read_together(
        cls, table: Table, readings: Sequence[Reading], types: FeatureTypes | None = None
    ) -> list["RoleColumns"]:
        """For readings that differ only in their scores and labels. A column that they share is read once."""
        labels = {table.find(each.label or "", option("label")) for each in readings}
        shared = SharedColumns(table, readings[0].where, labels)
        every = [cls(table, reading, shared) for reading in readings]
        keys: dict[tuple[str, int], int] = {}
        for each in every:
            keys |= {held: each._want(*held) for held in each.at.items() if held not in keys}
            each.keys = {role: keys[role, column] for role, column in each.at.items()}
        others = every[0]._want_others(every, types)
        shared.read()
        for each in every:
            each.features, each.clues = others
            each._begin(shared.fork())
        return every

    def _want_others(self, every: Sequence["RoleColumns"], types: FeatureTypes | None) -> tuple[FeatureColumns, Wanted]:
        """The columns to find segments in, and those that may be weights, counts or groups."""
        outcomes = {each.at["label"] for each in every if "label" in each.at}
        taken = {column for each in every for column in each.scores} | outcomes
        taken |= {column for role, column in self.at.items() if role not in ("by", "time", "predicted")}
        for each in every:
            each.taken = taken
        features = FeatureColumns(self.columns, self.reading, types or {}, outcomes, taken)
        named = {self.table.find(name, option("segments")) for name in (*self.reading.named_segments, *(types or ()))}
        return features, want_clues(self.columns, self.reading, {*taken, *self.at.values(), *named})

    def _begin(self, columns: Columns) -> None:
        self.columns = columns
        self.missing: Mask = np.zeros(len(columns.kept), np.bool_)
        self.empty: list[str] = []
        """The roles in which no row has a value."""
        self.unscored: Mask = np.zeros(len(columns.kept), np.bool_)

    def lack(self, role: str, rows: Mask) -> None:
        """Note the rows that have no value in this role. Without a label or a time, a row's score still counts."""
        self.missing |= rows
        self.empty += [role] * bool(len(rows) and rows.all())
        if role not in ("label", "predicted", "time", "follow_up"):
            self.unscored |= rows

    def _want(self, role: str, column: int) -> int:
        columns, profile = self.columns, self.columns.profile(column)
        # Numbers that name periods are text. Those that run on, as timestamps do, show it in the first rows.
        repeating = role == "time" and profile.numeric and len(profile.values) <= _MOST_PERIODS_IN_HEAD
        if repeating and self.table.distinct(column, MAX_LEVELS) is not None:
            return columns.want_levels(column)
        if role in ("weight", "count", "follow_up") or (role == "time" and profile.numeric):
            return columns.want_numbers(column)
        if role == "time" and profile.dates:
            return columns.want_seconds(column)
        if (
            role == "time"
            and are_local_dates(profile.sample)
            and len(forms := date_forms(self.table.spread[column])) == 1
        ):
            return columns.want_seconds(column, forms[0])
        return columns.want_identities(column) if role == "group" else columns.want_levels(column)

    def levels(self, role: str, spell: Callable[[str], str] = spelling, classes: Collection[str] = ()) -> Levels:
        """Take a role's column of categories, and note the rows where it is missing.

        A word such as NA is a value if it is among `classes`, which are `folded`.
        """

        def missing(text: str) -> bool:
            return is_missing(text) and not (text.strip() and folded(text) in classes)

        levels = self.columns.levels(self.keys[role], spell=spell, missing=missing)
        self.lack(role, levels.codes < 0)
        return levels

    def spellings(self, role: str) -> set[str]:
        """Every text in a role's column of categories, words for a missing value among them."""
        return {text.strip() for text in self.columns.texts(self.keys[role])} - {""}

    def recode(self, levels: Levels, role: str, codes: list[int | None], fault: str) -> Ints:
        """Each row's code. A value that has none makes its rows invalid."""
        table = np.array([-1 if code is None else code for code in codes] + [0])
        recoded = look_up(table.astype(np.int8) if table.max() < 127 else table.astype(np.int16), levels.codes)
        if None in codes:
            self.columns.reject(recoded < 0, self.at[role], fault, spoils=role != "label")
        return recoded

    def rows_by_level(self, levels: Levels) -> Counter[str]:
        codes = levels.codes if self.columns.kept.all() else levels.codes[self.columns.kept]
        few = len(levels.names) <= FEW_LEVELS
        rows = [np.count_nonzero(codes == at) for at in range(FEW_LEVELS)] if few else np.bincount(codes + 1)[1:]
        return Counter({name: int(count) for name, count in zip(levels.names, rows, strict=False) if count})
