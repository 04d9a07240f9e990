"""Work in a thread, with results handed back to the screen unless newer work has replaced it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from textual.widget import Widget
from textual.worker import get_current_worker

from tui_calib.crash import CRASHED, crash_message
from tui_calib.errors import CalibrationError, out_of_memory

T = TypeVar("T")
Progress = Callable[[str], None]


class _ReplacedError(Exception):
    pass


def start(
    owner: Widget,
    work: Callable[[Progress], T],
    on_result: Callable[[T], object],
    on_error: Callable[[CalibrationError], object],
    group: str = "work",
) -> None:
    """For work that has one result."""
    stream(owner, lambda progress: [work(progress)], on_result, on_error, group=group)


def stream(
    owner: Widget,
    work: Callable[[Progress], Iterable[T]],
    on_result: Callable[[T], object],
    on_error: Callable[[CalibrationError], object],
    on_progress: Callable[[str], object] = str,
    *,
    group: str = "work",
) -> None:
    """`work` stops at its next report of progress once other work of the group starts. Progress ends with ""."""

    def run() -> None:
        worker = get_current_worker()

        def post(callback: Callable[[], object]) -> None:
            if worker.is_cancelled:
                raise _ReplacedError
            owner.call_later(lambda: None if worker.is_cancelled else callback())

        try:
            try:
                for result in work(lambda doing: post(partial(on_progress, doing))):
                    post(partial(on_result, result))
            except CalibrationError as error:
                post(partial(on_error, error))
            except MemoryError:
                post(partial(on_error, out_of_memory()))
            post(partial(on_progress, ""))
        except _ReplacedError:
            pass
        except Exception as error:
            # Textual's own report would print local variables, which hold the user's data.
            owner.app.call_later(partial(owner.app.exit, crash_message(error), CRASHED))

    owner.run_worker(run, group=group, exclusive=True, thread=True)
