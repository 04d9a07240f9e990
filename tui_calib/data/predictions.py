"""One model's scores with their outcomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.cohort import Calibration, Cohort, Followed
from tui_calib.data.design import Clustering, Design
from tui_calib.data.features import Condition, Features, Pick, matches
from tui_calib.data.names import folded
from tui_calib.data.scales import SCALES, Scale, missing_rows
from tui_calib.data.task import BINARY, MULTICLASS, TOP_LABEL, Task
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import LARGEST, Floats, Ints, Mask, compress
from tui_calib.text import quoted

EMPTY = "(empty)"
"""The name of the subgroup whose cells hold nothing."""
_COLUMNS = ("scores", "labels", "weights", "counts", "groups", "subgroups", "periods", "features", "followed")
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
    event_by_place: Literal["", "file", "array"] = field(default="", compare=False)
    """Where its two class columns came from, if only coming second makes one of them the event. It is not saved."""

    def require_event(self, *needed_by: str) -> None:
        """Ask which class is the event, if that is open and these options would treat it unlike the other."""
        if self.event_by_place and needed_by:
            doubt = f"{option(needed_by[0])} treats the two classes differently, and nothing says which is the event."
            if self.event_by_place == "array":
                raise CalibrationError(f"{doubt} Pass its column alone, and name it last in {option('classes')}.")
            raise UnclearColumnsError(
                doubt, [Answer(f"If it is {quoted(each)}", {"positive": each}) for each in self.classes]
            )

    @property
    def multiclass(self) -> bool:
        return len(self.classes) > 2

    @property
    def task(self) -> Task:
        return MULTICLASS if self.multiclass else TOP_LABEL if self.top_label else BINARY

    @property
    def event(self) -> str | None:
        """The class that its one probability is of. None if it has a probability for each."""
        return None if self.multiclass else self.classes[1]

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of the probabilities that one row gets."""
        return (len(self.classes),) if self.multiclass else ()

    def scores_of(self, columns: Floats) -> Floats:
        """From the values in its columns to its scores. `Calibrator.steps` begins with the same."""
        if self.scale.in_percent or self.scale.logarithmic:
            return self.scale.held(columns)
        if not self.logit_pair:
            return columns
        bounded = np.clip(columns, -LARGEST, LARGEST)
        return bounded[:, 1] - bounded[:, 0]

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
        return self.task is not BINARY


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


class MultipleChoice(Model):
    """A multiclass model whose rows may lack a class: -inf in a file. Only methods that keep it at 0 may fit it."""
