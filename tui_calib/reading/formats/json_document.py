"""A JSON file that is one object around a whole table: {"results": [rows]}, its columns, or pandas' `to_json`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from tui_calib.data.names import words
from tui_calib.errors import CalibrationError
from tui_calib.reading.formats.file import File
from tui_calib.reading.guessing import hints
from tui_calib.text import listing

Rows = list[dict[str, Any]]

OPENING_CHARACTERS = 1000
"""Room for any white space before the first key."""
_LEAST_ROWS = 50
"""Beside an object's own score, a shorter list is a detail of that one case, such as its reasons or its top classes."""
_MOST_DEPTH = 3


def rows_within(file: File) -> Rows | None:
    """None where the file is a list of rows, JSON Lines, or a single row."""
    if (whole := _only_object(file)) is None:
        return None
    tables = dict(_tables(whole))
    if _names_a_role(key for key, value in whole.items() if not isinstance(value, list)):
        tables = {key: rows for key, rows in tables.items() if len(rows) >= _LEAST_ROWS}
    if len(tables) > 1:
        raise CalibrationError(f"{file.source.name} has rows under {listing(tables)}. Save one of them by itself.")
    return next(iter(tables.values()), None) or _split(whole) or _keyed(whole) or _columns(whole)


def _only_object(file: File) -> dict[str, Any] | None:
    with file.text() as text:
        if ".jsonl" in file.source.name or text.read(OPENING_CHARACTERS).lstrip().startswith("["):
            return None
    with file.text() as text:
        first = text.readline()
        second = next((line for line in text if line.strip()), "")
        # JSON Lines has a whole object on its first line, and another on its second.
        if first.rstrip().endswith("}") and second:
            return None
        try:
            whole: dict[str, Any] = json.loads(first + second + text.read())
        except (ValueError, RecursionError):
            return None
    return whole


def _names_a_role(keys: Iterable[str]) -> bool:
    return any(words(key) & (hints.SCORE | hints.TRUTH) for key in keys)


def _tables(within: dict[str, Any], path: str = "") -> Iterator[tuple[str, Rows]]:
    """The lists of objects that hold some number, or some list that may."""
    for key, value in within.items():
        if isinstance(value, dict) and path.count(".") < _MOST_DEPTH:
            yield from _tables(value, f"{path}{key}.")
        elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
            cells = (cell for row in value for cell in row.values())
            yield from [(path + key, value)] if any(isinstance(cell, float | int | list) for cell in cells) else ()


def _split(whole: dict[str, Any]) -> Rows | None:
    """pandas' orient="split"."""
    try:
        rows = [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
        return (
            [{"index": key} | row for key, row in zip(whole["index"], rows, strict=True)] if "index" in whole else rows
        )
    except (KeyError, TypeError, ValueError):
        return None


def _keyed(whole: dict[str, Any]) -> Rows | None:
    """pandas' orient="columns" and orient="index": objects of objects, all with the same keys."""
    first, *others = whole.values()
    if not (others and all(isinstance(each, dict) and each.keys() == first.keys() for each in whole.values())):
        return None
    if not _names_a_role(whole) and (_names_a_role(first) or len(whole) > len(first)):
        return [{"index": key} | row for key, row in whole.items()]
    return [{"index": key} | {name: column[key] for name, column in whole.items()} for key in first]


def _columns(whole: dict[str, Any]) -> Rows | None:
    """A list for each column. Where there are other values too, only a list of labels tells this from a single row."""
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    labelled = any(words(key) & hints.TRUTH and len(value) >= _LEAST_ROWS for key, value in lists.items())
    if len(lists) < 2 or len(set(map(len, lists.values()))) > 1 or not (labelled or len(lists) == len(whole)):
        return None
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
