"""The errors that bad input raises. Their text names the cause and the way out."""


class CalibrationError(ValueError):
    """The input, an option or a file cannot be used as given."""


class UnclearColumnsError(CalibrationError):
    """The file can be read in more than one way, or the columns named do not fit their roles."""


class InvalidRowsError(CalibrationError):
    """Some rows hold bad values, and dropping those rows would let the run go on."""

    def __init__(self, first: str, rows: int) -> None:
        self.first = first
        self.rows = rows
        extent = "1 row is invalid" if rows == 1 else f"{rows:,} rows are invalid"
        super().__init__(f"{first} {extent}: fix the file, or add --drop-invalid to leave such rows out.")
