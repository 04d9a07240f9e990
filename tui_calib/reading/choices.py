"""Absent choices among the scores of a multiclass model."""

import numpy as np

from tui_calib.data.model import Model, MultipleChoice
from tui_calib.data.scales import SCALES, absent_choices
from tui_calib.numerics import Floats, Ints
from tui_calib.reading.nested.names import check_whole_list
from tui_calib.reading.role_columns import RoleColumns


def settle_choices(roles: RoleColumns, scores: list[int], values: Floats, labels: Ints, kind: str) -> type[Model]:
    """The sort of model that these class columns make. Absent choices in `values` get the score of probability 0.

    A row whose label has that score is invalid, as no calibrator could give its outcome any chance.
    """
    columns, names, scale = roles.columns, roles.table.names, SCALES[kind]
    check_whole_list([names[index] for index in scores], len(scores), names)
    absent = absent_choices(values)
    if not absent.any():
        return Model
    values[absent] = scale.impossible
    if not (absent.any(axis=1) & columns.kept & ~columns.invalid).any():
        return Model
    if "label" in roles.at:
        impossible = (values[np.arange(len(values)), labels] <= scale.impossible) & (labels >= 0) & ~roles.missing
        columns.reject(
            impossible, roles.at["label"], "points to a choice that is absent, or has probability 0", spoils=False
        )
    return MultipleChoice
