"""Every method in every format, run for real."""

import csv
import errno
import json
import os
import runpy
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import onnxruntime
import pytest
from scipy.special import softmax

import tui_calib
from tests.cases import (
    CASES,
    HOSTILE,
    NOT_NUMBERS,
    NUMBERS_AS_TEXT,
    SHAPES,
    calibrated,
    run_sql,
    run_sql_on_text,
    text_rows,
)
from tests.made import binary, multiclass, scores_file, table
from tui_calib import CalibrationError, fit, load, save
from tui_calib.export import formats, onnx_file

RUN_PYTHON = """
import json, runpy, sys
print(json.dumps([*map(runpy.run_path("m.py")["calibrate"], json.load(sys.stdin))]))
"""


def in_python(scores):
    return json.loads(
        subprocess.check_output([sys.executable, "-I", "-S", "-c", RUN_PYTHON], input=json.dumps(scores).encode())
    )


@pytest.mark.parametrize("case", CASES, ids="-".join)
@pytest.mark.slow
def test_every_format_gives_what_apply_gives(case):
    calibrator, scores = calibrated(*case)
    expected = pytest.approx(calibrator.predict(scores), abs=1e-9)
    for ending in (".json", ".py", ".sql", ".onnx"):
        save(calibrator, "m" + ending)
    assert (load("m.json").predict(scores) == calibrator.predict(scores)).all()
    assert np.array(in_python(scores.tolist())) == expected
    assert onnxruntime.InferenceSession("m.onnx").run(None, {"score": scores})[0] == expected
    for connect in (lambda: sqlite3.connect(":memory:"), duckdb.connect):
        with closing(connect()) as database:
            assert run_sql(database, calibrator, Path("m.sql").read_text(), scores) == expected


def test_a_missing_or_impossible_score_gives_no_probability():
    calibrator = fit(*binary(300))
    for ending in (".py", ".sql", ".onnx"):
        save(calibrator, "m" + ending)
    assert in_python([None]) == [None]
    assert np.isnan(onnxruntime.InferenceSession("m.onnx").run(None, {"score": np.array([np.nan, 1.5])})[0]).all()
    assert (
        duckdb.sql(f"SELECT {Path('m.sql').read_text()} FROM (VALUES (NULL), (1.5)) t(score)").fetchall()
        == [(None,)] * 2
    )


@pytest.mark.parametrize(("kind", "unit"), [("probability", 1), ("percent", 100)])
def test_class_probabilities_that_do_not_sum_to_one_give_no_probability(kind, unit):
    logits, labels = multiclass(300, classes=3)
    calibrator = fit(softmax(logits, axis=1) * unit, labels, "vector", kind=kind)
    for ending in (".py", ".sql", ".onnx"):
        save(calibrator, "m" + ending)
    rounded, wrong = np.array([[0.3, 0.3, 0.3]]) * unit, np.array([[0.9, 0.8, 0.1], [0.2, 0.1, 0.1], [0, 0, 0]]) * unit
    scores, expected = np.vstack([rounded, wrong]), np.vstack([calibrator.predict(rounded), wrong * np.nan])
    calibrate = runpy.run_path("m.py")["calibrate"]
    assert calibrate(rounded[0]) == pytest.approx(expected[0])
    for row in wrong:
        for function in (calibrator.predict, calibrate):
            with pytest.raises(ValueError, match=f"sum to {unit}"):
                function(row)
    np.testing.assert_allclose(onnxruntime.InferenceSession("m.onnx").run(None, {"score": scores})[0], expected)
    for connect in (lambda: sqlite3.connect(":memory:"), duckdb.connect):
        with closing(connect()) as database:
            np.testing.assert_allclose(run_sql(database, calibrator, Path("m.sql").read_text(), scores), expected)


