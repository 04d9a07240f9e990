"""What to ask where a table has no safe reading."""

import re

from tui_calib.data.labels import stems
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.options.option import NAMES
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.candidates import named_as_score
from tui_calib.reading.guessing.evidence import favoured
from tui_calib.reading.guessing.families import add_up
from tui_calib.reading.guessing.profile import GLANCE, Profile
from tui_calib.reading.guessing.ranked import best_of_objects
from tui_calib.reading.nested import harness
from tui_calib.reading.nested.lists import MAX_LENGTH
from tui_calib.reading.query.cells import UNCALCULATED
from tui_calib.reading.query.table import Table
from tui_calib.text import common_prefix, listing, quoted

_LIST = re.compile(r"\s*(\[.*\d.*\]|\{.*values.*\}|\w*Vector\(.*\))\s*", re.DOTALL)
_STARRED = re.compile(r"\s*\*[\d.]+\s*")
_MOST_MATCHED = 20
"""Matching takes a pass for each column and label, and a longer list would not be read anyway."""
_LISTS_TRIED = 5
"""A tool writes all of its cells alike, and a list may be long."""


def which_column(table: Table, role: str, columns: list[Profile]) -> UnclearColumnsError:
    """`columns` are those that could take the role, likeliest first."""
    title = "predicted class" if role == "predicted" else role
    if not columns:
        elsewhere = f" For outcomes in another file, add {option('labels', 'FILE')}." if role == "label" else ""
        return UnclearColumnsError(
            f"{table.source.name}: No column looks like a {title}; the columns are {listing(table.names)}. "
            f"Name it with {option(role)}.{elsewhere}"
        )
    names = {column: table.reference(column.index) for column in columns}
    in_order = tuple(names[each] for each in sorted(names, key=lambda column: column.index))
    answers = [
        Answer(f"If it is {quoted(each)}", {role: (each,) if role == "score" else each}) for each in names.values()
    ]
    if role == "score" and all(column.unit for column in columns):
        answers.append(Answer("If each is a model, to compare them", {role: in_order}))
    return UnclearColumnsError(f"{table.source.name}: The {title} could be {listing(in_order)}.", answers)


def which_pair(table: Table, pairs: list[tuple[Profile, Profile]]) -> UnclearColumnsError:
    scores, labels = (tuple(pair[side].name for pair in pairs) for side in (0, 1))
    patterns = pattern_of(scores, table), pattern_of(labels, table)
    every = (
        {"score": patterns[:1], "label": patterns[1]}
        if all(patterns)
        else {"score": scores, "label": NAMES.write(labels)}
    )
    each = [
        Answer(f"For {quoted(score)} against {quoted(label)}", {"score": (score,), "label": label})
        for score, label in zip(scores, labels, strict=True)
    ]
    return UnclearColumnsError(
        f"{table.source.name} has {len(pairs):,} scores, each with an outcome of its own.",
        [Answer(f"For all {len(pairs):,}", every), *each],
    )


def pattern_of(names: tuple[str, ...], table: Table) -> str:
    """Such as `p_*`, if that matches these columns and no others."""
    start = names[0].removesuffix(stems(names)[0])
    return start + "*" if start and tuple(name for name in table.names if name.startswith(start)) == names else ""


def which_is_right(table: Table, marks: Profile, label: Profile, predicted: Profile) -> UnclearColumnsError:
    return UnclearColumnsError(
        f"{table.source.name}: {quoted(marks.name)} does not always say whether {quoted(predicted.name)} equals "
        f"{quoted(label.name)}.",
        [
            Answer(f"If {quoted(marks.name)} says which answers are right", {"label": marks.name}),
            Answer("If only an exact match is right", {"label": label.name, "predicted": predicted.name}),
        ],
    )


def true_class_needed(label: Profile, score: Profile) -> str:
    """It suggests no option, as any would measure the model against its own predictions."""
    return (
        f"{quoted(score.name)} is never below 0.5, so {quoted(label.name)} looks like the predicted class. The file "
        f"needs a column with the true class. If {quoted(label.name)} is the true class, rename it 'actual'."
    )


def refuse_unnamed_classes(table: Table, scores: list[Profile], label: Profile) -> None:
    """Raise if the scores are one model's class columns, whose names do not say which label each stands for."""
    scores, classes = sorted(scores, key=lambda score: score.index), len(label.values)
    if len(scores) < 2 or (len(scores) == 2 and label.pair):
        return
    # Logits add up to nothing, so three or more are known by their names.
    if not (add_up(scores) or (min(len(scores), classes) > 2 and common_prefix([score.name for score in scores]))):
        return
    labels = [label.spelled(favoured(score, label)) for score in scores[:_MOST_MATCHED]]
    doubt = (
        f"{table.source.name}: {listing(score.name for score in scores)} look like a column per class, but are not "
        f"named after the values of {quoted(label.name)}."
    )
    if not len(set(labels)) == len(scores) == classes:
        raise UnclearColumnsError(f"{doubt} Match each with its label in {option('classes', ['COL=LABEL'])}.")
    entries = tuple(f"{score.name}={value}" for score, value in zip(scores, labels, strict=True))
    raise UnclearColumnsError(doubt, [Answer("If each goes with the label that it foretells", {"classes": entries})])


def refuse_unread(table: Table, columns: list[Profile], *, scored: bool) -> None:
    """Raise if the score or the label may be in a column whose form is not read. If `scored`, the score is known."""
    if column := next((each for each in columns if 2 * each.sample.count(UNCALCULATED) > len(each.sample)), None):
        raise UnclearColumnsError(
            f"{table.source.name}: {quoted(column.name)} holds formulas that were never calculated. Open the workbook "
            f"in Excel and save it, or write values in their place. To go on without it, name {option('score')} and "
            f"{option('label')}."
        )
    if scored:
        return
    if harness.is_generated_text(table.names) and not any(column.fractional for column in columns):
        raise UnclearColumnsError(
            f"{table.source.name} is a log of lm-evaluation-harness with no log-likelihood for each choice, so it "
            "holds no probabilities. Run a task whose output_type is multiple_choice."
        )
    if message := unread_probabilities(columns):
        answers = [answer for column in columns for answer in best_of_objects(table, column)]
        raise UnclearColumnsError(f"{table.source.name}: {message}", answers)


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
            if cells[0].lstrip("[ ").startswith("{") and cells[0].lstrip().startswith("["):
                return f"{quoted(column.name)} holds a list of objects, where one number for each class is needed."
            return (
                f"{quoted(column.name)} holds a list in each cell. If that is one number for each class, up to "
                f"{MAX_LENGTH:,} of them, add {option('classes', [column.name])}. Otherwise save each class's "
                "probability in a column of its own, named after the class, as in p_0 and p_1."
            )
    return ""
