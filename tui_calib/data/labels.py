"""From the values of a label column to classes, and from class columns to the labels that they stand for."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from tui_calib.data.names import folded, spelling, words
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.text import common_prefix, listing, quoted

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
"""Labels that need no `positive`: the negative, then the positive."""
_NEGATIONS = [re.compile(rf"{prefix}[ _-]?(.+)") for prefix in ("non", "not", "no")]
_FEW_STRAYS, _ROWS_PER_STRAY = 2, 20
"""Other values in two rows, or in one row of 20, are taken for slips. In more, they are further classes."""


def known_pair(counts: Counter[str]) -> tuple[str, str] | None:
    """The pair that covers the most rows, if it has the values to itself or both of its own are there."""
    pairs = [pair for pair in KNOWN_PAIRS if set(counts) <= set(pair) or set(pair) <= set(counts)]
    return max(pairs, key=lambda pair: counts[pair[0]] + counts[pair[1]], default=None)


def negated_pair(values: Collection[str]) -> tuple[str, str] | None:
    """Of folded values, one such as `non-toxic`, `not_toxic` or `no toxic`, and the `toxic` that it negates."""
    pairs = [
        (value, found[1])
        for value in values
        for pattern in _NEGATIONS
        if (found := pattern.fullmatch(value)) and found[1] in values
    ]
    return pairs[0] if pairs else None


def settled_pair(values: Collection[str]) -> tuple[str, str] | None:
    """The negative and the positive of two labels, folded, if they say which is which."""
    counts = Counter(map(folded, values))
    return known_pair(counts) or (negated_pair(counts) if len(counts) == 2 else None)


def event_is_last(classes: Sequence[str]) -> bool:
    """Whether two labels say by themselves that the second is the event."""
    return settled_pair(classes) == tuple(map(folded, classes))


def follow_up_classes(column: str, found: Counter[str], positive: str | None, censored: str | None) -> tuple[str, str]:
    """The label of an end of follow-up, and that of the event. Any other is a competing event."""
    shown = {folded(value): spelling(value) for value in found}
    holds = f"The label column {quoted(column)} holds {listing(shown.values(), 12)}"
    event, ended = (each and spelling(each) for each in (positive, censored))
    for role, value in (("positive", event), ("censored", ended)):
        if value is not None and folded(value) not in shown and len(shown) > 2:
            raise UnclearColumnsError(f"{option(role)}: {quoted(value)} does not occur. {holds}.")
    others = [value for key, value in shown.items() if key != folded(event or "")]
    if ended is None and event is not None and len(others) == 1:
        ended = others[0]
    elif ended is None and not any(word.startswith(("cens", "cnsr")) for word in words(column)):
        pair = known_pair(Counter(shown.keys())) if len(shown) <= 2 else None
        spelled = next((shown[key] for key in shown if key.startswith("cens")), None)
        ended = "0" if "0" in shown else pair[0] if pair else spelled
    if ended is None:
        answers = [Answer(f"If it is {quoted(each)}", {"censored": each}) for each in sorted(others)]
        raise UnclearColumnsError(f"{holds}. Which means that follow-up ended without any event?", answers)
    events = sorted(value for key, value in shown.items() if key != folded(ended))
    if event is None and len(events) > 1:
        answers = [Answer(f"If it is {quoted(each)}", {"positive": each}) for each in events]
        raise UnclearColumnsError(f"{holds}. Which is the event? The others compete with it.", answers)
    if folded(event or "") == folded(ended):
        raise UnclearColumnsError(f"{option('positive')} and {option('censored')} must be two labels. {holds}.")
    return ended, event or next(iter(events), "1" if ended == "0" else f"not {ended}")


def binary_classes(
    column: str,
    found: Counter[str],
    positive: str | None,
    scores: Sequence[str],
    likely_event: Callable[[], str | None] = lambda: None,
) -> tuple[str, str]:
    """The negative and the positive label, from the rows of each value. Any other value is a stray.

    Where the user must name the event, the first answer is `likely_event`, or else the rarer label.
    """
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
            raise UnclearColumnsError(f"{option('positive')}: {quoted(positive)} does not occur. {holds}.")
        shown.setdefault(event, spelling(positive))
        others = [value for value in (pair if pair and event in pair else ranked) if value != event]
        pair = (others[0] if others else f"not {event}", event)
    chosen = pair or ranked[:2]
    strays = counts.total() - sum(counts[value] for value in chosen)
    if strays > max(_FEW_STRAYS, counts.total() / _ROWS_PER_STRAY):
        raise UnclearColumnsError(
            f"{holds}: {len(counts):,} values, and one score column needs two. Name a column per class with "
            f"{option('classes')}, the predicted class with {option('predicted')}, another {option('label')}, "
            f"a condition with {option('event')}, or filter the rows with {option('where')}."
        )
    if pair is None and (pair := negated_pair(chosen)):
        # A score such as `p_not_spam` says that the negation is its event.
        negation = words(pair[0]) - words(pair[1])
        if negation and scores and all(negation <= words(name) for name in scores):
            pair = pair[1], pair[0]
    if pair is None:
        named = [value for value in chosen if all({value} <= words(name) | {folded(name)} for name in scores)]
        if len(named) != 1 or len(chosen) < 2:
            likely = likely_event()
            events = sorted(chosen, key=lambda value: (value != likely, counts[value]))
            answers = [Answer(f"If the event is {quoted(shown[each])}", {"positive": shown[each]}) for each in events]
            raise UnclearColumnsError(f"{holds}. Which is the event?", answers)
        pair = (next(value for value in chosen if value != named[0]), named[0])
    return shown.get(pair[0], pair[0]), shown.get(pair[1], pair[1])


def class_index(classes: Sequence[str], values: Sequence[str]) -> list[int | None]:
    """For each value, its class: by spelling, or else in any case where that is not ambiguous."""
    exact = {spelling(name): index for index, name in enumerate(classes)}
    repeats = Counter(map(folded, classes))
    loose = {folded(name): index for index, name in enumerate(classes) if repeats[folded(name)] == 1}
    return [exact.get(spelling(value), loose.get(folded(value))) for value in values]


def match_predictions(truth: Sequence[str], predicted: Sequence[str]) -> list[int | None]:
    """For each predicted value, its true class. Where none is spelled alike, LABEL_1 and POSITIVE both match 1."""
    options = [predicted, [re.sub(r"(?i)^label_(?=\d+$)", "", value) for value in predicted]]
    ours, theirs = (settled_pair(values) for values in (truth, options[1]))
    # `toxic` stands for 1, but not for `clean` beside `not clean`.
    if ours and theirs and len(truth) <= 2 and (ours in KNOWN_PAIRS or theirs in KNOWN_PAIRS):
        same = dict(zip(theirs, ours, strict=True))
        options.append([same.get(folded(value), value) for value in options[1]])
    matches = [class_index(truth, values) for values in options]
    return next((found for found in matches if set(found) - {None}), matches[0])


def stems(columns: Sequence[str]) -> list[str]:
    """What tells the columns apart: `p_cat` and `p_cow` give cat and cow, `P(1)` and `P(10)` give 1 and 10."""
    prefix = common_prefix(columns)
    suffix = common_prefix([name[::-1] for name in columns])
    if all(re.match(r"\d+\W*$", name[len(prefix.rstrip("0123456789")) :]) for name in columns):
        start = len(prefix.rstrip("0123456789"))
    else:
        start = len(re.sub(r"[^\W_]*$", "", prefix))
    end = len(re.sub(r"[^\W_]*$", "", suffix))
    return [name[start : len(name) - end] or name for name in columns]


def name_classes(columns: Sequence[str], labels: Collection[str]) -> list[str]:
    """The label of each class column: its stem, a longer end of its name or all of it, whichever most labels bear.

    The longer ends are for labels that begin alike, as in `p_Iris-setosa` and `p_Iris-virginica`.
    """
    values = list(labels)
    starts = [gap.end() for gap in re.finditer(r"[\W_]", common_prefix(columns))]
    closing = len(re.sub(r"\w.*", "", common_prefix([name[::-1] for name in columns]), flags=re.DOTALL))
    options = [stems(columns), list(columns)]
    options += [[name[start : len(name) - closing] or name for name in columns] for start in [*starts[::-1], 0]]
    matched = [sum(index is not None for index in class_index(names, values)) for names in options]
    return [spelling(name) for name in options[matched.index(max(matched))]]


def in_sorted_order(classes: Sequence[str]) -> bool:
    """Whether these are in the order of the columns of `predict_proba`, whether the labels were text or numbers."""
    try:
        as_numbers = sorted(classes, key=float)
    except ValueError:
        as_numbers = list(classes)
    return list(classes) == sorted(classes) == as_numbers


def which_column(event: str) -> str:
    return (
        f"Two columns do not say which is the event, {quoted(event)}. Pass its column alone, as scores[:, 0] or "
        "scores[:, 1]. Those of predict_proba are in the order of the model's classes_."
    )
