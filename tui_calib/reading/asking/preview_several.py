"""The preview of a reading that may hold patterns, several labels or several models' classes."""

from dataclasses import replace

from tui_calib.data.source import Source
from tui_calib.errors import UnclearColumnsError
from tui_calib.options.reading import Reading, joined_groups
from tui_calib.reading.asking.preview import Preview, preview
from tui_calib.reading.guessing.roles import class_groups
from tui_calib.reading.targets import label_entries, spelled_out


def preview_several(source: Source, reading: Reading) -> tuple[list[Preview], Reading]:
    """As `preview`, with every column named outright. Scores and labels that do not pair are left to be chosen."""
    columns, known = preview(source, reading)
    names = [column.name for column in columns]
    if len(groups := class_groups(reading.classes)) > 1:
        found = (preview(source, replace(reading, classes=group))[1].classes for group in groups)
        known = replace(known, classes=joined_groups(filter(None, found)), score=())
    try:
        whole = spelled_out(names, reading)
    except UnclearColumnsError:
        return columns, known
    labels = label_entries(names, whole.label)
    if whole.score and set(whole.score) <= set(names):
        known = replace(known, score=whole.score)
    if labels and set(labels) <= set(names):
        known = replace(known, label=whole.label)
    return columns, known
