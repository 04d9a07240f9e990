"""Scores with no signal are called so; weak, curved and untestable ones are not."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.made import dataset_of, table
from tui_calib import evaluate
from tui_calib.measures.uncertainty.signal import signal


def verdict_of(*arrays, **options):
    return evaluate(*arrays, **options).to_dict()["models"][0]["verdict"]


def signal_of(scores, labels, weights=None, groups=None):
    return signal(dataset_of(scores, labels, "logit", weights=weights, groups=groups).models[0])


@pytest.mark.parametrize("options", [{}, {"holdout": 0}, {"kind": "score"}, {"kind": "logit"}, {"prevalence": 0.01}])
@pytest.mark.parametrize("constant", [False, True])
def test_random_and_constant_scores(options, constant):
    rng = np.random.default_rng(0)
    p, y = rng.random(3000), rng.random(3000) < 0.3
    verdict = verdict_of(np.full(3000, 0.3) if constant else p, y, methods=["platt"], **options)
    assert (verdict["finding"], verdict["advice"]) == ("no_signal", "unclear")
    assert "Use " not in verdict["text"]


def test_random_classes_and_random_confidence(cli):
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=2000)
    assert verdict_of(rng.dirichlet(np.ones(4), 2000), y, holdout=0)["finding"] == "no_signal"
    predicted = np.where(rng.random(2000) < 0.6, y, (y + 1) % 4)
    path = table({"confidence": rng.uniform(0.3, 1, 2000), "predicted": predicted, "label": y})
    report = cli("report", path, "--score", "confidence", "--predicted", "predicted", "--label", "label", "--json")
    assert "right predictions from wrong" in report.json["models"][0]["verdict"]["text"]


def test_a_small_file_is_neither_called_signal_free_nor_sent_to_calibrate():
    rng = np.random.default_rng(0)
    verdict = verdict_of(rng.random(300), rng.random(300) < 0.3)
    assert (verdict["finding"] == "no_signal", verdict["advice"]) == (False, "unclear")
    assert verdict["text"].startswith("These rows cannot tell whether")


@pytest.mark.parametrize(
    "rate", [lambda p: 0.2 + (p - 0.5) ** 2, lambda p: 0.3 + 0.1 * np.cos(6 * np.pi * p)], ids=["U", "wave"]
)
def test_a_relation_without_a_direction_is_a_signal(rate):
    rng = np.random.default_rng(0)
    p = rng.random(4000)
    assert signal_of(p, rng.random(4000) < rate(p)).kind == "shape"


@pytest.mark.parametrize("rows", [1000, 150_000])
def test_the_auc_is_scikit_learns(rows):
    rng = np.random.default_rng(0)
    z, w = rng.normal(size=rows).round(1), rng.random(rows)
    y = rng.random(rows) < expit(z - 2)
    assert signal_of(z, y, w).auc == pytest.approx(
        roc_auc_score(y, z, sample_weight=w), abs=0.003 * (rows > 1e5) + 1e-9
    )


def test_false_rates():
    rng = np.random.default_rng(0)
    weak, clustered = [], []
    for _ in range(20):
        y = rng.integers(2, size=1500)
        weak.append(signal_of(rng.normal(size=1500) + 0.178 * y, y).kind)  # An AUC of 0.55.
        groups = np.arange(1500) // 10
        clustered.append(signal_of(rng.normal(size=150)[groups], y[groups], groups=groups).kind)
    assert weak.count("absent") <= 3  # benchmarks/false_rates.py measures both rates.
    assert clustered.count("trend") + clustered.count("shape") <= 2
