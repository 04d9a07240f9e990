"""The file under an adapter: its text, the copy that DuckDB may read in its place, and the words for a failure."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import IO

import duckdb

from tui_calib.data.source import Source
from tui_calib.errors import Answer, CalibrationError
from tui_calib.files import scratch_file
from tui_calib.mention import option
from tui_calib.reading.formats.layout import MAX_LINE_BYTES
from tui_calib.reading.query.cells import literal
from tui_calib.reading.query.database import first_line
from tui_calib.text import quoted

_UTF8 = "utf-8-sig"
"""The codec that also takes a byte-order mark, which Excel writes."""
_CHUNK = 1 << 20
_HEAD_LINES = 200
"""Enough to get past a title or a block of comments, with rows to spare for judging the separator."""


class File:
    """`path` is what DuckDB reads: the source's own bytes or, after `rewritten`, the scratch file `copy`.

    `database` is a connection that can open both, where many files share one.
    """

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.database: duckdb.DuckDBPyConnection | None = None
        self.source, self._codec = source, _codec(encoding)
        self.path, self.copy = source.file, scratch_file()

    @property
    def utf8(self) -> bool:
        return self._codec == _UTF8

    @property
    def copied(self) -> bool:
        return self.path == self.copy

    def text(self, errors: str = "strict") -> IO[str]:
        return self.source.text(self._codec, errors)

    @cached_property
    def first_lines(self) -> list[str]:
        """Raises UnicodeError if the file is not text."""
        with self.text() as text:
            lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), _HEAD_LINES))
        if any("\0" in line for line in lines):
            raise UnicodeError
        if any(len(line) >= MAX_LINE_BYTES for line in lines):
            raise CalibrationError(f"{self.source.name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes.")
        return lines

    @cached_property
    def line_count(self) -> int | None:
        """Up to the last line that is not blank. None if some lines end in a lone carriage return."""
        feeds = lone = trailing = 0
        with self.text("replace") as text:
            while chunk := text.read(_CHUNK) + text.readline(MAX_LINE_BYTES):
                filled = len(chunk.rstrip("\r\n"))
                feeds, trailing = feeds + chunk.count("\n"), chunk.count("\n", filled) + (0 if filled else trailing)
                lone += "\r" in chunk and chunk.count("\r") != chunk.count("\r\n")
        return None if lone else feeds - trailing + 1

    @contextmanager
    def rewritten(self) -> Iterator[IO[str]]:
        """A stream of UTF-8 text, which DuckDB reads from then on in place of the source."""
        with self.copy.open("w", encoding="utf-8", newline="") as copy:
            yield copy
        self.path = self.copy

    def text_reader(self, function: str, *options: str) -> str:
        """A call of one of DuckDB's readers of text, such as read_csv, on this file."""
        compression = "gzip" if self.source.gzipped and not self.copied else "none"
        fixed = [literal(str(self.path)), "hive_partitioning = false", f"compression = '{compression}'"]
        return f"{function}({', '.join([*fixed, *options])})"

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a failure to read the file into a message."""
        name = self.source.name
        try:
            with self.source.explained():
                yield
        except UnicodeError as error:
            raise self._undecodable() from error
        except (duckdb.Error, csv.Error) as error:
            raise CalibrationError(f"Cannot read {name}: {first_line(error).replace(str(self.path), name)}") from error

    def _undecodable(self) -> CalibrationError:
        name, codec, place = self.source.name, "UTF-8" if self.utf8 else self._codec, ""
        with suppress(UnicodeError, OSError, EOFError), self.text("replace") as text:
            beyond_ascii = ((number, line) for number, line in enumerate(text, 1) if not line.isascii())
            for at, (number, line) in enumerate(beyond_ascii):
                if "\ufffd" in line and at:
                    # Earlier lines have such letters in this encoding, and any other would garble them.
                    return CalibrationError(f"{name}, line {number:,}: it is not {codec}, as those above are. Fix it.")
                if "\ufffd" in line:
                    place = f" at line {number:,}"
                    break
        return CalibrationError(
            f"{name} is not {codec} text{place}. If it is text, name its encoding with {option('encoding')}. "
            "If it is a binary file, save it as CSV or Parquet.",
            [
                Answer("If Excel saved it as CSV, on a Western Windows", {"encoding": "cp1252"}),
                Answer("If it was saved as Unicode text", {"encoding": "utf-16"}),
            ],
        )


def _codec(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        raise CalibrationError(
            f"{option('encoding')}: {quoted(encoding or '')} is no text encoding. Try cp1252."
        ) from error
    name = codecs.lookup(encoding or "utf-8").name
    return _UTF8 if name == "utf-8" else name
