"""How an error that nobody foresaw ends a run, in a command or in the app."""

import traceback
from pathlib import Path

CRASHED = 3
"""Its exit status. Python's own, 1, would read as a failed check."""


def crash_message(error: BaseException) -> str:
    """The error's type and the last line of this package that it passed. Its text may quote the user's data."""
    package = Path(__file__).parent
    frames = [(Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    places = [f" at {path.relative_to(package)}:{line}" for path, line in frames if path.is_relative_to(package)]
    place = places[-1] if places else ""
    return f"Error: unexpected {type(error).__name__}{place}. This is a fault in tui-calib; please report it."
