"""Which files may be written, writing them whole or not at all, and leaving no temporary file behind."""

import atexit
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, combinations
from pathlib import Path
from typing import NoReturn

from tui_calib.data.listing import is_collection, would_list
from tui_calib.errors import CalibrationError
from tui_calib.text import printable

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH

_NO_FORMAT = (".txt", ".tmp", ".temp", ".part", ".partial", ".new", ".out", ".dat", ".log")
_draft_folders: set[Path] = set()
_scratch: list[Path] = []
_reserved: list[Sequence[Path]] = []


@contextmanager
def reserved(inputs: Sequence[Path]) -> Iterator[None]:
    """Within the block these files count among the inputs of every check, so that nothing writes over them."""
    _reserved.append(inputs)
    try:
        yield
    finally:
        _reserved.remove(inputs)


def _all_inputs(inputs: Sequence[Path | None]) -> Iterator[Path]:
    return chain(filter(None, inputs), *_reserved)


def check_outputs(paths: Sequence[Path], inputs: Sequence[Path | None] = ()) -> None:
    """Refuse, before any work is done, paths that cannot or must not be written. `inputs` are as a `Source`'s."""
    for path in paths:
        with _writing(path):
            if fault := _fault(path, _all_inputs(inputs)) or _joins_inputs(path, _all_inputs(inputs)):
                raise CalibrationError(f"{printable(str(path))} {fault}")
    for first, second in combinations(paths, 2):
        if first.resolve() == second.resolve() or _same_file(first, second):
            raise CalibrationError(
                f"Two outputs, {printable(str(first))} and {printable(str(second))}, are one file. Give each its own."
            )


def check_not_piped_in(paths: Sequence[Path], sha256: str) -> None:
    """A pipe hides the name of its file, as in `cat a.csv |`, so that input is known by its hash."""
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                raise CalibrationError(f"{printable(str(path))} holds the input of this run. Write to another name.")


def check_stdout(inputs: Sequence[Path | None]) -> None:
    """Refuse `>> input`, which would add to a file while it is read."""
    for path in _all_inputs(inputs):
        if is_stdout(path) and path.is_file():
            raise CalibrationError(f"{printable(str(path))} is an input of this run. Send the output to another file.")


def is_stdout(path: Path) -> bool:
    return _same_file(path, _STDOUT)


def _fault(path: Path, inputs: Iterable[Path]) -> str | None:
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return None if path.resolve().parent.is_dir() else "cannot be written: its folder does not exist."
    if stat.S_ISDIR(mode):
        return "is a folder. Give a file name."
    if not stat.S_ISREG(mode):
        return "is not a regular file. Give a file name."
    if _same_file(path, _STDIN) or any(_same_file(path, source) for source in inputs):
        return "is an input of this run. Write to another name."
    if is_stdout(path) or _same_file(path, _STDERR) or _names_a_descriptor(path):
        return "is already open as an output of this run, and what it holds would be lost. Write to another name."
    # Root may write anything, so the mode is asked too.
    if not (mode & _ANY_WRITER and os.access(path, os.W_OK)):
        return "is read-only. Make it writable, or write to another name."
    return None


def _joins_inputs(path: Path, inputs: Iterable[Path]) -> str | None:
    for collection in filter(is_collection, inputs):
        if would_list(collection, path):
            name = printable(str(collection))
            return f"would be among the files of {name}, and the next run would read it as rows. Write it elsewhere."
    return None


def check_ending(path: Path, endings: Sequence[str], writes: str) -> None:
    """Refuse a name that promises another format than is written. Such a name as `out` or `tmp.x7Kq09ZbLm` has none."""
    ending = next((each for each in map(str.lower, path.suffixes[::-1]) if each not in _NO_FORMAT), "")
    # The first of `endings` is what a name gets whose last ending does not choose.
    allowed = endings if ending == path.suffix.lower() else endings[:1]
    if ending not in allowed and re.fullmatch(r"\.(?!v\d)[a-z][a-z0-9]{0,8}", ending):
        given = path.name[path.name.lower().rindex(ending) :]
        raise CalibrationError(f"{writes}. End the name in {' or '.join(endings)}, not {printable(given)}.")


def _same_file(path: Path, other: Path | int) -> bool:
    """`other` may be a file descriptor. What does not exist is the same as nothing."""
    try:
        return os.path.samestat(path.stat(), os.fstat(other) if isinstance(other, int) else other.stat())
    except OSError:
        return False


def _names_a_descriptor(path: Path) -> bool:
    """As /dev/fd/3 does, or a link to it."""
    if path.parent.resolve() == Path("/dev/fd").resolve():
        return True
    return path.is_symlink() and _names_a_descriptor(path.parent / path.readlink())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CalibrationError(f"Cannot write {printable(str(path))}: {error.strerror or error}.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block ends well.

    The draft lies in a private folder, so that it stays private even if its writer makes the file anew.
    """
    check_outputs([path])
    destination = path.resolve()
    folder = destination.with_name(f".tui-calib-{os.urandom(6).hex()}.tmp")
    draft = folder / "draft"
    _draft_folders.add(folder)
    try:
        with _writing(path):
            folder.mkdir(mode=0o700)
            draft.touch(mode=0o600 if destination.exists() else 0o666)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if destination.exists():
                _copy_access(destination, draft)
            draft.replace(destination)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _draft_folders.discard(folder)


def _copy_access(old: Path, new: Path) -> None:
    """The mode and, as far as this user may set them, the group and the owner that the mode speaks of."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, old.stat().st_gid)
            os.chown(new, old.stat().st_uid, -1)
    shutil.copymode(old, new)


def write_file(path: Path, content: str | bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def scratch_file() -> Path:
    """An unused name in a private folder that lasts until `clean_up`."""
    if not _scratch:
        _scratch.append(Path(tempfile.mkdtemp(prefix="tui-calib-")))
    return _scratch[0] / os.urandom(8).hex()


@atexit.register
def clean_up() -> None:
    """Remove scratch folders, and the drafts of writes that other threads will not get to finish."""
    for folder in list(_draft_folders):
        shutil.rmtree(folder, ignore_errors=True)
    while _scratch:
        shutil.rmtree(_scratch.pop(), ignore_errors=True)


def leave(status: int) -> NoReturn:
    """At once: threads that are still working, and freeing large arrays, would only keep the user waiting."""
    clean_up()
    os._exit(status)
