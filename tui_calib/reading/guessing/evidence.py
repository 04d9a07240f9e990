"""What the values of a sample say about a pair of columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.data.labels import class_index, name_classes
from tui_calib.numerics import Floats, Mask
from tui_calib.reading.guessing.profile import Profile

CLEAR = 3.5
"""Standard errors. Chance reaches this once in 2,000 pairs, so a file of many columns raises few false alarms."""
CHANCE = 2.5
"""Standard errors within which a signal may be chance, which exceeds this once in 80 pairs."""
LEANING = 2.0
"""Standard errors that count as support for, or as a veto on, a reading that the rest of the evidence suggests."""
_USEFUL_LIFT = 0.2
"""An AUC of 0.7, the customary floor of a useful model."""
_FAINT_LIFT = 0.05
"""An AUC of 0.55. A column that merely goes with the outcome shows this much."""
LEAST_SIDE = 5
"""With fewer rows of a class, a good model separates the classes by luck."""
_FEW_SCORES = 3
"""A score with so few values may be a class itself, of which its label is a cut."""
_LEAST_ROWS_OF_MANY = 50
"""On fewer rows, a good model of many classes gets every one right by luck."""
_TESTED_CLASSES = 3
"""The commonest classes have the rows to show a signal. Testing more adds only chances of a false one."""


@dataclass(frozen=True)
class Signal:
    """`lift` is AUC - 1/2. `error` is its standard error under independence, sqrt((m + n + 1) / 12mn)."""

    lift: float = 0.0
    error: float = np.inf

    @property
    def z(self) -> float:
        return self.lift / self.error

    @property
    def clear(self) -> bool:
        return abs(self.z) > CLEAR

    @property
    def absent(self) -> bool:
        """Whether it is within chance, on enough rows to have shown an AUC of 0.7."""
        return abs(self.z) < CHANCE and abs(self.lift) + LEANING * self.error < _USEFUL_LIFT

    @property
    def faint(self) -> bool:
        """Whether it is absent or, on rows enough to show the slightest link, too small to be a model's."""
        return self.absent or abs(self.lift) + LEANING * self.error < _FAINT_LIFT

    def beats(self, other: "Signal") -> bool:
        return self.clear and abs(self.lift) > abs(other.lift)


def null_error(events: int, others: int) -> float:
    return float(np.sqrt((events + others + 1) / (12 * events * others)))


def signal(values: Floats, event: Mask) -> Signal:
    """How well the values rank the rows of the event above the others (Mann and Whitney). Ties count half."""
    known = np.isfinite(values)
    ours, others = values[known & event], np.sort(values[known & ~event])
    if not (pairs := len(ours) * len(others)):
        return Signal()
    below = np.searchsorted(others, ours, "left") + np.searchsorted(others, ours, "right")
    return Signal(float(below.sum() / (2 * pairs) - 0.5), null_error(len(ours), len(others)))


def class_signal(values: Floats, label: Profile, value: str) -> Signal:
    """The signal for one of the label's values against the rest."""
    return signal(values[label.present], label.classes[label.present] == value)


def best_signal(outputs: Iterable[Floats], label: Profile) -> Signal:
    """The surest signal of any of a model's outputs for any of the label's commonest values."""
    common = [value for value, _ in label.values.most_common(1 if len(label.values) == 2 else _TESTED_CLASSES)]
    found = (class_signal(values, label, value) for values in outputs for value in common)
    return max(found, key=lambda each: abs(each.z), default=Signal())


def separates(score: Profile, column: Profile, least: int = 1) -> bool:
    """Whether a threshold on the score gives the column's two values, with `least` rows on each side.

    Rows at the threshold may fall on either side, as they do once scores are rounded.
    """
    if len(column.values) != 2:
        return False
    one, other = (score.numbers[(column.classes == value) & np.isfinite(score.numbers)] for value in column.values)
    return min(len(one), len(other)) >= least and bool(one.max() <= other.min() or other.max() <= one.min())


def is_decision(column: Profile, scores: Sequence[Profile]) -> bool:
    """Whether the column follows from the scores: a cut of one, or the class whose column is largest."""
    if any(len(np.unique(score.finite)) > _FEW_SCORES and separates(score, column, LEAST_SIDE) for score in scores):
        return True
    if len(scores) < 3 or len(column.values) < 3 or column.values.total() < _LEAST_ROWS_OF_MANY:
        return False
    values = list(column.values)
    places = class_index(name_classes([score.name for score in scores], values), values)
    if None in places:
        return False
    matrix = np.array([score.numbers for score in scores])
    largest = matrix == matrix.max(axis=0)
    return all(largest[place][column.classes == value].all() for value, place in zip(values, places, strict=True))


def favoured(score: Profile, label: Profile) -> str:
    """The label's value that high scores point to."""
    return max(label.values, key=lambda value: class_signal(score.numbers, label, value).lift)
