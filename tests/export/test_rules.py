"""A calibrator with rules gives the same probabilities wherever it is used, or refuses."""

import csv
import json
import runpy
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from tests.cases import AWKWARD_RULES, rule_rows, run_rules, tilted, with_rules
from tests.made import scores_file
from tui_calib import CalibratedClassifier, CalibrationError, check, evaluate, fit, load, save
from tui_calib.calibrators.rules import Rule
from tui_calib.data.features import Between, OneOf
from tui_calib.export import formats
from tui_calib.reading.query.where import condition_text
from tui_calib.tui.exporting import offers

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")


def faulty(rows=3000):
    """The model is off by 1.5 in log-odds for country C."""
    rng = np.random.default_rng(0)
    z, country = rng.normal(-1, 1, rows), rng.choice(["A", "B", "C", "NA"], rows)
    label = (rng.random(rows) < expit(z + 1.5 * (country == "C"))).astype(int)
    age = np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows))
    month = rng.choice(["2024-01", "2024-02"], rows)
    return pd.DataFrame({"score": expit(z), "label": label, "country": country, "age": age, "month": month})


def repaired(frame):
    """Raw plus two rules, saved as m.json beside the rows, and the probabilities that those should get."""
    rules = (Rule((OneOf("country", ("C",)),), 1.5), Rule((Between("age", 60.0, None),), 0.1))
    calibrator = replace(fit(frame.score, frame.label, "raw", use_names=True), rules=rules)
    save(calibrator, "m.json")
    frame.to_csv("rows.csv", index=False)
    return calibrator, expit(logit(frame.score) + 1.5 * (frame.country == "C") + 0.1 * (frame.age > 60)).to_numpy()


def test_python_and_its_export_agree_with_shifts_worked_by_hand():
    calibrator, (scores, columns, expected) = with_rules(AWKWARD_RULES), rule_rows()
    save(calibrator, "m.py")
    calibrate, expected = runpy.run_path("m.py")["calibrate"], pytest.approx(expected, abs=1e-12)
    frame = pd.DataFrame(columns)
    for features in (columns, frame, frame.convert_dtypes(), pl.DataFrame(columns)):
        assert calibrator.predict(scores, features) == expected
    for rows in (frame.to_dict("records"), [row for _, row in frame.convert_dtypes().iterrows()]):
        assert list(map(calibrate, scores, rows)) == expected
        assert calibrator.predict(scores[3], rows[3]) == pytest.approx(calibrate(scores[3], rows[3]))
    with pytest.raises(ValueError, match="need the column 'channel'"):
        calibrate(0.5, {"country": "A"})


@pytest.mark.parametrize("spelling", ["true", "True", "TRUE"])
def test_a_boolean_meets_its_rule_however_the_file_spelled_it(spelling):
    save(calibrator := with_rules((Rule((OneOf("new", (spelling,)),), 1.0),), method="raw"), "m.py")
    assert calibrator.predict([0.5, 0.5], {"new": np.array([True, False])}) == pytest.approx([expit(1), 0.5])
    assert runpy.run_path("m.py")["calibrate"](0.5, {"new": np.True_}) == pytest.approx(expit(1))


@pytest.mark.parametrize(
    ("features", "words"),
    [
        (None, "need the columns"),
        ({"country": ["A"]}, "'age', which features lacks"),
        ({"country": ["A", "B"], "age": [1, 2]}, "one value for each"),
        ({"country": ["A"], "age": ["old"]}, "finite numbers"),
    ],
)
def test_predict_names_what_is_wrong_with_the_features(features, words):
    with pytest.raises(CalibrationError, match=words):
        repaired(faulty(200))[0].predict([0.5], features)


@pytest.mark.parametrize("age", ["DOUBLE PRECISION", "TEXT"])
@pytest.mark.parametrize("engine", [duckdb, sqlite3], ids=["DuckDB", "SQLite"])
def test_sql_agrees_with_shifts_worked_by_hand_and_needs_every_column(engine, age):
    scores, columns, expected = rule_rows()
    if age == "TEXT":
        columns["age"] = ["NA" if each is None else repr(each) for each in columns["age"]]
    save(with_rules(AWKWARD_RULES), "m.sql")
    sql = Path("m.sql").read_text()
    with closing(engine.connect(":memory:")) as database:
        assert run_rules(database, sql, scores, columns, age=age) == pytest.approx(expected, abs=1e-9)
        database.execute("ALTER TABLE scores DROP COLUMN channel")
        with pytest.raises(engine.Error, match="channel"):
            database.execute(f"SELECT {sql} FROM scores")


