"""Writing a file whole or not at all, and leaving no temporary file behind."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from tui_calib.errors import CalibrationError
from tui_calib.text import printable

_drafts: set[Path] = set()
_scratch: list[Path] = []


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    name = printable(str(path))
    try:
        if path.is_dir():
            raise CalibrationError(f"{name} is a folder. Give a file name.")
        if not path.parent.is_dir():
            raise CalibrationError(f"Cannot write {name}: its folder does not exist.")
        if path.exists() and not path.is_file():
            raise CalibrationError(f"{name} is not a regular file. Give a file name.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise CalibrationError(f"{name} is an input of this run. Write to another name.")
    except OSError as error:
        raise CalibrationError(f"Cannot write {name}: {error.strerror}.") from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block ends well."""
    check_output(path)
    target = path.resolve()
    draft = target.with_name(f".tui-calib-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise CalibrationError(f"Cannot write {printable(str(path))}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
        _drafts.discard(draft)


def write_file(path: Path, content: str | bytes) -> None:
    with atomic(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def scratch_folder() -> Path:
    """A private folder that lasts until `clean_up`."""
    _scratch.append(Path(tempfile.mkdtemp(prefix="tui-calib-")))
    return _scratch[-1]


@atexit.register
def clean_up() -> None:
    """Remove scratch folders, and the drafts of writes that other threads will not get to finish."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
    while _scratch:
        shutil.rmtree(_scratch.pop(), ignore_errors=True)


def leave(status: int) -> NoReturn:
    """At once: threads that are still working, and freeing large arrays, would only keep the user waiting."""
    clean_up()
    os._exit(status)
