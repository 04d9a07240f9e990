"""The command to type next: the user's own, with other options."""

from dataclasses import replace
from typing import Any

from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.data.targets import Targets, dataset_of
from tui_calib.notice import Notice
from tui_calib.options.option import as_flags, declarations, flag
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.guessing.roles import class_groups
from tui_calib.text import command_line


def is_looked_at(notice: Notice, dataset: Dataset) -> bool:
    """Whether the user's own options already show what its command would."""
    given = dataset.given
    named = {given.time} if notice.kind == "drift" else {*given.segments}
    return {*notice.columns} <= named or (notice.kind == "segment" and given.all_segments)


def command(dataset: Dataset, model: Model | None, verb: str, *more: str, **options: Any) -> str:
    """It reads the rows as the user did, for one `model` or for all. `options` are of a `Reading` or of `Settings`."""
    reading = replace(dataset.given, by=None, segments=())
    files = dataset.source.arguments if dataset.source else ()
    if model and reading.each_file and dataset.source and not reading.labels:
        at = [rows.model for rows in dataset.models].index(model)
        files, reading = dataset.source.parts[at].arguments, replace(reading, each_file=False, on=None)
    elif model and isinstance(dataset, Targets):
        own = dataset_of(dataset, model).reading
        reading = replace(reading, score=own.score, classes=own.classes, label=own.label)
    elif model and len(dataset.models) > 1 and not reading.each_file:
        groups = class_groups(dataset.reading.classes)
        at = [rows.model for rows in dataset.models].index(model)
        reading = replace(reading, classes=groups[at]) if groups else replace(reading, score=model.columns)
    reading = replace(reading, **{name: options[name] for name in declarations(Reading) if name in options})
    saved = [flag("calibrator"), str(dataset.calibrator)] if dataset.calibrator and verb != "fit" else []
    return command_line(
        [*filter(None, [verb]), *files, *as_flags(reading.typed), *as_flags(Settings.of(options)), *saved, *more]
    )
