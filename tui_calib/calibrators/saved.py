"""The `.json` form of a calibrator. docs/reference/calibrator-format.md describes it.

Every key and step name is spelled out here, so that no renaming in the code can change a file. Only the current
version is written, and `_migrated` brings an older file up to it.
"""

import copyreg
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tui_calib.calibrators import json_forms, steps
from tui_calib.calibrators.actions import Goal, Level
from tui_calib.calibrators.calibrator import Calibrator, Reference
from tui_calib.calibrators.json_forms import BOOLEAN, INTEGER, NUMBER, OBJECT, TEXT, Form, list_of, nullable, record
from tui_calib.calibrators.origin import normalised
from tui_calib.calibrators.rules import Rule
from tui_calib.calibrators.sets import SetRule
from tui_calib.calibrators.validation import DamagedError, require, validate
from tui_calib.data.features import Between, Missing, OneOf
from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.options.grades import Grade
from tui_calib.text import printable

FORMAT = "tui-calib calibrator"
FORMAT_VERSION = 3
MAX_BYTES = 256 << 20

_NUMBERS, _TEXTS = list_of(NUMBER), list_of(TEXT)
# Steps hold chains of steps, so this form looks up `_STEP` only when it is used.
_ANY_STEP: Form = Form(lambda value, key: _STEP.read(value, key), lambda step: _STEP.write(step))
_CHAIN = list_of(_ANY_STEP)

_CURVE_KEYS = {"x": _NUMBERS, "y": _NUMBERS, "left": NUMBER, "right": NUMBER}
_CLASS_CURVE = Form(record(steps.Piecewise, _CURVE_KEYS).read, _ANY_STEP.write)
_STEPS: json_forms.Variants = {
    "log_odds": (steps.LogOdds, {"low": NUMBER, "high": NUMBER}),
    "affine": (steps.Affine, {"scale": NUMBER, "shift": NUMBER}),
    "beta": (steps.Beta, {"a": NUMBER, "b": NUMBER, "c": NUMBER}),
    "piecewise": (steps.Piecewise, _CURVE_KEYS),
    "sigmoid": (steps.Sigmoid, {}),
    "exp": (steps.Exp, {}),
    "difference": (steps.Difference, {}),
    "normalise": (steps.Normalise, {}),
    "log": (steps.Log, {"low": NUMBER}),
    "softmax": (steps.Softmax, {}),
    "log_softmax": (steps.LogSoftmax, {}),
    "centre": (steps.Centre, {}),
    "diagonal": (steps.Diagonal, {"scale": _NUMBERS, "shift": _NUMBERS}),
    "matrix": (steps.Matrix, {"weights": list_of(_NUMBERS), "shift": _NUMBERS}),
    "per_class": (steps.PerClass, {"curves": list_of(_CLASS_CURVE)}),
    "mixture": (steps.Mixture, {"weights": _NUMBERS, "chains": list_of(_CHAIN)}),
}
_STEP: Form = json_forms.tagged("step", _STEPS)

_MODEL = record(Model, {"name": TEXT, "kind": TEXT, "columns": _TEXTS, "classes": _TEXTS, "top_label": BOOLEAN})
_THRESHOLDS = list_of(nullable(list_of(NUMBER, length=2)))
_SETS = record(SetRule, {"coverage": NUMBER, "per_class": BOOLEAN, "rows": INTEGER, "thresholds": _THRESHOLDS})
_BANDS = {"edges": _NUMBERS, "rows": _NUMBERS, "events": _NUMBERS, "variances": list_of(_NUMBERS, 2)}
_REFERENCE = record(
    Reference,
    {"lowest": NUMBER, "highest": NUMBER, **_BANDS, "classes": _NUMBERS, "fitted": NUMBER, "scored": _NUMBERS},
    optional=["variances", "classes", "fitted", "scored"],
)
_COLUMN = {"column": TEXT}
_TESTS: json_forms.Variants = {
    "one_of": (OneOf, {**_COLUMN, "values": _TEXTS}),
    "between": (Between, {**_COLUMN, "above": nullable(NUMBER), "up_to": nullable(NUMBER)}),
    "missing": (Missing, {**_COLUMN, "numeric": BOOLEAN}),
}
_RULE = record(Rule, {"when": list_of(json_forms.tagged("test", _TESTS)), "shift": NUMBER}, when="condition")
_GRADE = record(Grade, {"name": TEXT, "up_to": nullable(NUMBER)})

_LEVELS = list_of(record(Level, {"share": NUMBER, "predicted": nullable(NUMBER), "observed": nullable(NUMBER)}))

