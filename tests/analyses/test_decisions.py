"""Costs, bands, subgroups, prevalence and prediction sets."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from tests.made import binary, classes_file, multiclass, scores_file, table
from tui_calib import evaluate, fit, load


def test_costs_of_one_and_four(cli):
    p, y = binary(4000, shift=1)
    file = table({"score": p, "label": y, "side": ["cal", "test"] * 2000})
    flags = [file, "--split", "side"]
    decision = cli("report", *flags, "--methods", "platt", "--cost-fp", 1, "--cost-fn", 4, "--json").json["models"][0][
        "decision"
    ]
    cli("fit", *flags, "--method", "platt", "--no-intervals", "-o", "m.json")
    assert decision["threshold"] == 0.2
    assert load("m.json").predict(decision["raw_score"]) == pytest.approx(0.2)
    costs = {}
    for name, acts in {
        "raw": p[1::2] > 0.2,
        "platt": p[1::2] > decision["raw_score"],
        "never act": p[1::2] > 1,
    }.items():
        tn, fp, fn, tp = confusion_matrix(y[1::2], acts).ravel()
        costs[name] = 1000 * np.where(y[1::2], 4 * ~acts, acts)
        assert list(decision["policies"][name].values()) == pytest.approx([tp, fp, fn, tn, costs[name].mean()])
    saved = costs["raw"] - costs["platt"]
    half = 1.96 * saved.std() / len(saved) ** 0.5
    assert decision["saving_interval"] == pytest.approx([saved.mean() - half, saved.mean() + half], abs=0.25 * half)


def test_falling_points_act_below_the_cut_and_band_in_their_own_order():
    p, y = binary(6000, stretch=1)
    report = evaluate(600 - 50 * logit(p), y, kind="score", methods=["platt"])
    decision, bands = report.decision(1, 1), report.bands([550, 650])
    assert decision["acts_below"]
    assert decision["raw_score"] == pytest.approx(600, abs=6)
    assert decision["saving_interval"][0] < decision["saving"] < decision["saving_interval"][1]
    assert [band["predicted"] for band in bands] == pytest.approx([band["observed"] for band in bands], abs=0.04)
    assert bands[0]["observed"] > 0.7 > 0.3 > bands[2]["observed"]


def test_bands_against_scipy():
    p, y = binary(1500, stretch=1, shift=0.4)
    bands = evaluate(p, y, holdout=0, intervals=False).bands([0.3, 0.6])
    tests = []
    for band, members in zip(bands, [p <= 0.3, (p > 0.3) & (p <= 0.6), p > 0.6], strict=True):
        tests.append(binomtest(int(y[members].sum()), int(members.sum()), p[members].mean(), alternative="less"))
        wilson = binomtest(tests[-1].k, tests[-1].n).proportion_ci(method="wilson")
        assert (band["rows"], band["events"]) == (tests[-1].n, tests[-1].k)
        assert (band["predicted"], band["observed_low"], band["observed_high"]) == pytest.approx(
            (p[members].mean(), *wilson)
        )
    assert min(band["p_value"] for band in bands) == pytest.approx(3 * 2 * min(test.pvalue for test in tests))


def test_deciles_export_to_csv(cli):
    cli("report", scores_file(), "--methods", "platt", "--no-intervals", "--bands-csv", "bands.csv")
    assert [row["rows"] for row in csv.DictReader(Path("bands.csv").read_text().splitlines())] == ["100"] * 10


def test_subgroups_worst_first_and_small_ones_spared():
    p, y = binary(6020, stretch=1)
    by = np.array(["fine"] * 2000 + ["off"] * 2000 + ["NA"] * 2000 + ["tiny"] * 20)
    p = expit(logit(p) + np.select([by == "off", by == "tiny"], [0.8, 4]))
    groups = evaluate(p, y, by=by, holdout=0, intervals=False).subgroups()
    assert [each["status"] for each in groups] == ["miscalibrated", "within noise", "within noise", "too small"]
    assert (groups[0]["name"], groups[0]["intercept"]) == ("off", pytest.approx(-0.8, abs=0.15))


def test_many_calibrated_subgroups_are_seldom_accused():
    """benchmarks/guarantees.py measures how seldom."""
    accused = 0
    for seed in range(3):
        groups = evaluate(
            *binary(3000, seed, stretch=1), by=np.arange(3000) % 20, holdout=0, intervals=False
        ).subgroups()
        accused += groups[0]["status"] == "miscalibrated"
    assert accused == 0


@pytest.mark.parametrize("method", ["platt", "isotonic", "auto"])
def test_a_fit_on_downsampled_rows_holds_for_the_population(method):
    p, y = binary(200_000, stretch=1, shift=np.log(10), centre=-4)
    kept = (y == 1) | (np.arange(len(y)) % 10 == 0)
    calibrator = fit(p[kept], y[kept], method=method, prevalence=y.mean())
    assert evaluate(calibrator.predict(p), y, holdout=0, intervals=False).metrics()["ece"] < 0.002
    assert calibrator.origin["prevalence"] == y.mean()


def test_the_conformal_threshold_is_the_corrected_quantile_of_rows_that_no_fit_saw():
    p, y = binary(3000)
    calibrator = fit(p, y, method="isotonic", coverage=0.9)
    assert (calibrator.origin["fitted_rows"], calibrator.sets.rows) == (2000, 1000)
    coverages = []
    for seed in range(40):
        p, y = binary(2060, seed)
        sets = fit(p[:60], y[:60], method="isotonic", coverage=0.8, seed=seed).predict_sets(p[60:])
        coverages.append(sets[np.arange(2000), y[60:]].mean())
    # 20 rows are reserved, and ties are broken: ceil(21 * 0.8) / 21 is exact. benchmarks/guarantees.py has more runs.
    assert np.mean(coverages) == pytest.approx(17 / 21, abs=0.03)


def test_coverage_for_each_class():
    sets = evaluate(
        *multiclass(24_000, bias=3),
        kind="logit",
        methods=["temperature"],
        coverage=0.9,
        per_class=True,
        intervals=False,
    ).conformal()
    assert sets["class_coverage"] == pytest.approx([0.9] * 4, abs=0.03)
    assert sets["empty"] + sets["ambiguous"] < 1 < sets["mean_size"]


def test_too_few_rows_for_the_level_is_said():
    report = evaluate(*binary(100), coverage=0.99, methods=["platt"], intervals=False)
    assert (report.conformal()["coverage"], report.conformal()["enough_rows"]) == (1, False)
    assert any("takes 99 rows" in warning for warning in report.warnings)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--cost-fp 1", "both costs"),
        ("--cost-fp 0 --cost-fn 1", "above 0"),
        ("--cost-fp nan --cost-fn 1", "finite"),
        ("--bands 0.5,0.2", "rising order"),
        ("--bands a", "numbers"),
        ("--bands 10,20", "no edge lies among"),
        ("--coverage 90", "below 1"),
        ("--coverage 0.9 --holdout 0", "calibration rows"),
        ("--prevalence 0", "above 0"),
        ("--per-class", "--coverage"),
        ("--holdout 1.5", "0 to 1"),
        ("--split-by-time", "--time"),
        ("--methods vector", "does not apply"),
        ("--metrics f1", "not a metric"),
    ],
)
def test_bad_options(refusal, flags, words):
    assert words in refusal("report", scores_file(rows=100), *flags.split())


@pytest.mark.parametrize("flags", ["--cost-fp 1 --cost-fn 2", "--bands 0.5", "--prevalence 0.1", "--methods platt"])
def test_binary_options_on_many_classes(refusal, flags):
    assert "class" in refusal("report", classes_file(rows=100), *flags.split())


def test_among_hundreds_of_subgroups_the_faulty_ones_are_found_and_the_rest_spared():
    p, y = binary(60_000, stretch=1)
    by = np.arange(len(p)) % 200
    p = expit(logit(p) + np.select([by == 7, by == 8], [2.5, 0.75]))
    groups = evaluate(p, y, by=by, holdout=0, intervals=False, metrics=["ece"]).subgroups()
    assert [each["name"] for each in groups if each["status"] == "miscalibrated"] == ["7", "8"]


@pytest.mark.parametrize(("kind", "unit"), [("probability", 1), ("percent", 100)])
def test_the_edges_of_the_bands_give_their_counts(kind, unit):
    p, y = binary(3000, stretch=12)
    scores = unit * p.astype(np.float32).astype(float)
    for band in evaluate(scores, y, kind=kind, holdout=0, intervals=False).bands(method="raw"):
        low, high = (-1 if band["above"] is None else band["above"]), band["up_to"] or np.inf
        assert band["rows"] == np.count_nonzero((scores > low) & (scores <= high))
