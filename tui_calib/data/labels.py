"""From the values of a label column to classes, and from class columns to the labels that they stand for."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from os.path import commonprefix

from tui_calib.data.cells import folded, spelling, words
from tui_calib.errors import UnclearColumnsError
from tui_calib.text import listing, quoted

KNOWN_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("no", "yes"),
    ("f", "t"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
)
"""Labels that need no --positive: the negative, then the positive."""


def known_pair(counts: Counter[str]) -> tuple[str, str] | None:
    """The pair that covers the most rows, if it has the values to itself or both of its own are there."""
    pairs = [pair for pair in KNOWN_PAIRS if set(counts) <= set(pair) or set(pair) <= set(counts)]
    return max(pairs, key=lambda pair: counts[pair[0]] + counts[pair[1]], default=None)


def binary_classes(column: str, found: Counter[str], positive: str | None, scores: Sequence[str]) -> tuple[str, str]:
    """The negative and the positive label, from the rows of each value. Any other value is a stray."""
    counts: Counter[str] = Counter()
    shown: dict[str, str] = {}
    for value, rows in found.most_common():
        counts[folded(value)] += rows
        shown.setdefault(folded(value), spelling(value))
    ranked = [value for value, _ in counts.most_common()]
    holds = f"The label column {quoted(column)} holds {listing(shown.values(), 12)}"
    pair = known_pair(counts)
    if positive is not None:
        event = folded(positive)
        if event not in counts and len(counts) > 1:
            raise UnclearColumnsError(f"--positive: {quoted(positive)} does not occur. {holds}.")
        shown.setdefault(event, spelling(positive))
        others = [value for value in (pair if pair and event in pair else ranked) if value != event]
        pair = (others[0] if others else f"not {event}", event)
    chosen = pair or ranked[:2]
    strays = counts.total() - sum(counts[value] for value in chosen)
    if strays > max(2, counts.total() / 20):
        raise UnclearColumnsError(
            f"{holds}: {len(counts):,} values, and one score column needs two. Name a column per class with "
            "--classes, the predicted class with --predicted, another --label, or filter the rows with --where."
        )
    if pair is None:
        named = [value for value in chosen if all({value} <= words(name) | {folded(name)} for name in scores)]
        if len(named) != 1 or len(chosen) < 2:
            raise UnclearColumnsError(f"{holds}. Say which is the event, as in --positive {quoted(shown[ranked[-1]])}.")
        pair = (next(value for value in chosen if value != named[0]), named[0])
    return shown.get(pair[0], pair[0]), shown.get(pair[1], pair[1])


def class_index(classes: Sequence[str], values: Sequence[str]) -> list[int | None]:
    """For each value, its class: by spelling, or else in any case where that is not ambiguous."""
    exact = {spelling(name): index for index, name in enumerate(classes)}
    repeats = Counter(map(folded, classes))
    loose = {folded(name): index for index, name in enumerate(classes) if repeats[folded(name)] == 1}
    return [exact.get(spelling(value), loose.get(folded(value))) for value in values]


def stems(columns: Sequence[str]) -> list[str]:
    """What tells the columns apart: `p_cat` and `p_cow` give cat and cow, `P(1)` and `P(10)` give 1 and 10."""
    prefix = commonprefix(list(columns))
    suffix = commonprefix([name[::-1] for name in columns])
    if all(re.match(r"\d+\W*$", name[len(prefix.rstrip("0123456789")) :]) for name in columns):
        start = len(prefix.rstrip("0123456789"))
    else:
        start = len(re.sub(r"[^\W_]*$", "", prefix))
    end = len(re.sub(r"[^\W_]*$", "", suffix))
    return [name[start : len(name) - end] or name for name in columns]


def name_classes(columns: Sequence[str], labels: Collection[str]) -> list[str]:
    """The label of each class column: its whole name or its stem, whichever more labels bear."""
    values = list(labels)
    options = [list(columns), stems(columns)]
    matched = [sum(index is not None for index in class_index(names, values)) for names in options]
    return [spelling(name) for name in options[matched[1] >= matched[0]]]
