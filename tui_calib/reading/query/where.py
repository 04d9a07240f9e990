"""A row filter: the user's SQL condition, over the columns that it names, each in the type that it needs."""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import duckdb
import numpy as np

from tui_calib.data.features import TRUTH_SPELLINGS, Between, OneOf, Test
from tui_calib.data.names import folded
from tui_calib.data.predictions import EMPTY, Levels
from tui_calib.errors import Answer, CalibrationError
from tui_calib.mention import option
from tui_calib.options.reading import EVENT, FILE_NAME
from tui_calib.reading.combined.extended import Computed, Extended
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.query import cells
from tui_calib.reading.query.database import connect, first_line
from tui_calib.reading.query.dates import are_local_dates, date_forms, timestamp_sql
from tui_calib.reading.query.table import Condition, Table
from tui_calib.text import listing, quoted

_LONG_INTEGER = re.compile(r"(?<![.\d])\d{16,}")
"""A double holds every whole number of 15 digits, and merges some of 16."""
_EQUALS_TEXT = r""""?(::text,\s*''\))?\s*(==?|!=|<>|(not\s+)?(in|i?like))\s*(any\s*)?[(\[\s]*'"""
_ORDERED_BY_NUMBER = r""""?\s*[<>]=?\s*-?\d"""
_FIELDS = {"d": "day", "m": "month", "b": "month", "B": "month", "y": "year"}
_ISO_DATE = r"""\s*\(?\s*(date|timestamp)?\s*'\d\d\d\d-"""
_ORDERED_BY_DATE = rf"""{{0}}"?\s*([<>]=?|(not\s+)?between){_ISO_DATE}\d\d"""
_AS_DATE = (
    rf"""{{0}}"?\s*([<>]|(not\s+)?between|(::|as)\s*(date|timestamp)|(!?=+|(not\s+)?in){_ISO_DATE})"""
    r"""|([<>]=?|(year|quarter|month|week|day)\s*\()\s*"?{0}"""
)
"""A column is ordered, cast, or compared with a date. Elsewhere, as before LIKE or inside strptime, it is text."""


def telling_profile(table: Table, column: int) -> Profile:
    """Of the first rows or, if the column is empty there, of rows from all over the file."""
    profile = Profile(column, table.names[column], table.head[column])
    return profile if profile.values else Profile(column, profile.name, table.spread[column])


def mention_of(name: str) -> str:
    """A pattern for this column's name in a condition."""
    return rf"(?<!\w){re.escape(name.replace(chr(34), 2 * chr(34)))}(?!\w)"


