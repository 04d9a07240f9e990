"""Where the bytes of a table come from: a path, a pipe or the demo. It imports nothing heavy."""

import gzip
import hashlib
import shutil
import threading
import zlib
from collections.abc import Iterator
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
    """A table that can be read any number of times. `argument` is how a command line names it."""

    def __init__(self, origin: Path | IO[bytes], argument: str | None = None) -> None:
        self._origin = origin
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
                with origin.open("rb") if isinstance(origin, Path) else origin as pipe, local.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            return local

    @cached_property
    def magic(self) -> bytes:
        with self.explained(), self.file.open("rb") as file:
            return file.read(4)

    @property
    def gzipped(self) -> bool:
        return self.magic.startswith(b"\x1f\x8b")

    def text(self, encoding: str, errors: str = "strict") -> IO[str]:
        if self.gzipped:
            return gzip.open(self.file, "rt", encoding=encoding, errors=errors)
        return self.file.open(encoding=encoding, errors=errors)

    @cached_property
    def sha256(self) -> str:
        with self.explained(), self.file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
