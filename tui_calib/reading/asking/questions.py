"""What to ask where a table has no safe reading. The options in a question are those of the likeliest one."""

import re

from tui_calib.errors import UnclearColumnsError
from tui_calib.mention import option
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.candidates import named_as_score
from tui_calib.reading.guessing.evidence import favoured
from tui_calib.reading.guessing.families import add_up
from tui_calib.reading.guessing.profile import GLANCE, Profile
from tui_calib.reading.nested.lists import MAX_LENGTH
from tui_calib.reading.query.table import Table
from tui_calib.text import common_prefix, listing, quoted

_LIST = re.compile(r"\s*(\[.*\d.*\]|\{.*values.*\}|\w*Vector\(.*\))\s*", re.DOTALL)
_STARRED = re.compile(r"\s*\*[\d.]+\s*")
_MOST_MATCHED = 20
"""Matching takes a pass for each column and label, and a longer list would not be read anyway."""
_LISTS_TRIED = 5
"""A tool writes all of its cells alike, and a list may be long."""


def which_columns(table: Table, choices: dict[str, list[Profile]]) -> UnclearColumnsError:
    """`choices` holds each role's columns, likeliest first."""
    parts = [
        f"The {'predicted class' if role == 'predicted' else role} could be "
        f"{listing(column.name for column in sorted(columns, key=lambda column: column.index))}."
        if columns
        else f"No column looks like a {role}; the columns are {listing(table.names)}."
        for role, columns in choices.items()
        if len(columns) != 1
    ]
    example = " ".join(option(role, columns[0].name if columns else "COL") for role, columns in choices.items())
    elsewhere = f" For outcomes in another file, add {option('labels', 'FILE')}." if choices.get("label") == [] else ""
    return UnclearColumnsError(f"{table.source.name}: {' '.join(parts)} Say which, as in {example}.{elsewhere}")


def true_class_needed(label: Profile, score: Profile) -> str:
    """It suggests no option, as any would measure the model against its own predictions."""
    return (
        f"{quoted(score.name)} is never below 0.5, so {quoted(label.name)} looks like the predicted class. The file "
        f"needs a column with the true class. If {quoted(label.name)} is the true class, rename it 'actual'."
    )


def refuse_unnamed_classes(table: Table, scores: list[Profile], label: Profile) -> None:
    """Raise if the scores are one model's class columns, whose names do not say which label each stands for."""
    if len(scores) != len(label.values) or len(scores) < 2:
        return
    # Logits add up to nothing, so three or more are known by their names.
    if not (add_up(scores) or (len(scores) > 2 and common_prefix([score.name for score in scores]))):
        return
    scores = sorted(scores, key=lambda score: score.index)
    labels = [label.spelled(favoured(score, label)) for score in scores[:_MOST_MATCHED]]
    if len(set(labels)) < len(scores):
        labels = ["LABEL"] * len(scores)
    elif len(scores) == 2 and label.pair:
        return
    entries = [f"{score.name}={value}" for score, value in zip(scores, labels, strict=True)]
    example = option("classes", entries[:_MOST_MATCHED])
    raise UnclearColumnsError(
        f"{table.source.name}: {listing(score.name for score in scores)} look like a column per class, but are not "
        f"named after the values of {quoted(label.name)}. Match them, as in {example}."
    )


def unread_probabilities(columns: list[Profile]) -> str:
    """A message if a column holds a model's probabilities in a form that is not read, and no other column does."""
    named = [column for column in columns if column.words & (hints.SCORE | {"distribution"})]
    if not any(column.numeric and not column.words & hints.TRUTH for column in columns):
        named = named or [column for column in columns if not column.words & hints.FEATURES]
    for column in sorted(named, key=lambda column: not column.words & hints.PROBABILITY):
        cells = [cell for cell in column.sample[:GLANCE] if cell]
        if "distribution" in column.words and any(map(_STARRED.fullmatch, cells)):
            return (
                f"{quoted(column.name)} marks the predicted class's probability with *. Remove the stars and name "
                "each column after its class, or save the predictions without the distribution."
            )
        if cells and all(map(_LIST.fullmatch, cells[:_LISTS_TRIED])):
            if any(each.fractional and named_as_score(each) for each in columns):
                return ""
            return (
                f"{quoted(column.name)} holds a list in each cell. If that is one number for each class, up to "
                f"{MAX_LENGTH:,} of them, add {option('classes', [column.name])}. Otherwise save each class's "
                "probability in a column of its own, named after the class, as in p_0 and p_1."
            )
    return ""
