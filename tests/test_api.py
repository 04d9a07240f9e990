import json
import re

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, LinearSVC

import tui_calib
from tests.made import binary, scores_file, table
from tests.old_versions import FrozenEstimator
from tui_calib import CalibratedClassifier, CalibrationError, evaluate, fit
from tui_calib.mention import MARK


def test_the_public_names():
    names = [
        "CalibratedClassifier",
        "CalibrationError",
        "Calibrator",
        "Report",
        "check",
        "diff",
        "evaluate",
        "fit",
        "load",
        "save",
    ]
    assert [getattr(tui_calib, name).__name__ for name in tui_calib.__all__] == names


def test_arrays_give_the_commands_numbers(cli):
    (expected,) = cli("report", scores_file(), "--json").json["models"]
    assert evaluate(*binary()).to_dict()["models"] == [expected | {"label": None}]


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
        ([0.1, 0.2, 0.3], [np.nan] * 3, {}, "missing"),
        ([0.1, 0.2], [0, 1], {"weights": [1, -1]}, "weights"),
        ([[0.1, 0.2, 0.1]] * 2, [0, 1], {}, "sum to 1"),
    ],
)
def test_bad_arrays(scores, labels, options, words):
    with pytest.raises(CalibrationError, match=words):
        fit(scores, labels, **options)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", [GaussianNB(), LinearSVC(dual="auto")], ids=["probabilities", "margins"])
def test_the_adapter_in_a_pipeline(classes, learner):
    x, y = make_classification(4500, n_informative=4, n_redundant=10, n_classes=classes, random_state=0)
    y, scaler = np.array(["c", "a", "b"])[y], StandardScaler().fit(x[:1500])
    trained = clone(learner).fit(scaler.transform(x[:1500]), y[:1500])
    pipeline = clone(make_pipeline(FrozenEstimator(scaler), CalibratedClassifier(trained))).fit(
        x[1500:3000], y[1500:3000]
    )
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


def test_the_method_may_be_the_third_argument():
    assert fit(*binary(300), "platt").method == "platt"


def test_a_pipeline_that_refits_steps_under_the_classifier_is_warned_of():
    x, y = make_classification(600, random_state=0)
    trained = make_pipeline(PCA(5), GaussianNB()).fit(x[:300], y[:300])
    last = CalibratedClassifier(trained[-1], method="platt")
    for pipeline in (make_pipeline(PCA(5), last), make_pipeline(PCA(5), make_pipeline(Normalizer(), last))):
        with pytest.warns(UserWarning, match="has trained .?pca.? on these rows"):
            pipeline.fit(x[300:], y[300:])
    whole = CalibratedClassifier(trained, method="platt").fit(x[300:], y[300:])
    frozen = make_pipeline("passthrough", FrozenEstimator(trained[0]), last).fit(x[300:], y[300:])
    assert frozen.predict_proba(x) == pytest.approx(whole.predict_proba(x))


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda svm: svm,
        lambda svm: GridSearchCV(make_pipeline(StandardScaler(), svm), {"svc__C": [1]}, cv=2),
        OneVsRestClassifier,
    ],
    ids=["alone", "search", "one-against-rest"],
)
def test_margins_of_pairs_give_what_margins_of_classes_give(classes, wrap):
    x, y = make_classification(400, n_informative=5, n_classes=classes, random_state=0)

    def calibrated(shape):
        trained = FrozenEstimator(wrap(SVC(decision_function_shape=shape)).fit(x[:200], y[:200]))
        return CalibratedClassifier(trained, method="temperature").fit(x[200:], y[200:]).predict_proba(x)

    assert calibrated("ovo") == pytest.approx(calibrated("ovr"))


def test_parameters_set_on_a_clone_leave_the_original_alone():
    x, y = make_classification(200, random_state=0)
    original = CalibratedClassifier(GaussianNB().fit(x, y))
    changed = clone(original).set_params(estimator__var_smoothing=0.5, method="platt").fit(x, y)
    assert (original.estimator.var_smoothing, changed.estimator.var_smoothing) == (1e-9, 0.5)


class NotAvailable:
    """Compares as pandas' NA does."""

    def __ne__(self, other):
        return self

    def __bool__(self):
        raise TypeError("boolean value of NA is ambiguous")


@pytest.mark.parametrize("missing", [np.nan, None, NotAvailable(), np.datetime64("NaT", "s"), " "])
@pytest.mark.parametrize("name", ["a", 7])
def test_missing_groups_are_refused_and_missing_subgroups_are_one(name, missing):
    names = [name, missing] * 100
    for values in (names, np.array(names, dtype=float if name == 7 and missing is np.nan else object)):
        with pytest.raises(CalibrationError, match="missing value, first at index 1"):
            fit(*binary(200), groups=values)
        report = evaluate(*binary(200), by=values, holdout=0, intervals=False)
        assert {each["name"]: each["rows"] for each in report.subgroups()} == {str(name): 100, "(empty)": 100}


def test_names_are_text():
    names = ["2.1", "2.10", "01", "1", "NA", 1234567890123456789, 1234567890123456788]
    report = evaluate(*binary(700), by=names * 100, holdout=0, intervals=False)
    assert {each["name"] for each in report.subgroups()} == set(map(str, names))


def test_groups_split_as_in_the_command(cli):
    (p, y), rng = binary(600), np.random.default_rng(0)
    groups, weights = rng.integers(150, size=600), rng.integers(3, size=600)
    path = table({"score": p, "label": y, "g": groups, "w": weights})
    command = cli("report", path, "--group", "g", "--weight", "w", "--methods", "platt", "--json").json["models"][0]
    report = evaluate(p, y, groups=groups, weights=weights, methods=["platt"])
    assert report.metrics("platt") == pytest.approx(command["methods"]["platt"]["metrics"])


def test_python_users_are_told_of_arguments_and_never_of_flags():
    p, y = binary(400)
    unfitted, backward = (evaluate(each, y, holdout=0) for each in (p, 1 - p))
    assert "hold out rows with holdout to see" in unfitted.verdict
    assert "kind='score'" in backward.warnings[0]
    texts = [unfitted.verdict, *backward.warnings]
    for report, advice in ((unfitted, "with holdout"), (backward, "kind=")):
        for text in (report.to_html(), json.dumps(report.to_dict(), ensure_ascii=False)):
            assert advice in text
            texts.append(text)
    for call, argument in (
        (unfitted.subgroups, "with by."),
        (unfitted.conformal, "with coverage."),
        (lambda: unfitted.bands([7]), "edges: no edge"),
        (lambda: unfitted.decision(0, 1), "cost_fp is"),
        (lambda: evaluate(p, y, holdout=1, methods=["platt"]).decision(1, 4), "with holdout between"),
    ):
        with pytest.raises(CalibrationError, match=argument) as raised:
            call()
        texts.append(str(raised.value))
    assert not [found for text in texts for found in re.findall(r"--[a-z]\S*", text) + MARK.findall(text)]
