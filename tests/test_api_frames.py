"""pandas and Polars columns give what arrays give, and bring their names."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.made import binary, multiclass, table
from tui_calib import CalibratedClassifier, CalibrationError, check, evaluate, fit, save

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")

P, Y = binary(600)
QUICK = {"methods": ["platt"], "metrics": ["ece"], "intervals": False}
COLUMNS = {
    "risk": P.tolist(),
    "churned": (Y == 1).tolist(),
    "answer": ["yes" if each else "no" for each in Y],
    "late": [None, *Y[1:].tolist()],
    "region": ["north", "south", None] * 200,
    "shop": [2**60 + 1, 2**60 + 2, None] * 200,
    "at": [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=7 * at) for at in range(600)],
}


def pandas_frame():
    types = {"risk": "Float64", "churned": "boolean", "answer": "category", "region": "category"}
    frame = pd.DataFrame(COLUMNS | {name: pd.array(COLUMNS[name], "Int64") for name in ("late", "shop")}).astype(types)
    return frame.assign(at=frame["at"].dt.tz_convert("Asia/Tokyo"))


def polars_frame():
    return pl.DataFrame(COLUMNS).cast({"answer": pl.Categorical, "region": pl.Categorical})


@pytest.fixture(params=[pandas_frame, polars_frame])
def frame(request):
    return request.param()


@pytest.mark.parametrize("label", ["churned", "answer"])
def test_nullable_and_categorical_columns_keep_their_values_and_names(frame, label):
    report = evaluate(frame["risk"], frame[label], by=frame["region"], times=frame["at"], split_by_time=False, **QUICK)
    assert report.metrics("platt") == evaluate(P, Y, **QUICK).metrics("platt")
    assert f"risk (probability) vs {label} = " in repr(report) and "region" in report.to_markdown()
    assert {each["name"] for each in report.subgroups()} == {"north", "south", "(empty)"}
    assert [each["rows"] for each in report.drift()["periods"]] == [206, 206, 188]


def test_missing_values(frame):
    assert len(evaluate(P, Y, by=frame["shop"], **QUICK).subgroups()) == 3
    assert fit(frame["risk"], frame["late"], "platt").origin["fitted_rows"] == 599
    result = check(frame["risk"], frame["late"], max_ece=0.2)
    assert result and result.to_dict()["data"]["rows"] == 599 and "vs late" in result.to_markdown()


@pytest.mark.parametrize(("use_names", "column"), [(False, "score"), (True, "risk")])
def test_exports_read_score_unless_asked_to_use_the_names(frame, cli, use_names, column):
    arrays = frame["risk"], frame["churned"]
    report = evaluate(*arrays, use_names=use_names, **QUICK)
    for calibrator in (fit(*arrays, "platt", use_names=use_names), report.calibrator("platt")):
        save(calibrator, "m.json")
        save(calibrator, "m.sql")
        assert f'"{column}"' in Path("m.sql").read_text()
        assert cli("apply", "m.json", table({column: P})).status == 0
        assert calibrator.origin["label"] == ("churned" if use_names else None)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frames_columns_name_the_classes(library):
    (logits, y), names = multiclass(300, classes=3), ["dog", "cat", "owl"]
    scores = library.DataFrame({f"z_{name}": logits[:, at] for at, name in enumerate(names)})
    calibrator = fit(scores, np.array(names)[y], "temperature", kind="logit")
    assert calibrator.classes == tuple(names)
    assert calibrator.parameters == fit(logits, y, "temperature", kind="logit").parameters
    with pytest.raises(CalibrationError, match="same order"):
        evaluate(scores, y, kind="logit", test=(scores[["z_cat", "z_dog", "z_owl"]], y))


def test_different_indexes_never_pass_in_silence():
    scores, labels = pd.Series(P), pd.Series(Y, index=np.arange(600) * 3)
    with pytest.warns(UserWarning, match="scores and labels have different indexes") as caught:
        report = evaluate(scores, labels, **QUICK)
    assert caught[0].filename == __file__ and "different indexes" in report.warnings[0]
    assert report.metrics() == evaluate(scores, labels.to_numpy(), **QUICK).metrics()
    with pytest.raises(CalibrationError, match="different indexes"):
        check(scores, labels, max_ece=0.5)


def test_columns_that_count_from_one_keep_their_classes_when_the_last_is_absent():
    logits, labels = multiclass(300, 3)
    frame = pd.DataFrame(logits[labels < 2], columns=["z_1", "z_2", "z_3"])
    assert fit(frame, labels[labels < 2] + 1, "temperature", kind="logit").classes == ("1", "2", "3")


def test_a_method_in_place_of_the_calibrator_is_refused():
    logits, labels = multiclass(100, 2)
    with pytest.raises(CalibrationError, match="method='platt'"):
        CalibratedClassifier(LogisticRegression().fit(logits, labels), "platt").fit(logits, labels)


@pytest.mark.parametrize("ours", [np.arange(600), np.arange(600) + 100, np.arange(600) + 105])
def test_indexes_that_put_a_key_in_different_rows_are_refused(ours):
    scores, labels = pd.Series(P, index=ours), pd.Series(Y, index=np.arange(600)[::-1] + 100 * bool(ours[0]))
    for call in (fit, evaluate):
        with pytest.raises(CalibrationError, match=r"labels\.loc\[scores\.index\]"):
            call(scores, labels)


@pytest.mark.parametrize("classes", [["stay", "churn"], ["not fraud", "fraud"], [1, 0], ["2", "10"]])
def test_predict_never_takes_the_wrong_column_of_predict_proba(classes):
    labels = np.array(classes)[Y]
    model = LogisticRegression().fit(P[:, None], labels)
    both = model.predict_proba(P[:, None])
    calibrator = fit(both[:, 0], labels, "platt", classes=classes)
    with pytest.raises(CalibrationError, match=r"scores\[:, 0\]"):
        calibrator.predict(both)
    with pytest.raises(CalibrationError, match="which is the event"):
        check(both, labels, calibrator=calibrator, max_ece=0.1)
    expected = calibrator.predict(both[:, 0])
    assert np.array_equal(calibrator.predict(pd.DataFrame(both[:, ::-1], columns=classes)), expected)
    assert np.array_equal(fit(both[:, ::-1], labels, "platt", classes=classes).predict(both[:, ::-1]), expected)
    assert np.array_equal(CalibratedClassifier(model, calibrator).predict_proba(P[:, None])[:, 0], expected)


def test_two_columns_are_not_fitted_in_a_guessed_order():
    with pytest.raises(CalibrationError, match="which is the event"):
        fit(np.column_stack([P, 1 - P]), np.array(["not fraud", "fraud"])[Y])


@pytest.mark.parametrize("kind", ["probability", "logit"])
@pytest.mark.parametrize("classes", [["ham", "spam"], ["stay", "churn"]])
def test_the_classifier_decides_by_a_saved_threshold(classes, kind):
    x, labels = P[:, None], np.array(classes)[Y]
    model = LogisticRegression().fit(x, labels)
    p = model.predict_proba(x)[:, list(model.classes_).index(classes[1])]
    scores = p if kind == "probability" else np.log(p / (1 - p))
    calibrator = fit(scores, labels, "platt", kind=kind, classes=classes, cost_fp=1, cost_fn=3)
    said = CalibratedClassifier(model, calibrator).predict(x)
    assert np.array_equal(said == classes[1], calibrator.predict(scores) > 0.25)
    assert not np.array_equal(said, model.predict(x))


@pytest.mark.parametrize("kind", ["logit", "score"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_margin_is_turned_as_it_was_for_the_fit(kind, sign):
    x, labels = P[:, None], np.array(["stay", "churn"])[Y]
    model = LogisticRegression().fit(x, labels)
    scores = sign * model.decision_function(x)
    calibrator = fit(scores, labels, "platt", kind=kind, classes=["stay", "churn"], force=True)
    assert np.array_equal(CalibratedClassifier(model, calibrator).predict_proba(x)[:, 0], calibrator.predict(scores))
