"""What a cell's text means: missing, a number, a name. In SQL for whole columns, in Python for samples."""

import math
import re

MISSING = ("", "na", "nan", "null", "n/a", "#n/a", "<na>", "\\n")
UNCALCULATED = "#UNCALCULATED"
"""Stands for a workbook's formula that has no value yet. Like Excel's own errors, it is a bad value."""
INVALID = math.inf
"""Stands for a cell that is neither a number nor missing. NaN stands for a missing one."""

DECIMAL_COMMA = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*%?\s*")
THOUSANDS = r"\s*[-+]?[1-9]\d{0,2}([.,]\d{3})+\s*"
DATE = re.compile(r"\s*\d{4}[-/]\d\d?[-/]\d\d?([ T]\d.*)?\s*")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def is_missing(text: str | None) -> bool:
    return text is None or text.strip().lower() in MISSING


def missing_sql(text: str) -> str:
    return f"coalesce(lower(trim({text})), '') IN ({', '.join(map(literal, MISSING))})"


def number_sql(text: str, *, decimal_comma: bool, percent_sign: float) -> str:
    """Text to a DOUBLE. A trailing % divides by `percent_sign`."""
    plain = f"replace({text}, ',', '.')" if decimal_comma else text
    number = (
        f"coalesce(try_cast({plain} AS DOUBLE), CASE WHEN {missing_sql(text)} THEN 'nan'::DOUBLE END, "
        f"try_cast(replace({plain}, '−', '-') AS DOUBLE), "
        f"try_cast(rtrim({plain}, ' %') AS DOUBLE) / {percent_sign}, 'inf'::DOUBLE)"
    )
    if not decimal_comma:
        return number
    grouped = f"contains({text}, '.') AND regexp_full_match({text}, '{THOUSANDS}')"
    return f"CASE WHEN {grouped} THEN 'inf'::DOUBLE ELSE {number} END"


def to_number(text: str | None) -> float:
    """A sampled cell as a number, leniently: it serves only to guess the columns' roles."""
    if text is None:
        return math.nan
    try:
        return float(text)
    except ValueError:
        if is_missing(text):
            return math.nan
    try:
        return float(text.replace(",", ".").replace("−", "-").rstrip(" %")) / (100 if "%" in text else 1)
    except ValueError:
        return INVALID