@pytest.mark.parametrize("case", [case for case in CASES if case[0] in ("probability", "score")], ids="-".join)
def test_the_lookup_table_is_within_its_stated_error(case):
    calibrator, scores = calibrated(*case)
    save(calibrator, "m.csv")
    with Path("m.csv").open() as file:
        rows = list(csv.DictReader(file))
    starts, p = np.array([(row["score"], row["probability"]) for row in rows], dtype=float).T
    stated = float(rows[0]["note"].split()[-1])
    assert (
        np.abs(p[np.searchsorted(starts, scores, side="right") - 1] - calibrator.predict(scores)).max()
        <= stated * 1.05
        < 0.0011
    )


def test_names_stay_text_and_the_origin_is_recorded(cli):
    p, y = binary(300)
    file = table({HOSTILE: p, "label": y})
    ran = cli("fit", file, "--method", "platt", "-o", "m.py", "-o", "m.sql", "-o", "m.json")
    assert "largest difference" in ran.err
    assert "\x1b" not in ran.err
    calibrator = load("m.json")
    assert calibrator.model.columns == (HOSTILE,)
    assert in_python([0.5]) == pytest.approx([calibrator.predict(0.5)])
    with duckdb.connect() as database:
        assert run_sql(database, calibrator, Path("m.sql").read_text(), p) == pytest.approx(calibrator.predict(p))
    for name in ("m.py", "m.sql"):
        assert all(
            word in Path(name).read_text() for word in ("platt", calibrator.origin["sha256"], "150 rows", "ece 0.")
        )


