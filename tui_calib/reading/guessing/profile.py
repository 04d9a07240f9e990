"""What a sample of each column looks like."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.labels import known_pair
from tui_calib.data.names import folded, spelling, words
from tui_calib.numerics import Floats, Mask
from tui_calib.reading.guessing import hints
from tui_calib.reading.nested.harness import LABEL as HARNESS_LABEL
from tui_calib.reading.nested.harness import SCORES as HARNESS_SCORES
from tui_calib.reading.nested.names import can_hold, holder, list_of
from tui_calib.reading.query import cells
from tui_calib.reading.query.table import Sample, Table

_ROLE_WORDS = hints.SCORE | hints.TRUTH | hints.OBSERVED | {"is"}
MOSTLY_UNIT = 0.75
"""With this share within 0 to 1, a column is probabilities with strays. Standard normal logits have a third there."""
GLANCE = 200
"""Cells enough to tell how a column is written."""


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's position, its name and some of its cells. One that is `set_aside` gets a role only by name."""

    index: int
    name: str
    sample: tuple[str | None, ...]
    set_aside: bool = False

    @cached_property
    def words(self) -> set[str]:
        found = words(self.name)
        # Azure ML's name for the predicted class.
        return found | {"predicted"} if found == {"scored", "labels"} else found

    @cached_property
    def subject(self) -> frozenset[str]:
        """What the name says besides a role: `p_a` and `y_a` are both about a, `prob1` and `result1` about 1."""
        return frozenset(self.words - _ROLE_WORDS) | frozenset(re.findall(r"\d+", self.name))

    @property
    def just_label(self) -> bool:
        """Whether it is named `label` and no more, which some tools call the predicted class."""
        return bool(self.words & hints.LABEL) and self.words <= {*hints.LABEL, hints.OWN}

    @property
    def surely_truth(self) -> bool:
        return bool(self.words & (hints.TRUTH - hints.LABEL))

    @cached_property
    def numbers(self) -> Floats:
        return np.array([cells.to_number(cell) for cell in self.sample], dtype=np.float64)

    @cached_property
    def finite(self) -> Floats:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def values(self) -> Counter[str]:
        """How often each value occurs, missing ones aside."""
        found: Counter[str] = Counter()
        for cell, count in Counter(self.sample).items():
            if cell is not None and not cells.is_missing(cell):
                found[folded(cell)] += count
        return found

    @property
    def pair(self) -> tuple[str, str] | None:
        """Its negative and positive value, if they are of a pair that needs no `positive`."""
        return known_pair(self.values)

    @cached_property
    def classes(self) -> NDArray[np.object_]:
        """Each row's entry of `values`, or "" where it is missing."""
        known = {cell: folded(cell) for cell in set(self.sample) if cell and not cells.is_missing(cell)}
        return np.array([known.get(cell or "", "") for cell in self.sample], dtype=object)

    @cached_property
    def present(self) -> Mask:
        return np.asarray(self.classes != "", dtype=np.bool_)

    def spelled(self, value: str) -> str:
        """One of `values` as the file writes it."""
        return spelling(self.sample[int(np.argmax(self.classes == value))] or "")

    def shares_classes(self, other: "Profile") -> bool:
        """Whether over half of the rows of each hold a value that the other has, and two values or all are shared."""
        if self.fractional or other.fractional:
            return False
        shared = self.values.keys() & other.values.keys()
        return len(shared) >= min(2, len(self.values), len(other.values)) and all(
            2 * sum(each.values[value] for value in shared) > each.values.total() for each in (self, other)
        )

    @property
    def numeric(self) -> bool:
        """Whether at least half of the cells that are present are numbers. A list's items are, even if absent."""
        if list_of(self.name) and np.isneginf(self.numbers).any():
            return True
        return len(self.finite) > 0 and len(self.finite) >= np.isinf(self.numbers).sum()

    @cached_property
    def fractional(self) -> bool:
        return self.numeric and bool((self.finite % 1).any())

    @cached_property
    def unit(self) -> bool:
        """Whether it looks like probabilities."""
        return self.fractional and float(np.mean((self.finite >= 0) & (self.finite <= 1))) >= MOSTLY_UNIT

    @property
    def dates(self) -> bool:
        present = [cell for cell in self.sample[:GLANCE] if cell and not cells.is_missing(cell)]
        return 2 * sum(bool(cells.DATE.fullmatch(cell)) for cell in present) > len(present)

    @property
    def bookkeeping(self) -> bool:
        """Whether it numbers, weighs or sorts the rows, and so is neither score nor label."""
        counts_up = len(self.finite) > 2 and not self.fractional and bool((np.diff(self.finite) == 1).all())
        if self.set_aside or self.words & (hints.SCORE | hints.TRUTH):
            return self.set_aside
        return counts_up or bool(self.words & hints.BOOKKEEPING) or (self.name == "column1" and self._row_names)

    @property
    def _row_names(self) -> bool:
        return not self.fractional and len(self.values) == len(self.sample) > 2


def profiles(table: Table, sample: Sample) -> list[Profile]:
    names, ignored = table.names, {name for name in table.names if folded(name) in table.ignored}
    every = [Profile(index, name, column) for index, (name, column) in enumerate(zip(names, sample, strict=True))]
    aside, repeats = _set_aside([each for each in every if each.name not in ignored]) | ignored, Counter(names)
    first = {(column.name, column.sample): column for column in every[::-1] if repeats[column.name] > 1}
    return [
        replace(column, set_aside=True)
        if column.name in aside or (first and first.get((column.name, column.sample), column) is not column)
        else column
        for column in every
    ]


def _set_aside(every: list[Profile]) -> set[str]:
    """The cells that were unpacked, and what came out of them wherever the file's own columns have a score or a label.

    Spark's `rawPrediction` also yields to the probabilities that are made from it.
    """
    by_name = {column.name: column for column in every}
    holders = {
        name: outer
        for name in by_name
        if (outer := holder(name, by_name)) and (name == HARNESS_LABEL or can_hold(by_name[outer].sample))
    }
    if not holders:
        return set()
    if HARNESS_LABEL in holders:
        return {name for name in by_name if name != HARNESS_LABEL and list_of(name) != HARNESS_SCORES}
    aside = set(holders.values())
    own = [each for each in every if each.name not in holders and each.name not in aside and not each.bookkeeping]
    graded = [each for each in own if each.fractional or (each.numeric and len(each.values) > 2)]
    named = any(each.words & (hints.SCORE if each.fractional else hints.SCORE - hints.PREDICTED) for each in graded)
    scored = named or any(each.unit for each in graded)
    labelled = any(each.words & hints.TRUTH or (scored and len(each.values) == 2) for each in own)
    for name in holders:
        if list_of(name):
            outranked = named if by_name[name].words & hints.CLASS_SCORES else scored
            outranked |= labelled and not (by_name[name].fractional or by_name[name].words & hints.CLASS_SCORES)
            outranked |= list_of(name) == "rawPrediction" and "probability[0]" in holders
        elif by_name[name].words & hints.TRUTH and not by_name[name].fractional:
            outranked = labelled
        else:
            outranked = scored or not by_name[name].words & hints.SCORE
        aside |= {name} if outranked else set()
    return aside
