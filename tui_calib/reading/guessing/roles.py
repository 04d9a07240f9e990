"""Which column is the score and which the label, where the user has not said."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from tui_calib.data.labels import name_classes, settled_pair
from tui_calib.data.names import folded
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.memo import remembered
from tui_calib.mention import option
from tui_calib.options.reading import NEXT_MODEL, Reading
from tui_calib.reading.asking import questions
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.candidates import MOST_OUTCOMES, possible_labels
from tui_calib.reading.guessing.confidence import (
    agrees,
    lacks_truth,
    marks_of_right,
    may_be_confidence,
    may_be_predicted,
    predicted_classes,
)
from tui_calib.reading.guessing.evidence import best_signal, is_decision
from tui_calib.reading.guessing.families import class_families
from tui_calib.reading.guessing.pairing import choose_label, choose_score, own_pairs
from tui_calib.reading.guessing.profile import Profile, profiles
from tui_calib.reading.guessing.ranked import refuse_ranked
from tui_calib.reading.nested.names import parts_of
from tui_calib.reading.query.table import Table
from tui_calib.text import listing

SINGLE = ("label", "predicted", "weight", "count", "group", "split", "by", "time", "follow_up")
"""The roles that take one column."""


def complete(table: Table, reading: Reading) -> Reading:
    """The reading with its score or class columns, its label and, for a top-1 file, `predicted` filled in.

    The first rows decide where they leave no doubt. Otherwise rows from all over the file do, as it may be sorted.
    """
    head = _head_profiles(table)
    if reading.label is not None and (reading.score or reading.classes):
        if not _may_be_top_one(table, head, reading):
            return reading
    else:
        try:
            guess = _guess(table, head, reading)
            if _is_plain(table, head, guess):
                return guess
        except UnclearColumnsError:
            pass
    return _guess(table, _spread_profiles(table), reading)


@remembered
def _head_profiles(table: Table) -> list[Profile]:
    """Kept, since each of several targets is completed in turn."""
    return profiles(table, table.head)


@remembered
def _spread_profiles(table: Table) -> list[Profile]:
    return _head_profiles(table) if table.spread is table.head else profiles(table, table.spread)


def likely_label(table: Table, reading: Reading, ruled_out: Callable[[str], bool]) -> str | None:
    """The column that looks most like the outcome of the reading's scores, by its name or by a clear signal."""
    every = profiles(table, table.spread)
    scores = _scores(table, every, reading)
    for column in choose_label(_free(table, every, reading), scores):
        named = column.words & (hints.TRUTH | hints.OUTCOME)
        foretold = best_signal([score.numbers for score in scores], column).clear and not is_decision(column, scores)
        if column.values and (named or foretold) and not ruled_out(column.name):
            return column.name
    return None


