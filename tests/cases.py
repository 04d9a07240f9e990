"""A calibrator of every method for every kind of input, and a way to run its SQL in any engine."""

from functools import cache

import numpy as np
from scipy.special import logit, softmax

from tests.made import BINARY_METHODS, CLASS_METHODS, binary, multiclass
from tui_calib import fit
from tui_calib.export.probes import probes

HOSTILE = "p[/b] \"'`; -- \x1b[31m<b>\\\n=1+1 é"
CASES = [
    *((kind, method) for kind in ("probability", "logit") for method in ["raw", *BINARY_METHODS]),
    *(
        (kind, method)
        for kind in ("rounded", "saturated", "percent", "score", "two logits")
        for method in ("isotonic", "auto")
    ),
    *((kind, method) for kind in ("class logits", "class probabilities") for method in ["raw", *CLASS_METHODS]),
    ("many knots", "isotonic"),
    ("uninformative", "temperature"),
    ("saturated classes", "isotonic"),
]


def _data(shape):
    p, y = binary(600, shift=0.3)
    logits, labels = multiclass(600, 3, stretch=6, bias=2)
    levels = np.repeat(np.linspace(0.001, 0.999, 3000), 2)
    return {
        "probability": (p, y, {}),
        "rounded": (p.round(1), y, {}),
        "saturated": (*binary(600, stretch=25), {}),
        "percent": (100 * p, y, {"kind": "percent"}),
        "logit": (logit(p), y, {"kind": "logit"}),
        "score": ((600 - 30 * logit(p)).round(), y, {"kind": "score"}),
        "two logits": (np.log(np.column_stack([1 - p, p])), y, {"kind": "logit"}),
        "class logits": (logits, labels, {"kind": "logit"}),
        "class probabilities": (softmax(logits, axis=1), labels, {}),
        "uninformative": (p, 1 - y, {}),
        "saturated classes": (logits[:200] * 20, labels[:200], {"kind": "logit"}),
        "many knots": (levels, [0, 1] * 3000, {"weights": np.where([0, 1] * 3000, levels, 1 - levels)}),
    }[shape]


@cache
def calibrated(shape, method):
    """The calibrator, and its own scores with the extremes."""
    scores, labels, options = _data(shape)
    calibrator = fit(scores, labels, method=method, **options)
    tried = probes(calibrator, scores[:: len(scores) // 100])
    return calibrator, tried[np.abs(tried).reshape(len(tried), -1).max(axis=1) <= 1e300]


def values_clause(scores):
    rows = enumerate(scores.reshape(len(scores), -1).tolist())
    return ", ".join(f"({at}, {', '.join(f'{value:.17e}' for value in row)})" for at, row in rows)


def as_query(calibrator, sql):
    return f"{sql} ORDER BY t.n" if calibrator.model.multiclass else f"SELECT {sql} FROM scores ORDER BY n"


def outputs(calibrator, rows):
    values = np.array([tuple(row) for row in rows], dtype=float)
    return values[:, -len(calibrator.classes) :] if calibrator.model.multiclass else values[:, 0]


def run_sql(database, calibrator, sql, scores):
    columns = ", ".join('"' + name.replace('"', '""') + '" DOUBLE PRECISION' for name in calibrator.model.columns)
    database.execute("DROP TABLE IF EXISTS scores")
    database.execute(f"CREATE TABLE scores (n INTEGER, {columns})")
    database.execute(f"INSERT INTO scores VALUES {values_clause(scores)}")
    return outputs(calibrator, database.execute(as_query(calibrator, sql)).fetchall())
