"""Finding the columns that hold one score for each class."""

import re
from collections import defaultdict

import numpy as np

from tui_calib.data.labels import class_index, name_classes
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile

_SUM_SLACK = 0.005
"""Rounding leaves the median row's sum this near to the whole. Separate models' scores do not come so near."""


def class_families(columns: list[Profile], label: Profile) -> list[list[Profile]]:
    """Sets of columns whose names spell out the labels."""
    # A class column with bad values stays in its family, so that they are reported as such.
    numeric = [each for each in columns if (each.numeric or each.words & hints.SCORE) and each is not label]
    numeric = [each for each in numeric if not _is_predicted_class(each)]
    groups: defaultdict[tuple[int, str], list[Profile]] = defaultdict(list)
    for column in numeric:
        for rule, pattern in enumerate(
            (r"^(.*?)\d+\W*$", r"^([\W_]*[^\W_]+[\W_]+).", r"^(.*[\W_]).", r".([\W_][^\W_]+)$")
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


def _is_predicted_class(column: Profile) -> bool:
    """Such as `.pred_class` beside `.pred_yes`, or `Scored Labels` beside `Scored Probabilities_1`."""
    bare = column.words <= hints.PREDICTED | hints.LABEL | {"class", "scored"} and not re.search(r"\d", column.name)
    return bool(column.words & hints.PREDICTED) and bare and not column.fractional


def add_up(family: list[Profile]) -> bool:
    """Whether the median row sums to 1 or to 100."""
    with np.errstate(invalid="ignore"):
        totals = np.sum([column.numbers for column in family], axis=0)
    totals = totals[np.isfinite(totals)]
    return bool(len(totals)) and any(np.median(np.abs(totals / whole - 1)) < _SUM_SLACK for whole in (1, 100))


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
