"""Which column is the score and which the label, where the user has not said."""

import shlex
from dataclasses import replace

import numpy as np

from tui_calib.data import hints
from tui_calib.data.families import class_families
from tui_calib.data.labels import known_pair, name_classes, stems
from tui_calib.data.profile import Profile, profiles
from tui_calib.data.table import Sample, Table
from tui_calib.errors import UnclearColumnsError
from tui_calib.options import Reading
from tui_calib.text import listing, printable

SINGLE = ("label", "predicted", "weight", "count", "group", "split", "by", "time")
"""The roles that take one column."""


def complete(table: Table, reading: Reading) -> Reading:
    """The reading with its score or class columns, its label and, for a top-1 file, `predicted` filled in."""
    if reading.label is not None and (reading.score or reading.classes):
        return reading
    try:
        guess = _guess(table, table.head, reading)
        label = profiles(table.names, table.head)[table.find(guess.label or "", "--label")]
        if label.words & hints.TRUTH and len(label.values) > 1:
            return guess
    except UnclearColumnsError:
        pass
    return _guess(table, table.spread, reading)


def class_columns(table: Table, entries: tuple[str, ...]) -> list[tuple[int, str | None]]:
    """The columns of --classes, each with its label if one is given. `p_*` is every column that begins so."""
    found: list[tuple[int, str | None]] = []
    for entry in entries:
        matches = [index for index, name in enumerate(table.names) if entry[-1:] == "*" and name.startswith(entry[:-1])]
        if entry in table.names or not (matches or "=" in entry):
            found.append((table.find(entry, "--classes"), None))
        elif matches:
            found += [(index, None) for index in matches]
        else:
            column, _, label = entry.rpartition("=")
            found.append((table.find(column, "--classes"), label))
    return found


def _guess(table: Table, sample: Sample, reading: Reading) -> Reading:
    every = profiles(table.names, sample)
    taken = {index for index, _ in class_columns(table, reading.classes)}
    taken |= {table.find(name, "--score") for name in reading.score}
    for role in SINGLE:
        if (name := getattr(reading, role)) is not None:
            taken.add(table.find(name, f"--{role}"))
    free = [column for column in every if column.index not in taken and not column.bookkeeping]
    if reading.label is None:
        labels = label_candidates(free)
        if len(labels) != 1:
            also = [] if reading.score or reading.classes else score_candidates([c for c in free if c not in labels])
            raise _unclear(table, {"label": labels} | ({"score": also} if len(also) > 1 else {}))
        reading = replace(reading, label=labels[0].name)
    label = every[table.find(reading.label or "", "--label")]
    free = [column for column in free if column is not label]
    if reading.score or reading.classes:
        return reading
    families = [] if reading.predicted else class_families(free, label)
    if len(families) > 1:
        flags = " or ".join(f"--classes {_shell(','.join(_abbreviated(family, table)))}" for family in families)
        raise UnclearColumnsError(f"{table.source.name} has more than one set of class columns. Add {flags}.")
    if families:
        family, pair = families[0], known_pair(label.values)
        if len(family) == 2 and pair and name_classes([c.name for c in family], pair)[0].casefold() == pair[1]:
            family.reverse()
        return replace(reading, classes=_abbreviated(family, table))
    scores = score_candidates(free)
    if len(scores) != 1:
        raise _unclear(table, {"score": scores})
    predicted = reading.predicted or _predicted_class(free, label, scores[0])
    return replace(reading, score=(scores[0].name,), predicted=predicted)


def _shell(word: str) -> str:
    return shlex.quote(printable(word))


def _abbreviated(family: list[Profile], table: Table) -> tuple[str, ...]:
    names = [column.name for column in family]
    prefix = names[0].removesuffix(stems(names)[0])
    same = len(names) > 4 and [name for name in table.names if name.startswith(prefix)] == names
    return (prefix + "*",) if same and prefix else tuple(names)


def _unclear(table: Table, candidates: dict[str, list[Profile]]) -> UnclearColumnsError:
    parts = [
        f"The {role} could be {listing(column.name for column in columns)}."
        if columns
        else f"No column looks like a {role}; the columns are {listing(table.names)}."
        for role, columns in candidates.items()
    ]
    flags = " ".join(
        f"--{role} " + (_shell(columns[-1 if role == "label" else 0].name) if columns else "COL")
        for role, columns in candidates.items()
    )
    return UnclearColumnsError(f"{table.source.name}: {' '.join(parts)} Say which, as in {flags}.")


def label_candidates(columns: list[Profile]) -> list[Profile]:
    """The columns that are most like labels. One alone is a safe guess."""
    discrete = [
        column
        for column in columns
        if not column.words & hints.SCORE
        and (not column.fractional or (len(set(column.finite)) <= 5 and (column.finite % 1 == 0).mean() >= 0.5))
        and (column.values or column.words & hints.TRUTH)
    ]
    two_valued = [column for column in discrete if len(column.values) == 2]
    # A column that is plainly named as the label is the label, however wrong its values are.
    plain = [column for column in columns if column.name.casefold() in hints.TRUTH - {"y"}]
    tiers = (
        [column for column in discrete if column.words & hints.TRUTH] or plain,
        [column for column in discrete if column.words & hints.OUTCOME and len(column.values) <= 3],
        [column for column in discrete if len(column.values) > 1 and class_families(columns, column)],
        [column for column in discrete if 1 < len(column.values) <= 3 and known_pair(column.values)],
        two_valued,
        [column for column in discrete if known_pair(column.values)],
    )
    return next((tier for tier in tiers if tier), [])


def score_candidates(columns: list[Profile]) -> list[Profile]:
    """The columns that are most like scores. One alone is a safe guess."""
    numeric = [column for column in columns if column.numeric]
    graded = [column for column in numeric if column.fractional or len(set(column.finite)) > 2]
    named = [column for column in graded if column.words & hints.SCORE]
    # Whole numbers under a name such as `pred` are classes, unless nothing else can be the score.
    likely = [column for column in named if column.fractional or not column.words & hints.PREDICTED]
    tiers = (
        [column for column in likely if column.unit],
        [column for column in graded if column.unit or column in likely],
        graded,
        numeric,
        [column for column in columns if column.words & hints.SCORE],
    )
    return next((tier for tier in tiers if tier), [])


def _predicted_class(columns: list[Profile], label: Profile, score: Profile) -> str | None:
    """The predicted class, if the score is the confidence in it and not the probability of one class."""
    found = [
        column
        for column in columns
        if column.words & hints.PREDICTED and column is not score and set(column.values) & set(label.values)
        if not column.fractional
    ]
    if len(found) != 1 or not len(score.finite):
        return None
    many = len(label.values) > 2 and len(found[0].values) > 2
    never_below_half = len(found[0].values) > 1 and score.unit and score.finite.min() >= 0.5
    if never_below_half and not many:
        # A plain score cut at some threshold also predicts both classes, but their scores do not overlap.
        first = np.array([cell == found[0].sample[0] for cell in found[0].sample])
        ours, theirs = (score.numbers[side & np.isfinite(score.numbers)] for side in (first, ~first))
        never_below_half = len(ours) * len(theirs) > 0 and ours.min() < theirs.max() and theirs.min() < ours.max()
    return found[0].name if many or never_below_half else None
