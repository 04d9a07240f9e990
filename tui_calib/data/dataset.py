"""The rows that a run works on, with what is known of where they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from tui_calib.data.features import Features
from tui_calib.data.follow_up import FollowUp
from tui_calib.data.losses import Loss
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.source import Source
from tui_calib.notice import Notice, noted
from tui_calib.numerics import Ints, Mask
from tui_calib.options.reading import Reading

DROPPED = ("missing", "invalid", "weightless")
"""The reasons in `left_out` that count as dropped. The others, `filtered` and `train`, were asked for."""
LEFT_OUT, USED, WAITING = range(3)


def fates_of(used: Mask, waiting: Mask) -> Ints | None:
    return None if used.all() else used.view(np.int8) + waiting.view(np.int8) * np.int8(WAITING)


@dataclass(frozen=True)
class Unmatched:
    """Where labels come from another table: the `rows` that found no label, and the `labels` that found no row.

    The other labels are `paired`.
    """

    rows: int = 0
    labels: int = 0
    paired: int = 0


class OtherColumns(Protocol):
    """A table's columns that have no role. They are read only when asked for."""

    def at(self, places: Ints, rows: int) -> tuple[Features, list[Levels]]:
        """Those that could make a segment, and those that are plainly times, in these of the table's `rows`."""

    def times(self, places: Ints, rows: int) -> list[Levels]:
        """The times alone."""

    def fit_for(self, role: str) -> list[str]:
        """By a glance at their cells, those that could be `by` or `time`."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Models that share their rows. Where there are several, one that lacks a row's score has NaN there.

    `models` have the rows that are used. `waiting` has each model's rows that have a score but lack a label or a
    time: there the label is 0 and the period may be -1. `fates` tells, for each row of the table, which it is.
    It is None if all are used. `loss` counts the rows that have no score, or a bad value.

    `reading` has its guesses filled in. `calibration` marks the calibration rows of the file's own split.
    Without `labelled`, every label is 0 and means nothing. `columns` are all that the table has.
    `assumed` has a line for each column that was given a part in the design unasked, with the way to turn that off.
    A row that is `unmatched` lacks its label like any other, so `left_out` counts it as missing.
    `given` is the reading as the user gave it, and `calibrator` the path of the saved one that it was read for.
    `table` is the reader's own, for coming back to some rows' cells. Of arrays, any that were given to test on are
    below the others, from `first_test_row` on.
    """

    models: tuple[Predictions, ...]
    source: Source | None = None
    reading: Reading = field(default_factory=Reading)
    calibration: Mask | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    labelled: bool = True
    columns: tuple[str, ...] = ()
    unmatched: Unmatched = Unmatched()
    waiting: tuple[Predictions, ...] = ()
    fates: Ints | None = None
    loss: Loss = field(default_factory=Loss)
    assumed: tuple[str, ...] = ()
    others: OtherColumns | None = None
    table: object = None
    first_test_row: int | None = None
    given: Reading = field(default_factory=Reading)
    calibrator: Path | None = None
    follow_up: FollowUp | None = None
    """Of the used rows, until data/censoring.py has turned it into weights."""
    population: tuple[Predictions, ...] = ()
    """Each model's `scored` rows, where the used ones are no plain sample of them: see data/outcomes.py."""
    beyond_labels: Mask | None = None
    """Among those, the rows in a range of scores that has no labels, if any."""
    scored_sides: Mask | None = None
    """`calibration`, for all rows that have a score."""
    immature: tuple[str, ...] = ()
    """The latest periods of the column `late_by`, whose outcomes are still coming in."""
    late_by: str | None = None

    def scored(self, model: int = 0) -> Predictions:
        """All of a model's rows that have a score, in the table's order: for where labels do not matter."""
        if self.population:
            return self.population[model]
        if self.fates is None or not self.waiting:
            return self.models[model]
        return self.models[model].among(self.waiting[model], self.scored_used())

    def scored_used(self) -> Mask:
        """Which of the `scored` rows are used."""
        fates = self.fates
        return np.ones(len(self.models[0]), np.bool_) if fates is None else fates[fates != LEFT_OUT] == USED

    def scored_places(self) -> Ints:
        """Where the `scored` rows are in the table."""
        return np.arange(len(self.models[0])) if self.fates is None else np.flatnonzero(self.fates != LEFT_OUT)

    @property
    def table_rows(self) -> int:
        return len(self.models[0]) if self.fates is None else len(self.fates)

    def places(self, used: Ints) -> Ints:
        """Where these of the used rows are in the table."""
        return used if self.fates is None else np.flatnonzero(self.fates == USED)[used]

    def noting(self, kind: str, *texts: str) -> "Dataset":
        return replace(self, notices=(*self.notices, *noted(kind, texts)))

    @property
    def rows(self) -> int:
        return self.models[0].rows

    @property
    def censored(self) -> int:
        """Those of the `rows` whose follow-up ended before the horizon."""
        return self.rows - self.models[0].known_rows

    @property
    def dropped(self) -> int:
        return sum(self.left_out.get(reason, 0) for reason in DROPPED)

    @property
    def reasons(self) -> dict[str, int]:
        """`left_out` as the user sees it: with every reason, and with unmatched rows apart from the missing."""
        found = {reason: self.left_out.get(reason, 0) for reason in (*DROPPED, "filtered", "train")}
        found |= {"immature": self.left_out["immature"]} if "immature" in self.left_out else {}
        if self.reading.labels or self.reading.test_labels:
            found["missing"] -= self.unmatched.rows
            found |= {"unmatched": self.unmatched.rows, "unmatched_labels": self.unmatched.labels}
        return found
