"""The files of a source as one adapter."""

import re
from collections.abc import Hashable, Sequence

from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import FILE_NAME, Reading
from tui_calib.reading.combined.side_by_side import SideBySide
from tui_calib.reading.combined.stack import Stack
from tui_calib.reading.formats import json_objects, parquet
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.delimited import EmptyFileError
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.registry import open_adapter
from tui_calib.reading.formats.table_logs import refuse_logged
from tui_calib.reading.nested.unpacked import with_members
from tui_calib.reading.query.database import connect

_OPENING_CHARACTERS = 1000
"""Enough of a first line to tell which earlier part may have the same header."""


def open_source(source: Source, reading: Reading, *, of_scores: bool = False) -> Adapter:
    """The adapter for a snapshot of a file, a pattern or a folder. For a further input, pass `source.further(...)`."""
    named = of_scores and any(
        FILE_NAME in (each or "") for each in (reading.where, reading.by, reading.group, reading.time)
    )
    if of_scores and reading.each_file and len(source.parts) < 2:
        raise CalibrationError(f"{option('each_file')} needs several files: name them, or their folder.")
    refuse_logged(each.path for each in source.parts or [source] if each.path and each.magic == parquet.MAGIC)
    if not source.parts:
        source.check_gzip()
        table = open_adapter(File(source, reading.encoding), reading.sheet)
        return Stack([table], [{FILE_NAME: source.name}]) if named else table
    _check_distinct(source.parts)
    tables, empty = _opened([File(part, reading.encoding) for part in source.parts], reading.sheet)
    if not tables:
        raise CalibrationError(f"Every file of {source.name} is empty.")
    if of_scores and reading.each_file and empty:
        raise CalibrationError(f"{some_files(empty)} is empty, so it holds no model. Leave it out.")
    sources = [table.file.source for table in tables]
    stack: Adapter
    if of_scores and reading.each_file:
        stack = SideBySide([with_members(table, reading) for table in tables], reading.on)
    else:
        stack = Stack(tables, [each.partition | ({FILE_NAME: each.name} if named else {}) for each in sources])
    if empty:
        subject = f"{some_files(empty)} {'is' if len(empty) == 1 else 'are'}"
        stack.warnings = [*stack.warnings, f"{subject} empty. If a job was cut short, its rows are missing here."]
    return stack


def some_files(names: Sequence[str]) -> str:
    first, *others = names
    return f"{first} and {len(others):,} more" if others else first


def check_same_order(scores: Source, labels: Source) -> None:
    """Refuse to pair by position parts that are numbered alike but sort otherwise, as 1, 10, 2 and 01, 02, 10 do."""
    ours, theirs = ([[*map(int, re.findall(r"\d+", part.name))] for part in each.parts] for each in (scores, labels))
    if ours != theirs and sorted(ours) == sorted(theirs):
        at = next(at for at, numbers in enumerate(ours) if numbers != theirs[at])
        raise CalibrationError(
            f"Rows are paired by position, but in the order of their names, {scores.parts[at].name} meets "
            f"{labels.parts[at].name}. Number the files of both with as many digits."
        )


def _check_distinct(parts: Sequence[Source]) -> None:
    seen: dict[tuple[int, ...], Source] = {}
    for part in parts:
        if (first := seen.setdefault(part.identity, part)) is not part:
            cause = "is named twice" if first.name == part.name else f"and {first.name} are one file"
            raise CalibrationError(f"{part.name} {cause}, and its rows would count twice. Name it once.")


def _opened(files: list[File], sheet: str | None) -> tuple[list[Adapter], list[str]]:
    """An adapter for each file that is not empty, and the names of the others.

    Finding a layout takes milliseconds, so a file with an earlier one's schema or first line is given that one's.
    """
    database = connect(*(path for file in files for path in (file.path, file.copy)))
    schemas = parquet.schemas(files, database) | json_objects.schemas(files, database)
    known: dict[Hashable, Adapter] = {}
    tables, empty = [], []
    for file in files:
        file.database = database
        file.source.check_gzip()
        try:
            with file.explained():
                key, table = ("schema", schemas[file]) if file in schemas else _opening(file), None
                if key in known:
                    table = known[key].moved_to(file) if file in schemas else known[key].alike(file)
            if table is None:
                table = known[key] = open_adapter(file, sheet)
            tables.append(table)
        except EmptyFileError:
            empty.append(file.source.name)
    return tables, empty


def _opening(file: File) -> Hashable:
    """The first line of a text file. Any other file stands for itself."""
    if parquet.Parquet.recognises(file):
        return file
    with file.text("replace") as text:
        line = text.readline(_OPENING_CHARACTERS)
    return file if "\0" in line or line.startswith("PK\3\4") else line
