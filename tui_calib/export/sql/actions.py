"""A decision or a grade in SQL. Each is NULL where the probability is."""

from collections.abc import Sequence

from tui_calib.calibrators.actions import Action
from tui_calib.export.proof.boundaries import Ranges
from tui_calib.export.sql.dialects import Dialect
from tui_calib.export.sql.expression import number


def _value(value: int | str, dialect: Dialect) -> str:
    return dialect.string(value) if isinstance(value, str) else str(value)


def _case(branches: Sequence[tuple[str, int | str]], dialect: Dialect) -> str:
    return "CASE\n" + "".join(f"  WHEN {test} THEN {_value(value, dialect)}\n" for test, value in branches) + "END"


def by_score(found: Ranges, score: str, dialect: Dialect) -> str:
    tests = [*(f"{score} < {number(start)}" for start in found.starts), f"{score} IS NOT NULL"]
    return _case(list(zip(tests, found.values, strict=True)), dialect)


def by_probability(action: Action, probabilities: Sequence[str], dialect: Dialect) -> str:
    """Of several probabilities the largest counts, and it is above an edge if any is. SQLite has no GREATEST."""
    above = [" OR ".join(f"{p} > {number(edge)}" for p in probabilities) for edge in action.edges]
    tests = [f"{probabilities[0]} IS NOT NULL", *above]
    return _case(list(zip(tests, action.values, strict=True))[::-1], dialect)
