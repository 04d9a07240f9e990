"""The threshold and the grades travel with the calibrator: from `fit`, through `apply`, into Python and SQL."""

import csv
import io
import runpy
import shlex
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pytest

import tui_calib
from tests.cases import calibrated, rule_rows, with_rules
from tests.made import binary, multiclass, scores_file
from tui_calib import CalibrationError, evaluate, fit, load, save
from tui_calib.data.edges import reach
from tui_calib.export.proof.boundaries import Ranges, with_boundaries
from tui_calib.export.sql import file as sql_file
from tui_calib.options.grades import as_grades

NAMES = ['it\'s "A"; -- \\', "é${x}[/b]", "C"]
GRADES = as_grades(dict(zip(NAMES, [0.1, 0.4, None], strict=True)))
ACTING = ("--cost-fp", "1", "--cost-fn", "4", "--grades", "A=0.1,B=0.4,C")


def by_hand(p, threshold=0.2):
    return [(int(each > reach(threshold)), NAMES[(each > reach(0.1)) + (each > reach(0.4))]) for each in p.tolist()]


def in_sqlite(scores):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE scores (score DOUBLE)")
        database.executemany("INSERT INTO scores VALUES (?)", [(each,) for each in scores])
        return database.execute(
            f"SELECT decision, grade FROM (SELECT {Path('m.sql').read_text()} FROM scores)"
        ).fetchall()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_edge_belongs_to_the_side_below_and_a_missing_score_to_none():
    calibrator = fit(*binary(100), "raw", cost_fp=1, cost_fn=4, grades="A=0.1,B=0.4,C")
    scores = [0, 0.1, 0.1000001, 0.2, 0.2000001, 0.4, 1, np.nan]
    np.testing.assert_array_equal(calibrator.decide(scores), [0, 0, 0, 0, 1, 1, 1, np.nan])
    assert calibrator.grade(scores).tolist() == [*"AABBBBC", None]
    assert (calibrator.decide(0.3), calibrator.grade(0.3)) == (1, "B")
    with pytest.raises(CalibrationError, match="no threshold"):
        fit(*binary(100), "raw").decide(scores)


@pytest.mark.parametrize(
    "case", [("probability", "beta"), ("rounded", "isotonic"), ("percent", "auto"), ("score", "isotonic")], ids="-".join
)
def test_exports_agree_on_the_boundary(case):
    calibrator, scores = calibrated(*case)
    # A threshold that some row's probability equals, which for isotonic is a whole flat step.
    threshold = float(np.median(calibrator.predict(scores[:51])))
    calibrator = replace(calibrator, threshold=threshold, grades=GRADES)
    scores = with_boundaries(calibrator, scores)
    expected = by_hand(calibrator.predict(scores), threshold)
    assert len(set(expected[-17:])) == 2
    save(calibrator, "m.py")
    save(calibrator, "m.sql")
    module, given = runpy.run_path("m.py"), [*scores.tolist(), None]
    assert [(module["decide"](each), module["grade"](each)) for each in given] == [*expected, (None, None)]
    assert in_sqlite(given) == [*expected, (None, None)]


def test_a_boundary_that_is_one_double_off_stops_the_export(monkeypatch):
    exact = sql_file.ranges

    def late(calibrator, action):
        found = exact(calibrator, action)
        return Ranges(tuple(np.nextafter(found.starts, 1)), found.values)

    monkeypatch.setattr(sql_file, "ranges", late)
    with pytest.raises(CalibrationError, match="decision differs"):
        save(replace(calibrated("probability", "platt")[0], threshold=0.2), "m.sql")
    assert not Path("m.sql").exists()


def test_rules_move_the_decision():
    calibrator, (scores, columns, _) = replace(with_rules(), threshold=0.2, grades=GRADES), rule_rows()
    save(calibrator, "m.sql")
    save(calibrator, "m.py")
    module, rows = (
        runpy.run_path("m.py"),
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
    )
    found = [(module["decide"](*row), module["grade"](*row)) for row in zip(scores, rows, strict=True)]
    assert found == by_hand(calibrator.predict(scores, columns)) != by_hand(calibrator.overall(scores))


@pytest.mark.parametrize("case", [("class logits", "vector"), ("two logits", "isotonic")], ids="-".join)
def test_several_columns_go_by_one_probability(case):
    calibrator, scores = calibrated(*case)
    calibrator = replace(calibrator, threshold=0.61, grades=GRADES)
    expected = by_hand(calibrator.predict(scores).reshape(len(scores), -1).max(axis=1), 0.61)
    assert list(zip(calibrator.decide(scores), calibrator.grade(scores), strict=True)) == expected
    assert calibrator.decide(scores[0]) == expected[0][0]
    save(calibrator, "m.sql")
    save(calibrator, "m.py")
    assert list(map(runpy.run_path("m.py")["decide"], scores.tolist())) == [each[0] for each in expected]


def test_fit_says_what_it_saved_and_its_command_saves_it_again(cli):
    said = cli("fit", scores_file(rows=300), "--method", "platt", *ACTING, "-o", "m.json", "-o", "m.csv").err
    assert "decision is 1 where the probability is above 0.2." in said
    assert "A up to 0.1, B up to 0.4, C above" in said
    assert "leaves out the decision and grade" in said
    cli(*shlex.split(load("m.json").origin["command"])[1:], "-o", "again.json")
    assert Path("again.json").read_text() == Path("m.json").read_text()


def test_apply_adds_both_and_keeps_a_column_of_that_name(cli):
    save(fit(*binary(100), "raw", cost_fp=1, cost_fn=4, grades="1=0.1,02=0.4,C"), "m.json")
    Path("new.csv").write_text("score,grade\n0.2,x\n,y\n0.9,z\n")
    result = cli("apply", "m.json", "new.csv")
    assert list(csv.reader(io.StringIO(result.out))) == [
        ["score", "grade", "calibrated", "decision", "calibrated_grade"],
        ["0.2", "x", "0.2", "0", "02"],
        ["", "y", "", "", ""],
        ["0.9", "z", "0.9", "1", "C"],
    ]
    assert "calibrated_grade" in result.err
    cli("apply", "m.json", "new.csv", "-o", "out.parquet")
    found = duckdb.sql("SELECT decision, calibrated_grade FROM 'out.parquet'").fetchall()
    assert found == [(0, "02"), (None, None), (1, "C")]


def test_a_promise_that_cannot_be_kept_gives_no_calibrator():
    with pytest.raises(CalibrationError, match=r"cannot be had.*nearest"):
        fit(*binary(300), "platt", precision=0.999)


def test_a_refit_chooses_its_threshold_on_all_rows_and_the_call_repeats():
    scores, labels = binary(400)
    calibrator = evaluate(scores, labels, methods="platt", intervals=False).calibrator("platt", refit=True, top=0.1)
    assert calibrator.decide(scores).sum() == 40
    again = eval(calibrator.origin["command"], {"tui_calib": tui_calib, "scores": scores, "labels": labels})
    assert again.threshold == calibrator.threshold


def test_answering_or_abstaining():
    logits, labels = multiclass(1000, 3, stretch=2)
    calibrator = fit(logits, labels, "temperature", kind="logit", accuracy=0.7)
    answers = calibrator.decide(logits) == 1
    assert (logits.argmax(axis=1) == labels)[answers].mean() > 0.7
    with pytest.raises(CalibrationError, match="yes-or-no"):
        fit(logits, labels, "temperature", kind="logit", cost_fp=1, cost_fn=2)
