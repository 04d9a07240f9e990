"""Where the bytes of a table come from: a path, a pipe or the demo. It imports nothing heavy."""

import copy
import gzip
import hashlib
import shutil
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, final

from tui_calib.errors import CalibrationError
from tui_calib.files import scratch_folder
from tui_calib.text import printable

DEMO = Path(__file__).with_name("demo.csv")


@final
class Source:
    """A table that can be read any number of times. `argument` is how a command line names it.

    Unless it is `hashed`, a run that writes no record of its data is spared that pass over the bytes.
    """

    def __init__(self, origin: Path | IO[bytes], argument: str | None = None) -> None:
        self._origin, self.hashed = origin, True
        self._stamp: tuple[int, ...] = ()
        self._hash: Future[str] | None = None
        self._lock = threading.Lock()
        self.path = origin if isinstance(origin, Path) else None
        self.argument = argument or (str(origin) if self.path else "-")
        self.name = printable(self.path.name or str(self.path)) if self.path else "standard input"

    @classmethod
    def demo(cls) -> "Source":
        return cls(DEMO, "--demo")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a failure to read the bytes into a message."""
        try:
            yield
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise CalibrationError(f"{self.name} is a damaged or unfinished gzip file: {error}.") from error
        except OSError as error:
            raise CalibrationError(f"Cannot read {printable(self.argument)}: {error.strerror}.") from error

    @property
    def file(self) -> Path:
        """A regular file with the bytes, under a name that holds no wildcard."""
        with self._lock:
            return self._file

    @cached_property
    def _file(self) -> Path:
        with self.explained():
            if self.path and self.path.is_dir():
                raise CalibrationError(f"{printable(self.argument)} is a directory. Name a file in it.")
            if self.path and self.path.is_char_device():
                raise CalibrationError(f"{printable(self.argument)} is a device. Name a file, or pipe one to -.")
            local = scratch_folder() / "table"
            if self.path and self.path.is_file():
                local.symlink_to(self.path.resolve())
            else:
                origin = self._origin
                with origin.open("rb") if isinstance(origin, Path) else origin as pipe, local.open("wb") as kept:
                    shutil.copyfileobj(pipe, kept)
            return local

    @cached_property
    def magic(self) -> bytes:
        with self.explained(), self.file.open("rb") as file:
            return file.read(4)

    @property
    def gzipped(self) -> bool:
        return self.magic.startswith(b"\x1f\x8b")

    def check_gzip(self) -> None:
        """DuckDB does not compare a gzip file with its checksum, and Python does so only at the end."""
        if self.gzipped:
            with self.explained(), gzip.open(self.file) as file:
                while file.read(1 << 20):
                    pass

    def text(self, encoding: str, errors: str = "strict") -> IO[str]:
        """Line ends are left as they are: one inside a cell is part of that cell."""
        if self.gzipped:
            return gzip.open(self.file, "rt", encoding=encoding, errors=errors, newline="")
        return self.file.open(encoding=encoding, errors=errors, newline="")

    def snapshot(self) -> "Source":
        """This source for one reading. It keeps that reading's hash, whatever becomes of the file."""
        stamp = self._current_stamp()
        pinned = copy.copy(self)
        pinned._stamp, pinned._hash = stamp, None
        vars(pinned).pop("magic", None)
        return pinned

    def _current_stamp(self) -> tuple[int, ...]:
        with self.explained():
            status = self.file.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def begin_hashing(self) -> None:
        """In a thread, beside the reading of the rows."""
        if self.hashed and self._hash is None:
            pool = ThreadPoolExecutor(1)
            self._hash = pool.submit(self._digest)
            pool.shutdown(wait=False)

    def _digest(self) -> str:
        with self.explained(), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def changed_while_read(self) -> bool:
        """Whether the passes since `snapshot`, the hash among them, may have seen different bytes."""
        if self._hash:
            self._hash.result()
        return self._current_stamp() != self._stamp

    def copied(self) -> "Source":
        """The same source on a private copy, for a file that is being written to."""
        still = copy.copy(self)
        with self.explained():
            vars(still)["_file"] = shutil.copyfile(self.file, scratch_folder() / "table")
        return still

    @property
    def sha256(self) -> str:
        assert self._hash, "Only a source that was read while `hashed` has a hash."
        return self._hash.result()
