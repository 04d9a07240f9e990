"""Every use of a private name of Textual's, where it has no public one. A test fails if any of them changes."""

from typing import Any

from rich.text import Text
from textual.app import App
from textual.message_pump import MessagePump

from tui_calib.crash import CRASHED, crash_message


def is_idle(pump: MessagePump) -> bool:
    """Whether it is waiting for a message. An empty queue alone does not tell that from being inside a handler."""
    queue: Any = pump._message_queue
    return queue.empty() and bool(queue.ready_event._waiters)


class DiscreetApp(App[str | None]):
    """Textual's own report of a crash prints local variables, which hold the user's data, and its status is 1."""

    def _handle_exception(self, error: Exception) -> None:
        super()._handle_exception(error)
        self._exit_renderables[:] = [Text(crash_message(self._exception or error))]
        self._return_code = CRASHED

    def _fatal_error(self) -> None:
        self._close_messages_no_wait()
