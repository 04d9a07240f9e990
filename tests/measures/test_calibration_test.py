"""The verdict's test, and what is built on it."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, binomtest, norm
from sklearn.metrics import roc_auc_score

from tests.made import binary, multiclass, table
from tui_calib import evaluate
from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.calibration_test import calibration_test
from tui_calib.measures.uncertainty.saddlepoint import deviate


def share_found(rows, said, true, runs):
    rng, found = np.random.default_rng(rows), 0
    for _ in range(runs):
        u = rng.normal(size=rows)
        tally = Tally.from_arrays(said(u), rng.random(rows) < true(u), None)
        found += calibration_test(Forecast.of(tally, ())).p_value <= 0.05
    return found / runs


def small(u):
    return expit(-4.2 + 0.8 * u)


def verdict_of(*rows, **options):
    return evaluate(*rows, metrics=["log_loss"], **options).to_dict()["models"][0]["verdict"]


@pytest.mark.parametrize(("rows", "chance", "events"), [(200, 0.01, 7), (200, 0.05, 3), (50, 0.3, 26), (600, 0.02, 0)])
def test_the_saddlepoint_gives_the_binomial_mid_p(rows, chance, events):
    side = binom.sf(events, rows, chance) if events > rows * chance else binom.cdf(events - 1, rows, chance)
    found = deviate(events - rows * chance, np.ones(1), np.array([rows * 1.0]), np.array([chance]))
    assert found == pytest.approx(norm.isf(side + binom.pmf(events, rows, chance) / 2), abs=0.06)


@pytest.mark.parametrize(
    ("rows", "said", "true"),
    [
        (200, expit, expit),
        (2000, small, small),
        (3000, lambda u: expit(1.5 * u - 4).round(2), lambda u: expit(1.5 * u - 4)),
    ],
)
def test_false_alarms_are_few_even_where_scores_are_rounded_to_zero(rows, said, true):
    assert share_found(rows, said, true, 400) <= 0.065


@pytest.mark.parametrize(
    "true", [lambda u: small(u + 0.4 * np.sin(2.5 * u)), lambda u: small(u) * np.where(u > 2.054, 0.5, 1)]
)
def test_a_wave_and_a_halved_top_are_found_among_small_risks(true):
    assert share_found(30_000, small, true, 100) >= 0.85


def test_the_finding_does_not_depend_on_the_bins():
    rng = np.random.default_rng(1)
    u = rng.normal(size=30_000)
    rows = small(u), rng.random(len(u)) < small(u + 0.6 * np.sin(2.5 * u))
    found = [verdict_of(*rows, holdout=0, **each) for each in ({}, {"bins": 3}, {"binning": "quantile"})]
    assert found[0] == found[1] == found[2]
    assert found[0]["finding"] == "uneven"


def test_a_fault_in_a_class_that_is_never_on_top_is_found():
    rng = np.random.default_rng(2)
    u, first = rng.normal(size=30_000), expit(rng.normal(0, 1.5, 30_000))
    said, true = (
        np.column_stack([first * (1 - p), (1 - first) * (1 - p), p])
        for p in (small(u), small(u + 0.7 * np.sin(2.5 * u)))
    )
    labels = (rng.random(len(u))[:, None] > true.cumsum(axis=1)[:, :2]).sum(axis=1)
    assert verdict_of(said, labels, holdout=0)["text"].startswith("Miscalibrated in class '2'")


def test_class_columns_that_rank_worse_than_chance_are_reversed():
    logits, y = multiclass()
    found = verdict_of(-logits, y, kind="logit", methods=["auto"])
    assert (found["finding"], found["advice"]) == ("reversed", "unclear")


def test_confidence_above_accuracy_at_every_level_is_not_underconfident():
    rng = np.random.default_rng(0)
    p = rng.choice([0.7, 0.8, 0.9, 0.95], 4000)
    found = verdict_of(p, rng.random(4000) < expit(1.5 * np.log(p / (1 - p)) - 2.6), methods=["platt"])
    assert found["text"].startswith("Too high on the whole")


@pytest.mark.parametrize("flags", [{}, {"times": np.arange(6000) // 3000}])
def test_a_few_wrong_certainties_do_not_make_the_gain(flags):
    p, y = binary(6000, stretch=1)
    p[np.flatnonzero(y)[::400]] = 0
    text = verdict_of(p, y, methods=["platt", "isotonic-smooth"], **flags)["text"]
    gains = [float(each.split("%")[0].split()[-1]) for each in text.split(" (likely")[:-1] if each.endswith("%")]
    # With the log loss's own floor, the gain would be about 9%.
    assert gains and max(gains) < 3


def test_a_subgroups_ratio_has_wilsons_interval():
    p, y = binary(900)
    by = np.arange(900) % 2
    for group in evaluate(p, y, by=by, holdout=0, intervals=False).subgroups():
        own = by == int(group["name"])
        bounds = binomtest(int(y[own].sum()), 450).proportion_ci(method="wilson")
        assert [group["oe_ratio"], *group["oe_interval"]] == pytest.approx(
            np.array([y[own].mean(), *bounds]) / p[own].mean()
        )


def test_two_models_get_delongs_paired_difference_in_auc(cli):
    p, y = binary(500, stretch=1)
    worse = expit(np.log(p / (1 - p)) + np.random.default_rng(1).normal(0, 1, 500))
    file = table({"a": p, "b": worse, "label": y})
    ran = cli("report", file, "--score", "a", "--score", "b", "--holdout", 0, "--json")
    found = ran.json["comparison"]["differences"][0]["auc"]
    wins = np.subtract(*(1.0 * (each[y == 1, None] > each[y == 0]) for each in (worse, p)))
    error = np.sqrt(sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    assert found["value"] == pytest.approx(roc_auc_score(y, worse) - roc_auc_score(y, p))
    assert np.ptp(found["interval"]) / 2 == pytest.approx(1.96 * error, rel=0.02)
