"""The errors that bad input raises. Their text names the cause and the way out."""

from tui_calib.mention import option, worded


class CalibrationError(ValueError):
    """The input, an option or a file cannot be used as given.

    As a string it names options as Python arguments. `message` holds them as mentions, for another face to word.
    """

    def __init__(self, message: str = "") -> None:
        from tui_calib.options.faces import as_argument

        super().__init__(worded(message, as_argument))
        self.message = message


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
