"""Weights, groups and a prevalence: what rows are worth, and where a result must allow for that."""

import pickle
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, ttest_1samp
from sklearn.metrics import roc_auc_score

from benchmarks import design
from tests.made import binary, multiclass, opened_dataset, scores_file, table
from tui_calib import check, evaluate, fit
from tui_calib.data.dataset import LEFT_OUT, USED, WAITING
from tui_calib.data.design import Design
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.query.table import Table


@pytest.mark.parametrize("size", [1, 7])
def test_the_interval_of_a_mean_over_equal_groups_is_students_on_their_means(size):
    values, groups = np.random.default_rng(0).normal(size=9 * size), np.repeat(np.arange(9), size)
    expected = ttest_1samp(values.reshape(9, size).mean(axis=1), 0).confidence_interval()
    for given in [groups, None][: 1 + (size == 1)]:
        assert Design(np.zeros(9 * size, int), 2, groups=given).mean_interval(values) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("fault", design.FAULTS)
def test_false_findings_and_broken_promises_are_as_rare_as_stated(fault):
    runs = 150
    assert design.rate(design.FAULTS[fault], runs, seed=2) * runs <= binom.ppf(0.999, runs, 0.05)


def test_copies_of_one_event_are_not_five_events(cli):
    p, _ = binary(100)
    rows = {"score": p.repeat(20), "label": (p == p.max()).repeat(20) * 1, "id": np.arange(100).repeat(20)}
    assert cli("check", table(rows), "--min-auc", "0.6", "--ignore", "id").status == 0
    found = cli("check", table(rows), "--min-auc", "0.6", "--group", "id", "--json").json
    assert found["insufficient"] == ["--min-auc needs the worth of 5 rows of each of two classes."]


def test_the_gate_needs_labels_for_half_of_the_weight(cli):
    p, y = binary(2000, stretch=1)
    rows = {"score": p, "label": ["", *y[1:]], "w": [1e7, *np.ones(1999)]}
    found = cli("check", table(rows), "--weight", "w", "--max-ece", "0.1", "--json").json
    assert (found["passed"], "of the weight" in found["insufficient"][0]) == (False, True)


@pytest.mark.parametrize(("scored", "passed"), [(400, False), (3000, True)])
def test_the_gate_needs_scores_for_half_of_the_labels(cli, scored, passed):
    p, y = binary(4000, stretch=1)
    table({"id": np.arange(4000), "label": y}, "labels.csv")
    file = table({"id": np.arange(scored), "score": p[:scored]})
    assert (
        cli("check", file, "--labels", "labels.csv", "--on", "id", "--max-ece", "0.1", "--json").json["passed"]
        is passed
    )


@pytest.mark.parametrize("among", ["scores", "labels"])
def test_an_empty_part_is_named_beside_a_file_of_labels(cli, among):
    for name, values in zip(("score", "label"), binary(500), strict=True):
        Path(f"{name}s").mkdir()
        table({"id": np.arange(500), name: values}, f"{name}s/part-0.csv")
    Path(among, "part-1.csv").touch()
    found = cli("check", "scores", "--labels", "labels", "--on", "id", "--max-ece", "0.2", "--json").json
    assert "part-1.csv is empty" in " ".join(found["warnings"])


def test_a_test_file_is_weighted_to_the_prevalence_too(cli):
    flags = ("--test", scores_file("test.csv", seed=1, centre=-2), "--prevalence", "0.05", "--methods", "platt")
    bins = cli("report", scores_file(), *flags, "--json").json["models"][0]["bands"]["bands"]
    assert sum(each["share"] * each["observed"] for each in bins) == pytest.approx(0.05)
    assert sum(each["share"] for each in bins) == pytest.approx(1)


@pytest.mark.parametrize("method", ["platt", "temperature", "beta"])
def test_a_method_that_keeps_the_order_keeps_the_auc_under_folds(method):
    p, y = binary(400)
    report = evaluate(p, y, folds=10, methods=[method])
    assert report.metrics(method)["auc"] == pytest.approx(roc_auc_score(y, p))
    assert report.metrics(method)["average_precision"] == pytest.approx(report.metrics("raw")["average_precision"])


def test_every_row_keeps_its_place():
    rows = {"score": [0.1, "", 0.3, 0.4, 0.5], "label": [0, 1, "", 1, ""]}
    dataset = opened_dataset(Source(Path(table(rows))), Reading(score=("score",), label="label"))
    assert dataset.fates.tolist() == [USED, LEFT_OUT, WAITING, USED, WAITING]
    assert dataset.models[0].scores.tolist() == [0.1, 0.4]
    assert dataset.scored().scores.tolist() == [0.1, 0.3, 0.4, 0.5]


