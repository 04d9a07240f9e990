"""The rows that `check` judges. A row whose label has not arrived still has a score."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.saved import load
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.data.source import Source
from tui_calib.mention import option
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing.roles import likely_label
from tui_calib.reading.reader import read
from tui_calib.study.opening import read_for, reading_for, table_for
from tui_calib.text import quoted


@dataclass(frozen=True, eq=False)
class Batch:
    """`scored` has every row with a score, and `dated` those of them that have a time, if one is needed."""

    dataset: Dataset
    saved: Calibrator | None

    @cached_property
    def scored(self) -> Predictions:
        return self.dataset.scored()

    @cached_property
    def dated(self) -> Predictions:
        periods = self.scored.periods
        return self.scored.take(periods.codes >= 0) if periods and periods.codes.min() < 0 else self.scored

    @property
    def unlabelled_rows(self) -> int:
        return self.dated.rows - self.dataset.rows


def open_batch(source: Source, reading: Reading, calibrator: Path | None, *, needs_labels: bool) -> Batch:
    """Unless it `needs_labels`, a file whose label column is missing or empty is read for its scores alone."""
    saved = load(calibrator) if calibrator else None
    table = table_for(saved, source, reading)
    if saved is None:
        return Batch(read(table, reading), None)
    reading = reading_for(saved, table, reading)
    dataset = read_for(saved, table, reading, needs_labels=needs_labels)
    if dataset.labelled:
        return Batch(dataset, saved)
    own = saved.origin.get("label")
    column = f"The calibrator's label column {quoted(own)}" if isinstance(own, str) else "A label column"
    cause = f"The label column {quoted(reading.label)} is empty" if reading.label else f"{column} was not found"
    advice = f"If the outcomes are in another column, name it with {option('label')}."
    if likely := likely_label(table, reading):
        advice = f"If the outcomes are in {quoted(likely)}, add {option('label', likely)}."
    return Batch(dataset.noting("no_labels", f"{cause}, so only the scores were checked. {advice}"), saved)
