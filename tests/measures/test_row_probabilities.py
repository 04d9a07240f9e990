"""Outcomes from probabilities that do not follow the score, against scikit-learn and normal theory."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from tests.measures.test_measures import expected
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.steps import Affine, Sigmoid, Softmax
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.measures.metrics import metric_names
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.evidence import measure_uncertainty

ROWS = 3000
DESIGNS = ["plain", "weights", "counts", "groups"]


def made(design, classes=2):
    """Rows whose logits lack a part of the truth, and the true probabilities."""
    rng = np.random.default_rng(0)
    shape = ROWS if classes == 2 else (ROWS, classes)
    z, unseen = rng.normal(-1, 1.2, shape), rng.normal(0, 0.7, shape)
    p = expit(z + unseen) if classes == 2 else softmax(z + unseen, axis=1)
    y = (rng.random(ROWS) < p).astype(np.int8) if classes == 2 else rng.multinomial(1, p).argmax(axis=1)
    extra = {
        "plain": {},
        "weights": {"weights": rng.uniform(0.2, 3, ROWS)},
        "counts": {"counts": rng.integers(1, 9, ROWS)},
        "groups": {"groups": np.arange(ROWS) // 5},
    }[design]
    if design == "groups":
        z, p, y = (each[::5].repeat(5, axis=0) for each in (z, p, y))
    return Predictions(Model("m", "logit", (), tuple("abcd"[:classes])), z, y, **extra), p


def measured(rows, p, names=(), *, chain=None):
    """The raw outcome, that of `p`, and their evidence."""
    evaluator, names = evaluator_for(rows), metric_names(rows.model, names)
    fit = Fit(chain or (Softmax() if rows.model.multiclass else Sigmoid(),))
    raw = evaluator.outcome("raw", fit, Settings(), names)
    given = evaluator.outcome_of_probabilities("given", p, fit, Settings(), names)
    return raw, given, measure_uncertainty(evaluator, [raw, given], 0)


def normal_width(rows, values):
    """Of the 95% interval of a weighted mean, by the sandwich variance."""
    deviations = (values - np.average(values, weights=rows.mass)) / rows.mass.sum()
    if rows.groups is not None:
        return 2 * 1.96 * np.linalg.norm(np.bincount(rows.groups, rows.mass * deviations))
    return 2 * 1.96 * np.sqrt(rows.design.squares @ deviations**2)


def losses(rows, p):
    return -np.log(p[np.arange(ROWS), rows.labels] if p.ndim == 2 else np.where(rows.labels, p, 1 - p))


@pytest.mark.parametrize("design", DESIGNS)
def test_binary_metrics_are_scikit_learns_and_each_has_an_interval(design):
    rows, p = made(design)
    _, given, evidence = measured(rows, p)
    wanted = expected(p, rows.labels, rows.mass)
    assert {name: given.metrics[name] for name in wanted} == pytest.approx(wanted, abs=1e-6)
    assert (given.row_probabilities() == p).all()
    assert given.output_range == (p.min(), p.max())
    for name, value in given.metrics.items():
        low, high = evidence.interval("given", name)
        assert low < value < high, name
    assert evidence.change("given", "raw", "auc").low > 0


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("design", DESIGNS)
def test_changes_are_paired(design, classes):
    rows, p = made(design, classes)
    raw, _, evidence = measured(rows, p, ["log_loss"])
    ours, theirs = losses(rows, p), losses(rows, raw.row_probabilities())
    change = evidence.change("given", "raw", "log_loss")
    assert change.value == pytest.approx(np.average(ours - theirs, weights=rows.mass))
    assert change.high - change.low == pytest.approx(normal_width(rows, ours - theirs), rel=0.12)
    assert np.ptp(evidence.interval("given", "log_loss")) == pytest.approx(normal_width(rows, ours), rel=0.12)


def test_a_tiny_change_is_not_lost_in_the_cells():
    rows, _ = made("plain")
    p = expit(rows.scores + np.random.default_rng(1).normal(0, 1e-3, ROWS))
    raw, _, evidence = measured(rows, p, ["brier"])
    change, difference = evidence.change("given", "raw", "brier"), (p - rows.labels) ** 2
    difference -= (raw.row_probabilities() - rows.labels) ** 2
    assert change.high - change.low == pytest.approx(normal_width(rows, difference), rel=0.12)


def test_a_change_of_auc_has_delongs_width():
    rows, p = made("plain")
    events = rows.labels == 1
    wins = (p[events, None] > p[~events]) * 1.0 - (rows.scores[events, None] > rows.scores[~events])
    variance = wins.mean(axis=1).var() / events.sum() + wins.mean(axis=0).var() / (~events).sum()
    change = measured(rows, p, ["auc"])[2].change("given", "raw", "auc")
    assert change.value == pytest.approx(wins.mean())
    assert change.high - change.low == pytest.approx(2 * 1.96 * variance**0.5, rel=0.12)


@pytest.mark.parametrize(("freedom", "sign"), [(1.0, 1), (0.5, -1), (0.0, 1)])
def test_a_chains_own_probabilities_get_its_results(freedom, sign):
    rows, _ = made("weights")
    p, rows = expit(rows.scores), replace(rows, scores=sign * rows.scores, freedom=freedom)
    raw, given, evidence = measured(rows, p, chain=(Affine(sign), Sigmoid()))
    sorted_once = measure_uncertainty(evaluator_for(rows), [raw], 0)
    assert given.metrics == pytest.approx(raw.metrics)
    assert evidence.noise("given").floor == pytest.approx(sorted_once.noise("raw").floor, rel=0.05)
    for name in ("log_loss", "brier", "auc", "ece", "slope", "uncertainty"):
        width = np.ptp(sorted_once.interval("raw", name))
        assert np.ptp(evidence.interval("given", name)) == pytest.approx(width, rel=0.15, abs=1e-12), name
        change = evidence.change("given", "raw", name)
        assert change.high - change.low <= 0.05 * width + 1e-12, name


def test_multiclass_metrics_are_scikit_learns_under_any_bins():
    rows, p = made("weights", 4)
    given, y, weights = measured(rows, p)[1], rows.labels, {"sample_weight": rows.mass}
    assert given.metrics["brier"] == pytest.approx(np.average(((p - np.eye(4)[y]) ** 2).sum(axis=1), weights=rows.mass))
    assert given.metrics["auc"] == pytest.approx(metrics.roc_auc_score(y, p, multi_class="ovr", **weights))
    assert given.row_probabilities() == pytest.approx(p)
    gap = np.average(p.max(axis=1) - (p.argmax(axis=1) == y), weights=rows.mass)
    assert given.rebinned(Settings(bins=1)).metrics["ece"] == pytest.approx(abs(gap))


@pytest.mark.parametrize("p", [np.full(ROWS - 1, 0.5), np.full(ROWS, np.nan), np.full(ROWS, 1.5)])
def test_what_is_not_a_probability_for_each_row_is_refused(p):
    with pytest.raises(ValueError, match="probabilit"):
        measured(made("plain")[0], p)
