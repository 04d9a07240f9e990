"""Grades: names for ranges of the calibrated probability, and how they are written."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.option import NAMES, Values

MAX_GRADES = 100
"""Rating scales have up to about 30."""


class Grade(NamedTuple):
    """Probabilities above the edge of the grade before, up to and including `up_to`. The last has no edge."""

    name: str
    up_to: float | None


Grades = tuple[Grade, ...]


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name) and name.isprintable() and name == name.strip()


def grades_fault(grades: Sequence[Grade]) -> str:
    """What keeps these from being a scale, in words that follow "the grades". Empty if nothing does."""
    names, edges = [grade.name for grade in grades], [grade.up_to for grade in grades[:-1] if grade.up_to is not None]
    if not 2 <= len(grades) <= MAX_GRADES:
        return f"must be a list of 2 to {MAX_GRADES} names with their upper edges"
    if not all(map(_is_name, names)) or len(set(names)) < len(names):
        return "must each have a name of its own, in printable characters"
    if any(re.match(r"[=@]|[-+]+[^-+]", name) for name in names):
        return "must not have a name that starts with =, +, - or @, which a spreadsheet would take for a formula"
    if len(edges) < len(grades) - 1 or grades[-1].up_to is not None:
        return "must each have an upper edge, but for the last, which takes the rest"
    if not all(0 <= edge < 1 for edge in edges) or not all(a < b for a, b in pairwise(edges)):
        return "must have rising edges, each a probability below 1 (0.05 for 5%)"
    return ""


def check_grades(grades: Grades | None) -> None:
    if grades and (fault := grades_fault(grades)):
        raise CalibrationError(f"The grades {fault}, as in {option('grades', 'A=0.01,B=0.05,C')}.")


def _grade(item: str) -> Grade:
    name, sign, edge = item.rpartition("=")
    return Grade(name.strip(), float(edge)) if sign else Grade(item.strip(), None)


def _open_ended(grades: Grades) -> Grades:
    """A last edge of 1 is no edge."""
    return (*grades[:-1], Grade(grades[-1].name, None)) if grades and grades[-1].up_to == 1 else grades


def _item(grade: Grade) -> str:
    if grade.up_to is None:
        return f"{grade.name}=1" if "=" in grade.name else grade.name
    return f"{grade.name}={grade.up_to!r}"


GRADES = Values(
    "names with their upper edges, as in A=0.01,B=0.05,C",
    lambda text: _open_ended(tuple(map(_grade, NAMES.parse(text)))),
    lambda grades: NAMES.write(tuple(map(_item, grades))),
)

GivenGrades = str | Mapping[str, float | None] | None


def as_grades(given: GivenGrades) -> Grades:
    """From Python's argument: the flag's text, or a mapping from each name to its upper edge."""
    try:
        if isinstance(given, str):
            return tuple(GRADES.parse(given))
        pairs = {} if given is None else dict(given)
        return _open_ended(tuple(Grade(name, None if edge is None else float(edge)) for name, edge in pairs.items()))
    except (TypeError, ValueError):
        raise CalibrationError(f"{option('grades')} takes {GRADES.expected}; got {given!r}.") from None
