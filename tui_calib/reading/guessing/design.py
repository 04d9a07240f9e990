"""Columns that may be the rows' weights, counts or groups: each is used, asked about, or left alone."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.dataset import Dataset
from tui_calib.data.dependence import balances_classes, shared_errors, weighting_matters
from tui_calib.data.names import folded, words
from tui_calib.data.predictions import Predictions
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.options.reading import Reading
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import GLANCE, Profile
from tui_calib.reading.query.columns import Columns
from tui_calib.text import plural, quoted

_AMOUNTS = {
    "weight": r"(?P<sure>(sampl(e|ing)|survey|case|row|importance|design)(weights?|wt|wgt)|ipw)|weights?|w|wt|wgt",
    "count": r"(?P<sure>(row)?counts?|countstar|cnt|n(um)?rows)|n|freq|(?P<tally>frequency|size|cases|total)",
}
"""By their letters alone. A `sure` name is never passed over. Any other may as well be a feature of the model, and
a `tally` name is so often one that only the shape of the rows can make it a count."""
_MOST_TALLIED = 1_000_000
"""A longer table is not sorted to see whether it is a tally."""
_MOST_IDS = 4
"""Each takes four bytes a row."""
_SEGMENT_ROWS = 60
"""Groups this large could be segments themselves, with 30 rows on each side. A group is not searched."""
_COARSER = 1.5
"""Customers within shops make the shops seem to share errors too. Fewer groups must add this factor to be chosen."""


@dataclass(frozen=True, eq=False)
class Clue:
    """A column that may have a `role`, and its `values` in the rows that are used: numbers, or the hashes of ids.

    `naming` is the group of `_AMOUNTS` that its name is in, if any.
    """

    role: str
    name: str
    naming: str | None
    values: NDArray[Any]


Wanted = list[tuple[str, str, str | None, int]]
"""Each is a `Clue`, with its key among the columns in place of its values."""


def want_clues(columns: Columns, reading: Reading, taken: Collection[int]) -> Wanted:
    """Ask for such columns, so that they are read in the same pass as the others."""
    table = columns.table
    free = [
        Profile(at, name, table.head[at][:GLANCE])
        for at, name in enumerate(table.names)
        if at not in taken and folded(name) not in table.ignored and table.names.count(name) == 1
    ]
    amounts = [] if reading.weight or reading.count else _want_amounts(columns, reading, free)
    grouping = reading.label and not (reading.group or reading.count)
    return amounts + (_want_ids(columns, reading, free) if grouping else [])


def _want_amounts(columns: Columns, reading: Reading, free: list[Profile]) -> Wanted:
    wanted: Wanted = []
    for column, (role, pattern) in product(free, _AMOUNTS.items()):
        found = re.fullmatch(pattern, re.sub(r"[\W_]", "", column.name.casefold()))
        if not found or (column.values and not column.numeric):
            continue
        if not columns.table.lacks(column.index):
            wanted.append((role, column.name, found.lastgroup, columns.want_numbers(column.index)))
        elif found["sure"]:
            raise UnclearColumnsError(
                f"Only some of the files have the column {quoted(column.name)}. Add it to the others.",
                [Answer("If each row counts once", reading.ignoring(column.name))],
            )
    return wanted


def _want_ids(columns: Columns, reading: Reading, free: list[Profile]) -> Wanted:
    ids = [each for each in free if (each.name == reading.on or _is_id(each)) and not columns.table.lacks(each.index)]
    named_first = sorted(ids, key=lambda each: not words(each.name) & (hints.ID | hints.ENTITY))[:_MOST_IDS]
    return [("group", each.name, None, columns.want_short_hashes(each.index)) for each in named_first]


def _is_id(column: Profile) -> bool:
    """By its name or, in any language, by cells such as C0042. Other numbers may be ages, and other text countries."""
    named, cells = column.words, [cell.strip() for cell in column.sample if cell]
    if named & hints.TIME or not cells:
        return False
    if named & hints.ID or re.fullmatch(f"({'|'.join(hints.ENTITY)})id", column.name.casefold()):
        return not column.fractional
    if named & hints.ENTITY and named <= hints.ENTITY | hints.NUMBER:
        return not column.fractional
    coded = all(re.fullmatch(r"(?!\d{4}-[QW\d]\d?\b)(?=.*\d)(?=.*[^\W\d])[\w#-]{3,64}|\S+@\S+", cell) for cell in cells)
    return coded and not column.numeric


def shown_roles(dataset: Dataset, clues: list[Clue]) -> dict[str, str]:
    """The roles that the clues settle, with their columns. One that is in doubt and would matter is asked about."""
    found = _shown_amount(dataset, clues)
    if dataset.labelled and "count" not in found and (group := _shown_group(dataset, clues)):
        found["group"] = group
    return found


def _shown_amount(dataset: Dataset, clues: list[Clue]) -> dict[str, str]:
    """The first weight or count that matters, with the sure names first."""
    rows = dataset.models[0]
    for clue in sorted(_amounts(clues), key=lambda each: each.naming != "sure"):
        sure, tally = clue.naming == "sure", clue.role == "count" and _is_tally(rows)
        if not (sure or tally or (clue.naming is None and weighting_matters(rows, clue.values))):
            continue
        use = "If it weights the rows" if clue.role == "weight" else "If a row stands for that many cases"
        answers = _answers(dataset, clue, use, "If each row counts once")
        if gaps := int(np.isnan(clue.values).sum()):
            doubt = f"may be the rows' {clue.role}s, but is empty in {plural(gaps, 'row')}, which would be left out"
        elif clue.role == "count" and not tally:
            doubt = "may count the cases that each row stands for, or be a feature of the model"
        elif clue.role == "weight" and not sure:
            doubt = "may weight the rows, or be a feature of the model. Weighting by it would change the results"
        elif clue.role == "weight" and dataset.labelled and balances_classes(rows, clue.values):
            doubt = "lifts the rarest class, as weights for training do. Those would calibrate to the wrong base rate"
            answers.reverse()
        else:
            return {clue.role: clue.name}
        raise UnclearColumnsError(f"The column {quoted(clue.name)} {doubt}.", answers)
    return {}


def _shown_group(dataset: Dataset, clues: list[Clue]) -> str | None:
    rows, ids = dataset.models[0], [each for each in clues if each.role == "group"]
    sharing = {clue: shared for clue in ids if (shared := shared_errors(rows, clue.values))}
    if not sharing:
        return None
    largest = max(each.effect for each in sharing.values())
    clue = max(sharing, key=lambda each: (sharing[each].effect * _COARSER > largest, sharing[each].groups))
    if gaps := int(np.count_nonzero(clue.values == 0)):
        raise UnclearColumnsError(
            f"The column {quoted(clue.name)} has rows that share their errors, but is empty in {plural(gaps, 'row')}.",
            _answers(dataset, clue, "To group the others", "To take all rows as independent"),
        )
    if clue.name in (rows.features or ()) and len(rows) >= _SEGMENT_ROWS * len(np.unique(clue.values)):
        answers = [
            Answer("To look for faulty ones among them", {"segments": tuple(rows.features or ())}),
            Answer("To keep each whole, and search the other columns", {"group": clue.name}),
        ]
        raise UnclearColumnsError(f"The model's errors differ between the values of {quoted(clue.name)}.", answers)
    return clue.name


def _amounts(clues: list[Clue]) -> Iterator[Clue]:
    """Those that could be weights or counts, and are not all alike in effect."""
    for clue in (each for each in clues if each.role != "group"):
        known = clue.values[~np.isnan(clue.values)]
        possible = len(known) and np.isfinite(known).all() and known.min() >= 0 and known.any()
        if possible and (np.ptp(known) if clue.role == "weight" else (known != 1).any() and not (known % 1).any()):
            yield clue


def _is_tally(rows: Predictions) -> bool:
    """Whether the rows are as GROUP BY leaves them: no score twice with one label, and many with more than one."""
    scores = rows.scores.reshape(len(rows), -1)[:, 0]
    if len(rows) > _MOST_TALLIED:
        return False
    return len(np.unique(scores)) < 0.75 * len(rows) and len(np.unique(scores + 1j * rows.labels)) == len(rows)


def _answers(dataset: Dataset, clue: Clue, if_used: str, if_not: str) -> list[Answer]:
    return [Answer(if_used, {clue.role: clue.name}), Answer(if_not, dataset.reading.ignoring(clue.name))]
