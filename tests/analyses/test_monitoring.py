"""`check`, drift, and a saved calibrator beside fresh fits."""

import numpy as np
import pytest
from scipy.special import expit

from tests.made import binary, classes_file, scores_file, table


def by_period(seed=0, shift=0.0, moved=0.0, size=1500, names=range(8)):
    """A steadily overconfident model. In the sixth period the outcomes `shift` and the scores have `moved`."""
    rng = np.random.default_rng(seed)
    period = np.arange(len(names)).repeat(size)
    z = rng.normal(-1, 1.3, len(period)) + moved * (period == 5)
    y = rng.logistic(size=len(z)) < z + shift * (period == 5)
    return table({"when": np.array(names)[period], "score": expit(2 * z), "label": y.astype(int)})


def changes(document):
    return {period["name"]: period["changes"] for period in document["drift"]["periods"] if period["changes"]}


@pytest.fixture
def saved(cli):
    cli("fit", by_period(seed=99), "--method", "platt", "--no-intervals", "-o", "m.json")
    return "--calibrator", "m.json"


def test_limits_set_the_exit_status(cli, saved):
    file = by_period()
    assert cli("check", file, "--max-ece", "0.03").status == 1
    assert cli("check", file, *saved, "--max-ece", "0.03", "--max-log-loss", "0.6", "--min-auc", "0.7").status == 0
    ran = cli("check", file, *saved, "--min-auc", "0.95", "--json")
    assert (ran.status, ran.json["passed"], ran.json["limits"]["min_auc"]["broken"]) == (1, False, True)
    assert ran.json["data"]["rows"] == 12_000
    assert "FAIL: --max-log-loss 0.1" in cli("check", file, "--max-log-loss", "0.1").out


@pytest.mark.parametrize(
    "limit", ["", "--max-ece 0.04", "--max-ratio 1.2", "--max-log-loss 0.56", "--min-auc 0.68", "--min-precision 0.5"]
)
def test_a_bad_period_fails_by_name_and_noise_does_not(cli, limit):
    cli("fit", by_period(seed=99), "--method", "platt", "--top", "0.2", "-o", "m.json")
    words = ("--calibrator", "m.json", "--time", "when", *limit.split())
    assert cli("check", by_period(size=100, names=range(60)), *words).status == 0
    when, score, label = np.loadtxt(by_period(), delimiter=",", skiprows=1, unpack=True)
    label[when == 5] = np.arange(1500) % 5 < (1 if "precision" in limit else 3)
    ran = cli("check", table({"when": when.astype(int), "score": score, "label": label.astype(int)}), *words, "--json")
    assert [each["name"] for each in ran.json["periods"] if each["status"] == "failed"] == ["5"]
    assert (ran.status, "in '5'" in cli("check", "data.csv", *words).out.splitlines()[0]) == (1, True)


def test_a_batch_too_small_for_its_limit_is_told(cli):
    assert (
        "too small" in cli("check", scores_file(rows=80, stretch=1), "--max-ece", "0.02", "--json").json["warnings"][0]
    )


def test_scores_are_compared_without_labels(cli, refusal, saved):
    same, moved = (table({"score": binary(stretch=2, centre=c, seed=1)[0]}, f"at{c}.csv") for c in (-1, 0))
    assert cli("check", same, *saved, "--max-psi", "0.1").status == 0
    ran = cli("check", moved, *saved, "--max-psi", "0.1", "--json")
    assert (ran.status, ran.json["reference"]["changes"]) == (1, ["scores"])
    assert "--label" in refusal("check", same, *saved, "--max-ece", "0.1")


@pytest.mark.parametrize("stored", [False, True])
def test_a_change_is_found_in_its_period_and_named(cli, saved, stored):
    flags = ["--time", "when", "--no-intervals", "--json", *(saved if stored else ())]
    assert changes(cli("check", by_period(shift=0.7), *flags).json) == {"5": ["base rate", "calibration"]}
    assert changes(cli("check", by_period(moved=0.6), *flags).json) == {"5": ["scores", "base rate"]}
    assert cli("check", by_period(shift=0.7), *flags, "--fail-on-change").status == 1


def test_steady_miscalibration_is_no_change(cli):
    """benchmarks/guarantees.py measures the rate of false alarms."""
    documents = [cli("check", by_period(seed, size=300), "--time", "when", "--json").json for seed in range(4)]
    assert sum(bool(changes(each)) for each in documents) == 0
    assert {period["calibration"]["status"] for period in documents[0]["drift"]["periods"]} == {"miscalibrated"}


@pytest.mark.parametrize(
    ("given", "periods"),
    [
        ([20240301, 20231231], ["2023-12-31", "2024-03-01"]),
        (["week 10", "week 9"], ["week 9", "week 10"]),
        (["2024-02-01 10:00:00", "2024-01-31"], ["2024-01-31", "2024-02-01"]),
        (np.arange("2024-01-01", "2024-03-15", dtype="datetime64[D]").astype(str), None),
    ],
)
def test_periods_are_in_order_of_time(cli, given, periods):
    found = [
        each["name"]
        for each in cli("check", by_period(size=5, names=given), "--time", "when", "--json").json["drift"]["periods"]
    ]
    assert found == (
        periods or [f"week of {day}" for day in np.arange("2024-01-01", "2024-03-15", 7, dtype="datetime64[D]")]
    )


def test_another_prevalence_is_warned_of(cli):
    cli("fit", scores_file(), "--prevalence", "0.03", "--method", "platt", "--no-intervals", "-o", "rare.json")
    assert (
        "add --prevalence 0.03"
        in cli("check", scores_file(seed=1), "--calibrator", "rare.json", "--json").json["warnings"][0]
    )


def test_is_it_time_to_refit(cli, saved):
    def advice(file):
        return cli("report", file, *saved, "--methods", "platt", "--json").json["models"][0]["verdict"]["advice"]

    assert advice(by_period()) == "keep"
    assert advice(scores_file(rows=6000, shift=1.5)) == "refit"


def test_text_labels_and_classes_follow_the_calibrator(cli, refusal):
    p, y = binary(3000)
    file = table({"score": p, "label": np.array(["good", "bad"])[y]})
    cli("fit", file, "--positive", "bad", "--method", "platt", "--no-intervals", "-o", "m.json")
    assert cli("check", file, "--calibrator", "m.json", "--max-ece", "0.04").status == 0
    assert "'bad'" in refusal("check", file, "--calibrator", "m.json", "--positive", "good")
    cli("fit", classes_file(), "--method", "temperature", "--no-intervals", "-o", "k.json")
    assert (
        cli("check", classes_file(seed=1), "--calibrator", "k.json", "--max-ece", "0.06", "--fail-on-change").status
        == 0
    )
