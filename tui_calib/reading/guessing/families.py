"""Finding the columns that hold one score for each class."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tui_calib.data.labels import class_index, name_classes, stems
from tui_calib.data.model import Model
from tui_calib.data.names import folded, words
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.nested.names import list_of

_SUM_SLACK = 0.005
"""Rounding leaves the median row's sum this near to the whole. Separate models' scores do not come so near."""
_LIKE, _LEAST_ROWS = 4, 10
"""A class's logits lie within this many of the others' standard deviations, and on enough rows spread about as far."""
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


def named_like_classes(names: Sequence[str], model: Model) -> tuple[list[str], list[str]]:
    """Those of `names` that hold a model's classes, and the others that are named like them.

    Where the classes' own names are all there is to go by, the others are their neighbours.
    """
    wanted = set(map(folded, model.columns))
    if len(wanted) == 1 and model.scale.bounded and not model.against_rest:
        # The event's column may be one of a pair, as p_1 is beside p_0.
        wanted.add(folded(model.classes[0].join(model.columns[0].rsplit(model.classes[1], 1))))
    places = [at for at, name in enumerate(names) if folded(name) in wanted]
    family = [names[at] for at in places]
    # The length of a list is checked where it is unpacked.
    if len(set(family)) < 2 or list_of(family[0]):
        return family, []
    tails = stems(family)
    start, _, end = family[0].rpartition(tails[0])
    numbered = all(map(str.isdecimal, tails))
    pattern = re.compile(re.escape(start) + (r"(\d+)" if numbered else "(.+)") + re.escape(end))
    near = names if start or end or numbered else names[max(places[0] - 1, 0) : places[-1] + 2]
    found = {name: pattern.fullmatch(name) for name in near if folded(name) not in wanted}
    return family, [name for name, stem in found.items() if stem and not words(stem[1]) & _SUMMARIES]


def further_classes(columns: list[Profile], model: Model) -> list[Profile]:
    """The columns that are named like those of a model's classes, and hold scores like theirs."""
    own, alike = map(set, named_like_classes([column.name for column in columns], model))
    family, found = ([each for each in columns if each.name in names and each.fractional] for names in (own, alike))
    if not (family and found):
        return []
    if model.scale.bounded:
        return found if _gap([*family, *found]) < min(_gap(family), _SUM_SLACK) else []
    logits = np.concatenate([each.finite for each in family])
    spread = float(logits.std())
    return [
        each
        for each in found
        if abs(each.finite.mean() - logits.mean()) <= _LIKE * spread
        if spread / _LIKE <= each.finite.std() <= spread * _LIKE or len(each.finite) < _LEAST_ROWS
    ]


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
