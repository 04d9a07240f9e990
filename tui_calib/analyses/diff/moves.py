"""How the same rows move from an old calibrator to a new one: in probability, decision, grade and class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.calibrators.actions import DECISION
from tui_calib.calibrators.actions import Action as Saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.labels import KNOWN_PAIRS
from tui_calib.data.names import folded
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats, Ints, Mask, dot
from tui_calib.text import listing

CLASS = "class"
_ROUNDING = 1e-12


def _same_event(old: list[str], new: list[str]) -> bool:
    """By its name, or as the usual pairs spell it: 1 may have become yes."""
    return old[1] == new[1] or {tuple(old), tuple(new)} <= {*KNOWN_PAIRS}


def class_order(old: Calibrator, new: Calibrator) -> list[int]:
    """Where each of the new one's classes is among the old one's, if both give the probability of the same thing."""
    ours, theirs = ([*map(folded, each.classes)] for each in (new, old))
    if old.model.task is new.model.task:
        if new.model.event is None and sorted(ours) == sorted(theirs):
            return [*map(theirs.index, ours)]
        if new.model.event is not None and _same_event(theirs, ours):
            return [0, 1]
    events = [listing([each.model.event] if each.model.event else each.classes, 6) for each in (old, new)]
    raise CalibrationError(
        f"The two cannot be compared: the old calibrator gives the probability of {events[0]}, the new of {events[1]}."
    )


@dataclass(frozen=True, eq=False)
class Action:
    """What each row gets from the old calibrator and from the new, as places in their `values`."""

    values: tuple[tuple[int | str, ...], tuple[int | str, ...]]
    levels: tuple[Ints, Ints]

    @classmethod
    def between(cls, actions: Sequence[Saved], probabilities: Sequence[Floats]) -> "Action":
        """A decision to answer has one value at both ends."""
        values = [(0, 1) if each.name == DECISION else each.values for each in actions]
        old, new = (
            np.array([*map(own.index, each.values)])[each.levels(p)]
            for own, each, p in zip(values, actions, probabilities, strict=True)
        )
        return cls((values[0], values[1]), (old, new))

    @property
    def moved(self) -> Mask:
        old, new = self.values
        return np.asarray(
            np.array([new.index(each) if each in new else -1 for each in old])[self.levels[0]] != self.levels[1]
        )

    def table(self, copies: Floats) -> Ints:
        """The rows that go from each old value, down, to each new one, across."""
        shape = tuple(map(len, self.values))
        counts = np.bincount(self.levels[0] * shape[1] + self.levels[1], copies, shape[0] * shape[1])
        return counts.reshape(shape).round().astype(np.int64)


@dataclass(frozen=True, eq=False)
class Moves:
    """`before` and `after` are the probabilities of the `rows`, (n,) or (n, K) in the new calibrator's order."""

    old: Calibrator
    new: Calibrator
    rows: Predictions
    before: Floats
    after: Floats

    @classmethod
    def of(cls, old: Calibrator, new: Calibrator, rows: Predictions, as_old: Predictions | None = None) -> "Moves":
        """`as_old` are the same rows as the old calibrator reads them, if that differs."""
        order, before = class_order(old, new), old.as_fit.probabilities(rows if as_old is None else as_old)
        return cls(old, new, rows, before[:, order] if before.ndim > 1 else before, new.as_fit.probabilities(rows))

    @cached_property
    def tops(self) -> tuple[Floats, Floats]:
        """What thresholds and grades are on."""
        old, new = (self.rows.as_events(each).scores for each in (self.before, self.after))
        return old, new

    @cached_property
    def change(self) -> Floats:
        """New minus old; of several classes, for the one that changes most."""
        change = (self.after - self.before).reshape(len(self.rows), -1)
        return np.asarray(change[np.arange(len(change)), np.abs(change).argmax(axis=1)])

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.rows.mass))

    @property
    def mean_change(self) -> float:
        return self.mean(np.abs(self.change))

    @property
    def largest_change(self) -> float:
        return float(np.abs(self.change).max())

    @cached_property
    def actions(self) -> dict[str, Action]:
        """By name: the decision and the grade where both calibrators have one, and the likeliest of several classes."""
        old = {each.name: each for each in self.old.actions}
        found = {
            new.name: Action.between((own, new), self.tops) for new in self.new.actions if (own := old.get(new.name))
        }
        if self.after.ndim > 1:
            found[CLASS] = Action((self.new.classes,) * 2, (self.before.argmax(axis=1), self.after.argmax(axis=1)))
        return found

    def moved_rows(self, action: str) -> int:
        return round(dot(self.rows.copies, self.actions[action].moved))

    def moving(self) -> Ints:
        """The rows whose decision, grade or class changes or, lacking those, whose probability does. Most first."""
        size = np.abs(self.change)
        moved = np.flatnonzero(
            np.logical_or.reduce([each.moved for each in self.actions.values()] or [size > _ROUNDING])
        )
        return moved[np.argsort(-size[moved], kind="stable")]

    def columns(self, which: Ints) -> dict[str, NDArray[Any]]:
        found: dict[str, NDArray[Any]] = {"old": self.tops[0][which], "new": self.tops[1][which]}
        found["change"] = self.change[which]
        for name, action in self.actions.items():
            for side, values, levels in zip(("old", "new"), action.values, action.levels, strict=True):
                found[f"{side}_{name}"] = np.array(values, dtype=object)[levels[which]]
        return found
