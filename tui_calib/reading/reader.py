"""From a table to a dataset, with the roles that the user named and those that the file shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from tui_calib.data.dataset import Dataset
from tui_calib.data.names import folded
from tui_calib.data.outcomes import standing_for_all
from tui_calib.data.targets import Targets
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.notice import noted
from tui_calib.numerics import Mask
from tui_calib.options.reading import EVENT, Reading
from tui_calib.reading.each_file import named_by_file, readings_of_files, refuse_pooled_models
from tui_calib.reading.guessing.design import Clue, shown_roles
from tui_calib.reading.guessing.follow_up import refuse_unmarked_follow_up, with_status
from tui_calib.reading.guessing.sides import TRAIN, SideColumn, side_column
from tui_calib.reading.joins import complete_joined, label_columns
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import add_event
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.reading.rows import RowReader
from tui_calib.reading.segments.features import FeatureTypes
from tui_calib.reading.targets import targets
from tui_calib.text import quoted

_USED = {
    "split": "Split by {}, leaving out any training rows. To undo: {}.",
    "train": "Training rows by {} are left out. To undo: {}.",
    "weight": "{} weights the rows. To undo: {}.",
    "count": "Each row stands for {} cases. To undo: {}.",
    "group": "Grouped by {} (shared errors). To undo: {}.",
}
_MOST_DOUBTED = 8
"""To ask whether other columns fit better, each target looks at them all: half a second for eight, 16 for forty."""


def read(
    table: Table,
    reading: Reading,
    *,
    needs_labels: bool = True,
    types: FeatureTypes | None = None,
    splits: bool = False,
) -> Dataset:
    """The table's rows. Unless it `needs_labels`, none is guessed, and scores for which none has arrived will do.

    The columns in `types` are among the features, as that says, whatever they look like. A column of sides keeps the
    training rows out and, if the caller `splits` and has no other way to, is the split.
    """
    if reading.classes and (reading.score or reading.predicted):
        raise CalibrationError(
            f"{option('classes')} names the columns of one model, "
            f"so it cannot go with {option('score')} or {option('predicted')}."
        )
    if not len(table.head[0]) and not table.ragged_rows()[0]:
        raise CalibrationError(f"{table.source.name} has a header but no rows.")
    for name in (each for each in reading.ignore if folded(each) not in map(folded, table.names)):
        table.find(name, option("ignore"))
    table.source.begin_hashing()
    if reading.event:
        if table.event is None:
            add_event(table, reading.event)
        reading = replace(reading, label=EVENT)
    as_given = partial(_dataset, table, needs_labels, types)
    dataset = _as_shown(as_given, reading, side_column(table, reading), splits)
    if table.source.changed_while_read():
        still = Table(table.source.copied(), reading)
        return read(still, reading, needs_labels=needs_labels, types=types, splits=splits)
    if isinstance(dataset, Targets):
        dataset = Targets.of([*map(standing_for_all, dataset.alone)], dataset.reading)
    else:
        dataset = standing_for_all(dataset, needs_labels=needs_labels)
    table.rest()
    return replace(dataset, notices=tuple(dict.fromkeys([*noted("file", table.warnings), *dataset.notices])))


def _as_shown(
    read_as: Callable[[Reading], tuple[Dataset, list[Clue]]], given: Reading, sides: SideColumn | None, splits: bool
) -> Dataset:
    """The rows, with the roles that the file shows. They are read again only if they show one that was not foreseen."""
    if sides and {*sides.sides.values()} == {TRAIN}:
        raise sides.refusal(given, "there are no others. Score rows that it has not seen")
    unsplit = sides.without_training(given) if sides else given
    reading = replace(given, split=sides.name) if sides and splits and sides.splits else unsplit
    dataset, clues = read_as(reading)
    if sides and reading != given and _is_one_sided(_each(dataset)[0].calibration):
        if given.test:
            raise sides.refusal(given, "one of the two files has no others")
        reading = unsplit
        dataset, clues = read_as(reading)
    shown: dict[str, Any] = shown_roles(_each(dataset)[0], clues)
    if shown:
        del dataset, clues
        dataset, _ = read_as(replace(reading, **shown))
    if sides and reading != given:
        shown = {"split" if reading.split else "train": sides.name} | shown
    said = tuple(_USED[role].format(quoted(name), option("ignore", name)) for role, name in shown.items())
    return _assuming(dataset, said, given.where)


def _is_one_sided(calibration: Mask | None) -> bool:
    return calibration is not None and bool(calibration.all() or not calibration.any())


def _assuming(dataset: Dataset, said: tuple[str, ...], where: str | None) -> Dataset:
    """The filter goes back to the user's own, so that setting a column of sides aside brings its rows back."""
    if isinstance(dataset, Targets):
        dataset = replace(dataset, alone=tuple(_assuming(each, said, where) for each in dataset.alone))
    return replace(dataset, reading=replace(dataset.reading, where=where), assumed=said)


def _each(dataset: Dataset) -> tuple[Dataset, ...]:
    return dataset.alone if isinstance(dataset, Targets) else (dataset,)


def _dataset(
    table: Table, needs_labels: bool, types: FeatureTypes | None, reading: Reading
) -> tuple[Dataset, list[Clue]]:
    """With the clues in its rows or, of several targets, in the first one's."""
    named = targets(table.names, with_status(table, reading) if types is None else reading, label_columns(table))
    try:
        readings = [complete_joined(table, each, needs_labels=needs_labels) for each in named]
    except UnclearColumnsError as error:
        refuse_unmarked_follow_up(table, reading)
        if len(error.answers) > 1 and all("label" in each.options for each in error.answers):
            raise UnclearColumnsError(
                f"{error.message} If it is a condition, give {option('event')}.", error.answers
            ) from error
        raise
    # A saved calibrator, which brings `types`, has settled what its outcome and its rows are.
    if types is None:
        refuse_unmarked_follow_up(table, readings[0])
    if reading.each_file:
        dataset, clues = _of_readings(table, needs_labels, types, readings_of_files(table, readings[0]), reading)
        return named_by_file(dataset, table, readings[0]), clues
    dataset, clues = _of_readings(table, needs_labels, types, readings, reading)
    if types is None:
        refuse_pooled_models(_each(dataset)[0], table, clues)
    return dataset, clues


def _of_readings(
    table: Table, needs_labels: bool, types: FeatureTypes | None, readings: list[Reading], reading: Reading
) -> tuple[Dataset, list[Clue]]:
    if len(readings) == 1:
        reader = RowReader(RoleColumns(table, readings[0], types=types))
        return reader.dataset(needs_labels=needs_labels), reader.clues
    readers = [*map(RowReader, RoleColumns.read_together(table, readings, types))]
    alone = [_target(each, doubted=len(readings) <= _MOST_DOUBTED) for each in readers]
    return Targets.of(alone, reading), readers[0].clues


def _target(reader: RowReader, *, doubted: bool) -> Dataset:
    """One of several, which a message must tell from the others."""
    try:
        return reader.dataset(doubted=doubted)
    except UnclearColumnsError as error:
        roles = reader.roles
        score, label = roles.table.names[roles.scores[0]], roles.table.names[roles.at["label"]]
        raise UnclearColumnsError(f"{quoted(score)} against {quoted(label)}: {error.message}", error.answers) from error
