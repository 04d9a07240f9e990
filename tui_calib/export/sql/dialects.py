"""How SQL engines differ: in quotes, in what they make of text, and in the names that they can tell apart."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tui_calib.errors import CalibrationError
from tui_calib.text import quoted

_POSTGRESQL_NAME_BYTES = 63
_MYSQL_NAME_CHARACTERS = 64


@dataclass(frozen=True)
class Dialect:
    """`is_number` is a condition on a column, `{0}`, for engines whose CAST reads 'NA' as 0 and '0.5abc' as 0.5.

    `stage` is a common table, `{}`, that is worked out once. Left to itself, a planner pastes each stage into the
    next, and the query grows exponentially. Names with the same `name_key` are one name to some engine.

    `text` is a column of any type as text, without the spaces around it. `exact` makes that comparable with a
    `literal` byte for byte, whatever the column's collation.
    """

    engines: str
    quote: str
    double: str
    is_number: str | None
    stage: str
    can_name: Callable[[str], bool]
    name_key: Callable[[str], object]
    name_rule: str
    text: str
    exact: str
    literal: Callable[[str], str]
    guards_up_to: float = math.inf

    def name(self, name: str) -> str:
        if not name or "\0" in name or not self.can_name(name):
            raise CalibrationError(f"SQL for {self.engines} cannot name {quoted(name)}: {self.name_rule}. Rename it.")
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def value(self, column: str) -> str:
        return f"CAST({column} AS {self.double})"

    def string(self, text: str) -> str:
        """A value of text that has no spaces around it. A `literal` alone may be bytes."""
        return self.literal(text) if self.exact == "{}" else self.text.format(self.literal(text))

    def guards(self, columns: Iterable[str], highest: float = math.inf) -> list[str]:
        """The conditions under which `value` is true to each column, if that is at most `highest`."""
        guard = self.is_number
        if guard and highest > self.guards_up_to:
            guard = f"({guard} OR {self.value('{0}')} > {self.guards_up_to:g})"
        return [guard.format(column) for column in columns] if guard else []

    def check_distinct(self, names: Iterable[str]) -> None:
        seen: dict[object, str] = {}
        for name in names:
            if (key := self.name_key(name)) in seen:
                raise CalibrationError(
                    f"SQL for {self.engines} cannot tell {quoted(seen[key])} from {quoted(name)}: {self.name_rule}. "
                    "Rename one class or column, or export to .py or .onnx."
                )
            seen[key] = name


def _standard_key(name: str) -> bytes:
    """Cut at a whole character, as PostgreSQL does, and with ASCII in lower case, as SQLite and DuckDB compare."""
    return name.encode()[:_POSTGRESQL_NAME_BYTES].decode(errors="ignore").encode().lower()


def _mysql_can_name(name: str) -> bool:
    return len(name) <= _MYSQL_NAME_CHARACTERS and not name.endswith(" ") and max(name) <= "\uffff"


def _standard_literal(text: str) -> str:
    if "\0" in text:
        raise CalibrationError(f"SQL cannot hold the value {quoted(text)}, which has a NUL in it. Export to .py.")
    return "'" + text.replace("'", "''") + "'"


def _binary_literal(text: str) -> str:
    """In hexadecimal unless it is plain: settings decide what a backslash, a doubled quote, ${ and non-ASCII mean."""
    plain = re.fullmatch(r"[ -~]*", text) and not re.search(r"[\\'$;]", text)
    return f"CAST('{text}' AS BINARY)" if plain else f"X'{text.encode().hex()}'"


_STANDARD = Dialect(
    engines="SQLite, DuckDB and PostgreSQL",
    quote='"',
    double="DOUBLE PRECISION",
    # SQLite alone has typeof and GLOB, and PostgreSQL will not compare a text column with a number, so one condition
    # for all three has to be read in two ways. SQLite looks for TEXT anywhere in a type's name, a comment included,
    # and so casts to text. Compared with a REAL, text becomes a number only if all of it is one, and otherwise sorts
    # above every number. The other two see a plain comparison of doubles.
    # MySQL and MariaDB, which would take the quoted name for a string, have no CAST AS TEXT and refuse the query.
    is_number=(
        "CAST({0} AS DOUBLE /* TEXT to SQLite: keep this comment */ PRECISION)"
        "\n    <= CAST(CAST('1e308' AS TEXT) AS DOUBLE PRECISION)"
    ),
    # The largest doubles do not survive SQLite's 15 digits of text.
    guards_up_to=1e308,
    stage="MATERIALIZED (\n  {}\n)",
    can_name=lambda _: True,
    name_key=_standard_key,
    name_rule=f"SQLite and DuckDB ignore case, and PostgreSQL keeps {_POSTGRESQL_NAME_BYTES} bytes of a name",
    text="TRIM(CAST({} AS TEXT), ' ')",
    exact="{}",
    literal=_standard_literal,
)
_SPARK = Dialect(
    engines="Spark SQL",
    quote="`",
    double="DOUBLE",
    is_number=None,
    stage="(\n  {}\n)",
    can_name=lambda name: "${" not in name,
    name_key=str.lower,
    name_rule="Spark ignores case, and takes ${ for a variable",
    text="TRIM(CAST({} AS STRING))",
    exact="CAST({} AS BINARY)",
    literal=_binary_literal,
)
_MYSQL = Dialect(
    engines="MySQL and MariaDB",
    quote="`",
    double="DOUBLE",
    is_number="CAST({0} AS CHAR) REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'",
    # A table with a LIMIT is never merged. This one is the largest there is.
    stage=f"(\n  {{}}\n  LIMIT {2**64 - 1}\n)",
    can_name=_mysql_can_name,
    name_key=str.lower,
    name_rule=f"case is ignored, and a name has up to {_MYSQL_NAME_CHARACTERS} characters, no emoji and no final space",
    text="TRIM(CONVERT({} USING utf8mb4))",
    exact="CAST({} AS BINARY)",
    literal=_binary_literal,
)
DIALECTS = {"standard": _STANDARD, "spark": _SPARK, "mysql": _MYSQL}
