"""Where the bytes of a table come from: files, a pipe or the demo. It imports nothing heavy."""

import copy
import gzip
import hashlib
import json
import os
import shutil
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, final

from tui_calib.data.listing import is_collection, is_folder, is_pattern, list_files, partition_of, without_folders
from tui_calib.errors import CalibrationError
from tui_calib.files import scratch_file
from tui_calib.text import printable

DEMO = Path(__file__).with_name("demo.csv")


@final
class Source:
    """A table that can be read any number of times. `arguments` are how a command line names it.

    It is one file or pipe, or else its `parts`: the files of a folder, of a pattern, or of `origin` and `more`.
    Unless it is `hashed`, a run that writes no record of its data is spared that pass over the bytes.
    """

    def __init__(self, origin: Path | IO[bytes], argument: str | None = None, *, more: Sequence[Path] = ()) -> None:
        self._origin, self.hashed = origin, True
        self._stamp: tuple[int, ...] = ()
        self._hash: Future[str] | None = None
        self._lock = threading.Lock()
        self.path = origin if isinstance(origin, Path) else None
        self._named = (self.path, *more) if self.path else ()
        self.argument = argument or (str(origin) if self.path else "-")
        self.arguments = (argument,) if argument else tuple(map(_as_argument, self._named)) or ("-",)
        self.name = printable(_name(self._named))
        self.parts: tuple[Source, ...] = ()
        self.partition: dict[str, str | None] = {}
        self._further: dict[Path, Source] = {}
        # Shared by all snapshots, since a named pipe gives its bytes only once.
        self._known_parts: dict[Path, Source] = {}
        self._known_further: dict[Path, Source] = {}
        self._is_copy = False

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
            if self.path and self.path.is_char_device():
                raise CalibrationError(f"{printable(self.argument)} is a device. Name a file, or pipe one to -.")
            local = scratch_file()
            if self.path and self.path.is_file():
                local.symlink_to(self.path.absolute())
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

    def _listed(self) -> list[Path]:
        """The paths of the parts as they are now; none for one file or a pipe."""
        with self.explained():
            return list_files(self._named) if len(self._named) > 1 or any(map(is_collection, self._named)) else []

    def inputs(self, further: Iterable[str] = ()) -> list[Path]:
        """Its files and those of the `further` arguments, and the folders and patterns that name them."""
        others = [path for argument in further for path in Source(Path(argument)).inputs()]
        return list(dict.fromkeys([*self._listed(), *self._named, *others]))

    def snapshot(self) -> "Source":
        """This source for one reading. It keeps that reading's parts and hash, whatever becomes of the files."""
        parts = self.parts if self._is_copy else self._current_parts()
        stamp = () if parts else self._current_stamp()
        pinned = copy.copy(self)
        pinned._stamp, pinned._hash, pinned._further = stamp, None, {}
        pinned.parts = tuple(part.snapshot() for part in parts)
        vars(pinned).pop("magic", None)
        return pinned

    def _current_parts(self) -> tuple["Source", ...]:
        paths = self._listed()
        folders = {path.parent for path in paths}
        root = os.path.commonpath([folder.absolute() for folder in folders]) if paths else ""
        for path in paths:
            if path not in self._known_parts:
                part = self._known_parts[path] = Source(path)
                part.partition = partition_of(path)
                part.name = printable(str(path.absolute()).removeprefix(root).lstrip(os.sep))
        return tuple(self._known_parts[path] for path in paths)

    def further(self, argument: str) -> "Source":
        """A snapshot of another input of this snapshot's reading: a file, a pattern or a folder.

        From here on it counts in `sha256`, `changed_while_read` and `copied`.
        """
        if argument == "-":
            raise CalibrationError("Only FILE can be a pipe. Save the other table, and name its file.")
        path = Path(argument)
        if path not in self._further:
            self._further[path] = self._known_further.setdefault(path, Source(path)).snapshot()
        return self._further[path]

    @property
    def identity(self) -> tuple[int, ...]:
        """The same for all names of one file, in a snapshot."""
        return self._stamp[:2]

    def _current_stamp(self) -> tuple[int, ...]:
        with self.explained():
            status = self.file.stat()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns

    def begin_hashing(self) -> None:
        """In a thread, beside the reading of the rows."""
        if self.hashed and self._hash is None:
            pool = ThreadPoolExecutor(1)
            self._hash = pool.submit(self._digest)
            pool.shutdown(wait=False)

    def _digest(self) -> str:
        """Of one file, that of its bytes. Of more, that of a list of their digests and their partitions' values."""
        if self.parts:
            own = [[part._digest(), part.partition] for part in self.parts]
        else:
            with self.explained(), self.file.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if not self._further:
                return digest
            own = [[digest, {}]]
        further = [source._digest() for source in self._further.values()]
        return hashlib.sha256(json.dumps([own, further]).encode()).hexdigest()

    def changed_while_read(self) -> bool:
        """Whether the passes since `snapshot`, the hash among them, may have seen different bytes."""
        if self._hash:
            self._hash.result()
        if not self.parts and self._current_stamp() != self._stamp:
            return True
        return any(source.changed_while_read() for source in (*self.parts, *self._further.values()))

    def copied(self) -> "Source":
        """The same snapshot on private copies, for files that are being written to."""
        still = copy.copy(self)
        still._is_copy, still.parts = True, tuple(part.copied() for part in self.parts)
        still._known_further = {path: source.copied() for path, source in self._further.items()}
        if not self.parts:
            with self.explained():
                vars(still)["_file"] = shutil.copyfile(self.file, scratch_file())
        return still

    @property
    def sha256(self) -> str:
        assert self._hash, "Only a source that was read while `hashed` has a hash."
        return self._hash.result()


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _name(named: Sequence[Path]) -> str:
    if not named:
        return "standard input"
    first, *more = named
    name = first.name or str(first)
    if is_pattern(first):
        name = without_folders(str(first))
    elif first.name and is_folder(first):
        name += os.sep
    return f"{name} and {len(more):,} more" if more else name
