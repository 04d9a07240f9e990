"""`segments`: auto plus rules on the columns that the user names. calibrators/segments/ fits it."""

from tui_calib.data.features import named
from tui_calib.data.predictions import Predictions
from tui_calib.mention import option

SEGMENTS = "segments"
SEGMENTS_SUITS = "auto, plus rules for the segments where it is still off. It changes the ranking."


def unavailable(rows: Predictions) -> str:
    """Why these rows cannot have the method, or nothing."""
    if not rows.model.task.takes_rules:
        return "is for binary and top-label models"
    return "" if named(rows.features) else f"needs its columns by name: add {option('segments', 'A,B')}"
