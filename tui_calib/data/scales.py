"""What a valid score is: the scale of each kind, and the form in which `Predictions` holds its values."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from tui_calib.data.labels import class_index, name_classes
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Mask, is_masked
from tui_calib.text import listing

Held = TypeVar("Held", float, Floats)

_SUM_TOLERANCE = 0.02
"""How far from 1 any row of class probabilities may sum: four classes rounded to two places can be this far off."""
_ROUNDED_SUM_TOLERANCE = 0.5
"""The most that rounding is taken to explain, however many classes there are."""
_ROUNDED_PLACES = range(1, 7)
"""Finer rounding stays within `_SUM_TOLERANCE` for any number of classes that is read."""
_SINGLE_PRECISION = 1e-7
"""How far a rounded share moves when it is stored as a 32-bit float."""
ABSENT_LOGIT = -1e100
"""Stands for a logit of -inf. Its probability is 0 at any temperature, its square is finite, and SQL can hold it."""


def _rounding_error(classes: int, places: int) -> float:
    """K shares rounded to d places may be off by K · 10^-d / 2 in all."""
    return min(classes * 0.5 * 10.0**-places, _ROUNDED_SUM_TOLERANCE)


def absent_choices(scores: Floats) -> Mask:
    """Where (n, K) scores are -inf. That takes three classes or more, and a row must have some choice left."""
    if scores.ndim == 1 or scores.shape[1] < 3 or not np.isneginf(np.fmin.reduce(scores, axis=None, initial=0.0)):
        return np.broadcast_to(False, scores.shape)
    absent: Mask = np.isneginf(scores)
    absent[absent.all(axis=1)] = False
    return absent


@dataclass(frozen=True)
class Scale:
    """The values that scores of one kind can take, as `rule` says in words.

    `top` is the score of a certain event, which a row of classes also sums to. Without one, any finite number is valid.
    Scores are (n,), or (n, K) for K columns. NaN is a missing score, and never an invalid one.
    """

    kind: str
    rule: str
    top: float | None = None
    logarithmic: bool = False
    """Whether it is written as the logarithm of such a probability."""

    @property
    def bounded(self) -> bool:
        """Whether the scores are probabilities, in some unit."""
        return self.top is not None

    @property
    def unit(self) -> float:
        """What a row of classes sums to."""
        return self.top or 1.0

    def held(self, written: Held) -> Held:
        """Scores or cut-offs as `Predictions` holds them. All go this one way: 70 / 100 is not 70 * (1 / 100)."""
        return cast(Held, np.exp(np.minimum(written, 1))) if self.logarithmic else written * (1 / self.unit)

    def shown(self, held: Held) -> Held:
        """The reverse of `held`, up to rounding."""
        return cast(Held, np.log(np.maximum(held, 5e-324))) if self.logarithmic else held * self.unit

    def written(self, held: float) -> float:
        """The same for a score that occurs: the value with the fewest digits that gives it."""
        near = float(self.shown(held))
        tried = [float(f"{near:.15g}"), near, math.nextafter(near, -math.inf), math.nextafter(near, math.inf)]
        return next((each for each in tried if self.held(each) == held), near)

    @property
    def in_percent(self) -> bool:
        return self.top == 100

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest valid score."""
        if self.logarithmic:
            return -sys.float_info.max, 0.0
        return (0.0, self.top) if self.top else (-sys.float_info.max, sys.float_info.max)

    @property
    def impossible(self) -> float:
        """The score of a class whose probability is 0."""
        return 0.0 if self.bounded else ABSENT_LOGIT

    def with_absent_filled(self, scores: Floats) -> Floats:
        """The scores with `impossible` for each absent choice. The checks below take -inf for a bad value."""
        absent = absent_choices(scores)
        return np.where(absent, self.impossible, scores) if absent.any() else scores

    def out_of_range(self, values: Floats) -> Mask:
        low, high = self.span
        return (values < low) | (values > high)

    def sum_slack(self, classes: int) -> float | None:
        """The furthest from 1 that `wrong_sums` lets any row sum, for exports. None where there is no sum to keep."""
        return round(_rounding_error(classes, min(_ROUNDED_PLACES)) + 1e-6, 6) if self.bounded and classes > 1 else None

    def wrong_sums(self, scores: Floats) -> Mask:
        """The rows of class probabilities whose sum is further from 1 than the tolerance, and than rounding explains.

        Each row is judged alone, so that its neighbours, in a file or in a batch, cannot change the answer.
        """
        if scores.ndim == 1 or not self.bounded:
            return np.zeros(len(scores), np.bool_)
        with np.errstate(invalid="ignore"):
            # 1e-9 keeps a sum that is exactly at the tolerance from failing by floating-point error.
            gaps = np.abs(scores.sum(axis=1) / self.unit - 1) - 1e-9
        wrong: Mask = gaps > _SUM_TOLERANCE
        for places in _ROUNDED_PLACES:
            rows = np.flatnonzero(wrong & (gaps <= _rounding_error(scores.shape[1], places)))
            shares = scores[rows] / self.unit
            rounded = (np.abs(shares - shares.round(places)) < _SINGLE_PRECISION).all(axis=1)
            wrong[rows[rounded]] = False
        return wrong

    def invalid_rows(self, scores: Floats) -> Mask:
        outside = self.out_of_range(scores)
        return outside if scores.ndim == 1 else np.asarray(outside.any(axis=1) | self.wrong_sums(scores))

    def faulty_column(self, row: Floats) -> int:
        """Of an invalid row, the first column that is out of range or, if only the sum is wrong, the first of all."""
        return int(np.argmax(self.out_of_range(row)))

    def fault(self, row: Floats) -> str:
        """What is wrong with an invalid row, in words that follow the cell of its `faulty_column`."""
        return (
            f"is not {self.rule}" if self.out_of_range(row).any() else f"and the other classes sum to {row.sum():.4g}"
        )

    def fault_with_hint(self, row: Floats, hint: str) -> str:
        """The same where the kind may be what is wrong. `hint` is left out for a cell that no kind would take."""
        if np.isinf(row[self.faulty_column(row)]):
            return f"is not {_FINITE}"
        expected = "" if self.out_of_range(row).any() else f", not to {self.unit:g}"
        return f"{self.fault(row)}{expected}{hint}"

    def check(self, scores: Floats, subject: str, hint: str = "") -> None:
        """Refuse an array of scores that has an invalid row."""
        if (outside := self.out_of_range(scores)).any():
            raise CalibrationError(f"{subject} must be {self.rule}; got {float(scores[outside][0])!r}.")
        if (wrong := self.wrong_sums(scores)).any():
            found = f"that at index {wrong.argmax()} sums to {scores[wrong.argmax()].sum():.4g}"
            raise CalibrationError(f"The rows of scores do not sum to {self.unit:g}: {found}.{hint}")

    def check_all(self, scores: Floats) -> None:
        """Refuse an array of scores unless every row is present and valid."""
        if np.isnan(scores).any():
            raise CalibrationError("scores hold NaN. Leave those rows out.")
        hint = f" For logits, pass {option('kind', 'logit')}."
        self.check(scores, f"With {option('kind', self.kind)}, each score", hint)


