"""The `.json` form of a calibrator. docs/calibrator-format.md describes it."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from tui_calib.calibrators.calibrator import Calibrator, Reference
from tui_calib.calibrators.origin import normalised
from tui_calib.calibrators.sets import SetRule
from tui_calib.calibrators.steps import Chain, Step
from tui_calib.calibrators.validation import DamagedError, require, validate
from tui_calib.data.predictions import Model
from tui_calib.errors import CalibrationError
from tui_calib.text import printable

FORMAT = "tui-calib calibrator"
FORMAT_VERSION = 1
_MAX_BYTES = 256 << 20

_STEPS = {re.sub("(?<!^)(?=[A-Z])", "_", step.__name__).lower(): step for step in get_args(Step)}
_STEP_NAMES = {step: name for name, step in _STEPS.items()}


def dumps(calibrator: Calibrator) -> str:
    document = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "method": calibrator.method,
        "parameters": dict(calibrator.parameters),
        "model": _plain(calibrator.model),
        "steps": _plain(calibrator.chain),
        "origin": dict(calibrator.origin),
        "sets": _plain(calibrator.sets),
        "reference": _plain(calibrator.reference),
    }
    text = json.dumps(document, indent=2, allow_nan=False)
    # One line for each list of numbers. JSON text holds no raw line break, so this cannot match in a string.
    return re.sub(r"\[\n[-+.,\de\s]+\]", lambda found: f"[{' '.join(found[0][1:-1].split())}]", text) + "\n"


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        name = {"step": _STEP_NAMES[type(value)]} if type(value) in _STEP_NAMES else {}
        return name | {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


def load(path: Path) -> Calibrator:
    name = printable(str(path))
    try:
        with path.open("rb") as file:
            return loads(file.read(_MAX_BYTES), name)
    except OSError as error:
        raise CalibrationError(f"Cannot read the calibrator {name}: {error.strerror}.") from error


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
        require(version == FORMAT_VERSION, "it has no valid format version")
        return _calibrator(document)
    except (DamagedError, RecursionError, OverflowError) as error:
        raise CalibrationError(
            f"The calibrator {name} is damaged: {printable(str(error))}. Restore it, or fit it again."
        ) from error


def _calibrator(document: Mapping[str, Any]) -> Calibrator:
    def part(key: str, wanted: Any) -> Any:
        require(key in document, f"'{key}' is missing")
        return _typed(document[key], wanted, key)

    calibrator = Calibrator(
        method=part("method", str),
        parameters={name: _typed(value, float, name) for name, value in part("parameters", dict).items()},
        model=part("model", Model),
        chain=part("steps", Chain),
        origin=normalised(part("origin", dict)),
        reference=part("reference", Reference | None),
        sets=part("sets", SetRule | None),
    )
    validate(calibrator)
    return calibrator


def _typed(value: Any, wanted: Any, key: str) -> Any:
    """A JSON value as the type that a dataclass field declares."""
    if wanted is float:
        require(type(value) in (int, float) and math.isfinite(value), f"'{key}' must hold finite numbers")
        return float(value)
    options = get_args(wanted)
    if wanted == Step:
        known = isinstance(value, dict) and str(value.get("step")) in _STEPS
        require(known, f"'{key}' holds an unknown step")
        return _typed(value, _STEPS[value["step"]], key)
    if get_origin(wanted) is UnionType and options[1] is NoneType:
        return None if value is None else _typed(value, options[0], key)
    if get_origin(wanted) is tuple:
        fits = isinstance(value, list) and (options[1] is ... or len(value) == len(options))
        require(fits, f"'{key}' must be a list of the right length")
        return tuple(_typed(item, options[0], key) for item in value)
    if isinstance(wanted, type) and is_dataclass(wanted):
        require(isinstance(value, dict), f"'{key}' must be an object")
        hints = get_type_hints(wanted)
        for name in hints:
            require(name in value, f"'{name}' is missing from '{key}'")
        return wanted(**{name: _typed(value[name], hint, name) for name, hint in hints.items()})
    require(type(value) is wanted, f"'{key}' has the wrong type")
    return value
