"""A model's best few classes in rank order. Item 0 is then another class in every row, so the items are no classes."""

import re

import numpy as np

from tui_calib.data.names import folded, words
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import GLANCE, Profile
from tui_calib.reading.nested.lists import items_of
from tui_calib.reading.nested.names import item_name
from tui_calib.reading.query.cells import to_number
from tui_calib.reading.query.table import Table
from tui_calib.text import listing, quoted

_LEAST_ROWS = 20
"""On fewer rows, three classes may keep one order by chance."""
_CLAIM_SHARE = 0.75
"""A class that is first in every row is the label about as often as it claims. Ranks are so only by luck."""
_FIELD = re.compile(r"""["']?(\w+)["']?\s*:\s*["']?([^,}"']*)""")


def refuse_ranked(table: Table, every: list[Profile], scores: list[Profile], label: Profile, *, spelled: bool) -> None:
    """Raise if the scores may go by rank or by another column's order. They are `spelled` like the label's classes."""
    if len(scores) < 2:
        return
    scores = sorted(scores, key=lambda score: score.index)
    falling, names = _falling(scores), tuple(score.name for score in scores)
    if not falling and _falling(scores[::-1]) and spelled and _first_is_seldom_right(scores[::-1], label):
        raise UnclearColumnsError(
            f"{table.source.name}: {listing(names, 3)} are in rising order in every row, as if they had been sorted. "
            "If so, save them in the order of the classes.",
            [Answer("If each is always the same class", {"classes": names})],
        )
    lists = [each for each in every if _names_the_items(each, label, len(scores))]
    said = [item_name(each.name, 0) for each in lists]
    if falling and len(label.values) > 2:
        said += [
            each.name for each in every if each is not label and len(each.values) > 2 and each.shares_classes(label)
        ]
    if not (lists or (falling and (said or (spelled and _first_is_seldom_right(scores, label))))):
        return
    cause = "are in falling order in every row, like a model's best few classes"
    answers = [
        Answer(
            f"If {quoted(name)} is the class of {quoted(names[0])}",
            {"score": names[:1], "predicted": name, "label": label.name},
        )
        for name in said[:1]
        if falling
    ]
    if not falling:
        cause = f"seem to follow the order of {quoted(lists[0].name)}. If so, save a column for each class"
    elif not said:
        cause += ". If so, the file needs a column with the predicted class"
    answers += [Answer("If each is always the same class", {"classes": names})] if spelled else []
    raise UnclearColumnsError(f"{table.source.name}: {listing(names, 3)} {cause}.", answers)


def _falling(scores: list[Profile]) -> bool:
    matrix = np.array([score.numbers for score in scores])
    rows = matrix[:, ~np.isnan(matrix).any(axis=0)]
    return rows.shape[1] >= _LEAST_ROWS and bool((rows[:-1] >= rows[1:]).all())


def _first_is_seldom_right(scores: list[Profile], label: Profile) -> bool:
    """Of two columns, that of a rare event is rightly the smaller in every row, however the rows were sampled."""
    claimed = scores[0].finite.mean() if scores[0].unit else 0.5
    own = [value for value in label.values if re.search(rf"(?<![^\W_]){re.escape(value)}\W*$", folded(scores[0].name))]
    return len(scores) > 2 and sum(label.values[value] for value in own) < _CLAIM_SHARE * claimed * label.values.total()


def _names_the_items(column: Profile, label: Profile, length: int) -> bool:
    """Whether its cells list `length` different classes, mostly with the row's label, and not as 0, 1, 2..."""
    rows = [(items_of(cell), own) for cell, own in zip(column.sample[:GLANCE], label.classes, strict=False) if cell]
    if not rows or column.words & hints.FEATURES or any(len(set(items)) != length for items, _ in rows):
        return False
    lists = [([*map(folded, items)], own) for items, own in rows]
    orders = {tuple(items) for items, _ in lists}
    moved = len(orders) > 1 or (label.numeric and orders != {tuple(map(str, range(length)))})
    return moved and 2 * sum(own in items for items, own in lists) > len(lists)


def best_of_objects(table: Table, column: Profile) -> list[Answer]:
    """How to read lists such as [{"label": "cat", "score": 0.9}, ...], if each begins with its likeliest class."""
    cells = [cell for cell in column.sample[:GLANCE] if cell]
    if not cells or not all(
        re.match(r"""\s*\[\s*\{\s*'""" if table.types else r'\s*\[\s*\{\s*"', each) for each in cells
    ):
        return []
    fields = [_FIELD.findall(cell) for cell in cells]
    keys = list(dict.fromkeys(key for key, _ in fields[0]))
    for score, said in (keys, keys[::-1]) if len(keys) == 2 else ():
        values = [[to_number(value) for key, value in row if key == score] for row in fields]
        if words(score) & hints.SCORE and all(row and np.isfinite(row).all() and row[0] == max(row) for row in values):
            best = item_name(column.name, 0)
            return [
                Answer("To measure the likeliest class", {"score": (f"{best}.{score}",), "predicted": f"{best}.{said}"})
            ]
    return []
