"""`.sql`: for SQLite, DuckDB and PostgreSQL as they are, or in the dialect of Spark or MySQL."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.steps import chain_width
from tui_calib.errors import CalibrationError
from tui_calib.export.format import PROBABILITY, Format, Outputs, Trial
from tui_calib.export.origin import action_lines, is_signed, origin_lines
from tui_calib.export.proof.boundaries import ranges
from tui_calib.export.proof.probes import domain, scalar_steps
from tui_calib.export.sql import actions, rules
from tui_calib.export.sql.dialects import DIALECTS
from tui_calib.export.sql.expression import expression, number
from tui_calib.export.sql.query import Query
from tui_calib.numerics import LARGEST
from tui_calib.options.exporting import Exporting
from tui_calib.reading.nested.names import list_of
from tui_calib.reading.query.cells import identifier
from tui_calib.reading.query.database import connect, first_line

MAX_CLASSES = 50
Rows = list[tuple[Any, ...]]


def _table(options: Exporting) -> str:
    return ".".join(map(DIALECTS[options.dialect].name, options.table.split(".")))


@dataclass(frozen=True)
class _AsExpression:
    """One probability for a row: an expression to put in the user's own SELECT.

    With a decision or a grade it is a list of such expressions, each with its name.
    """

    calibrator: Calibrator

    def added_columns(self) -> list[str]:
        names = [action.name for action in self.calibrator.actions]
        return ["calibrated", *names] if names else []

    def sql(self, options: Exporting) -> str:
        dialect = DIALECTS[options.dialect]
        names = [dialect.name(column) for column in self.calibrator.model.columns]
        span, scores = domain(self.calibrator), [dialect.value(name) for name in names]
        low, high = span if len(scores) == 1 else (-LARGEST, LARGEST)
        in_range = [f"{score} BETWEEN {number(low)} AND {number(high)}" for score in scores]
        valid = "\n  AND ".join(dialect.guards(names, high) + in_range + rules.guards(self.calibrator, dialect))
        if options.dialect == "standard":
            valid += rules.sqlite_column_check(self.calibrator)
        score = scores[0] if len(scores) == 1 else f"({scores[1]} - {scores[0]})"
        overall = expression(scalar_steps(self.calibrator), score, span)
        probability = rules.shifted(overall, self.calibrator.rules, dialect)
        formulas = [probability] + [
            actions.by_score(ranges(self.calibrator, action), score, dialect)
            if self.calibrator.follows_score
            else actions.by_probability(action, [probability], dialect)
            for action in self.calibrator.actions
        ]
        guarded = [f"CASE WHEN {valid} THEN\n{formula}\nEND" for formula in formulas]
        if not self.calibrator.actions:
            return guarded[0]
        named = zip(guarded, self.added_columns(), strict=True)
        return ",\n".join(f"{formula} AS {dialect.name(name)}" for formula, name in named)

    def ordered_query(self, sql: str, table: str, order: str) -> str:
        return f"SELECT {sql} FROM {table} ORDER BY {order}"


@dataclass(frozen=True)
class _AsQuery:
    """Several probabilities for a row: a whole query, which adds a column for each class to the user's table."""

    calibrator: Calibrator

    def added_columns(self) -> list[str]:
        return self.calibrator.model.output_names("calibrated") + [action.name for action in self.calibrator.actions]

    def sql(self, options: Exporting) -> str:
        model, dialect = self.calibrator.model, DIALECTS[options.dialect]
        names = [dialect.name(column) for column in model.columns]
        query = Query(_table(options), names, model.scale, dialect)
        columns = [f"c.{column}" for column in query.run(self.calibrator.steps, query.inputs, [])]
        columns += [actions.by_probability(action, columns, dialect) for action in self.calibrator.actions]
        return query.text(dict(zip(map(dialect.name, self.added_columns()), columns, strict=True)))

    def ordered_query(self, sql: str, table: str, order: str) -> str:
        return f"{sql} ORDER BY t.{order}"


def _form(calibrator: Calibrator) -> _AsExpression | _AsQuery:
    return _AsExpression(calibrator) if chain_width(calibrator.model) == 1 else _AsQuery(calibrator)


