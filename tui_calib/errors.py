"""The errors that bad input raises. Their text names the cause and the way out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tui_calib.mention import Face, as_argument, option, worded

_MOST_ANSWERS = 9
"""With their commands, as many as fit a small terminal. A message that has more names them itself."""


class Answer(NamedTuple):
    """One way past an error: the `case` in which it is right, and the `options` to run again with, by name.

    They take the place of any that were given. None leaves an option out.
    """

    case: str
    options: Mapping[str, Any]

    @property
    def sentence(self) -> str:
        mentions = [
            f"without {option(name)}" if value in (None, ()) else _mention(name, value)
            for name, value in self.options.items()
        ]
        return f"{self.case}: {' '.join(mentions)}."


def _mention(name: str, value: Any) -> str:
    if name in ("score", "ignore"):
        return " ".join(option(name, each) for each in value)
    return option(name, None if value is True else list(value) if isinstance(value, tuple) else value)


class CalibrationError(ValueError):
    """The input, an option or a file cannot be used as given.

    As a string it names options as Python arguments. `message` holds them as mentions, for another face to word.
    With `answers`, likeliest first, it is a question: a command prints a command for each, and the app offers them.
    """

    def __init__(self, message: str = "", answers: Sequence[Answer] = ()) -> None:
        self.message, self.answers = message, tuple(answers[:_MOST_ANSWERS])
        super().__init__(self.text(as_argument))

    def text(self, face: Face) -> str:
        return worded(" ".join([self.message, *(answer.sentence for answer in self.answers)]), face)


class UnclearColumnsError(CalibrationError):
    """The file can be read in more than one way, or the columns named do not fit their roles."""


class InvalidRowsError(CalibrationError):
    """Some rows hold bad values, and dropping those rows would let the run go on."""

    def __init__(self, first: str, rows: int) -> None:
        self.first = first
        self.rows = rows
        extent = "1 row is invalid" if rows == 1 else f"{rows:,} rows are invalid"
        super().__init__(f"{first} {extent}: fix the file, or add {option('drop_invalid')} to leave such rows out.")


def out_of_memory() -> CalibrationError:
    return CalibrationError(
        f"This does not fit in memory. Reduce the table with GROUP BY and {option('count')}, "
        f"or name fewer {option('methods')}."
    )
