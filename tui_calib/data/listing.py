"""The files that a folder or a pattern stands for, and the columns that their folders' names give."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from tui_calib.errors import CalibrationError
from tui_calib.text import printable

MAX_FILES = 20_000
"""Over two years of hourly files."""
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
"""What Hive, Spark and Arrow write in a folder's name for a missing value."""


def is_pattern(path: Path) -> bool:
    """A name that exists is itself, whatever characters it holds."""
    return any(mark in str(path) for mark in "*?[") and not os.path.lexists(path)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises where the path cannot be looked at


def is_collection(path: Path) -> bool:
    return is_folder(path) or is_pattern(path)


def list_files(named: Sequence[Path]) -> list[Path]:
    """In the order named, and within a folder or a pattern in the order of their paths."""
    found: list[Path] = []
    for path in named:
        files = sorted(islice(_files(path), MAX_FILES + 1 - len(found)), key=lambda file: file.parts)
        if not files:
            cause = "matches no file" if is_pattern(path) else "is a folder with no table in it"
            raise CalibrationError(f"{printable(str(path))} {cause}.")
        found += files
        if len(found) > MAX_FILES:
            raise CalibrationError(
                f"{printable(str(path))} brings the files to more than the limit of {MAX_FILES:,}. "
                "Name fewer, as with a pattern in quotes."
            )
    return found


def _files(path: Path) -> Iterator[Path]:
    if not is_pattern(path):
        yield from _within(path) if is_folder(path) else [path]
        return
    fixed, pattern = _split(path)
    seen: set[Path] = set()
    matches = glob.iglob(str(pattern), root_dir=fixed, recursive=True)  # noqa: PTH207 - Path.glob's ** has no files
    for match in map(Path, matches):
        if _is_hidden(match, pattern):
            continue
        # `**` matches a folder and also what is in it.
        for file in _within(fixed / match) if is_folder(fixed / match) else [fixed / match]:
            if file not in seen:
                seen.add(file)
                yield file


def _split(pattern: Path) -> tuple[Path, Path]:
    """The folder that a pattern starts from, and the rest of it."""
    fixed = next(folder for folder in pattern.parents if not is_pattern(folder))
    return fixed, pattern.relative_to(fixed)


def would_list(collection: Path, file: Path) -> bool:
    """Whether a file of this name, once written, would be among those of a folder or a pattern."""
    fixed, pattern = _split(collection) if is_pattern(collection) else (collection, Path())
    places = {file.parent.resolve() / file.name, file.resolve()}
    inside = (place.relative_to(fixed.resolve()) for place in places if place.is_relative_to(fixed.resolve()))
    return any(_begins_with(path.parts, pattern.parts) and not _is_hidden(path, pattern) for path in inside)


def _begins_with(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the pattern matches the path with these parts, or one of its folders."""
    if not (names and pattern):
        return set(pattern) <= {"**"}
    if pattern[0] == "**":
        return _begins_with(names, pattern[1:]) or _begins_with(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _begins_with(names[1:], pattern[1:])


def _is_hidden(path: Path, pattern: Path) -> bool:
    """A pattern may ask for a name that would be skipped, as _scores*.csv does."""
    skipped = filter(_skipped, path.parts)
    return not all(any(name[0] == each[0] and Path(name).match(each) for each in pattern.parts) for name in skipped)


def _within(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not _skipped(entry.name):
                yield from _within(folder / entry.name) if entry.is_dir() else [folder / entry.name]


def _skipped(name: str) -> bool:
    """Hidden files, the markers and checksums that jobs leave, and notes. `_day=1` is a partition."""
    marker = (name.startswith("_") and "=" not in name) or name.endswith((".crc", "$folder$"))
    return marker or name.startswith((".", "~$")) or name.lower().startswith("readme") or name == "Thumbs.db"


def partition_of(path: Path) -> dict[str, str | None]:
    """The columns that folders such as dt=2025-01-02 give to a file's rows."""
    pairs = (folder.split("=", 1) for folder in path.parts[:-1] if "=" in folder[1:])
    return {_unescaped(name): None if value in ("", _NO_VALUE) else _unescaped(value) for name, value in pairs}


def _unescaped(text: str) -> str:
    """Writers of partitions spell a byte of UTF-8 as %20."""
    return re.sub(
        r"(%[0-9A-Fa-f]{2})+", lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), text
    )


def without_folders(argument: str, others: Collection[str] = ()) -> str:
    """A file's or a folder's own name, or a pattern from its first wildcard on: folders name clients and people.

    It keeps as many of them as tell it from `others` of the same name, as in val/scores.csv and test/scores.csv.
    """
    parts = Path(argument).parts
    wild = (at for at, part in enumerate(parts) if is_pattern(Path(argument)) and any(char in part for char in "*?["))
    start = next(wild, len(parts) - 1)
    while start > 0 and any(
        other.endswith("/".join(["", *parts[start:]])) for other in (f"/{each}" for each in others)
    ):
        start -= 1
    name = str(Path(*parts[start:]))
    return f"./{name}" if name.startswith("-") and name != "-" else name
