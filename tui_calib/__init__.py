"""Probability calibration: measure it, fix it, export the fix. What `__all__` does not list is private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tui_calib.errors import CalibrationError

if TYPE_CHECKING:
    from tui_calib.api import Report, check, diff, evaluate, fit, load, save
    from tui_calib.calibrators.calibrator import Calibrator
    from tui_calib.estimator import CalibratedClassifier

__version__ = "0.2.0"
__all__ = [
    "CalibratedClassifier",
    "CalibrationError",
    "Calibrator",
    "Report",
    "check",
    "diff",
    "evaluate",
    "fit",
    "load",
    "save",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, so that the command starts without NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'tui_calib' has no attribute {name!r}")
    return getattr(import_module("tui_calib.estimator" if name == "CalibratedClassifier" else "tui_calib.api"), name)
