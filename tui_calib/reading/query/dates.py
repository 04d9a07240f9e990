"""Dates that are not written year first, such as 14/03/2025 and Mar 14, 2025."""

import re
from collections.abc import Iterable
from datetime import datetime

from tui_calib.reading.query.cells import is_missing, literal, missing_sql

_DAY_AND_MONTH = r"\d\d?[-/ ](\d\d?|[a-z]{3,9})[-/ ]|[a-z]{3,9} \d\d?,? "
_WITH_DOTS = r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
"""1.2.11 is a version."""
_SHAPE = re.compile(rf"\s*(({_DAY_AND_MONTH})(\d\d){{1,2}}|{_WITH_DOTS})([ T,].*)?\s*", re.IGNORECASE)
_DAYS = [
    *(mark.join(order) for mark in "/-." for order in ("dmY", "mdY", "dmy", "mdy", "ymd")),
    *(form.replace("b", month) + year for form in ("d b ", "d-b-", "b d, ", "b d ") for month in "bB" for year in "Yy"),
]
_TIMES = ("", " H:M", " H:M:S", " H:M:S.f", " I:M p", " I:M:S p")
_FORMS = [re.sub(r"(\w)", r"%\1", day + time) for day in _DAYS for time in _TIMES]


def are_local_dates(cells: Iterable[str | None]) -> bool:
    present = [cell for cell in cells if cell and not is_missing(cell)]
    return 2 * sum(bool(_SHAPE.fullmatch(cell)) for cell in present) > len(present)


def date_forms(cells: Iterable[str | None]) -> list[str]:
    """The forms of `strptime` that all such cells fit. Until a day is above 12, both orders of day and month do."""
    dates = {cell.strip() for cell in cells if cell and _SHAPE.fullmatch(cell)}
    forms = [form for form in _FORMS if all(_fits(date, form) for date in dates)]
    # May is short and long at once.
    return [form for form in forms if "%B" not in form or form.replace("%B", "%b") not in forms]


def _fits(date: str, form: str) -> bool:
    try:
        return bool(datetime.strptime(date, form))
    except ValueError:
        return False


def timestamp_sql(text: str, form: str | None) -> str:
    """NULL where the text is not of this form or, without one, of ISO 8601."""
    return f"try_strptime(trim({text}), {literal(form)})" if form else f"try_cast({text} AS TIMESTAMP)"


def seconds_sql(text: str, form: str | None) -> str:
    """Seconds since 1970: NaN where a time is missing, and infinite where the cell is no time."""
    otherwise = f"CASE WHEN {missing_sql(text)} THEN 'nan' ELSE 'inf' END::DOUBLE"
    return f"coalesce(epoch({timestamp_sql(text, form)}), {otherwise})"
