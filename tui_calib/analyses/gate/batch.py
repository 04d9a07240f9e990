"""The rows that `check` judges. A row whose label has not arrived still has a score."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.origin import BESIDE, mark
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.data.source import Source
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Ints, Mask
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing.roles import likely_label
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read
from tui_calib.study.opening import read_for, reading_for, table_for
from tui_calib.text import quoted


@dataclass(frozen=True, eq=False)
class Batch:
    """`scored` has every row with a score, and `dated` those of them that have a time, if one is needed.

    Of the `settled` rows, which are all but those of immature periods, the `labelled` ones are judged.
    """

    dataset: Dataset
    saved: Calibrator | None

    @cached_property
    def scored(self) -> Predictions:
        return self.dataset.scored()

    @cached_property
    def places(self) -> Ints:
        """Where the scored rows are in the table."""
        return self.dataset.scored_places()

    @cached_property
    def has_label(self) -> Mask:
        """Among the scored rows."""
        return self.dataset.scored_used() & self.dataset.labelled

    @cached_property
    def _has_time(self) -> Mask:
        return self.scored.periods.codes >= 0 if self.scored.periods else np.ones(len(self.scored), np.bool_)

    def _where(self, mask: Mask) -> Predictions:
        return self.scored if mask.all() else self.scored.take(mask)

    @cached_property
    def dated(self) -> Predictions:
        return self._where(self._has_time)

    @property
    def immature(self) -> tuple[str, ...]:
        return self.dataset.immature if self.scored.periods else ()

    @cached_property
    def _is_settled(self) -> Mask:
        periods = self.scored.periods
        return periods.codes < len(periods.names) - len(self.immature) if periods else self._has_time

    @cached_property
    def settled(self) -> Predictions:
        return self._where(self._is_settled)

    @property
    def labelled(self) -> Predictions | None:
        return self.dataset.models[0] if self.dataset.labelled else None

    @cached_property
    def pending(self) -> Predictions:
        """The rows whose outcomes are still to come, with all those of immature periods."""
        waiting = ~self._is_settled if self.dataset.population else ~self.has_label
        return self._where(waiting & self._has_time)

    @property
    def unlabelled_rows(self) -> int:
        return self.dated.rows - self.dataset.rows


def open_batch(
    source: Source, reading: Reading, saved: Calibrator | None, path: Path | None = None, *, needs_labels: bool = False
) -> Batch:
    """Unless it `needs_labels`, a file whose label column is missing or empty is read for its scores alone.

    Where labels are missing and the file has a time that shows them to be late, that time is used.
    """
    table = table_for(saved, source, reading)

    dataset = _read(table, reading, saved, needs_labels)
    if dataset.late_by and not reading.time:
        timed = _read(table, replace(reading, time=dataset.late_by), saved, needs_labels)
        dataset = replace(timed, assumed=dataset.assumed)
    return Batch(replace(dataset, given=reading, calibrator=path), saved)


def _read(table: Table, given: Reading, saved: Calibrator | None, needs_labels: bool) -> Dataset:
    if saved is None:
        return read(table, given)
    reading, own = reading_for(saved, table, given), saved.origin.get("label") or saved.origin.get("event")

    def stand_in() -> str | None:
        return likely_label(table, reading, lambda name: mark(name) in (saved.origin.get(BESIDE) or ()))

    if reading.label is None and own is None:
        needs_labels = needs_labels or bool(stand_in())
    dataset = read_for(saved, table, reading, needs_labels=needs_labels)
    if dataset.immature or (dataset.labelled and (reading.label or own is None)):
        return dataset
    column = f"The calibrator's label column {quoted(own)}" if own else "A label column"
    cause = f"The label column {quoted(reading.label)} is empty" if reading.label else f"{column} was not found"
    if given.label is None and (likely := dataset.reading.label or stand_in()):
        raise UnclearColumnsError(
            f"{cause}, and {quoted(likely)} looks like a label.",
            [
                Answer("If it holds the same outcome", {"label": likely}),
                Answer("If it does not", {"ignore": (*given.ignore, likely)}),
            ],
        )
    return dataset.noting("no_labels", f"{cause}. If another column has the outcomes, name it with {option('label')}.")