@pytest.mark.parametrize("shape", ["saturated", "score", "two logits"])
def test_rules_are_proven_after_any_chain(cli, shape):
    rules = (*AWKWARD_RULES, Rule((Between("score", 0.5, None),), -2.0))
    save(replace(tilted(shape)[0], rules=rules), "m.json")
    assert cli("convert", "m.json", "-o", "m.py", "-o", "m.sql").status == 0


@pytest.mark.parametrize(
    ("ending", "right", "wrong"), [(".py", b"<= 45.5", b"< 45.5"), (".sql", b"> 30e0", b">= 30e0")]
)
def test_the_proof_sees_a_wrong_edge(monkeypatch, ending, right, wrong):
    target = formats.FORMATS[ending]
    broken = replace(target, render=lambda *given: target.render(*given).replace(right, wrong))
    monkeypatch.setitem(formats.FORMATS, ending, broken)
    with pytest.raises(CalibrationError, match="differs from apply"):
        save(with_rules(), f"m{ending}")


@pytest.mark.parametrize("ending", [".csv", ".onnx"])
def test_formats_of_the_score_alone_refuse(cli, ending):
    save(with_rules(), "m.json")
    assert "cannot hold" in cli("convert", "m.json", "-o", "n.py", "-o", f"n{ending}").err
    assert "cannot hold" in cli("fit", scores_file(rows=100), "--method", "segments", "-o", f"n{ending}").err
    assert not list(Path().glob("n.*"))


