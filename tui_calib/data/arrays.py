"""Checks on arrays of scores that come from a caller rather than from a file."""

import numpy as np
from numpy.typing import ArrayLike

from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats, Mask

UPPER_LIMITS = {"probability": 1.0, "percent": 100.0}


def as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise CalibrationError(f"{name} must be numbers: {error}") from error


def out_of_range(values: Floats, kind: str) -> Mask:
    """The values that scores of this kind cannot take. NaN, a missing score, is not among them."""
    if kind in UPPER_LIMITS:
        return (values < 0) | (values > UPPER_LIMITS[kind])
    return np.isinf(values)


def range_rule(kind: str) -> str:
    if kind == "probability":
        return "a probability from 0 to 1"
    return "a percentage from 0 to 100" if kind == "percent" else "a finite number"


def check_range(values: Floats, kind: str, subject: str) -> None:
    bad = out_of_range(values, kind)
    if bad.any():
        raise CalibrationError(f"{subject} must be {range_rule(kind)}; got {float(values[bad][0])!r}.")
