"""Arrays of scores: the range of each kind, and the form in which `Predictions` holds them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tui_calib.data.labels import class_index, name_classes
from tui_calib.data.predictions import Model
from tui_calib.errors import CalibrationError
from tui_calib.numerics import LARGEST, Floats, Mask
from tui_calib.text import listing

UPPER_LIMITS = {"probability": 1.0, "percent": 100.0}


def as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise CalibrationError(f"{name} must be numbers: {error}") from error


def check_column_order(scores: object, classes: Sequence[str]) -> None:
    """Refuse a data frame whose columns are named after the classes, but in another order."""
    names = [str(name) for name in getattr(scores, "columns", ())]
    order = class_index(classes, name_classes(names, classes)) if len(names) == len(classes) else [None]
    if None not in order and order != list(range(len(classes))):
        raise CalibrationError(
            f"The columns {listing(names, 8)} must be in the order of the classes, {listing(classes, 8)}."
        )


def out_of_range(values: Floats, kind: str) -> Mask:
    """The values that scores of this kind cannot take. NaN, a missing score, is not among them."""
    if kind in UPPER_LIMITS:
        return (values < 0) | (values > UPPER_LIMITS[kind])
    return np.isinf(values)


def missing_rows(values: Floats) -> Mask:
    missing = np.isnan(values)
    return np.asarray(missing.any(axis=1)) if values.ndim > 1 else missing


def to_scores(model: Model, columns: Floats) -> Floats:
    """From the values in a model's columns to its scores. `Calibrator.steps` begins with the same."""
    if model.kind == "percent":
        return columns * 0.01
    if len(model.columns) != 2:
        return columns
    bounded = np.clip(columns, -LARGEST, LARGEST)
    return bounded[:, 1] - bounded[:, 0]


def range_rule(kind: str) -> str:
    if kind == "probability":
        return "a probability from 0 to 1"
    return "a percentage from 0 to 100" if kind == "percent" else "a finite number"


def check_range(values: Floats, kind: str, subject: str) -> None:
    bad = out_of_range(values, kind)
    if bad.any():
        raise CalibrationError(f"{subject} must be {range_rule(kind)}; got {float(values[bad][0])!r}.")


def far_from_whole(scores: Floats, kind: str) -> Mask:
    """The rows of class probabilities whose sum is further from 1 than 0.02, and than their own rounding explains.

    Each row is judged alone, so that its neighbours, in a file or in a batch, cannot change the answer.
    """
    whole = UPPER_LIMITS[kind]
    with np.errstate(invalid="ignore"):
        gaps = np.abs(scores.sum(axis=1) / whole - 1) - 1e-9
    far: Mask = gaps > 0.02
    for places in range(1, 7):
        rows = np.flatnonzero(far & (gaps <= min(scores.shape[1] * 0.5 * 10.0**-places, 0.5)))
        shares = scores[rows] / whole
        # 1e-7 lets through values that were rounded and then stored in single precision.
        far[rows[(np.abs(shares - shares.round(places)) < 1e-7).all(axis=1)]] = False
    return far
