"""A column that says which rows trained the model, which calibrate and which test."""

import re
from dataclasses import dataclass, replace
from unicodedata import normalize

from tui_calib.data.labels import settled_pair
from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.options.reading import SIDE, Reading
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import GLANCE
from tui_calib.reading.query.cells import is_missing, literal
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import column_name, mention_of
from tui_calib.text import quoted

TEST, CALIBRATION, TRAIN = range(3)
_WORDS = {
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("calibration", "calib", "cal", "val", "valid", "validate", "validation", "dev"), CALIBRATION),
}
_MOST_VALUES = 8
"""A column of sides has no more."""
_MARKS_TRAINING = re.compile(r"(is|in)[ _-]?train(ing)?([ _-]?set)?", re.IGNORECASE)


def side_of(value: str) -> int | None:
    """The side that a value such as `Test` or `val_set` names by its first word."""
    return _WORDS.get(re.split(r"[\W_\d]", normalize("NFKC", value).strip().casefold())[0])


@dataclass(frozen=True)
class SideColumn:
    """`sides` has the side of each of its values, or None for a value that names none."""

    name: str
    sides: dict[str, int | None]
    may_split: bool

    @property
    def splits(self) -> bool:
        """Whether it has rows both to fit on and to test, and no others of unknown use."""
        return self.may_split and {*self.sides.values()} - {TRAIN} == {CALIBRATION, TEST}

    def without_training(self, reading: Reading) -> Reading:
        """A row with an empty cell is kept."""
        trained = sorted(literal(value) for value, side in self.sides.items() if side == TRAIN)
        tests = " and ".join(f"{column_name(self.name)} is distinct from {value}" for value in trained)
        return replace(reading, where=reading.filtered(tests)) if trained else reading

    def refusal(self, reading: Reading, cause: str) -> UnclearColumnsError:
        kept = Answer("If the model was not in fact trained on them", reading.ignoring(self.name))
        return UnclearColumnsError(
            f"{quoted(self.name)} marks rows for training, whose scores flatter a model, and {cause}.", [kept]
        )


def side_column(table: Table, reading: Reading) -> SideColumn | None:
    """One whose values mostly name sides: two of them or, if the column is named like a split, one.

    A score, a label, or a column that the filter reads is in the user's own hands.
    """
    taken = {*map(folded, (*reading.score, reading.label or "", reading.predicted or "", SIDE)), *table.ignored}
    shown = {*map(folded, (*reading.segments, reading.by or "", reading.time or "", reading.group or ""))}
    for at, name in enumerate(() if reading.split else table.names):
        flag, called_so = _MARKS_TRAINING.fullmatch(name), bool(words(name) & hints.SPLIT)
        seen = not table.holds_numbers(at) and any(
            side_of(cell) is not None for cell in {*table.head[at][:GLANCE]} if cell
        )
        filtered = re.search(mention_of(name), reading.where or "", re.IGNORECASE)
        if not (seen or called_so or flag) or folded(name) in taken or filtered:
            continue
        values = {text.strip() for text in table.distinct(at, _MOST_VALUES) or () if not is_missing(text)}
        sides = {value: side_of(value) for value in values}
        if flag and (pair := settled_pair(values)):
            sides, called_so = {value: TRAIN if folded(value) == pair[1] else TEST for value in values}, True
        known, unknown = len({*sides.values()} - {None}), [*sides.values()].count(None)
        if known >= 2 - called_so and (unknown < known or "split" in words(name)):
            found = SideColumn(name, sides, folded(name) not in shown)
            if not table.lacks(at):
                return found
            if TRAIN in sides.values():
                raise found.refusal(reading, "some files lack the column. Leave those rows out, or add it to all")
    return None
