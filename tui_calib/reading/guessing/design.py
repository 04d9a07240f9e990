"""Columns that may be the rows' weights, counts or groups: each is used, asked about, or left alone."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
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
_BALANCING = "lifts the rarest class, as weights for training do. Those would calibrate to the wrong base rate"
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
    table, amounts, ids = columns.table, [], []
    for at, name in enumerate(table.names):
        if at in taken or folded(name) in table.ignored or table.names.count(name) > 1:
            continue
        column = Profile(at, name, table.head[at][:GLANCE])
        for role, pattern in () if reading.weight or reading.count else _AMOUNTS.items():
            if (found := re.fullmatch(pattern, re.sub(r"[\W_]", "", name.casefold()))) and (
                column.numeric or not column.values
            ):
                if not table.lacks(at):
                    amounts.append((role, name, found.lastgroup, columns.want_numbers(at)))
                elif found["sure"]:
                    raise UnclearColumnsError(
                        f"Only some of the files have the column {quoted(name)}. Add it to the others.",
                        [Answer("If each row counts once", {"ignore": (*reading.ignore, name)})],
                    )
        if (
            reading.label
            and not (reading.group or reading.count)
            and (name == reading.on or _is_id(column))
            and not table.lacks(at)
        ):
            ids.append(column)
    named_first = sorted(ids, key=lambda each: not words(each.name) & (hints.ID | hints.ENTITY))[:_MOST_IDS]
    return amounts + [("group", each.name, None, columns.want_short_hashes(each.index)) for each in named_first]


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
    rows, found = dataset.models[0], dict[str, str]()
    for clue in sorted(_amounts(clues), key=lambda each: each.naming != "sure"):
        plain = clue.naming == "sure" or (clue.role == "count" and _is_tally(rows))
        if found or not (plain or (clue.naming is None and weighting_matters(rows, clue.values))):
            continue
        if doubt := _doubt(dataset, rows, clue):
            use = "it weights the rows" if clue.role == "weight" else "a row stands for that many cases"
            raise _question(dataset, clue, doubt, f"If {use}", "If each row counts once")
        found[clue.role] = clue.name
    ids = [each for each in clues if each.role == "group" and dataset.labelled and "count" not in found]
    if sharing := {clue: shared for clue in ids if (shared := shared_errors(rows, clue.values))}:
        largest = max(each.effect for each in sharing.values())
        clue = max(sharing, key=lambda each: (sharing[each].effect * _COARSER > largest, sharing[each].groups))
        if gaps := int(np.count_nonzero(clue.values == 0)):
            doubt = f"has rows that share their errors, but is empty in {plural(gaps, 'row')}"
            raise _question(dataset, clue, doubt, "To group the others", "To take all rows as independent")
        if clue.name in (rows.features or ()) and len(rows) >= _SEGMENT_ROWS * len(np.unique(clue.values)):
            answers = [
                Answer("To look for faulty ones among them", {"segments": tuple(rows.features or ())}),
                Answer("To keep each whole, and search the other columns", {"group": clue.name}),
            ]
            raise UnclearColumnsError(f"The model's errors differ between the values of {quoted(clue.name)}.", answers)
        found["group"] = clue.name
    return found


def _amounts(clues: list[Clue]) -> Iterator[Clue]:
    """Those that could be weights or counts, and are not all alike in effect."""
    for clue in (each for each in clues if each.role != "group"):
        known = clue.values[~np.isnan(clue.values)]
        possible = len(known) and np.isfinite(known).all() and known.min() >= 0 and known.any()
        if possible and (np.ptp(known) if clue.role == "weight" else (known != 1).any() and not (known % 1).any()):
            yield clue


def _doubt(dataset: Dataset, rows: Predictions, clue: Clue) -> str:
    if gaps := int(np.isnan(clue.values).sum()):
        return f"may be the rows' {clue.role}s, but is empty in {plural(gaps, 'row')}, which would be left out"
    if clue.role == "count":
        return "" if _is_tally(rows) else "may count the cases that each row stands for, or be a feature of the model"
    if clue.naming != "sure":
        return "may weight the rows, or be a feature of the model. Weighting by it would change the results"
    if dataset.labelled and balances_classes(rows, clue.values):
        return _BALANCING
    return ""


def _is_tally(rows: Predictions) -> bool:
    """Whether the rows are as GROUP BY leaves them: no score twice with one label, and many with more than one."""
    scores = rows.scores.reshape(len(rows), -1)[:, 0]
    if len(rows) > _MOST_TALLIED:
        return False
    return len(np.unique(scores)) < 0.75 * len(rows) and len(np.unique(scores + 1j * rows.labels)) == len(rows)


def _question(dataset: Dataset, clue: Clue, doubt: str, if_used: str, if_not: str) -> UnclearColumnsError:
    answers = [
        Answer(if_used, {clue.role: clue.name}),
        Answer(if_not, {"ignore": (*dataset.reading.ignore, clue.name)}),
    ]
    return UnclearColumnsError(f"The column {quoted(clue.name)} {doubt}.", answers[:: -1 if doubt == _BALANCING else 1])
