"""The proof that an export decides and grades as `apply` does."""

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.format import Outputs
from tui_calib.numerics import Floats


def difference(calibrator: Calibrator, expected: Floats, found: Outputs) -> str:
    """The first row on which an engine differs from what follows from the `expected` probabilities, in words."""
    top = expected.max(axis=1) if expected.ndim == 2 else expected
    for engine, columns in found.items():
        for name, column in calibrator.action_columns(expected).items():
            if (wrong := column != np.array(columns[name], dtype=object)).any():
                return f"in {engine}, its {name} differs from apply's at the probability {top[wrong.argmax()]:.12g}"
    return ""


def statement(calibrator: Calibrator, tolerance: float, *, held: bool) -> str:
    """What a file that passed, or that cannot hold them, says of the decision and the grade."""
    names = " and ".join(action.name for action in calibrator.actions)
    if not held:
        return f"It leaves out the {names}, which .json, .py and .sql give."
    if calibrator.follows_score:
        return f"It gives the same {names}, also on and beside each boundary."
    return f"It gives the same {names} on these. A probability within {tolerance:.0e} of an edge may go either way."