@pytest.mark.parametrize("method", ["temperature", "matrix"])
def test_sqlite_joins_the_classes_by_an_index(method):
    logits, labels = multiclass(300)
    save(calibrator := fit(logits, labels, method, kind="logit"), "m.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        run_sql(database, calibrator, sql := Path("m.sql").read_text(), logits)
        assert any(row[-1].startswith("SEARCH") for row in database.execute(f"EXPLAIN QUERY PLAN {sql}"))


def test_an_expression_has_no_statement_in_it():
    save(fit(*binary(300)), "m.sql")
    text = Path("m.sql").read_text().upper()
    assert ";" not in text
    assert "SELECT" not in text


@pytest.mark.parametrize("column_type", ["TEXT", "REAL", ""])
@pytest.mark.parametrize("case", SHAPES, ids="-".join)
def test_sqlite_gives_null_for_text_that_is_no_number(case, column_type):
    calibrator, _ = calibrated(*case)
    save(calibrator, "m.sql")
    rows, expected = text_rows(calibrator, NUMBERS_AS_TEXT + NOT_NUMBERS)
    with closing(sqlite3.connect(":memory:")) as database:
        found = run_sql_on_text(database, calibrator, Path("m.sql").read_text(), rows, column_type)
    assert found == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("case", SHAPES, ids="-".join)
def test_duckdb_reads_numbers_stored_as_text(case):
    calibrator, _ = calibrated(*case)
    save(calibrator, "m.sql")
    rows, expected = text_rows(calibrator, NUMBERS_AS_TEXT)
    with duckdb.connect() as database:
        assert run_sql_on_text(database, calibrator, Path("m.sql").read_text(), rows) == pytest.approx(expected)


def test_a_column_that_sqlite_cannot_find_gives_no_probability():
    save(fit(*binary(300), method="platt"), "m.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(f"SELECT {Path('m.sql').read_text()} FROM (SELECT 0.5 AS pd)").fetchall() == [(None,)]


@pytest.mark.parametrize(
    ("dialect", "classes", "words"),
    [
        ("standard", ("x" * 52 + "a", "x" * 52 + "b", "c"), "63 bytes"),
        ("standard", ("x" * 51 + "é", "x" * 51 + "я", "c"), "63 bytes"),
        ("standard", ("cat", "Cat", "c"), "cannot tell"),
        ("spark", ("é", "É", "c"), "cannot tell"),
        ("mysql", ("é", "É", "c"), "cannot tell"),
        ("mysql", ("x" * 54, "b", "c"), "64 characters"),
    ],
)
def test_names_that_an_engine_would_confuse_are_refused(dialect, classes, words):
    calibrator, _ = calibrated("class logits", "vector")
    with pytest.raises(CalibrationError, match=words):
        save(replace(calibrator, model=replace(calibrator.model, classes=classes)), "m.sql", dialect=dialect)
    assert not Path("m.sql").exists()


def test_every_format_records_its_rows_and_a_command_that_fits_it_again(cli):
    p, y = binary(600)
    file = table({"score": p, "label": y, "country": ["Brazil", "Chile"] * 300})
    where, names = "country = 'Brazil'", [f"m{ending}" for ending in formats.FORMATS]
    cli("fit", file, "--where", where, "--seed", 7, "--refit", *(word for name in names for word in ("-o", name)))
    for name in names:
        assert all(words.encode() in Path(name).read_bytes() for words in ("country", "tui-calib fit data.csv"))
    origin = load("m.json").origin
    assert origin["where"] == where
    assert cli(*shlex.split(origin["command"])[1:], "-o", "again.json").status == 0
    assert Path("again.json").read_text() == Path("m.json").read_text()


def test_from_python_the_command_is_a_call_that_fits_it_again():
    scores, labels = binary(400)
    weights = np.linspace(1, 2, 400)
    given = {"tui_calib": tui_calib, "scores": scores, "labels": labels, "weights": weights}
    for calibrator in (
        fit(scores, labels, method="platt", weights=weights, seed=3),
        tui_calib.evaluate(scores, labels, holdout=0.7, prevalence=0.1, intervals=False).calibrator("beta", refit=True),
    ):
        assert eval(calibrator.origin["command"], given).chain == calibrator.chain


def test_convert_needs_no_refit(cli):
    cli("fit", scores_file(), "-o", "m.json", "-o", "direct.py")
    assert cli("convert", "m.json", "-o", "m.py").status == 0
    assert Path("m.py").read_text() == Path("direct.py").read_text()


def test_refit_uses_every_row_and_says_where_its_metrics_come_from(cli):
    cli("fit", scores_file(), "--method", "platt", "--refit", "-o", "m.json")
    saved = load("m.json")
    assert saved.parameters == pytest.approx(fit(*binary(), method="platt").parameters)
    assert (saved.origin["fitted_rows"], saved.origin["test_rows"]) == (2000, 1000)
    assert "split" in saved.origin["fitted_on"]


def test_an_export_that_disagrees_is_not_written(monkeypatch):
    python = formats.FORMATS[".py"]
    wrong = replace(python, render=lambda *given: python.render(*given).replace(b"1 / (1 +", b"1 / (1.000001 +"))
    monkeypatch.setitem(formats.FORMATS, ".py", wrong)
    with pytest.raises(CalibrationError, match="differs from apply"):
        save(fit(*binary(300), method="platt"), "m.py")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(monkeypatch, failure):
    def fail(_):
        raise failure

    Path("m.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((CalibrationError, KeyboardInterrupt)):
        save(fit(*binary(100)), "m.json")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("m.json", "old")]


def test_refusals(refusal, monkeypatch):
    file = scores_file()
    assert "is an input" in refusal("fit", file, "-o", f"./{file}")
    assert "must end in" in refusal("fit", file, "-o", "m.pkl")
    assert "folder does not exist" in refusal("fit", file, "-o", "no/m.json")
    assert "no calibration rows" in refusal("fit", file, "--holdout", "0", "-o", "m.json")
    monkeypatch.setattr(onnx_file, "find_spec", lambda _: None)
    assert "pip install onnx" in refusal("fit", file, "-o", "m.json", "-o", "m.onnx")
    assert not Path("m.json").exists()
    with pytest.raises(CalibrationError, match="binary models"):
        save(calibrated("class logits", "vector")[0], "m.csv")
