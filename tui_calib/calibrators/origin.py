"""A loaded `origin`, made safe to use.

People edit it by hand, and it never decides a probability. So a value that no fit could have written is taken as
unknown, and the calibrator still opens.
"""

import math
import zlib
from collections.abc import Mapping
from typing import Any

AMOUNTS = ("weight", "count")
"""The columns that say how much a row stands for. Each is recorded only if the fit had it."""
TWO_COLUMNS = "two_columns"
"""True if a binary model was fitted on an array with a column for each class, in the order of its classes."""
CLASS_COLUMNS = "class_columns"
"""For one class against the rest, the columns of all classes."""
NO_CLASSES = "no_classes"
"""The columns of the fitted file that are named like those of the classes, and were none."""
SEEN = "seen"
"""The `mark` of each value that the fit saw in the rules' columns of text, so that a new spelling can be told."""
IGNORED = "ignored"
"""The columns that the fit was told to guess nothing from, so that `check` does not ask about them again."""
RUNS = "runs"
"""Hashes of some runs of the fitted rows, by which those rows are known in another file: see data/runs.py."""
BESIDE = "beside"
"""The `mark` of each other column's name in the fitted file: none of them is the label under a new name."""
OUTCOME = ("event", "follow_up", "horizon", "censored")
"""The options that said what the outcome is. Each is recorded only if the fit had it."""
_TEXTS = (
    "event",
    "follow_up",
    "censored",
    "tool",
    "file",
    "sha256",
    "label",
    "predicted",
    "where",
    "command",
    "fitted_on",
    *AMOUNTS,
)
_COUNTS = ("fitted_rows", "test_rows", "seed")
_METRICS = ("test_metrics", "raw_test_metrics")
_MAX_DEPTH = 20
"""Of a user's own entry: ample for notes, and far below the depth at which writing JSON overflows the stack."""


def mark(column: str, value: str = "") -> str:
    """A hash of 16 bits: too short to name anybody, as the value itself might."""
    return f"{zlib.crc32(f'{column}={value}'.encode(errors='replace')) & 0xFFFF:04x}"


def normalised(origin: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _entry(key, value) for key, value in origin.items()}


def _entry(key: str, value: Any) -> Any:
    if key in _TEXTS:
        return value if isinstance(value, str) else None
    if key in _COUNTS:
        return value if type(value) is int and 0 <= value < 2**63 else None
    if key in _METRICS:
        metrics = value if isinstance(value, dict) else {}
        return {name: each for name, each in metrics.items() if type(each) in (int, float) and _writable(each)}
    if key in (CLASS_COLUMNS, NO_CLASSES, IGNORED, SEEN, RUNS, BESIDE):
        return value if isinstance(value, list) and all(isinstance(each, str) for each in value) else None
    if key == "horizon":
        return value if type(value) in (int, float) and 0 < value < 1e100 else None
    if key == "prevalence":
        return value if isinstance(value, float) and 0 < value < 1 else None
    return value if _writable(value) else None


def _writable(value: Any, depth: int = 0) -> bool:
    """Whether it can be saved again. JSON's 1e999 loads as infinity, which cannot."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth < _MAX_DEPTH and all(_writable(item, depth + 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)
