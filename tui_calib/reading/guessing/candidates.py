"""The columns that could be the label or the score, each judged alone by its name and its values."""

from collections.abc import Iterator

from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.families import class_families
from tui_calib.reading.guessing.profile import Profile

MOST_OUTCOMES = 3
"""A binary outcome's two values, and one more for a slip or a code such as -1."""
_FEW_VALUES = 5
"""With so few values a column may be classes, despite a score's name or a fraction such as 0.5 for a tie."""


def possible_labels(columns: list[Profile]) -> list[Profile]:
    """The columns of classes that are not named as a model's output."""
    return [
        column
        for column in columns
        if (not column.words & hints.SCORE or _named_after_its_score(column))
        and (
            not column.fractional or (len(set(column.finite)) <= _FEW_VALUES and (column.finite % 1 == 0).mean() >= 0.5)
        )
        and (column.values or column.words & hints.TRUTH)
    ]


def _named_after_its_score(column: Profile) -> bool:
    observed = column.words & hints.OBSERVED and not column.words & hints.PREDICTED
    return bool(observed) and len(set(column.sample)) <= _FEW_VALUES


def label_candidates(columns: list[Profile]) -> list[Profile]:
    """The columns that are most like labels."""
    discrete = possible_labels(columns)
    # A column that is plainly named as the label is the label, however wrong its values are.
    # Beside `False`, though, `True` is a class's column.
    plain = hints.TRUTH - {"y"} - ({"true"} if any(column.words == {"false"} for column in columns) else set())
    if named := [c for c in discrete if c.words & hints.TRUTH] or [c for c in columns if c.name.casefold() in plain]:
        return named
    tiers = (
        (column for column in discrete if has_the_models_classes(column, columns)),
        (column for column in discrete if column.words & hints.OUTCOME and len(column.values) <= MOST_OUTCOMES),
        _with_class_columns(discrete, columns),
        (column for column in discrete if len(column.values) > 2 and _is_predicted(column, columns)),
        (column for column in discrete if 1 < len(column.values) <= MOST_OUTCOMES and column.pair),
        (column for column in discrete if len(column.values) == 2),
        (column for column in discrete if column.pair),
    )
    return next(filter(None, map(list, tiers)), [])


def _with_class_columns(discrete: list[Profile], columns: list[Profile]) -> Iterator[Profile]:
    """The columns whose values have a column each. A wide file has many 0/1 features, which need only one search."""
    spelled: dict[frozenset[str], bool] = {}
    for column in discrete:
        values = frozenset(column.values)
        if values not in spelled:
            spelled[values] = len(values) > 1 and bool(class_families(columns, column))
        if spelled[values]:
            yield column


def _is_predicted(column: Profile, columns: list[Profile]) -> bool:
    return any(each.words & hints.PREDICTED and not each.fractional and each.shares_classes(column) for each in columns)


def has_the_models_classes(column: Profile, columns: list[Profile]) -> bool:
    """Whether the predicted class has the same values, and these are names that no feature would share by chance."""
    distinctive = len(column.values) > 1 and not column.numeric and not column.pair
    return distinctive and _is_predicted(column, columns)


def possible_scores(columns: list[Profile]) -> list[Profile]:
    return [column for column in columns if column.numeric and (column.fractional or len(set(column.finite)) > 2)]


def named_as_score(column: Profile) -> bool:
    """Whole numbers under a name such as `pred` are classes."""
    return bool(column.words & hints.SCORE) and (column.fractional or not column.words & hints.PREDICTED)


def _is_setting(column: Profile) -> bool:
    """One number for all rows, as a run's `temperature` or `top_p` is. Under a score's name, it is a dead model's."""
    return len(column.values) == 1 and (not named_as_score(column) or column.words == {"top", "p"})


def score_candidates(columns: list[Profile]) -> list[Profile]:
    """The columns that are most like scores."""
    columns = [column for column in columns if not _is_setting(column)]
    graded = possible_scores(columns)
    tiers = (
        [column for column in graded if column.unit and named_as_score(column)],
        [column for column in graded if column.unit or named_as_score(column)],
        graded,
        [column for column in columns if column.numeric],
        [column for column in columns if column.words & hints.SCORE],
    )
    return next((tier for tier in tiers if tier), [])
