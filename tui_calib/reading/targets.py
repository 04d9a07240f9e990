"""Which score goes with which label, where a reading names several: by a pattern's `*`, or else in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tui_calib.data.labels import stems
from tui_calib.data.names import folded
from tui_calib.errors import UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.option import NAMES
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing.roles import SINGLE, class_groups
from tui_calib.text import listing, plural, quoted

_IN_PAIRS = f"Name each pair in turn: {option('score', 'A')} {option('label', 'B')}, and so on."


class _Named(NamedTuple):
    """A column, and what the `*` stood for if a pattern found it."""

    name: str
    stem: str | None = None


def label_entries(columns: Sequence[str], label: str | None) -> tuple[str, ...]:
    """The names and patterns in `label`. It is a list with commas, unless a column bears the whole of it."""
    if label is None:
        return ()
    return (label,) if _is_column(columns, label) else NAMES.parse(label) or (label,)


def targets(columns: Sequence[str], reading: Reading, outcomes: Sequence[str] | None = None) -> list[Reading]:
    """A reading for each score that has a label of its own, or one for all if they share it. None holds a pattern.

    A pattern of labels matches only `outcomes`, where those are given.
    """
    entries = label_entries(columns, reading.label)
    others = [name for role in SINGLE if role != "label" and (name := reading.column(role))]
    scores = _expanded(columns, "score", reading.score, [*entries, *others])
    labels = _expanded(columns if outcomes is None else outcomes, "label", entries, [*reading.score, *others])
    names = tuple(each.name for each in scores)
    if not labels or (len(labels) == 1 and (labels[0].stem is None or len(scores) <= 1)):
        return [replace(reading, score=names, label=labels[0].name if labels else None)]
    if reading.predicted is not None:
        raise UnclearColumnsError(f"{option('predicted')} belongs to one label. Give one {option('label')}.")
    if repeated := [name for name, count in Counter(map(folded, names)).items() if count > 1]:
        raise UnclearColumnsError(f"Each score takes one label, but {quoted(repeated[0])} is named twice.")
    by_name = any(each.stem is not None for each in (*scores, *labels))
    models = [replace(reading, classes=group) for group in class_groups(reading.classes)]
    models = models or [replace(reading, score=(name,)) for name in names]
    if not models:
        raise UnclearColumnsError(f"Several labels need their scores named too, as in {option('score', 'p_*')}.")
    if by_name and len(scores) > 1:
        own = _by_name(scores, labels)
    elif len(models) == len(labels) and not by_name:
        own = [each.name for each in labels]
    else:
        raise UnclearColumnsError(
            f"{option('label')} names {plural(len(labels), 'column')} ({listing([each.name for each in labels], 6)}) "
            f"for {plural(len(models), 'model')}. Give one label, or one for each. {_IN_PAIRS}"
        )
    if len(set(own)) == 1:
        return [replace(reading, score=names, label=own[0])]
    return [replace(model, label=label) for model, label in zip(models, own, strict=True)]


def spelled_out(columns: Sequence[str], reading: Reading) -> Reading:
    """The same reading without patterns: its labels are listed in the order of their scores."""
    found = targets(columns, reading)
    if len(found) == 1:
        return found[0]
    scores = tuple(name for each in found for name in each.score)
    return replace(reading, score=scores, label=NAMES.write(tuple(each.label for each in found)))


def _is_column(columns: Sequence[str], entry: str) -> bool:
    return entry in columns or folded(entry) in map(folded, columns)


def _is_pattern(columns: Sequence[str], entry: str) -> bool:
    return entry.count("*") == 1 and not _is_column(columns, entry)


def _stem(pattern: str, name: str) -> str | None:
    """What the `*` stands for in this name, if it matches."""
    start, _, end = pattern.partition("*")
    fits = name.startswith(start) and name.endswith(end) and len(name) >= len(start) + len(end)
    return name[len(start) : len(name) - len(end)] if fits else None


def _expanded(columns: Sequence[str], role: str, entries: Sequence[str], rivals: Sequence[str]) -> list[_Named]:
    """A pattern leaves out the columns that other roles name, outright or by a longer pattern."""
    found: list[_Named] = []
    for entry in entries:
        if not _is_pattern(columns, entry):
            found.append(_Named(entry))
            continue
        longer = [each for each in rivals if len(each) > len(entry) and _is_pattern(columns, each)]
        taken = set(map(folded, rivals))
        free = [name for name in columns if folded(name) not in taken and all(_stem(p, name) is None for p in longer)]
        matches = [_Named(name, stem) for name in free if (stem := _stem(entry, name)) is not None]
        if not matches:
            raise UnclearColumnsError(f"{option(role, entry)} matches no column. The columns are {listing(columns)}.")
        found += matches
    return found


def _keys(named: Sequence[_Named]) -> list[str]:
    """What each column is paired by: its stem or, if it was named outright, what tells it from the others."""
    plain = stems([each.name for each in named])
    return [(own if each.stem is None else each.stem).casefold() for each, own in zip(named, plain, strict=True)]


def _by_name(scores: Sequence[_Named], labels: Sequence[_Named]) -> list[str]:
    """Each score's label."""
    wanted, label_of = _keys(scores), dict[str, str]()
    for key, label in zip(_keys(labels), labels, strict=True):
        if label_of.setdefault(key, label.name) != label.name:
            raise UnclearColumnsError(f"{listing([label_of[key], label.name])} would label one score. {_IN_PAIRS}")
    unlabelled = [score.name for score, key in zip(scores, wanted, strict=True) if key not in label_of]
    unscored = [name for key, name in label_of.items() if key not in wanted]
    lacks = [
        f"no {what} for {listing(names, 6)}" for what, names in (("label", unlabelled), ("score", unscored)) if names
    ]
    if lacks:
        raise UnclearColumnsError(
            f"Scores and labels are paired by what the * stands for, and there is {' and '.join(lacks)}. {_IN_PAIRS}"
        )
    return [label_of[key] for key in wanted]