def condition(table: Table, where: str, role: str = "where") -> Condition:
    """`role` is the option that gave it."""
    definitions, numeric, text, dates = [], [], [], dict[int, str | None]()
    # DuckDB trims every kind of space. A condition that spells out a no-break space means it.
    spaces = ", ' '" if re.search(r"[^\S\x00-\x7f]'|'[^\S\x00-\x7f]", where) else ""
    for column, name in enumerate(table.names):
        mention = mention_of(name)
        if not re.search(mention, where, re.IGNORECASE):
            continue
        profile, value = telling_profile(table, column), f"trim({table.text(column)}{spaces})"
        # In a column of text, `version = '2.10'` asks for that text, where `version = 2.10` asks for a number.
        as_text = not table.holds_numbers(column) and re.search(mention + _EQUALS_TEXT, where, re.IGNORECASE)
        ordered = profile.numeric and re.search(mention + _ORDERED_BY_NUMBER, where, re.IGNORECASE)
        if len(profile.finite) and (ordered or not np.isinf(profile.numbers).any()) and not as_text:
            numeric.append(column)
            value = _number(table, profile, where)
        else:
            text.append(column)
            if profile.dates or (re.search(_AS_DATE.format(mention), where, re.I) and are_local_dates(profile.sample)):
                dates[column] = None if profile.dates else _date_form(table, column, where, mention, role)
                value = timestamp_sql(value, dates[column])
            elif (
                profile.values and re.search(_ORDERED_BY_DATE.format(mention), where, re.I) and not _year_first(profile)
            ):
                raise CalibrationError(
                    f"{option(role)} compares {quoted(name)} with a date, but it holds text such as "
                    f"{quoted(profile.spelled(next(iter(profile.values))))}. Read that with strptime in the condition."
                )
            if role == "event" and column not in dates:
                value = f"CASE WHEN NOT ({cells.missing_sql(table.text(column))}) THEN {value} END"
        definitions.append(f"{value} AS {cells.identifier(name)}")
        if name == FILE_NAME and "file" not in map(folded, table.names):
            # Without its quotes, SQL reads that name as this one in brackets.
            definitions.append(f"{value} AS file")
    try:
        sql = f"({duckdb.SQLExpression(where)})::BOOLEAN"
        found = Condition(sql, tuple(definitions), tuple(numeric), tuple(text), dates)
        table.arrays([], found, limit=1)
        # As a filter, DuckDB refuses what would change the number of rows, such as unnest or an aggregate.
        named = ", ".join(["*", *definitions])
        table.rows(f"1 FROM (SELECT {named}", f"LIMIT 0) QUALIFY count(*) OVER () > 0 AND {sql}")
    except (duckdb.Error, CalibrationError) as error:
        cause = first_line(error.__cause__ or error)
        example = "days_late >= 90" if role == "event" else "region = 'EU' and age >= 18"
        hint = f'Write a SQL condition, as in {option(role)} "{example}". The columns are {listing(table.names)}.'
        raise CalibrationError(f"{option(role)} {quoted(where)}: {cause.rstrip('.!')}. {hint}") from error
    return found


def add_event(table: Table, event: str) -> None:
    """Give the table the column `EVENT`. Its NULL is a missing label.

    The columns that it reads tell the outcome, so they are set aside.
    """
    found = condition(table, event, "event")
    read = {*map(folded, tested_columns(event))}
    reads = [at for at in sorted([*found.numeric, *found.text]) if folded(table.names[at]) in read]
    if not reads or {"WINDOW", "SUBQUERY"} & {node.get("class") for node in _nodes(event)}:
        raise CalibrationError(f"{option('event')} is a condition on a row's own cells, as in days_late >= 90.")
    table.wrap(Extended(table.adapter, [Computed(EVENT, f"{found.sql}::TINYINT", reads)], found.definitions))
    table.event, table.ignored = (event, found), table.ignored | {folded(table.names[at]) for at in reads}


def _year_first(profile: Profile) -> bool:
    """Whether its text sorts as its times do, as 2025-03 and 2025-W11 do."""
    return all(re.match(r"\d{4}-", value) for value in profile.values)


def _date_form(table: Table, column: int, where: str, mention: str, role: str) -> str:
    """The one form that the column's dates fit. Otherwise the condition has to say."""
    forms, name = date_forms(table.spread[column]), table.names[column]
    if unclear := [text for text in re.findall(r"'([^']*)'", where) if are_local_dates([text])]:
        raise CalibrationError(
            f"{option(role)}: write {quoted(unclear[0])} with its whole year first, as in '2025-03-01'."
        )
    if len(forms) == 1:
        return forms[0]

    def spelled_out(form: str) -> str:
        read = f"strptime({column_name(name)}, {cells.literal(form)})"
        pattern = rf"""('[^']*')|"?{mention}"?(?!\s*\()"""
        return re.sub(pattern, lambda found: found[1] or read, where, flags=re.IGNORECASE)

    example = next(cell for cell in table.spread[column] if cell and not cells.is_missing(cell))
    raise CalibrationError(
        f"{option(role)}: the form of the dates in {quoted(name)} is not clear from such as {quoted(example)}. "
        "Read them with strptime in the condition.",
        [Answer(f"If the {_FIELDS[form[1]]} comes first", {role: spelled_out(form)}) for form in forms],
    )


