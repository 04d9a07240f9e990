"""Finding the columns that hold one score for each class."""

import re
from collections import defaultdict

import numpy as np

from tui_calib.data.labels import class_index, name_classes, stems
from tui_calib.data.names import words
from tui_calib.data.predictions import Model
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.nested.names import list_of

_SUM_SLACK = 0.005
"""Rounding leaves the median row's sum this near to the whole. Separate models' scores do not come so near."""
_SUMMARIES = frozenset({"max", "min", "mean", "sum", "std", "top", "margin", "gap", "diff", "norm", "entropy"})
"""`logit_max` sums up the columns of the classes, and is none of them."""


def class_families(columns: list[Profile], label: Profile) -> list[list[Profile]]:
    """Sets of columns whose names spell out the labels."""
    # A class column with bad values stays in its family, so that they are reported as such.
    numeric = [each for each in columns if (each.numeric or each.words & hints.SCORE) and each is not label]
    numeric = [each for each in numeric if not _is_predicted_class(each)]
    groups: defaultdict[tuple[int, str], list[Profile]] = defaultdict(list)
    for column in numeric:
        for rule, pattern in enumerate(
            (r"^(.*?)\d+\W*$", r"^([\W_]*[^\W_]+[\W_]).", r"^(.*[\W_]).", r".([\W_][^\W_]+)$")
        ):
            if found := re.search(pattern, column.name):
                groups[rule, found[1]].append(column)
    values = list(label.values)
    after_labels = [
        c for c, at in zip(numeric, class_index(values, [c.name for c in numeric]), strict=True) if at is not None
    ]
    units = [column for column in numeric if column.unit or column in after_labels]
    # A class with no rows has a column too: it shows in the sum.
    groups[-1, ""] = units if after_labels and not add_up(after_labels) and add_up(units) else after_labels
    families = {tuple(family): family for family in groups.values() if len(family) > 1 and _spells(family, values)}
    return [family for key, family in families.items() if not any(set(key) < set(other) for other in families)]


def further_classes(columns: list[Profile], own: list[int], model: Model) -> list[Profile]:
    """The columns that are named like those of a model's classes, at the places `own`, and hold scores like theirs."""
    family = [columns[at] for at in own]
    if len(family) == 1 and not model.against_rest:
        # The event's column may be one of a pair, as p_1 is beside p_0.
        twin = model.classes[0].join(family[0].name.rsplit(model.classes[1], 1))
        family += [column for column in columns if column.name == twin != family[0].name]
    # The length of a list is checked where it is unpacked.
    if len(family) < 2 or list_of(family[0].name):
        return []
    tails = stems([column.name for column in family])
    start, _, end = family[0].name.rpartition(tails[0])
    numbered = all(map(str.isdecimal, tails))
    pattern = re.compile(re.escape(start) + (r"(\d+)" if numbered else "(.+)") + re.escape(end))
    found = [
        column
        for column in columns
        if column not in family and (stem := pattern.fullmatch(column.name)) and not words(stem[1]) & _SUMMARIES
        if column.fractional
    ]
    if model.scale.bounded:
        return found if found and _gap([*family, *found]) < min(_gap(family), _SUM_SLACK) else []
    return found if start or end or numbered else []


def _is_predicted_class(column: Profile) -> bool:
    """Such as `.pred_class` beside `.pred_yes`, or `Scored Labels` beside `Scored Probabilities_1`."""
    bare = column.words <= hints.PREDICTED | hints.LABEL | {"class", "scored"} and not re.search(r"\d", column.name)
    return bool(column.words & hints.PREDICTED) and bare and not column.fractional


def add_up(family: list[Profile]) -> bool:
    """Whether the median row sums to 1 or to 100."""
    return _gap(family) < _SUM_SLACK


def _gap(family: list[Profile]) -> float:
    """How far the median row's sum is from 1 or from 100, as a share of that."""
    with np.errstate(invalid="ignore"):
        totals = np.sum([column.numbers for column in family], axis=0)
    totals = totals[np.isfinite(totals)]
    return min(float(np.median(np.abs(totals / whole - 1))) for whole in (1, 100)) if len(totals) else np.inf


def _spells(family: list[Profile], values: list[str]) -> bool:
    classes = name_classes([column.name for column in family], values)
    matched = sum(index is not None for index in class_index(classes, values))
    if len(family) > 2 and len(values) > 2:
        return 2 * matched > len(values)
    # Beside two labels, `model_0` and `model_1` may as well be two models.
    logits = not all(column.unit for column in family) and all(
        column.words & hints.CLASS_SCORES or column.name in classes for column in family
    )
    return matched >= min(len(values), 2) and (add_up(family) or logits)
