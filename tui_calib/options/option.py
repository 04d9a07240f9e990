"""What an option is: one declaration, from which the flag, the Python argument and the app's field all follow."""

import csv
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

from tui_calib.errors import CalibrationError
from tui_calib.mention import option

T = TypeVar("T")


def _names(text: str) -> tuple[str, ...]:
    """A list with commas. A name that holds a comma goes in double quotes."""
    return tuple(filter(None, next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])))


def _list_item(value: object) -> str:
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or text.startswith('"') else text


def _listed(values: tuple[object, ...]) -> str:
    return ",".join(map(_list_item, values))


def _switch(text: str) -> bool:
    return ["no", "n", "", "yes", "y"].index(text.lower()) > 2


@dataclass(frozen=True)
class Values:
    """How an option's value is read from text, which raises ValueError, and written back."""

    expected: str
    parse: Callable[[str], Any]
    write: Callable[[Any], str] = str


TEXT = Values("text", str)
FILE = Values("a file, a pattern or a folder", str)
"""A further input. No output may replace its files."""
NUMBER = Values("a number", float)
SHARE = Values("a share, as in 0.2 or 20%", lambda text: float(text[:-1] + "e-2" if text.endswith("%") else text))
WHOLE = Values("a whole number", int)
SWITCH = Values("yes or no", _switch, lambda on: "yes" if on else "no")
PAIR = Values("yes or no", _switch, SWITCH.write)
"""A switch with a flag for each side, as --refit and --no-refit. With neither, the data decide."""
NAMES = Values("names with commas between them", _names, _listed)
NUMBERS = Values(
    "numbers with commas between them, as in 0.05,0.1,0.3",
    lambda text: tuple(map(float, text.replace(",", " ").split())),
    _listed,
)


@dataclass(frozen=True)
class Rule:
    """What a value must be, in words that follow the option's name, and as a test."""

    words: str
    holds: Callable[[Any], bool]


@dataclass(frozen=True)
class Option:
    """`metavar` and `help` are for --help. An option that `repeats` holds a tuple, with a flag for each item.

    In the app, `key` leads to it, and a form shows it as `label`.
    One that is `after_fit` changes only what is measured or decided, so a study keeps its fits.
    """

    values: Values
    metavar: str
    help: str
    rule: Rule | None = None
    label: str = ""
    choices: tuple[str, ...] = ()
    repeats: bool = False
    key: str = ""
    after_fit: bool = False


def declare(default: T, *declared: Any, **more: Any) -> T:
    """A field of a group of `Options`: its default, then the arguments of its `Option`."""
    return field(default=default, metadata={"option": Option(*declared, **more)})


def declarations(options: Any) -> Mapping[str, Option]:
    """By name, the options of such a dataclass."""
    return {each.name: each.metadata["option"] for each in fields(options)}


def flag(name: str, value: object = None) -> str:
    return ("--no-" if value is False else "--") + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A group of declared options."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """By name, as from a command's flags. None stands for the default."""
        return cls(**{name: given[name] for name in declarations(cls) if given.get(name) is not None})

    def __post_init__(self) -> None:
        """Refuse the first value that breaks its option's rule. An option that was left out breaks none."""
        for name, declared in declarations(self).items():
            value, choices = getattr(self, name), declared.choices
            rule = Rule(f"is one of {', '.join(choices)}", choices.__contains__) if choices else declared.rule
            if rule is None or (value is None and getattr(type(self), name) is None):
                continue
            with suppress(TypeError):
                if rule.holds(value):
                    continue
            raise CalibrationError(f"{option(name)} {rule.words}; got {value!r}.")


def flag_words(name: str, value: Any, declared: Option) -> list[str]:
    """The command-line words that give one option this value."""
    if declared.values in (SWITCH, PAIR):
        return [flag(name, bool(value))]
    items = value if declared.repeats else [value]
    return [word for item in items for word in (flag(name), declared.values.write(item))]


def as_flags(options: Any) -> list[str]:
    """The command-line words that give these options."""
    given = ((each, getattr(options, each.name)) for each in fields(options))
    return [
        word
        for each, value in given
        if value != each.default
        for word in flag_words(each.name, value, each.metadata["option"])
    ]
