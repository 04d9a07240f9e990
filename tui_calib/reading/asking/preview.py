"""A glance at each column of a table, for choosing among them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tui_calib.data.dataset import Dataset
from tui_calib.data.names import spelling, words
from tui_calib.data.source import Source
from tui_calib.errors import UnclearColumnsError
from tui_calib.options.reading import Reading, joined_groups
from tui_calib.reading.guessing import hints, roles
from tui_calib.reading.guessing.candidates import score_candidates
from tui_calib.reading.guessing.pairing import choose_label, choose_score
from tui_calib.reading.guessing.profile import Profile, profiles
from tui_calib.reading.guessing.roles import class_groups
from tui_calib.reading.query.cells import is_missing
from tui_calib.reading.query.table import Table
from tui_calib.reading.targets import label_entries, spelled_out
from tui_calib.text import shorten

_MOST_VALUES, _SHOWN_VALUES, _VALUE_WIDTH = 12, 6, 14
"""The most values that are offered as a choice, and as many, each as wide, as fit a line of the picker."""


@dataclass(frozen=True)
class Preview:
    """`values` are the column's own, if it has few. `hint` is the role that it looks fit for."""

    name: str
    summary: str
    values: list[str]
    hint: str


def preview(source: Source, reading: Reading) -> tuple[list[Preview], Reading]:
    """The columns, and the reading with its sure guesses filled in and its unknown columns taken out."""
    table = Table(source, reading)
    every = [column for column in profiles(table, table.head) if column.name not in table.further]
    free = [column for column in every if not column.bookkeeping]
    labels = choose_label(free, [])
    rest = [column for column in free if column not in labels]
    scores = choose_score(rest, labels[0]) if len(labels) == 1 else score_candidates(rest)

    def known(name: str | None) -> str | None:
        try:
            return None if name is None else table.names[table.find(name, "")]
        except UnclearColumnsError:
            return None

    try:
        classes = tuple(
            table.names[at] + (f"={label}" if label else "")
            for at, label in roles.class_columns(table, reading.classes)
        )
    except UnclearColumnsError:
        classes = ()
    score = tuple(filter(None, map(known, reading.score))) or (
        (scores[0].name,) if len(scores) == 1 and not classes else ()
    )
    others: dict[str, Any] = {role: known(getattr(reading, role)) for role in roles.SINGLE}
    others["label"] = others["label"] or (labels[0].name if len(labels) == 1 and not reading.event else None)
    others |= {} if others["follow_up"] else {"horizon": None, "censored": None}
    hints = dict.fromkeys(scores, "score") | dict.fromkeys(labels, "label")
    return [_preview(column, hints.get(column, "")) for column in every], replace(
        reading, score=score, classes=classes, **others
    )


def _preview(column: Profile, hint: str) -> Preview:
    present = [cell for cell in column.sample if cell is not None and not is_missing(cell)]
    values = [spelling(cell) for cell in list(dict.fromkeys(present))[: _MOST_VALUES + 1]]
    summary = ", ".join(shorten(value, _VALUE_WIDTH) for value in values[:_SHOWN_VALUES])
    summary += ", …" if len(values) > _SHOWN_VALUES else ""
    if column.numeric and len(column.finite) and len(values) > _SHOWN_VALUES:
        summary = f"{column.finite.min():.3g} to {column.finite.max():.4g}, median {np.median(column.finite):.3g}"
    gaps = 1 - len(present) / max(len(column.sample), 1)
    summary += f"{', ' if present else ''}{max(gaps, 0.01):.0%} missing" if gaps and column.sample else ""
    return Preview(column.name, summary, list(dict.fromkeys(values)) if len(values) <= _MOST_VALUES else [], hint)


def columns_for(dataset: Dataset, role: str) -> list[str]:
    """The columns that could be `by` or `time`, the likeliest first."""
    used = {dataset.reading.label, *(name for rows in dataset.models for name in rows.model.columns)}

    def unlikely(name: str) -> tuple[bool, bool]:
        named = words(name)
        return bool(named & hints.TIME) != (role == "time"), bool(named & (hints.BOOKKEEPING | hints.SCORE))

    return sorted((name for name in dataset.columns if name not in used), key=unlikely)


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
