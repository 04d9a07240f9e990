"""One model's scores with their outcomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.cohort import Calibration, Cohort, Followed
from tui_calib.data.design import Clustering, Design
from tui_calib.data.features import Condition, Features, Pick, matches
from tui_calib.data.model import Model
from tui_calib.data.scales import missing_rows
from tui_calib.numerics import Floats, Ints, Mask, compress

EMPTY = "(empty)"
"""The name of the subgroup whose cells hold nothing."""
_COLUMNS = ("scores", "labels", "weights", "counts", "groups", "subgroups", "periods", "features", "followed")
Selection = Mask | Ints
"""Part of some rows: a mask or, where rows have counts, how many of each row's copies."""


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
    classes. `labels` index `model.classes`. `weights`, `counts`, `groups` and `freedom` are for the `design`.
    `periods` are in order of time. `features` are the columns to find segments in. Where some were censored, these
    are the known outcomes, and `followed` brings the others along.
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
    followed: Followed | None = None
    freedom: float = 1.0

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def design(self) -> Design:
        return Design(self.labels, len(self.model.classes), self.weights, self.counts, self.groups, self.freedom)

    @property
    def rows(self) -> int:
        """As the user counts them: with every copy, and with the censored."""
        return self.followed.rows(self.copies) if self.followed else self.design.rows

    @property
    def known_rows(self) -> int:
        """Without the censored: the count for any rule on how many rows are enough."""
        return self.design.rows

    @cached_property
    def cohort(self) -> Cohort | None:
        return self.followed.cohort(self.scores, self.labels, self.copies) if self.followed else None

    @property
    def weighted(self) -> bool:
        """For any reason but censoring."""
        return bool(np.ptp(self.followed.everyone.weights)) if self.followed else self.design.weighted

    @property
    def class_rows(self) -> Floats:
        return self.design.class_rows

    @property
    def class_shares(self) -> Floats:
        return self.design.class_shares

    @property
    def base_rate(self) -> float | None:
        """The event's share of the weight, if the model has one event."""
        return None if self.model.event is None else float(self.class_shares[1])

    @property
    def copies(self) -> Floats:
        return self.design.copies

    @property
    def mass(self) -> Floats:
        return self.design.mass

    @cached_property
    def clustering(self) -> Clustering:
        """Of the events or, among several classes, of the top class being right."""
        if self.groups is None:
            return Clustering()
        events = self.as_events(self.scores)
        ranks = (
            events.scores if self.model.scale.bounded else np.unique(events.scores, return_inverse=True)[1] / len(self)
        )
        return self.design.clustering(ranks, events.labels)

    @property
    def worth(self) -> float:
        """The number of independent, unweighted rows that would tell as much about a rate."""
        return self.design.effective_rows / self.clustering.estimate

    @property
    def independent_rows(self) -> float:
        """The same about anything at all. Copies within a group lower it, and levels of the groups' own do not."""
        return self.design.effective_rows / self.clustering.redundancy

    @property
    def class_worth(self) -> Floats:
        return np.minimum(self.design.effective_class_rows / self.clustering.estimate, self.design.spread_class_rows)

    def mass_in(self, selection: Selection) -> Floats:
        """Each row's mass within `selection`, on the scale of all these rows."""
        mass: Floats = selection * (self.mass if selection.dtype == np.bool_ else self.design.importance)
        return mass

    def has_score(self) -> Mask:
        """Where a file has several models, each may lack some rows' scores."""
        return ~missing_rows(self.scores)

    def take(self, selection: Selection) -> "Predictions":
        mask = selection.astype(np.bool_, copy=False)
        counted = self if selection.dtype == np.bool_ else replace(self, counts=selection.astype(np.int64, copy=False))
        return counted._picked(partial(compress, mask))

    def at(self, places: Ints) -> "Predictions":
        """The rows at these positions, which may repeat."""
        return self._picked(itemgetter(places))

    def among(self, others: "Predictions", own: Mask) -> "Predictions":
        """These rows at the places that `own` marks, and the others between them."""

        def interleaved(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
            both = np.empty_like(ours, shape=(len(own), *ours.shape[1:]))
            both[own], both[~own] = ours, theirs
            return both

        return self._picked(interleaved, others)

    def _picked(self, pick: Pick, *others: "Predictions") -> "Predictions":
        def column(name: str) -> Any:
            own, *rest = (getattr(rows, name) for rows in (self, *others))
            if name == "features":
                return own and {key: each.picked(pick, *(more[key] for more in rest)) for key, each in own.items()}
            if isinstance(own, Followed):
                return own.picked(pick)
            if isinstance(own, Levels):
                return replace(own, codes=pick(own.codes, *(each.codes for each in rest)))
            return None if own is None else pick(own, *rest)

        return Predictions(self.model, *map(column, _COLUMNS))

    def with_censored(self, part: "Predictions", inside: Callable[[Followed], Mask]) -> "Predictions":
        """A `part` of these rows that was chosen by their own columns, with the censored rows that are `inside` it."""
        if not (self.followed and self.cohort):
            return part
        return replace(part, followed=self.followed.within(self.cohort, inside(self.followed)))

    def meeting(self, condition: Condition) -> "Predictions":
        part = self.take(matches(condition, self.features or {}))
        return self.with_censored(part, lambda everyone: matches(condition, everyone.features))

    def by_level(self, levels: Levels, *, features: bool = False) -> Iterator[tuple[str, "Predictions"]]:
        """The rows of each level that has any, in the levels' order. One sort serves all."""
        bare = self if features else replace(self, features=None)
        order = np.argsort(levels.codes, kind="stable")
        starts = np.searchsorted(levels.codes[order], np.arange(len(levels.names) + 1))
        for name, (start, end) in zip(levels.names, pairwise(starts), strict=True):
            if start < end:
                yield name, bare.at(order[start:end])

    def as_events(self, probabilities: Floats, mapping: Calibration | None = None) -> "Predictions":
        """The rows with these probabilities for scores; for (n, K), the top class's and whether it is right.

        Any `mapping` that gave them serves the censored rows too.
        """
        if probabilities.ndim == 1:
            events = self.binary(probabilities, self.labels == 1)
            return replace(events, followed=self.followed.mapped(mapping)) if self.followed else events
        return self.binary(probabilities.max(axis=1), probabilities.argmax(axis=1) == self.labels)

    def as_answers(self) -> "Predictions":
        """Of rows with probabilities for scores: the confidence in the likelier class, and whether that is right."""
        return self.binary(np.maximum(self.scores, 1 - self.scores), (self.scores > 0.5) == self.labels)

    def binary(self, probabilities: Floats, hits: Mask) -> "Predictions":
        """The same rows as a yes-or-no question, such as "is the top class right?"."""
        model = Model(self.model.name, "probability", (), ("no", "yes"))
        return replace(self, model=model, scores=probabilities, labels=hits.view(np.int8), followed=None)