_FINITE = "a finite number"
SCALES = {
    scale.kind: scale
    for scale in (
        Scale("probability", "a probability from 0 to 1", 1.0),
        Scale("percent", "a percentage from 0 to 100", 100.0),
        Scale("logprob", "a log-probability, which is 0 or below", 1.0, logarithmic=True),
        Scale("logit", _FINITE),
        Scale("score", _FINITE),
    )
}


def class_kind(kind: str) -> str:
    """The log-probabilities of all classes are logits like any others."""
    return "logit" if kind == "logprob" else kind


def as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        floats = np.asarray(values, dtype=np.float64)
        return np.where(np.ma.getmask(values), np.nan, floats) if is_masked(values) else floats
    except (TypeError, ValueError) as error:
        raise CalibrationError(f"{name} must be numbers: {error}") from error


def check_column_order(scores: object, classes: Sequence[str]) -> bool:
    """Whether it is a data frame whose columns are named after the classes. If in another order, it is refused."""
    names = [str(name) for name in getattr(scores, "columns", ())]
    order = class_index(classes, name_classes(names, classes)) if len(names) == len(classes) else [None]
    if None not in order and order != list(range(len(classes))):
        raise CalibrationError(
            f"The columns {listing(names, 8)} must be in the order of the classes, {listing(classes, 8)}."
        )
    return None not in order


def missing_rows(values: Floats) -> Mask:
    missing = np.isnan(values)
    return np.asarray(missing.any(axis=1)) if values.ndim > 1 else missing