def test_apply_uses_the_rules(cli):
    _, expected = repaired(frame := faulty(300))
    pl.read_csv("rows.csv").write_parquet("rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        rows = csv.DictReader(cli("apply", "m.json", name).out.splitlines())
        assert [float(row["calibrated"]) for row in rows] == pytest.approx(expected, abs=1e-12)
    frame.assign(country=frame.country.str.lower()).to_csv("lower.csv", index=False)
    assert "Spell it as it was fitted" in cli("apply", "m.json", "lower.csv").err


def test_apply_stops_at_text_among_numbers(cli):
    repaired(faulty(200))
    Path("new.csv").write_text("score,country,age\n0.5,C,\n0.5,A,old\n")
    stopped = cli("apply", "m.json", "new.csv")
    assert stopped.status == 2
    assert "'old'" in stopped.err
    first, second = csv.DictReader(cli("apply", "m.json", "new.csv", "--drop-invalid").out.splitlines())
    assert (float(first["calibrated"]), second["calibrated"]) == (pytest.approx(expit(1.5)), "")


@pytest.mark.parametrize("command", ["apply m.json", "report --calibrator m.json", "check --calibrator m.json"])
def test_a_missing_column_is_an_error(cli, command):
    repaired(frame := faulty(200))
    frame.drop(columns="country").to_csv("less.csv", index=False)
    result = cli(*command.split(), "less.csv")
    assert result.status == 2
    assert "country" in result.err


def test_check_report_and_drift_measure_the_rules(cli):
    calibrator, expected = repaired(frame := faulty())
    loss = pytest.approx(log_loss(frame.label, expected))
    flags = ["rows.csv", "--calibrator", "m.json", "--time", "month", "--json"]
    in_python = check(
        frame.score, frame.label, calibrator=calibrator, features=frame, times=frame.month, max_log_loss=1
    ).to_dict()
    for found in (json.loads(cli("check", *flags, "--max-log-loss", "1").out), in_python):
        assert found["limits"]["max_log_loss"]["value"] == loss
        assert all(period["calibration"]["ece"] < 0.045 for period in found["drift"]["periods"])
    report = json.loads(cli("report", *flags, "--holdout", "0", "--no-intervals").out)
    assert report["models"][0]["methods"]["saved"]["metrics"]["log_loss"] == loss


def test_rules_are_fitted_from_python_and_from_a_file(cli):
    frame = faulty()
    columns, rows = frame[["country", "age"]], {"country": ["A", "C"], "age": [40, 40]}
    report = evaluate(frame.score, frame.label, segments=columns, methods=["segments"], intervals=False)
    frame.to_csv("rows.csv", index=False)
    flags = ["--method", "segments", "--segments", "country,age", "--refit", "--no-intervals"]
    assert cli("fit", "rows.csv", *flags, "-o", "m.json", "-o", "m.sql", "-o", "m.py").status == 0
    for calibrator in (fit(frame.score, frame.label, segments=columns), report.calibrator("segments"), load("m.json")):
        assert np.diff(logit(calibrator.predict([0.3, 0.3], rows))) == pytest.approx(1.5, abs=0.5)
    offered = {each.ending for each in offers(SimpleNamespace(study=report._study, method="segments"))}
    assert offered & set(formats.FORMATS) == {".json", ".py", ".sql"}


def test_the_adapter_takes_the_columns_from_its_frame():
    calibrator, _ = repaired(frame := faulty(200))
    model = make_pipeline(make_column_transformer(("passthrough", [0])), LogisticRegression()).fit(frame, frame.label)
    expected = calibrator.predict(model.predict_proba(frame), frame)
    assert CalibratedClassifier(model, calibrator).predict_proba(frame)[:, 1] == pytest.approx(expected)
    bare = LogisticRegression().fit(x := frame[["score"]].to_numpy(), frame.label)
    with pytest.raises(CalibrationError, match="must be a data frame"):
        CalibratedClassifier(bare, calibrator).predict_proba(x)


@pytest.mark.parametrize("fitted_on", ["rows.csv", "rows.parquet"])
def test_rules_on_booleans_and_single_floats_hold_in_either_format(cli, report, fitted_on):
    rng = np.random.default_rng(0)
    z, new, rate = rng.normal(-1, 1, 4000), rng.random(4000) < 0.5, rng.integers(1, 7, 4000) / 10
    inside = new & (rate <= 0.3)
    label = (rng.logistic(size=4000) < z + 2 * inside).astype(int)
    columns = {"score": expit(z), "label": label, "new": new, "rate": rate}
    pd.DataFrame(columns).to_csv("rows.csv", index=False)
    pl.DataFrame(columns | {"rate": rate.astype(np.float32)}).write_parquet("rows.parquet")
    assert "Fitted segments" in cli("fit", fitted_on, "--segments", "new,rate", "--no-intervals", "-o", "m.json").err
    calibrator = load("m.json")
    expected = calibrator.predict(expit(z), columns)
    assert expected[inside].mean() == pytest.approx(label[inside].mean(), abs=0.04)
    for name in ("rows.csv", "rows.parquet"):
        assert cli("apply", "m.json", name, "-o", "out.csv").status == 0
        assert pd.read_csv("out.csv").calibrated.to_numpy() == pytest.approx(expected, abs=1e-12)
        for where in (condition_text(calibrator.rules[0].condition), "lower(new) = 'true' and rate <= 0.3"):
            assert report(name, "--where", where)["data"]["rows"] == inside.sum()


def test_fit_says_when_it_seeks_no_segment(cli):
    faulty(400).to_csv("rows.csv", index=False)
    quick = ("fit", "rows.csv", "--method", "platt", "--no-intervals", "-o", "m.json")
    assert "no segment was sought" in cli(*quick, "--segments", "country").err


def test_the_header_has_each_rule_and_says_if_the_test_rows_favoured_raw(cli):
    calibrator = with_rules((Rule((Between("age", 30.0, None),), -2.0),))
    losses = {"test_metrics": {"log_loss": 0.31}, "raw_test_metrics": {"log_loss": 0.3}}
    save(replace(calibrator, origin={**calibrator.origin, **losses}), "m.sql")
    assert 'Shift -2 where "age > 30"' in Path("m.sql").read_text()
    assert "the raw scores had the lower log loss" in Path("m.sql").read_text()
