"""From a column of times to periods, in order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from tui_calib.data.predictions import Levels
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats
from tui_calib.reading.query.cells import to_number
from tui_calib.text import listing, quoted

MAX_PERIODS = 200
"""About four years of weeks. More distinct values are moments in time, not names of periods."""
_CALENDAR_PERIODS = 60
"""Lets two months go by day, a year by week and five years by month."""
_RANGES = 24
"""As many as two years have months: enough to show a trend, with rows to spare in each."""
_MOST_WEEKS = 53
_THURSDAY = 3
"""Day 0, 1 January 1970, counted from the Monday on which its week begins."""
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


def _levels(column: str, names: list[str], present: np.ndarray, codes: np.ndarray, starts: list[str]) -> Levels:
    every = np.full(len(present), -1, dtype=np.int32)
    every[present] = codes
    return Levels(column, tuple(names), every, tuple(starts))


def _numerals(values: Floats) -> list[str]:
    return [np.format_float_positional(value, trim="-") for value in values]


def from_numbers(column: str, times: Floats) -> Levels:
    """Each value is a period or, where there are too many, each of 24 ranges of equal rows. 20240331 is a date."""
    present = np.isfinite(times)
    values, codes = np.unique(times[present], return_inverse=True)
    if len(values) and all(_COMPACT_DATE.fullmatch(f"{value:.12g}") for value in values[:40_000]):
        months = (values // 10_000 - 1970) * 12 + values // 100 % 100 - 1
        days = (
            months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + values % 100 - 1
        )
        seconds = np.full(len(times), np.nan)
        seconds[present] = days[codes] * 86400
        levels = from_seconds(column, seconds)
        return replace(levels, starts=tuple(re.sub(r"\D", "", start) for start in levels.starts))
    if len(values) <= MAX_PERIODS:
        return _levels(column, _numerals(values), present, codes, _numerals(values))
    starts = np.unique(np.quantile(times[present], np.arange(_RANGES) / _RANGES, method="inverted_cdf"))
    codes = np.searchsorted(starts, times[present], side="right") - 1
    return _levels(column, [f"from {start:.12g}" for start in starts], present, codes, _numerals(starts))


def from_seconds(column: str, seconds: Floats) -> Levels:
    """Days, weeks, months, quarters or years: the shortest of which there are at most 60."""
    present = np.isfinite(seconds)
    numbers, day_of_row = np.unique(seconds[present] // 86400, return_inverse=True)
    days = numbers.astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    calendar = {
        "day": days,
        "week": days - ((numbers.astype(np.int64) + _THURSDAY) % 7).astype("timedelta64[D]"),
        "month": months,
        "quarter": months - (months.astype(np.int64) % 3).astype("timedelta64[M]"),
        "year": days.astype("datetime64[Y]"),
    }
    unit = next((unit for unit, each in calendar.items() if len(np.unique(each)) <= _CALENDAR_PERIODS), "year")
    starts, codes = np.unique(calendar[unit], return_inverse=True)
    names = [str(start) for start in starts]
    if unit == "quarter":
        names = [f"{name[:-3]} Q{(int(name[-2:]) + 2) // 3}" for name in names]
    names = [f"week of {name}" for name in names] if unit == "week" else names
    return _levels(column, names, present, codes[day_of_row], [f"'{day}'" for day in starts.astype("datetime64[D]")])


def from_names(levels: Levels) -> Levels:
    """Names such as 2024-03, 2024Q1 or week 7, whose numbers give their order."""
    numbers = [[int(digits) for digits in re.findall(r"\d+", name)] for name in levels.names]
    shapes = {re.sub(r"\d+", "0", name) for name in levels.names}
    ordered = len(shapes) <= 1 and all(len(each) == 1 or (each and each[0] > 999) for each in numbers)
    if not ordered or len(numbers) > MAX_PERIODS:
        raise CalibrationError(
            f"{option('time')}: the order of {quoted(levels.column)} is not clear from {listing(levels.names, 3)}. "
            f"Use numbers, dates written as 2024-03-31, or up to {MAX_PERIODS} names such as 2024-Q1."
        )
    return _in_order(levels, sorted(range(len(numbers)), key=numbers.__getitem__))


def _in_order(levels: Levels, order: list[int]) -> Levels:
    rank = np.append(np.argsort(order), -1).astype(np.intp)
    return Levels(levels.column, tuple(levels.names[index] for index in order), rank[levels.codes])


def are_numerals(names: Sequence[str]) -> bool:
    """Whether these numbers name a period each, and are neither too many nor dates such as 20240331."""
    return len(names) <= MAX_PERIODS and not all(_COMPACT_DATE.fullmatch(name.removesuffix(".0")) for name in names)


def from_numerals(levels: Levels) -> tuple[Levels, str]:
    """A period for each text, and a warning if their order is in doubt.

    2024.2 and 2024.11 may be decimals, or a year and a count. They are counts if one ends in 0 beside shorter
    ones (2.9, 2.10), or if they follow a year and could all be weeks, unless they are its quarters (.25, .5).
    """
    names = levels.names
    exact = [Decimal(name) if name.isdecimal() else Decimal(to_number(name)) for name in names]
    as_decimals = sorted(range(len(names)), key=exact.__getitem__)
    if all(re.fullmatch(r"0|[1-9]\d{0,14}", name) for name in names):
        ordered = _in_order(levels, as_decimals)
        return replace(ordered, starts=ordered.names), ""
    if not all(re.fullmatch(r"\d+\.(0|[1-9]\d?)", name) for name in names):
        return _in_order(levels, as_decimals), ""
    pairs = [tuple(map(int, name.split("."))) for name in names]
    as_counts = sorted(range(len(names)), key=pairs.__getitem__)
    counts = {count for _, count in pairs}
    if as_counts == as_decimals or max(counts) > _MOST_WEEKS:
        return _in_order(levels, as_decimals), ""
    if any(count and count % 10 == 0 for count in counts):
        return _in_order(levels, as_counts), ""
    order = as_counts if min(pairs)[0] >= 1900 and not counts <= {0, 25, 5} else as_decimals
    doubt = (
        f"The periods of {quoted(levels.column)} are put in the order {listing((names[at] for at in order), 6)}. "
        "If that is wrong, give them all as many digits after the point."
    )
    return _in_order(levels, order), doubt
