import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import tui_calib
from tests.made import binary, scores_file
from tui_calib import CalibratedClassifier, CalibrationError, evaluate, fit


def test_the_public_names():
    names = ["CalibratedClassifier", "CalibrationError", "Calibrator", "Report", "evaluate", "fit", "load", "save"]
    assert [getattr(tui_calib, name).__name__ for name in tui_calib.__all__] == names


def test_arrays_give_the_commands_numbers(cli):
    assert evaluate(*binary()).to_dict()["models"] == cli("report", scores_file(), "--json").json["models"]


def test_named_columns_in_another_order_are_refused():
    class Frame(list):
        columns = ("p_b", "p_a", "p_c")

    frame = Frame([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.5, 0.1, 0.4]])
    with pytest.raises(CalibrationError, match="order of the classes"):
        fit(frame, list("bac"), classes=list("abc"))
    with pytest.raises(CalibrationError, match="order of the classes"):
        fit(list(frame), list("bac"), classes=list("abc"), method="temperature").predict(frame)
    assert fit(frame, list("bac"), classes=list("bac"), method="temperature").predict(frame).shape == (3, 3)


def test_shapes_and_labels():
    p, y = binary(300)
    expected = fit(p, y, method="platt").predict(p)
    both = np.column_stack([1 - p, p])
    assert fit(both, y.astype(bool), method="platt").predict(both) == pytest.approx(expected)
    assert fit(list(p), np.array(["b", "a"])[y], method="platt", classes=["b", "a"]).predict(p) == pytest.approx(
        expected
    )
    assert np.isnan(fit(p, y).predict([np.nan, 0.5])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("scores", "labels", "options", "words"),
    [
        ([0.1, 2], [0, 1], {}, "0 to 1"),
        ([0.1, np.nan], [0, 1], {}, "NaN"),
        ([0.1, 0.2], [0], {}, "one value for each"),
        ([], [], {}, "shape"),
        (["a", "b"], [0, 1], {}, "numbers"),
        ([0.1, 0.2], ["a", "b"], {}, "classes="),
        ([0.1, 0.2, 0.3], [0, 1, np.nan], {}, "missing"),
        ([0.1, 0.2], [0, 1], {"weights": [1, -1]}, "weights"),
        ([[0.1, 0.2, 0.1]] * 2, [0, 1], {}, "sum to 1"),
    ],
)
def test_bad_arrays(scores, labels, options, words):
    with pytest.raises(CalibrationError, match=words):
        fit(scores, labels, **options)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", [GaussianNB(), LinearSVC()], ids=["probabilities", "margins"])
def test_the_adapter_in_a_pipeline(classes, learner):
    x, y = make_classification(4500, n_informative=4, n_redundant=10, n_classes=classes, random_state=0)
    y, scaler = np.array(["c", "a", "b"])[y], StandardScaler().fit(x[:1500])
    trained = clone(learner).fit(scaler.transform(x[:1500]), y[:1500])
    pipeline = clone(make_pipeline(StandardScaler(), CalibratedClassifier(trained))).fit(x[1500:3000], y[1500:3000])
    p = pipeline.predict_proba(x[3000:])
    assert log_loss(y[3000:], p) < 0.85 * np.log(classes)
    assert (pipeline.predict(x[3000:]) == pipeline.classes_[p.argmax(axis=1)]).all()
    ready = make_pipeline(pipeline[0], CalibratedClassifier(trained, pipeline[1].calibrator_))
    assert (ready.predict_proba(x[3000:]) == p).all()


def test_the_adapter_matches_classes_by_name():
    x, y = make_classification(600, random_state=0)
    y = np.array(["good", "bad"])[y]
    trained = GaussianNB().fit(x, y)
    bad = trained.predict_proba(x)[:, 0]
    calibrator = fit(bad, y, classes=["good", "bad"], method="platt")
    assert CalibratedClassifier(trained, calibrator).predict_proba(x)[:, 0] == pytest.approx(calibrator.predict(bad))
    with pytest.raises(CalibrationError, match="classes"):
        CalibratedClassifier(trained, fit(*binary(100))).predict_proba(x)
