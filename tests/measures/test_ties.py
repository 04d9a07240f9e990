"""Floating-point rounding decides no rank, bin or top class."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from tests.made import dataset_of
from tests.measures.test_measures import measured, plain_gaps
from tui_calib import evaluate, fit
from tui_calib.calibrators.steps import Affine, Log, Softmax
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import evaluator_for


def votes(rows=1500, classes=5, voters=10):
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.full(classes, 0.3), rows)
    return rng.multinomial(voters, truth), rng.multinomial(1, truth).argmax(axis=1)


def macro_auc(y, p):
    return np.mean([roc_auc_score(y == label, column) for label, column in enumerate(p.T)])


def ece(p, y):
    gaps, mass = plain_gaps(p, y, np.ones(len(y)))
    return np.average(gaps, weights=mass)


@pytest.mark.parametrize(("kind", "unit"), [("probability", 1), ("percent", 100)])
def test_vote_shares(kind, unit):
    counts, y = votes()
    p = counts / 10
    found = measured(counts * unit / 10, y, kind=kind)
    assert found["auc"] == pytest.approx(roc_auc_score(y, p, multi_class="ovr"), abs=1e-12)
    assert found["ece"] == pytest.approx(ece(p.max(axis=1), p.argmax(axis=1) == y), abs=1e-12)
    assert found["classwise_ece"] == pytest.approx(np.mean([ece(p[:, k], y == k) for k in range(5)]), abs=1e-12)


def test_rounded_probabilities_that_miss_a_sum_of_one():
    counts, y = votes(voters=7)
    p = (counts / 7).round(2)
    assert measured(p, y)["auc"] == pytest.approx(macro_auc(y, p), abs=1e-12)


def test_logits_of_vote_shares_with_any_offset():
    counts, y = votes(voters=5)
    p = (counts + 1) / 10
    found = measured(np.log(p) + np.random.default_rng(1).normal(0, 5, (len(y), 1)), y, kind="logit")
    assert found == pytest.approx(measured(p, y), abs=1e-9)


@pytest.mark.parametrize("inverse", [0.6, 8.0])
def test_temperature_keeps_the_ties_of_rows_that_hold_the_same_shares(inverse):
    counts, y = votes()
    powers = np.maximum(counts / 10, 0.05) ** inverse
    powers /= powers.max(axis=1, keepdims=True)
    ranks = np.vectorize(lambda value: float(f"{value:.13e}"))(powers / np.sort(powers).sum(axis=1, keepdims=True))
    (rows,) = dataset_of(counts / 10, y, "probability").models
    scored = evaluator_for(rows).score((Log(0.1), Affine(inverse), Softmax()), Settings())
    assert scored.classes.auc == pytest.approx(macro_auc(y, ranks), abs=1e-6)


def test_the_top_class_survives_a_softmax_that_rounds_it_away():
    assert measured(np.eye(3) * 1e-18, [0, 1, 2], kind="logit")["accuracy"] == 1


def test_a_percentage_on_an_edge_stays_in_its_bin():
    percent, y = np.array([65, 70, 70, 75]), np.array([0, 1, 1, 0])
    assert measured(percent, y, kind="percent")["ece"] == pytest.approx(ece(percent / 100, y))
    (subgroup,) = evaluate(percent, y, kind="percent", by=["a"] * 4, counts=[3] * 4, holdout=0).subgroups()
    assert subgroup["ece"] == pytest.approx(ece(percent / 100, y))


def test_predictions_are_plain_arithmetic():
    counts, y = votes()
    p = counts / 10
    assert (fit(p, y, "raw").predict(p) == p / p.sum(axis=1, keepdims=True)).all()
    assert fit(p, y, "raw", kind="logit").predict(p) == pytest.approx(softmax(p, axis=1), rel=1e-15)
