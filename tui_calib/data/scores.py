"""A model's score columns, checked against their kind."""

import numpy as np

from tui_calib.data.arrays import out_of_range, range_rule
from tui_calib.data.columns import Columns
from tui_calib.data.kinds import far_from_whole
from tui_calib.numerics import Floats


def check_scores(columns: Columns, indexes: list[int], values: Floats, kind: str, hint: str) -> None:
    """Reject the rows that scores of this kind cannot hold. `hint` follows a value that is out of range."""
    bad = out_of_range(values, kind).reshape(len(values), len(indexes))

    def at(row: int) -> int:
        return int(np.argmax(bad[row]))

    def fault(row: int) -> str:
        value = values.reshape(bad.shape)[row, at(row)]
        return "is not a finite number" if np.isinf(value) else f"is not {range_rule(kind)}{hint}"

    rows = np.asarray(bad.any(axis=1)) if len(indexes) > 1 else bad[:, 0]
    columns.reject(rows, lambda row: indexes[at(row)], fault)
    if len(indexes) > 1 and kind != "logit":
        whole = 100 if kind == "percent" else 1
        columns.reject(
            far_from_whole(values, kind) & ~rows,
            indexes[0],
            lambda row: f"and the other classes sum to {values[row].sum():.4g}, not to {whole}{hint}",
        )
