"""A calibrator of every method for every kind of input, and a way to run its SQL in any engine."""

from dataclasses import replace
from functools import cache
from itertools import cycle, product

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from tests.made import BINARY_METHODS, CLASS_METHODS, bent_logits, binary, multiclass
from tui_calib import fit
from tui_calib.calibrators.rules import Rule
from tui_calib.calibrators.steps import Affine, LogOdds, Sigmoid
from tui_calib.data.features import Between, Missing, OneOf
from tui_calib.export.proof.probes import probes

HOSTILE = "p[/b] \"'`; -- \x1b[31m<b>\\\n=1+1 é"
CASES = [
    *((kind, method) for kind in ("probability", "logit") for method in ["raw", *BINARY_METHODS]),
    *(
        (kind, method)
        for kind in ("rounded", "saturated", "percent", "score", "two logits", "logprob")
        for method in ("isotonic", "auto")
    ),
    *((kind, method) for kind in ("class logits", "class probabilities") for method in ["raw", *CLASS_METHODS]),
    ("bent logits", "auto"),
    ("biased bent logits", "auto"),
    ("bent", "auto"),
    ("many knots", "isotonic"),
    ("uninformative", "temperature"),
    ("saturated classes", "isotonic"),
]
SHAPES = [("probability", "platt"), ("two logits", "isotonic"), ("class logits", "vector")]
NUMBERS_AS_TEXT = [
    "0.25",
    "0",
    "1",
    "0.5",
    "0.50",
    ".5",
    "+0.5",
    "5e-1",
    "5.0E-1",
    " 0.5 ",
    "1.",
    "0.12345678901234567",
]
NOT_NUMBERS = ["NA", "", " ", "0.5abc", "0,5", "0.5.1", "1-2", "-", ".", "e5", "1e", "--1", "0x1", "NaN", "50%", "0 1"]


def _data(shape):
    p, y = binary(600, shift=0.3)
    logits, labels = multiclass(600, 3, stretch=6, bias=2)
    levels = np.repeat(np.linspace(0.001, 0.999, 3000), 2)
    return {
        "probability": (p, y, {}),
        "rounded": (p.round(1), y, {}),
        "saturated": (*binary(600, stretch=25), {}),
        "logprob": (log_expit(3 * logit(p) + 18), y, {"kind": "logprob"}),
        "percent": (100 * p, y, {"kind": "percent"}),
        "logit": (logit(p), y, {"kind": "logit"}),
        "score": ((600 - 30 * logit(p)).round(), y, {"kind": "score"}),
        "two logits": (np.log(np.column_stack([1 - p, p])), y, {"kind": "logit"}),
        "class logits": (logits, labels, {"kind": "logit"}),
        "class probabilities": (softmax(logits, axis=1), labels, {}),
        "bent logits": (*bent_logits(2000)[:2], {"kind": "logit"}),
        "biased bent logits": (bent_logits(2000)[0] + 3 * (np.arange(6) == 0), bent_logits(2000)[1], {"kind": "logit"}),
        "bent": (expit(np.cbrt(logit(p))), y, {}),
        "uninformative": (p, 1 - y, {}),
        "saturated classes": (logits[:200] * 20, labels[:200], {"kind": "logit"}),
        "many knots": (levels, [0, 1] * 3000, {"weights": np.where([0, 1] * 3000, levels, 1 - levels)}),
    }[shape]