def _render(calibrator: Calibrator, options: Exporting) -> bytes:
    dialect, form = DIALECTS[options.dialect], _form(calibrator)
    inputs = dict.fromkeys([*calibrator.model.columns, *calibrator.rule_columns])
    dialect.check_distinct([*inputs, *(form.added_columns() if isinstance(form, _AsQuery) else ())])
    lines = [*origin_lines(calibrator), *action_lines(calibrator)]
    lines.append(f"For {dialect.engines}. A score that is NULL or out of range gives NULL.")
    if calibrator.model.scale.sum_slack(len(calibrator.model.columns)):
        lines.append(f"So do scores that are far from summing to {calibrator.model.scale.unit:g}.")
    if calibrator.actions and isinstance(form, _AsExpression):
        lines.append(f"Put it in a SELECT list. It gives the columns {', '.join(form.added_columns())}.")
    if calibrator.actions and isinstance(form, _AsQuery):
        names = " and ".join(action.name for action in calibrator.actions)
        lines.append(f"It adds {names} to the table's columns. If the table has such a column, rename one of the two.")
    if not all(calibrator.rule_columns.values()):
        lines.append("Text is compared exactly. A column of booleans or dates must cast to the rules' spelling.")
    if any("." in name or list_of(name) for name in inputs):
        lines.append("Each input must be a column of exactly that name. This does not look inside a list or a struct:")
        lines.append("select its items or fields under those names first.")
    return ("".join(f"-- {line}\n" for line in lines) + form.sql(options) + "\n").encode()


def _rows(trial: Trial) -> dict[str, Rows]:
    """The dialects share their arithmetic, so the standard twin of Spark's or MySQL's is what runs here."""
    calibrator, options, scores, cells = trial.calibrator, trial.options, trial.scores, trial.cells
    model, plain = calibrator.model, replace(options, dialect="standard", table=options.table.split(".")[-1])
    form = _form(calibrator)
    sql, table = trial.content.decode() if plain == options else form.sql(plain), _table(plain)
    order = identifier(max([*model.columns, *cells], key=len) + " row")
    query = form.ordered_query(sql, table, order)
    columns = list(np.column_stack([np.arange(len(scores)), scores]).T)
    declared = [f"{name} DOUBLE" for name in [order, *map(identifier, model.columns)]]
    for name, numeric in calibrator.rule_columns.items():
        if name not in model.columns:
            columns.append(np.array(cells[name], dtype=np.float64 if numeric else object))
            declared.append(f"{identifier(name)} {'DOUBLE' if numeric else 'TEXT'}")
    create = f"CREATE TABLE {table} ({', '.join(declared)})"
    found = {}
    try:
        with connect() as database:
            database.register("probe rows", {f"c{at}": column.copy() for at, column in enumerate(columns)})
            database.execute(f'{create}; INSERT INTO {table} FROM "probe rows"')
            found["DuckDB"] = database.execute(query).fetchall()
        with closing(sqlite3.connect(":memory:")) as lite:
            if ("ENABLE_MATH_FUNCTIONS",) in lite.execute("PRAGMA compile_options").fetchall():
                lite.execute(create)
                rows = zip(*(column.tolist() for column in columns), strict=True)
                lite.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
                found["SQLite"] = lite.execute(query).fetchall()
    except (duckdb.Error, sqlite3.Error) as error:
        raise CalibrationError(f"The SQL does not run, so it is not written: {first_line(error)}") from error
    return found


def _run(trial: Trial) -> Outputs:
    """A row of the result ends with the probabilities, and then the actions."""
    names, width = [action.name for action in trial.calibrator.actions], chain_width(trial.calibrator.model)
    found = {}
    for engine, rows in _rows(trial).items():
        added = np.array(rows, dtype=object)[:, -width - len(names) :]
        found[engine] = {PROBABILITY: added[:, :width], **dict(zip(names, added[:, width:].T, strict=True))}
    return found


SQL = Format(".sql", "for a database", _render, _run, is_signed, MAX_CLASSES, holds_rules=True)
