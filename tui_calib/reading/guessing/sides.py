"""A column that says which rows trained the model, which calibrate and which test."""

import re
from dataclasses import dataclass, replace

from tui_calib.data.names import folded, words
from tui_calib.options.reading import SIDE, Reading
from tui_calib.reading.guessing import hints, roles
from tui_calib.reading.query.cells import is_missing, literal
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import column_name

TEST, CALIBRATION, TRAIN = range(3)
SIDES = {
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("calibration", "calib", "cal", "val", "valid", "validation", "dev"), CALIBRATION),
}
_GLANCE, _MOST_VALUES = 200, 8
"""The first cells that are looked at for a side's name, and the most values that a column of sides has."""


@dataclass(frozen=True)
class SideColumn:
    """`sides` has the side of each of its values, or None for a value that names none."""

    name: str
    sides: dict[str, int | None]

    @property
    def splits(self) -> bool:
        """Whether it has rows both to fit on and to test, and no others of unknown use."""
        return {*self.sides.values()} - {TRAIN} == {CALIBRATION, TEST}

    @property
    def only_trains(self) -> bool:
        return {*self.sides.values()} == {TRAIN}

    def without_training(self, reading: Reading) -> Reading:
        trained = sorted(literal(value) for value, side in self.sides.items() if side == TRAIN)
        test = f"<> {trained[0]}" if len(trained) == 1 else f"not in ({', '.join(trained)})"
        return replace(reading, where=reading.filtered(f"{column_name(self.name)} {test}")) if trained else reading


def side_column(table: Table, reading: Reading) -> SideColumn | None:
    """One with two sides among its values or, if it is named like a split, with one.

    A column that has a role, or that the filter reads, is in the user's own hands.
    """
    named = [*reading.score, *reading.segments, *(reading.column(role) or "" for role in roles.SINGLE), SIDE]
    taken = {*map(folded, named), *table.ignored}
    for at, name in enumerate(() if reading.split else table.names):
        called_so = bool(words(name) & hints.SPLIT)
        seen = any(cell and cell.strip().casefold() in SIDES for cell in table.head[at][:_GLANCE])
        if not (seen or called_so) or folded(name) in taken or table.holds_numbers(at):
            continue
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", reading.where or "", re.IGNORECASE):
            continue
        values = {text.strip() for text in table.distinct(at, _MOST_VALUES) or () if not is_missing(text)}
        found = SideColumn(name, {value: SIDES.get(folded(value)) for value in values})
        if len({*found.sides.values()} - {None}) >= 2 - called_so:
            return found
    return None