@cache
def calibrated(shape, method):
    """The calibrator, and its own scores with the extremes."""
    scores, labels, options = _data(shape)
    calibrator = fit(scores, labels, method=method, force=True, **options)
    tried = probes(calibrator, scores[:: len(scores) // 100])
    return calibrator, tried[np.abs(tried).reshape(len(tried), -1).max(axis=1) <= 1e300]


def values_clause(scores):
    rows = enumerate(scores.reshape(len(scores), -1).tolist())
    return ", ".join(f"({at}, {', '.join(f'{value:.17e}' for value in row)})" for at, row in rows)


def as_query(calibrator, sql):
    return f"{sql} ORDER BY t.n" if calibrator.model.multiclass else f"SELECT {sql} FROM scores ORDER BY n"


def outputs(calibrator, rows):
    wanted = slice(-len(calibrator.classes), None) if calibrator.model.multiclass else 0
    return np.array([tuple(row)[wanted] for row in rows], dtype=float)


def run_sql(database, calibrator, sql, scores, quote='"'):
    return _run(database, calibrator, sql, values_clause(scores), "DOUBLE PRECISION", quote)


def run_sql_on_text(database, calibrator, sql, rows, column_type="TEXT", quote='"'):
    values = ", ".join(f"({at}, {', '.join(map(repr, row))})" for at, row in enumerate(rows))
    return _run(database, calibrator, sql, values, column_type, quote)


def _run(database, calibrator, sql, values, column_type, quote):
    names = (quote + name.replace(quote, quote * 2) + quote for name in calibrator.model.columns)
    database.execute("DROP TABLE IF EXISTS scores")
    database.execute(f"CREATE TABLE scores (n INTEGER, {', '.join(f'{name} {column_type}' for name in names)})")
    database.execute(f"INSERT INTO scores VALUES {values}")
    result = database.execute(as_query(calibrator, sql))
    # PyMySQL's cursor gives a count, and keeps the rows itself.
    return outputs(calibrator, (database if isinstance(result, int) else result).fetchall())


def text_rows(calibrator, cells):
    """Each cell in each column, beside 0.25 in the others, and the probabilities that those rows should get."""
    width = len(calibrator.model.columns)
    rows = [["0.25"] * at + [cell] + ["0.25"] * (width - at - 1) for cell in cells for at in range(width)]
    numeric = np.array([all(cell in NUMBERS_AS_TEXT for cell in row) for row in rows])
    scores = np.array([row if valid else [0.25] * width for row, valid in zip(rows, numeric, strict=True)], dtype=float)
    expected = calibrator.predict(scores[:, 0] if width == 1 else scores)
    expected[~numeric] = np.nan
    return rows, expected


RULES = (
    Rule((OneOf("country", ("C", "d")), OneOf("channel", ("app",))), 0.9),
    Rule((Between("age", 30.0, 45.5), OneOf("branch", ("7", "12"))), -0.6),
    Rule((Between("age", None, 21.0),), 0.4),
    Rule((Between("age", 70.0, None), Missing("country", numeric=False)), -1.1),
    Rule((Missing("age", numeric=True),), 0.25),
)


def tilted(shape, slope=0.8):
    """As `segments` makes them: auto's blend, and then a slope and a level on its log-odds."""
    calibrator, scores = calibrated(shape, "auto")
    return replace(calibrator, chain=(*calibrator.chain, LogOdds(1e-9, 1e-9), Affine(slope, -0.2), Sigmoid())), scores


def with_rules(rules=RULES, shape="probability", method="platt"):
    return replace(calibrated(shape, method)[0], method="segments", rules=rules)


AWKWARD = ("a\\b", "it's", "é${x};", "a -- b", "Zürich")
AWKWARD_RULES = (*RULES, Rule((OneOf(HOSTILE, AWKWARD),), 0.7))


def rule_rows():
    """Columns that cross the edges of `AWKWARD_RULES` with look-alikes and NULL, and each row's shift, by hand."""
    countries = {"C": True, "d": True, " C  ": True, "c": False, "Ç": False, "C\t": False, "": False, None: False}
    ages = [None, -5.0, 21.0, 21.000000000000004, 30.0, 30.000000000000004, 45.5, 45.6, 70.0, 71.0]
    others = cycle([*AWKWARD, "ab", "a\\\\b", "its", "zürich", "Zurich", None])
    rows = [(*row, next(others)) for row in product(countries, ["app", "APP"], ages, [7, 70, None])]
    shifts = [
        0.9 * (countries[country] and channel == "app")
        - 0.6 * (age is not None and 30 < age <= 45.5 and branch == 7)
        + 0.4 * (age is not None and age <= 21)
        - 1.1 * (age is not None and age > 70 and not country)
        + 0.25 * (age is None)
        + 0.7 * (other in AWKWARD)
        for country, channel, age, branch, other in rows
    ]
    columns = dict(zip(["country", "channel", "age", "branch", HOSTILE], zip(*rows, strict=True), strict=True))
    scores = np.resize([0, 1e-300, 0.01, 0.3, 0.6, 0.99, 1], len(rows))
    return scores, columns, expit(logit(calibrated("probability", "platt")[0].predict(scores)) + shifts)


def run_rules(database, sql, scores, columns, *, quote='"', mark="?", text="TEXT", age="DOUBLE PRECISION"):
    """`branch` is a column of integers, which the rules compare as text."""
    types = zip(columns, [text, text, age, "INTEGER", text], strict=True)
    declared = ", ".join(f"{quote}{name.replace(quote, quote * 2)}{quote} {kind}" for name, kind in types)
    database.execute("DROP TABLE IF EXISTS scores")
    database.execute(f"CREATE TABLE scores (n INTEGER, score DOUBLE PRECISION, {declared})")
    rows = list(zip(range(len(scores)), scores.tolist(), *columns.values(), strict=True))
    values = ", ".join([f"({', '.join([mark] * len(rows[0]))})"] * len(rows))
    database.execute(f"INSERT INTO scores VALUES {values}", [cell for row in rows for cell in row])
    result = database.execute(f"SELECT {sql} FROM scores ORDER BY n")
    return np.array([row[0] for row in (database if isinstance(result, int) else result).fetchall()], dtype=float)
