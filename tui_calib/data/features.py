"""The columns beside the score that segments are made of, and conditions on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.numerics import Floats, Ints, Mask

Pick = Callable[..., NDArray[Any]]
"""From a column, and the same column of any other rows, to some of all their values."""
TRUTH_SPELLINGS = (("TRUE", "True", "true"), ("FALSE", "False", "false"))
"""One boolean as R and spreadsheets, pandas, and Parquet and databases write it. A rule on one takes in all three."""


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of numbers. NaN is missing."""

    values: Floats
    named: bool = False

    @property
    def missing(self) -> Mask:
        return np.isnan(self.values)

    def picked(self, pick: Pick, *others: Any) -> "Numbers":
        return replace(self, values=pick(self.values, *(each.values for each in others)))


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of text, without the spaces around it: `codes` index `names`, and -1 is an empty cell."""

    names: tuple[str, ...]
    codes: Ints
    named: bool = False

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def picked(self, pick: Pick, *others: Any) -> "Categories":
        return replace(self, codes=pick(self.codes, *(each.codes for each in others)))


Features = Mapping[str, Numbers | Categories]
"""By column name. A column is `named` if the user listed it in `segments`."""


def named(features: Features | None) -> Features:
    """The columns that new rules may use. A rule on age or sex can be unlawful, so none is ever picked for the user."""
    return {name: column for name, column in (features or {}).items() if column.named}


@dataclass(frozen=True)
class OneOf:
    """The text is one of these values. An empty cell is none of them."""

    column: str
    values: tuple[str, ...]

    def holds(self, features: Features) -> Mask:
        column = features[self.column]
        assert isinstance(column, Categories)
        wanted = set(self.values)
        found: Mask = np.array([*(name in wanted for name in column.names), False])[column.codes]
        return found


@dataclass(frozen=True)
class Between:
    """above < number <= up_to, where None leaves a side open. A missing number is in no range."""

    column: str
    above: float | None
    up_to: float | None

    def holds(self, features: Features) -> Mask:
        column = features[self.column]
        assert isinstance(column, Numbers)
        low = -np.inf if self.above is None else self.above
        high = np.inf if self.up_to is None else self.up_to
        return (column.values > low) & (column.values <= high)


@dataclass(frozen=True)
class Missing:
    """The cell has no value. `numeric` says that the column is read as numbers, where NA is missing too."""

    column: str
    numeric: bool

    def holds(self, features: Features) -> Mask:
        return features[self.column].missing


Test = OneOf | Between | Missing
Condition = tuple[Test, ...]
"""One or two tests, all of which must hold."""


def matches(condition: Condition, features: Features) -> Mask:
    return np.asarray(np.logical_and.reduce([test.holds(features) for test in condition]))
