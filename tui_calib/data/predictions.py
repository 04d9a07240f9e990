"""One model's scores with their outcomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.features import Features
from tui_calib.data.names import folded
from tui_calib.data.scales import SCALES, Scale
from tui_calib.numerics import Floats, Ints, Mask, compress

EMPTY = "(empty)"
"""The name of the subgroup whose cells hold nothing."""
Selection = Mask | Ints
"""Part of some rows: a mask or, where rows have counts, how many of each row's copies."""


@dataclass(frozen=True)
class Model:
    """What a model's scores are and where they stand in a table.

    `classes` holds the labels' text: negative then positive for a binary model, else one per column.
    A binary model has one column, or two columns of logits whose difference is its score.
    In a `top_label` model the score is the confidence that the predicted class is the true one.
    """

    name: str
    kind: str
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    top_label: bool = False

    @property
    def multiclass(self) -> bool:
        return len(self.classes) > 2

    @property
    def scale(self) -> Scale:
        return SCALES[self.kind]

    @property
    def logit_pair(self) -> bool:
        """Whether it is binary with a logit for each class."""
        return len(self.columns) == 2

    @property
    def against_rest(self) -> bool:
        """Whether it is one of several classes, against all the others."""
        return self.name.endswith(f"P({self.classes[1]})") and self.classes[0] == f"not {self.classes[1]}"

    @property
    def row_shape(self) -> tuple[int, ...]:
        """The shape of the values that one row has in `columns`."""
        return (len(self.columns),) if len(self.columns) > 1 else ()

    def output_names(self, name: str) -> list[str]:
        """A column name for each probability that it gives: the event's alone, or every class's."""
        return [f"{name}_{label}" for label in self.classes] if self.multiclass else [name]

    def opposes(self, other: "Model") -> bool:
        """Whether it is binary, and the other's event is its own negative class."""
        return not self.multiclass and folded(other.classes[1]) == folded(self.classes[0])

    @property
    def of_top_label(self) -> bool:
        """Whether its diagram and its ECE are of the confidence in the predicted class."""
        return self.multiclass or self.top_label


@dataclass(frozen=True, eq=False)
class Levels:
    """A column of categories: `codes` index `names`, and -1 is a missing value.

    Where the categories are ranges of the column's values, `starts` has each one's lowest, as a SQL literal.
    """

    column: str
    names: tuple[str, ...]
    codes: Ints
    starts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Predictions:
    """Rows of scores and labels.

    `scores` is (n,) for a binary model, with percentages already divided by 100, and (n, K) for K
    classes. `labels` index `model.classes`. A row stands for `counts` copies, each of `weights` importance.
    `groups` are dense codes. `periods` are in order of time. `features` are the columns to find segments in.
    """

    model: Model
    scores: Floats
    labels: Ints
    weights: Floats | None = None
    counts: Ints | None = None
    groups: Ints | None = None
    subgroups: Levels | None = None
    periods: Levels | None = None
    features: Features | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def rows(self) -> int:
        return len(self) if self.counts is None else int(self.counts.sum())

    @cached_property
    def class_rows(self) -> Floats:
        """The rows of each class, counting copies and ignoring weights."""
        if self.counts is None and not self.model.multiclass:
            events = np.count_nonzero(self.labels)
            return np.array([len(self) - events, events], dtype=np.float64)
        return self.per_class(self.counts)

    @cached_property
    def class_shares(self) -> Floats:
        """Each class's share of the mass: the weighted base rates."""
        mass = self.class_rows if self.weights is None else self.per_class(self.mass)
        shares: Floats = mass / mass.sum()
        return shares

    def per_class(self, values: NDArray[Any] | None) -> Floats:
        return np.bincount(self.labels, values, len(self.model.classes)).astype(np.float64)

    @cached_property
    def copies(self) -> Floats:
        return np.ones(len(self)) if self.counts is None else self.counts.astype(np.float64)

    @cached_property
    def importance(self) -> Floats:
        """The weight of one copy of each row, scaled so that the unit of the weights cannot matter.

        Platt's targets and the penalties are worth about one row. One row here is the mean row of the
        lighter class: after downsampling that is a real event, not one of the heavy rows around it.
        """
        if self.weights is None or not len(self):
            return np.ones(len(self))
        weights: Floats = self.weights / self.weights.max()
        if self.model.multiclass:
            return weights / float(np.average(weights, weights=self.copies))
        present = self.class_rows > 0
        means = self.per_class(weights * self.copies)[present] / self.class_rows[present]
        return weights / float(means.min())

    @cached_property
    def mass(self) -> Floats:
        """Each row's weight in a fit or a metric: its copies times its importance."""
        return self.copies if self.weights is None else self.copies * self.importance

    @property
    def effective_rows(self) -> float:
        """The number of unweighted rows that would tell as much: Kish's (Σw)² / Σw², summed over copies."""
        return float(self.mass.sum()) ** 2 / float(self.mass @ self.importance)

    def mass_in(self, part: Selection) -> Floats:
        """Each row's mass within `part`, on the scale of all these rows."""
        mass: Floats = part * (self.mass if part.dtype == np.bool_ else self.importance)
        return mass

    def take(self, part: Selection) -> "Predictions":
        mask = part.astype(np.bool_, copy=False)
        counted = self if part.dtype == np.bool_ else replace(self, counts=part.astype(np.int64, copy=False))
        taken = counted._picked(lambda values: compress(mask, values))
        return replace(
            taken, features=self.features and {name: each.take(mask) for name, each in self.features.items()}
        )

    def _picked(self, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> "Predictions":
        """Some of the rows, without their features."""
        weights, counts, groups = (
            None if each is None else pick(each) for each in (self.weights, self.counts, self.groups)
        )
        subgroups, periods = (each and replace(each, codes=pick(each.codes)) for each in (self.subgroups, self.periods))
        return Predictions(
            self.model, pick(self.scores), pick(self.labels), weights, counts, groups, subgroups, periods
        )

    def by_level(self, levels: Levels) -> Iterator[tuple[str, "Predictions"]]:
        """The rows of each level that has any, in the levels' order, without their features. One sort serves all."""
        order = np.argsort(levels.codes, kind="stable")
        starts = np.searchsorted(levels.codes[order], np.arange(len(levels.names) + 1))
        for name, (start, end) in zip(levels.names, pairwise(starts), strict=True):
            if start < end:
                yield name, self._picked(itemgetter(order[start:end]))

    def as_events(self, probabilities: Floats) -> "Predictions":
        """The rows with these probabilities for scores; for (n, K), the top class's and whether it is right."""
        if probabilities.ndim == 1:
            return self.binary(probabilities, self.labels == 1)
        return self.binary(probabilities.max(axis=1), probabilities.argmax(axis=1) == self.labels)

    def binary(self, probabilities: Floats, hits: Mask) -> "Predictions":
        """The same rows as a yes-or-no question, such as "is the top class right?"."""
        model = Model(self.model.name, "probability", (), ("no", "yes"))
        return replace(self, model=model, scores=probabilities, labels=hits.view(np.int8))
