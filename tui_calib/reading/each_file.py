"""A model in each file: their readings and names, and the question where pooled parts look like such files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import PurePath

import numpy as np

from tui_calib.data.dataset import Dataset
from tui_calib.data.labels import stems
from tui_calib.data.names import folded
from tui_calib.data.predictions import Predictions
from tui_calib.data.targets import Targets
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.reading import EVENT, FILE_NAME, Reading, joined_groups
from tui_calib.reading.combined.extended import Computed, Extended
from tui_calib.reading.combined.side_by_side import SideBySide, in_file
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.design import Clue
from tui_calib.reading.guessing.roles import class_columns, class_groups
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import tested_columns
from tui_calib.text import quoted

_REPEATED = 0.9
_DATED = re.compile(r"(?<!\d)(19|20)\d\d[-_/]?(0[1-9]|1[0-2]|[qw]\d)", re.IGNORECASE)


def readings_of_files(table: Table, own: Reading) -> list[Reading]:
    """From the first file's reading: one for all if their outcomes agree, as for `targets`, and else one for each."""
    if len(own.score) > 1 or len(class_groups(own.classes)) > 1:
        raise CalibrationError(f"With {option('each_file')}, a file holds one model. Name its columns once.")
    (files,) = table.adapter.layers(SideBySide)
    positions = range(len(files.inner))

    def differ(*names: str | None) -> bool:
        return any(files.differs(name, at) for name in names if name for at in positions[1:])

    def classes(at: int) -> tuple[str, ...]:
        found = class_columns(table, own.classes)
        return tuple(in_file(table.names[index], at) + (f"={label}" if label else "") for index, label in found)

    def scores(at: int) -> tuple[str, ...]:
        return tuple(in_file(name, at) for name in own.score)

    for name, at in product(
        (*own.score, *(table.names[index] for index, _ in class_columns(table, own.classes))), positions
    ):
        if folded(in_file(name, at)) not in map(folded, table.names):
            raise CalibrationError(
                f"{files.inner[at].file.source.name} has no column {quoted(name)}, as the first file does."
            )
    own_events = bool(own.event and differ(*tested_columns(own.event)))
    for at in positions[1:] if own_events else ():
        _add_own_event(table, at)
    if not (own_events or differ(own.label, own.predicted)):
        every = joined_groups(map(classes, positions)) if own.classes else ()
        return [replace(own, score=tuple(name for at in positions for name in scores(at)), classes=every)]
    if not (own_events or own.predicted or hints.says_right(own.label or "")):
        raise UnclearColumnsError(
            f"The labels in {quoted(own.label or '')} differ between the files, so their rows are not the same cases. "
            f"Pair them by a key with {option('on', 'COL')}, or use {option('by', FILE_NAME)} "
            f"in place of {option('each_file')}."
        )
    return [
        replace(
            own,
            score=scores(at),
            classes=classes(at),
            label=in_file(own.label or "", at),
            predicted=own.predicted and in_file(own.predicted, at),
        )
        for at in positions
    ]


def _add_own_event(table: Table, at: int) -> None:
    """The table's event, on the columns of the file at this position."""
    assert table.event
    if (name := in_file(EVENT, at)) in table.names:
        return
    found = table.event[1]
    moved = {
        each: table.find(in_file(table.names[each], at), option("event")) for each in (*found.numeric, *found.text)
    }
    definitions = [
        re.sub(r"\b__(\d+)", lambda column: f"__{moved[int(column[1])]}", each) for each in found.definitions
    ]
    table.wrap(Extended(table.adapter, [Computed(name, f"{found.sql}::TINYINT", [*moved.values()])], definitions))


def named_by_file(dataset: Dataset, table: Table, own: Reading) -> Dataset:
    """Each model has its file's name, and the columns as that file names them."""
    paths = [each.file.source.name for each in table.adapter.layers(SideBySide)[0].inner]
    names = [str(PurePath(path).with_name(PurePath(path).name.removesuffix(".gz")).with_suffix("")) for path in paths]
    names = paths if len({*names}) < len(names) else stems(names) if max(map(len, names)) > 24 else names
    first = dataset.models[0].model

    def named(models: Sequence[Predictions], start: int = 0) -> tuple[Predictions, ...]:
        each = zip(models, names[start:], strict=False)
        return tuple(replace(rows, model=replace(first, name=name, kind=rows.model.kind)) for rows, name in each)

    if not isinstance(dataset, Targets):
        return replace(dataset, models=named(dataset.models), waiting=named(dataset.waiting), reading=own)
    alone = [
        replace(each, models=named(each.models, at), waiting=named(each.waiting, at), reading=own)
        for at, each in enumerate(dataset.alone)
    ]
    return Targets.of(alone, own)


def refuse_pooled_models(dataset: Dataset, table: Table, clues: Sequence[Clue]) -> None:
    """Ask, if every part repeats the first one's ids. Parts that are named for a time are the same cases over time."""
    reading, parts = dataset.reading, table.source.parts
    if reading.each_file or reading.test or reading.time or FILE_NAME in table.names or len(parts) < 2:
        return
    ids = [each for each in clues if each.role == "group"]
    if not ids or any(_DATED.search(part.name) for part in parts):
        return
    ends = np.cumsum([rows for _, rows in table.file_rows()])
    cuts = np.searchsorted(dataset.places(np.arange(len(dataset.models[0]))), ends[:-1])
    for clue in ids:
        first, *others = (each for each in np.split(clue.values, cuts) if len(each))
        distinct = len(np.unique(first)) > _REPEATED * len(first)
        if others and distinct and all(np.isin(each, first).mean() > _REPEATED for each in others):
            raise UnclearColumnsError(
                f"The files repeat the same values of {quoted(clue.name)}.",
                [
                    Answer("If each holds a model, to compare them", {"each_file": True, "on": clue.name}),
                    Answer("If they are the same cases again, to pool them", {"group": clue.name}),
                    Answer("If each file numbers its own rows", reading.ignoring(clue.name)),
                ],
            )
