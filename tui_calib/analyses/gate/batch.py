"""The rows that `check` judges. A row whose label has not arrived still has a score."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.saved import load
from tui_calib.data.dataset import Dataset
from tui_calib.data.source import Source
from tui_calib.errors import UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing.roles import likely_label
from tui_calib.reading.losses import Loss, is_about_dropped_rows
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read, unscored
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.study.opening import read_for, reading_for, table_for
from tui_calib.text import quoted


@dataclass(frozen=True, eq=False)
class Batch:
    """`dataset` has the whole rows. `dated` adds those that lack a label, and `scored` also those that lack a time.

    Where no row is left out, the three are one. `unscored` is counted only with counts, weights or periods.
    """

    dataset: Dataset
    dated: Dataset
    scored: Dataset
    saved: Calibrator | None
    unscored: Loss

    @property
    def unlabelled_rows(self) -> int:
        return self.dated.rows - self.dataset.rows


def open_batch(source: Source, reading: Reading, calibrator: Path | None, *, needs_labels: bool) -> Batch:
    """Unless it `needs_labels`, a file whose label column is missing or empty is read for its scores alone."""
    saved = load(calibrator) if calibrator else None
    table = table_for(saved, source, reading)
    if saved is None:
        dataset = read(table, reading)
    elif needs_labels:
        dataset = read_for(saved, table, reading_for(saved, table, reading))
    else:
        dataset = _with_any_labels(saved, table, reading_for(saved, table, reading))
    scores_alone = replace(dataset.reading, label=None, predicted=None, kind=dataset.models[0].model.kind)
    unlabelled = partial(read, table, labelled=False, types=saved.rule_columns if saved else None)
    dated = unlabelled(scores_alone) if dataset.labelled and lost_lines(dataset) else dataset
    undated = reading.time is not None and lost_lines(dated)
    scored = unlabelled(replace(scores_alone, time=None)) if undated else dated
    uneven = dataset.reading.count or dataset.reading.weight or reading.time
    loss = unscored(table, dataset.reading) if lost_lines(dataset) and uneven else Loss()
    if dated.rows > dataset.rows:
        # Rows that lack only a label are not dropped here, and `check` has a warning of its own for them.
        others = [each for each in dataset.warnings if not is_about_dropped_rows(each)]
        dataset = replace(dataset, warnings=(*filter(is_about_dropped_rows, dated.warnings), *others))
    return Batch(dataset, dated, scored, saved, loss)


def lost_lines(dataset: Dataset) -> int:
    """The lines of the file that were left out for a missing or a bad value."""
    return dataset.left_out.get("missing", 0) + dataset.left_out.get("invalid", 0)


def _with_any_labels(saved: Calibrator, table: Table, reading: Reading) -> Dataset:
    if reading.label is None:
        name = saved.origin.get("label")
        column = f"The calibrator's label column {quoted(name)}" if isinstance(name, str) else "A label column"
        cause = f"{column} was not found"
    else:
        try:
            return read_for(saved, table, reading)
        except UnclearColumnsError:
            cast = RoleColumns(table, reading)
            if cast.rows_by_level(cast.levels("label")):
                raise
        cause = f"The label column {quoted(reading.label)} is empty"
    dataset = read(table, replace(reading, label=None, predicted=None), labelled=False, types=saved.rule_columns)
    advice = f"If the outcomes are in another column, name it with {option('label')}."
    if likely := likely_label(table, reading):
        advice = f"If the outcomes are in {quoted(likely)}, add {option('label', likely)}."
    warning = f"{cause}, so only the scores were checked. {advice}"
    return replace(dataset, warnings=(*dataset.warnings, warning))