def _number(table: Table, profile: Profile, where: str) -> str:
    """A double or, where the column or the condition holds long ids, an exact integer."""
    texts = [where, *filter(None, profile.sample)]
    if not profile.fractional and any(map(_LONG_INTEGER.search, texts)):
        return f"try_cast({table.text(profile.index)} AS HUGEINT)"
    if table.types and table.types[profile.index] == "FLOAT":
        # By its digits: widened, the 32-bit 0.4 would be above the 0.4 of the condition.
        return f"nullif({table.text(profile.index)}::DOUBLE, 'nan'::DOUBLE)"
    return f"nullif({table.number(profile.index)}, 'nan'::DOUBLE)"


def column_name(name: str) -> str:
    """A column as a condition names it: in quotes only where SQL needs them."""
    return (
        name
        if re.fullmatch(r"[a-z_][a-z0-9_]*", name, re.IGNORECASE | re.ASCII) and name.lower() not in _keywords()
        else cells.identifier(name)
    )


@cache
def _keywords() -> frozenset[str]:
    with connect() as database:
        found = database.execute("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'")
        return frozenset(word for (word,) in found.fetchall())


def level_condition(levels: Levels, code: int) -> str:
    """The condition that keeps the rows of one subgroup or period."""
    column, name = column_name(levels.column), levels.names[code]
    if levels.starts:
        below = [f"{column} < {start}" for start in levels.starts[code + 1 : code + 2]]
        return " and ".join([f"{column} >= {levels.starts[code]}", *below])
    return _is_empty(column) if name == EMPTY else f"{column} = {cells.literal(name)}"


def since_condition(levels: Levels, code: int) -> str:
    """The condition that keeps this period and all later ones."""
    if levels.starts:
        return f"{column_name(levels.column)} >= {levels.starts[code]}"
    return condition_text([OneOf(levels.column, levels.names[code:])])


def _is_empty(column: str) -> str:
    return f"coalesce({column}::TEXT, '') = ''"


def condition_text(tests: Sequence[Test]) -> str:
    """The condition that keeps exactly the rows of a segment or a rule."""
    return " and ".join(map(_test_text, tests))


def _test_text(test: Test) -> str:
    column = column_name(test.column)
    if isinstance(test, OneOf) and test.values in TRUTH_SPELLINGS:
        return f"lower({column}) = {cells.literal(test.values[-1])}"
    if isinstance(test, OneOf):
        values = ", ".join(map(cells.literal, test.values))
        return f"{column} = {values}" if len(test.values) == 1 else f"{column} in ({values})"
    if isinstance(test, Between):
        sides = [(sign, edge) for sign, edge in ((">", test.above), ("<=", test.up_to)) if edge is not None]
        return " and ".join(f"{column} {sign} {_number_text(edge)}" for sign, edge in sides) or f"{column} is not null"
    return f"{column} is null" if test.numeric else _is_empty(column)


def _number_text(number: float) -> str:
    """SQL reads digits without an exponent as a decimal, which beyond 15 of them may become another double."""
    short = f"{number:.15g}"
    return short if float(short) == number else f"{number:.16e}"


@lru_cache(16)
def _nodes(where: str) -> tuple[dict[str, Any], ...]:
    """Of a condition, as DuckDB parses it. That takes a database, and a run asks about one condition many times."""
    with connect() as database:
        ((tree,),) = database.execute(
            "SELECT json_serialize_sql(?)", [f"SELECT ({where}\n)".encode(errors="replace").decode()]
        ).fetchall()
    nodes: list[dict[str, Any]] = []
    json.loads(tree, object_hook=nodes.append)
    return tuple(nodes)


def tested_columns(where: str) -> list[str]:
    """The columns that a condition reads: what may be said of it without its values."""
    return list(dict.fromkeys(node["column_names"][-1] for node in _nodes(where) if node.get("class") == "COLUMN_REF"))


def compares_two_columns(where: str) -> bool:
    """Whether it is such as `answer = gold`."""
    comparisons = [node["type"] for node in _nodes(where) if node.get("class") in ("COMPARISON", "CONJUNCTION")]
    return comparisons == ["COMPARE_EQUAL"] and len(tested_columns(where)) == 2
