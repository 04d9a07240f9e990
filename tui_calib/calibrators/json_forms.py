"""The kinds of value in a saved calibrator: how each is written as JSON, and checked as it is read back."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from tui_calib.calibrators.validation import require


@dataclass(frozen=True)
class Form:
    """`read` takes a JSON value and the key that it stands under, which a message about damage names."""

    read: Callable[[Any, str], Any]
    write: Callable[[Any], Any] = lambda value: value


def _number(value: Any, key: str) -> float:
    require(type(value) in (int, float) and math.isfinite(value), f"'{key}' must hold finite numbers")
    return float(value)


def _exactly(wanted: type) -> Form:
    def read(value: Any, key: str) -> Any:
        require(type(value) is wanted, f"'{key}' has the wrong type")
        return value

    return Form(read)


NUMBER = Form(_number)
TEXT, INTEGER, BOOLEAN, OBJECT = _exactly(str), _exactly(int), _exactly(bool), _exactly(dict)


def list_of(item: Form, length: int | None = None) -> Form:
    """A JSON list, which is a tuple in memory."""

    def read(value: Any, key: str) -> tuple[Any, ...]:
        fits = isinstance(value, list) and length in (None, len(value))
        require(fits, f"'{key}' must be a list of the right length")
        return tuple(item.read(each, key) for each in value)

    return Form(read, lambda values: [item.write(each) for each in values])


def mapping_of(item: Form) -> Form:
    """A JSON object with any keys."""
    return Form(
        lambda value, key: {name: item.read(each, key) for name, each in OBJECT.read(value, key).items()},
        lambda values: {name: item.write(each) for name, each in values.items()},
    )


def nullable(form: Form) -> Form:
    return Form(
        lambda value, key: None if value is None else form.read(value, key),
        lambda value: None if value is None else form.write(value),
    )


def record(build: type, keys: Mapping[str, Form], optional: Collection[str] = (), **attributes: str) -> Form:
    """A JSON object. Its keys, in the order written, are the attributes of `build`, unless `attributes` names others.

    Every one of `keys` is required unless it is `optional`, which is left out where empty. Any other key is ignored.
    """

    def read(value: Any, key: str) -> Any:
        require(isinstance(value, dict), f"'{key}' must be an object")
        for name in keys:
            require(name in value or name in optional, f"'{name}' is missing from '{key}'")
        return build(
            **{attributes.get(name, name): keys[name].read(value[name], name) for name in keys if name in value}
        )

    def write(value: Any) -> dict[str, Any]:
        written = {name: form.write(getattr(value, attributes.get(name, name))) for name, form in keys.items()}
        return {name: each for name, each in written.items() if name not in optional or each}

    return Form(read, write)


Variants = Mapping[str, tuple[type, Mapping[str, Form]]]
"""By name in the file: a class, and its keys as `record` takes them."""


def tagged(tag: str, variants: Variants) -> Form:
    """A record of one of several classes, whose first key, `tag`, says which."""
    names = {build: name for name, (build, _) in variants.items()}

    def read(value: Any, key: str) -> Any:
        require(isinstance(value, dict) and str(value.get(tag)) in variants, f"'{key}' holds an unknown {tag}")
        return record(*variants[value[tag]]).read(value, key)

    def write(value: Any) -> dict[str, Any]:
        name = names[type(value)]
        return {tag: name, **record(*variants[name]).write(value)}

    return Form(read, write)
