"""Metrics against scikit-learn, SciPy and their definitions."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax
from scipy.stats import norm
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from tests.made import BINARY_METHODS, binary, multiclass, table
from tui_calib import evaluate, load


def measured(p, y, **options):
    return evaluate(p, y, holdout=0, intervals=False, **options).metrics()


def plain_gaps(p, y, w, bins=10):
    slot = np.array([max(-(-Fraction(str(value)) * bins // 1), 1) for value in p])
    return np.array(
        [(abs(np.average((y - p)[slot == k], weights=w[slot == k])), w[slot == k].sum()) for k in set(slot)]
    ).T


def expected(p, y, w):
    gaps, mass = plain_gaps(p, y, w)
    brier, base = metrics.brier_score_loss(y, p, sample_weight=w), np.average(y, weights=w)
    best = np.average(
        (IsotonicRegression().fit_transform(np.unique(p, return_inverse=True)[1], y, sample_weight=w) - y) ** 2,
        weights=w,
    )
    inner = (p > 0) & (p < 1)
    z = logit(p[inner])
    return {
        "ece": np.average(gaps, weights=mass),
        "mce": gaps.max(),
        "auc": metrics.roc_auc_score(y, p, sample_weight=w),
        "log_loss": metrics.log_loss(y, p, sample_weight=w),
        "brier": brier,
        "accuracy": metrics.accuracy_score(y, p > 0.5, sample_weight=w),
        "miscalibration": brier - best,
        "discrimination": base * (1 - base) - best,
        "uncertainty": base * (1 - base),
        "oe_ratio": (w @ y) / (w @ p),
        "scaled_brier": 1 - brier / metrics.brier_score_loss(y, np.full(len(y), base), sample_weight=w),
        "average_precision": metrics.average_precision_score(y, p, sample_weight=w),
        "slope": LogisticRegression(C=np.inf, tol=1e-12).fit(z[:, None], y[inner], w[inner]).coef_[0, 0],
        "intercept": brentq(lambda b: w[inner] @ (y[inner] - expit(z + b)), -9, 9),
    }


@pytest.mark.parametrize(
    ("rows", "digits", "weighted"), [(500, 1, False), (500, 2, True), (9000, 12, False), (9000, 12, True)]
)
def test_binary_metrics(rows, digits, weighted):
    p, y = binary(rows, shift=0.4)
    p, w = p.round(digits), np.random.default_rng(1).exponential(size=rows) if weighted else np.ones(rows)
    wanted, found = expected(p, y, w), measured(p, y, weights=w if weighted else None)
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("method", BINARY_METHODS)
def test_reported_metrics_are_those_of_the_exported_calibrator_on_the_test_rows(cli, method):
    p, y = binary(1200)
    file = table({"score": p, "label": y, "side": ["cal"] * 600 + ["test"] * 600})
    found = cli("report", file, "--split", "side", "--no-intervals", "--json").json["models"][0]["methods"][method]
    cli("fit", file, "--split", "side", "--method", method, "-o", "m.json")
    wanted = expected(load("m.json").predict(p[600:]), y[600:], np.ones(600))
    assert {name: found["metrics"][name] for name in wanted} == pytest.approx(wanted, abs=1e-6)


def test_rows_across_many_chunks():
    p, y = binary(400_000)
    found = measured(logit(p), y, kind="logit")
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, p), abs=1e-9)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p), abs=1e-9)


def test_equal_mass_bins():
    p, y = binary(1000)
    order = np.argsort(p)
    assert measured(p, y)["adaptive_ece"] == pytest.approx(np.abs((y - p)[order].reshape(10, -1).mean(axis=1)).mean())
    assert measured(p, y, binning="quantile")["ece"] == measured(p, y)["adaptive_ece"]
    assert measured([0.4] * 6, [1, 1, 1, 0, 0, 0])["adaptive_ece"] == pytest.approx(0.1)


@pytest.mark.parametrize("stretch", [1, 3])
def test_smooth_ece_is_the_fixed_point_of_the_reflected_kernel(stretch):
    p, y = binary(400, stretch=stretch)
    grid = (np.arange(2000)[:, None] + 0.5) / 2000

    def error(width):
        return np.abs(sum(norm.pdf(grid, image, width) for image in (p, -p, 2 - p)) @ (y - p)).mean() / len(p)

    assert measured(p, y)["smooth_ece"] == pytest.approx(
        brentq(lambda width: error(width) - width, 0.005, 0.5), abs=2e-5
    )


def test_undefined_values_are_none():
    assert measured([0.2, 0.9], [1, 1])["auc"] is None
    assert measured([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])["slope"] is None
    assert measured([0.0, 1.0], [0, 1])["intercept"] is None


def test_saturated_logits_keep_their_ranks():
    assert measured([60, 70, 80, 90], [0, 1, 0, 1], kind="logit")["auc"] == 0.75


def test_a_certain_miss_is_floored_and_counted():
    raw = evaluate([0.0, 1.0], [1, 1], holdout=0).to_dict()["models"][0]["methods"]["raw"]
    assert raw["metrics"]["log_loss"] == pytest.approx(-np.log(np.finfo(float).eps) / 2)
    assert (raw["floored_rows"], raw["certain_rows"]) == (1, 2)


@pytest.mark.parametrize("weighted", [False, True])
def test_multiclass_metrics(weighted):
    logits, y = multiclass(600, 20)
    p, w = (
        softmax(logits.round(0), axis=1),
        np.random.default_rng(1).exponential(size=600) if weighted else np.ones(600),
    )

    def ece(p, y):
        gaps, mass = plain_gaps(p, y, w)
        return np.average(gaps, weights=mass)

    found = measured(logits.round(0), y, kind="logit", weights=w if weighted else None)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p, sample_weight=w))
    assert found["brier"] == pytest.approx(metrics.mean_squared_error(np.eye(20)[y], p, sample_weight=w) * 20)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, p, sample_weight=w, multi_class="ovr"), abs=1e-5)
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(y, p.argmax(axis=1), sample_weight=w))
    assert found["ece"] == pytest.approx(ece(p.max(axis=1), p.argmax(axis=1) == y))
    assert found["classwise_ece"] == pytest.approx(np.mean([ece(p[:, k], y == k) for k in range(20)]))