_SINCE_2 = {"rules": list_of(_RULE), "threshold": NUMBER, "grades": list_of(_GRADE)}
"""A file has at least one of them, so that a misspelt key does not pass for none. `rules` is always written."""
_SINCE_3 = {"goal": record(Goal, {"name": TEXT, "value": NUMBER}), "at_fit": json_forms.mapping_of(_LEVELS)}
_OPTIONAL = _SINCE_2 | _SINCE_3


def dumps(calibrator: Calibrator) -> str:
    held = {key: getattr(calibrator, key) for key in _OPTIONAL} | {
        "rules": True,
        "threshold": calibrator.threshold is not None,
    }
    added = {key: form.write(getattr(calibrator, key)) for key, form in _OPTIONAL.items() if held[key]}
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "method": calibrator.method,
        "parameters": dict(calibrator.parameters),
        "model": _MODEL.write(calibrator.model),
        "steps": _CHAIN.write(calibrator.chain),
        **added,
        "origin": dict(calibrator.origin),
        "sets": nullable(_SETS).write(calibrator.sets),
        "reference": nullable(_REFERENCE).write(calibrator.reference),
    }
    text = json.dumps(document, indent=2, allow_nan=False, default=lambda number: number.item())
    # One line for each list of numbers. JSON text holds no raw line break, so this cannot match in a string.
    return re.sub(r"\[\n[-+.,\de\s]+\]", lambda found: f"[{' '.join(found[0][1:-1].split())}]", text) + "\n"


def load(path: Path) -> Calibrator:
    name = printable(str(path))
    try:
        with path.open("rb") as file:
            return loads(file.read(MAX_BYTES), name)
    except OSError as error:
        raise CalibrationError(f"Cannot read the calibrator {name}: {error.strerror}.") from error


def is_calibrator(path: Path) -> bool:
    """By its first lines, as `dumps` writes them."""
    with suppress(OSError):
        if path.suffix.lower() == ".json" and path.is_file():
            with path.open("rb") as file:
                return f'"format": "{FORMAT}"'.encode() in file.read(100)
    return False


def loads(content: bytes, name: str) -> Calibrator:
    try:
        document = json.loads(content, parse_constant=lambda word: float("invalid " + word))
    except (ValueError, RecursionError) as error:
        raise CalibrationError(
            f"{name} is damaged, or not a calibrator: it is not valid JSON. Give the .json file that "
            "`tui-calib fit` wrote."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise CalibrationError(f"{name} is not a calibrator. Give the .json file that `tui-calib fit` wrote.")
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise CalibrationError(
            f"{name} has format version {version}, newer than this tui-calib reads ({FORMAT_VERSION}). "
            "Upgrade tui-calib."
        )
    try:
        return _calibrator(_migrated(document))
    except (DamagedError, RecursionError, OverflowError) as error:
        raise CalibrationError(
            f"The calibrator {name} is damaged: {printable(str(error))}. Restore it, or fit it again."
        ) from error


def _migrated(document: Mapping[str, Any]) -> Mapping[str, Any]:
    """In the current version. Each earlier one has a step here, to the version after it."""
    if document.get("version") == 1:
        require(_SINCE_2.keys().isdisjoint(document), "its keys are not those of its format version")
        document = {**document, "version": 2, "rules": []}
    if document.get("version") == 2:
        # Any such key is the user's own, which that version ignored.
        document = {key: value for key, value in document.items() if key not in _SINCE_3} | {"version": 3}
    require(document.get("version") == FORMAT_VERSION, "it has no valid format version")
    return document


def _calibrator(document: Mapping[str, Any]) -> Calibrator:
    def entry(key: str, form: Form) -> Any:
        require(key in document, f"'{key}' is missing")
        return form.read(document[key], key)

    added = {key: entry(key, form) for key, form in _OPTIONAL.items() if key in document}
    require(not _SINCE_2.keys().isdisjoint(added), "its keys are not those of its format version")
    calibrator = Calibrator(
        method=entry("method", TEXT),
        parameters={name: NUMBER.read(value, name) for name, value in entry("parameters", OBJECT).items()},
        model=entry("model", _MODEL),
        chain=entry("steps", _CHAIN),
        origin=normalised(entry("origin", OBJECT)),
        reference=entry("reference", nullable(_REFERENCE)),
        sets=entry("sets", nullable(_SETS)),
        **added,
    )
    validate(calibrator)
    return calibrator


# So a user's pickle lasts as a saved file does. `loads` must keep its name and its place.
copyreg.pickle(Calibrator, lambda calibrator: (loads, (dumps(calibrator).encode(), "The pickled calibrator")))
