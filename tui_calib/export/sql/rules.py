"""A calibrator's rules in SQL: a sum of shifts, and the move of the log-odds by it."""

import re
import sys
from collections.abc import Sequence

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.rules import Rule
from tui_calib.data.features import Between, Missing, OneOf, Test
from tui_calib.export.sql.dialects import Dialect
from tui_calib.export.sql.expression import number
from tui_calib.reading.query.cells import MISSING

_NO_NUMBER = ", ".join(f"'{text}'" for text in MISSING if "\\" not in text)
"""A NaN, too, is cast to one of these. Engines differ on a backslash, so `\\N` counts as any other text does."""


def _no_number(column: str, dialect: Dialect) -> str:
    return f"LOWER(COALESCE({dialect.text.format(dialect.name(column))}, '')) IN ({_NO_NUMBER})"


def _test(test: Test, dialect: Dialect) -> str:
    name = dialect.name(test.column)
    match test:
        case OneOf(_, values):
            return f"{dialect.exact.format(dialect.text.format(name))} IN ({', '.join(map(dialect.literal, values))})"
        case Between(_, above, up_to):
            sides = [(">", above), ("<=", up_to)]
            within = [f"{dialect.value(name)} {sign} {number(edge)}" for sign, edge in sides if edge is not None]
            return " AND ".join(within) or "1 = 1"
        case Missing(column, numeric):
            return _no_number(column, dialect) if numeric else f"COALESCE({dialect.text.format(name)}, '') = ''"


def _shift(rule: Rule, dialect: Dialect) -> str:
    """A range's missing cells are turned away first: NaN is above every number to most engines, and 'NA' is 0."""
    ranges = dict.fromkeys(test.column for test in rule.condition if isinstance(test, Between))
    missing = "".join(f"WHEN {_no_number(column, dialect)} THEN 0e0\n    " for column in ranges)
    met = " AND ".join(_test(test, dialect) for test in rule.condition)
    return f"CASE {missing}WHEN {met} THEN {number(rule.shift)} ELSE 0e0 END"


def shifted(probability: str, rules: Sequence[Rule], dialect: Dialect) -> str:
    """1 / (1 + (1/p - 1) e^-s), which holds p once. The 1e-100 keeps 1/p finite, and ABS a p that rounds above 1."""
    if not rules:
        return probability
    total = "\n  + ".join(_shift(rule, dialect) for rule in rules)
    return f"1 / (ABS(1 / (\n{probability}\n+ 1e-100) - 1) * EXP(-(\n  {total}\n)) + 1)"


def guards(calibrator: Calibrator, dialect: Dialect) -> list[str]:
    """The conditions under which each column of numbers holds a finite number or none."""
    found = []
    for column in (column for column, numeric in calibrator.rule_columns.items() if numeric):
        name = dialect.name(column)
        finite = f"{dialect.value(name)} BETWEEN -{number(sys.float_info.max)} AND {number(sys.float_info.max)}"
        valid = " AND ".join([*dialect.guards([name]), finite])
        found.append(f"CASE WHEN {_no_number(column, dialect)} THEN 1\n    WHEN {valid} THEN 1 END = 1")
    return found


def sqlite_column_check(calibrator: Calibrator) -> str:
    """SQLite takes "country" for text if there is no such column, and the rules would be skipped in silence.

    It does not do that to a name in backticks, which the others refuse. They nest comments and SQLite does not, so
    it alone reads this line. A name that could end the comment is left out.
    """
    names = [f"`{name}`" for name in calibrator.rule_columns if name.isprintable() and not re.search(r"[*`]", name)]
    tests = "".join(f" AND {name} IS {name}" for name in names)
    return f"\n  /* /* For SQLite, so that a missing column is an error: */{tests} -- */\n" if names else ""