def class_groups(entries: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The entries of `classes`, model by model."""
    return [tuple(group) for between, group in groupby(entries, NEXT_MODEL.__eq__) if not between]


def class_columns(table: Table, entries: tuple[str, ...]) -> list[tuple[int, str | None]]:
    """The columns of `classes`, each with its label if one is given. `p_*` is every column that begins so."""
    found: list[tuple[int, str | None]] = []
    for entry in filter(NEXT_MODEL.__ne__, entries):
        matches = [index for index, name in enumerate(table.names) if entry[-1:] == "*" and name.startswith(entry[:-1])]
        matches = parts_of(entry, table.names, table.head) or ([] if entry in table.names else matches)
        if not matches and (entry in table.names or "=" not in entry):
            found.append((table.find(entry, option("classes")), None))
        elif matches:
            found += [(index, None) for index in matches]
        else:
            column, label = column_and_label(entry, table.names)
            found.append((table.find(column, option("classes")), label))
    return found


def column_and_label(entry: str, names: Sequence[str]) -> tuple[str, str]:
    """The two sides of `COL=LABEL`. Either may hold `=`, as `p_<=50K` does, so the longest column's name decides."""
    cuts = [(entry[:at], entry[at + 1 :]) for at in reversed(range(len(entry))) if entry[at] == "="]
    known = set(map(folded, names))
    return next((cut for cut in cuts if folded(cut[0]) in known), cuts[0])


def _scores(table: Table, every: list[Profile], reading: Reading) -> list[Profile]:
    indexes = [index for index, _ in class_columns(table, reading.classes)]
    return [every[index] for index in indexes + [table.find(name, option("score")) for name in reading.score]]


def _free(table: Table, every: list[Profile], reading: Reading) -> list[Profile]:
    """The columns that have no role yet, and could take one."""
    taken = {column.index for column in _scores(table, every, reading)}
    taken |= {table.find(name, option(role)) for role in SINGLE if (name := reading.column(role)) is not None}
    return [column for column in every if column.index not in taken and not column.bookkeeping]


def _may_be_top_one(table: Table, head: list[Profile], reading: Reading) -> bool:
    """Whether the first rows leave open that the one score is the confidence in a predicted class."""
    if len(reading.score) != 1 or reading.predicted is not None:
        return False
    label, score = head[table.find(reading.label or "", option("label"))], _scores(table, head, reading)[0]
    free = _free(table, head, reading)
    if len(label.values) == 2 and not any(may_be_confidence(score, each) for each in free):
        return False
    return any(may_be_predicted(each) or (not each.fractional and each.shares_classes(label)) for each in free)


def _is_plain(table: Table, head: list[Profile], guess: Reading) -> bool:
    """Whether a guess from the first rows has a named label, and either a clear signal or no other column."""
    label, scores = head[table.find(guess.label or "", option("label"))], _scores(table, head, guess)
    if not label.words & hints.TRUTH or len(label.values) < 2 or _may_be_top_one(table, head, guess):
        return False
    if guess.predicted is not None:
        if marks_of_right(_free(table, head, guess), label):
            return False
        return len(head[table.find(guess.predicted, option("predicted"))].values) > 1
    return not _free(table, head, guess) or best_signal([score.numbers for score in scores], label).clear


def _guess(table: Table, every: list[Profile], reading: Reading) -> Reading:
    free, given = _free(table, every, reading), _scores(table, every, reading)
    if not (given and reading.label):
        questions.refuse_unread(table, free, scored=bool(given))
    label = _label(table, every, reading)
    free = [column for column in free if column is not label]
    guess = replace(reading, label=reading.label or label.name)
    if not given:
        # A label that is one of several, each with a score of its own, has no class columns.
        alone = not reading.predicted and not _is_one_of_pairs(label, own_pairs([label, *free]))
        if alone and (families := class_families(free, label)):
            refuse_ranked(table, every, families[0], label, spelled=True)
            return replace(guess, classes=_classes(table, families, label))
        given = choose_score(free, label)
        if len(given) != 1:
            if alone:
                refuse_ranked(table, every, given, label, spelled=False)
                questions.refuse_unnamed_classes(table, given, label)
            raise questions.which_column(table, "score", given)
        guess = replace(guess, score=(given[0].name,))
    # `score` with `positive` says that the score is that class's probability.
    if len(guess.score) != 1 or reading.predicted or (reading.score and reading.positive is not None):
        return guess
    predicted = predicted_classes(free, label, given[0], proven=bool(reading.score and reading.label))
    if reading.label is None and (marks := marks_of_right(free, label)):
        if not predicted and len(label.values) > MOST_OUTCOMES:
            return replace(guess, label=marks.name)
        if predicted and not agrees(marks, label, predicted[0]):
            raise questions.which_is_right(table, marks, label, predicted[0])
    if len(predicted) > 1:
        raise questions.which_column(table, "predicted", predicted)
    if not predicted and reading.label is None and lacks_truth(label, given[0], reading.positive):
        raise UnclearColumnsError(f"{table.source.name}: {questions.true_class_needed(label, given[0])}")
    return replace(guess, predicted=predicted[0].name) if predicted else guess


def _label(table: Table, every: list[Profile], reading: Reading) -> Profile:
    if reading.label is not None:
        return every[table.find(reading.label, option("label"))]
    free, given = _free(table, every, reading), _scores(table, every, reading)
    pairs = [] if given else own_pairs(free)
    if sum(not best_signal([score.numbers], label).absent for score, label in pairs) > 1:
        # The outcomes may be one-hot columns beside the true class.
        truths = [each for each in possible_labels(free) if len(each.values) > 2 and class_families(free, each)]
        if len(truths) != 1:
            raise questions.which_pair(table, pairs)
        return truths[0]
    labels = choose_label(free, given)
    if len(labels) != 1:
        raise questions.which_column(table, "label", labels)
    return labels[0]


def _is_one_of_pairs(label: Profile, pairs: list[tuple[Profile, Profile]]) -> bool:
    return len(pairs) > 1 and any(label is own for _, own in pairs)


def _classes(table: Table, families: list[list[Profile]], label: Profile) -> tuple[str, ...]:
    """The entries of `classes` for the one family. Of two columns, the event's comes second."""
    pair = label.pair or settled_pair(label.values)
    for family in families:
        first = name_classes([column.name for column in family], pair or ())[0]
        if len(family) == 2 and pair and first.casefold() == pair[1]:
            family.reverse()
    if len(families) > 1:
        entries = [_abbreviated(family, table) for family in families]
        answers = [Answer(f"For {listing(each, 3)}", {"classes": each}) for each in entries]
        raise UnclearColumnsError(f"{table.source.name} has more than one set of class columns.", answers)
    return _abbreviated(families[0], table)


def _abbreviated(family: list[Profile], table: Table) -> tuple[str, ...]:
    names = tuple(column.name for column in family)
    pattern = questions.pattern_of(names, table)
    return (pattern,) if pattern and len(names) > 4 else names