def test_check_reads_its_rows_once(cli):
    cli("fit", scores_file("fit.csv"), "--method", "platt", "-o", "m.json")
    p, y = binary(500, seed=1)
    rows = {"score": p, "label": ["", *y[1:]], "month": ["2025-01", "", *["2025-02", "2025-03"] * 249]}
    with patch.object(Table, "arrays", autospec=True, side_effect=Table.arrays) as fetch:
        found = cli("check", table(rows), "--calibrator", "m.json", "--time", "month", "--max-psi", "1", "--json").json
    assert (found["data"]["rows"], found["data"]["scored_rows"], fetch.call_count) == (498, 500, 1)


def test_an_outlying_group_of_copies_is_one_event():
    p = np.r_[binary(2000, stretch=0.2, centre=-20)[0], [0.9] * 100]
    found = check(p, p == 0.9, groups=np.r_[np.arange(2000), [-1] * 100], min_auc=0.6)
    assert "5 rows of each" in found.to_dict()["insufficient"][0]


@pytest.mark.parametrize(("groups", "rows", "centre"), [(2, 3000, 0), (4, 3000, 0), (20, 400, -9)])
def test_a_sound_batch_in_groups_that_share_nothing_passes(groups, rows, centre):
    limits = {"max_ece": 0.1} | ({} if centre else {"min_auc": 0.6, "max_ratio": 1.5})
    for seed in range(5):
        assert check(*binary(rows, seed, stretch=1, centre=centre), groups=np.arange(rows) % groups, **limits)


def test_a_strong_model_has_signal_among_few_groups():
    found = evaluate(*binary(4000), groups=np.arange(4000) % 6, methods=["platt"]).to_dict()["models"][0]
    assert found["verdict"]["advice"] == "calibrate"


def test_no_noise_floor_is_above_any_possible_ece():
    for seed in range(10):
        noise = check(*binary(12, seed), groups=np.arange(12) % 2, max_ece=0.1).to_dict()["noise_floor"]
        assert max(noise["ece"], noise["ece_95"]) <= 1


@pytest.mark.parametrize("sampled_by", ["label", "score"])
def test_a_change_that_lies_in_sampling_weights_is_seen(sampled_by):
    calibrator, (p, y) = fit(*binary(5000, stretch=1), "platt"), binary(3000, seed=1, stretch=1)
    assert check(p, y, calibrator=calibrator, fail_on_change=True)
    weights = np.where(y, 1, 10) if sampled_by == "label" else 1 / p
    assert not check(p, y, weights=weights, calibrator=calibrator, fail_on_change=True)


def test_folds_do_not_lower_a_multiclass_auc():
    changes = [
        evaluate(
            *multiclass(1000, 10, seed, stretch=1), kind="logit", folds=5, methods=["temperature"], metrics=["auc"]
        ).to_dict()["models"][0]["methods"]["temperature"]["changes"]["auc"]
        for seed in range(6)
    ]
    assert sum(each["interval"][1] < 0 for each in changes) <= 1


def test_a_calibrator_with_numpys_numbers_pickles():
    calibrator = replace(fit(*binary(300), "platt", coverage=np.float32(0.9)), threshold=np.float64(0.3))
    assert pickle.loads(pickle.dumps(calibrator)).threshold == 0.3


def hospitals(seed, count=20, rows=6000):
    """Right on average, and off in each hospital by its own amount."""
    rng = np.random.default_rng(seed)
    z, site = rng.normal(-1, 1.2, rows), np.arange(rows) % count
    y = rng.binomial(1, expit(z + rng.normal(0, 1, count)[site]))
    return {"score": expit(z / 1.18), "label": y, "site": [f"{seed}-{each}" for each in site]}


def test_the_groups_of_a_fit_do_not_excuse_a_batch_that_is_off(cli):
    cli("fit", table(hospitals(0)), "--group", "site", "--method", "platt", "-o", "m.json")
    rows = hospitals(1, count=3, rows=1500)
    assert cli("check", table(rows | {"score": rows["score"] / 4}), "--calibrator", "m.json").status == 1


def test_one_hospital_does_not_stand_for_its_kind():
    rows = hospitals(2, count=8)
    kinds = np.arange(6000) % 4
    report = evaluate(rows["score"], rows["label"], groups=rows["site"], by=kinds, methods=["platt"])
    alone = [each for each in report.subgroups() if each["rows"] == 750]
    assert alone
    assert all((each["status"], each["oe_interval"]) == ("too small", None) for each in alone)


def test_subgroups_with_no_test_rows_are_counted(cli):
    text = cli("report", table(hospitals(3, count=8)), "--group", "site", "--by", "site", "--methods", "platt").out
    assert "The test rows hold none of 4 other subgroups." in " ".join(text.split())
    assert "(one group)" not in text
