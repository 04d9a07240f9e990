"""`check` with no limit: sound batches pass, faults that matter fail, and the decision is watched."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import precision_score, recall_score

from tests.made import ROOT, binary, classes_file, multiclass, scores_file, table
from tui_calib import check, fit


def sound(rows, seed, shift=0.0, centre=-1.0):
    """The outcomes' log-odds are `shift` above the scores'."""
    return binary(rows, seed, stretch=1, shift=-shift, centre=centre + shift)


@pytest.mark.parametrize(("rows", "shift", "passes"), [(2000, 0, True), (2000, 0.5, False), (400_000, 0.1, True)])
def test_it_fails_beyond_chance_and_by_enough_to_matter(rows, shift, passes):
    found = check(*sound(rows, 1, shift)).to_dict()
    assert (found["passed"], found["calibration"]["p_value"] < 0.001) == (passes, shift > 0)
    assert found["calibration"]["factor"] == pytest.approx(np.exp(shift), rel=0.25 if rows < 10_000 else 0.02)
    assert passes or found["calibration"]["fault"].startswith("Too low")


def test_the_noise_of_a_small_fit_is_allowed_for():
    batch, calibrators = sound(100_000, 99), [fit(*sound(150, seed), "platt") for seed in range(12)]
    assert all(check(*batch, calibrator=each) for each in calibrators)
    assert sum(not check(each.predict(batch[0]), batch[1]) for each in calibrators) >= 4


def test_what_it_says_it_would_catch_it_catches():
    factor = check(*sound(1000, 0)).to_dict()["calibration"]["detectable"]
    caught = [not check(*sound(1000, seed, np.log(factor))) for seed in range(60)]
    assert 0.75 <= np.mean(caught) < 1


def test_scores_that_were_rounded_to_zero_raise_no_alarm():
    p, y = sound(50_000, 0, centre=-6)
    assert check(p.round(2), y)


def test_classes_that_are_off_fail():
    logits, y = multiclass(6000, stretch=1, bias=0.6)
    found = check(logits, y, kind="logit").to_dict()
    assert (found["passed"], "'0' is predicted" in found["calibration"]["fault"]) == (False, True)
    assert check(*multiclass(6000, stretch=1), kind="logit")


def test_with_nothing_to_go_by_it_does_not_pass():
    p, y = sound(2000, 0)
    for result in (check(p, calibrator=fit(p, y, "platt")), check(p / 1e5, 0 * y), check(900 * p, y, kind="score")):
        assert not result and result.to_dict()["insufficient"]


def test_ties_that_move_within_a_band_are_a_change():
    level = np.arange(3000) % 3
    calibrator = fit(np.array([0.1, 0.5, 0.9])[level], np.random.default_rng(0).random(3000) < 0.1 + 0.4 * level)
    assert check(np.float32([0.1, 0.5, 0.9])[level[:300]], calibrator=calibrator, max_psi=0.01)
    for moved in ([0.02, 0.5, 0.9], [0.1, 0.2, 0.9], [0.1, 0.5, 0.99]):
        assert not check(np.array(moved)[level], calibrator=calibrator, max_psi=0.2)


@pytest.mark.parametrize("classes", [4, 300])
def test_a_new_mix_of_classes_is_a_change_and_many_classes_are_not(classes):
    calibrator, logits = fit(*multiclass(3000, classes), "temperature", kind="logit"), multiclass(600, classes, 1)[0]
    assert check(logits, calibrator=calibrator, max_psi=0.1, fail_on_change=True)
    found = check(np.sort(logits, axis=1), calibrator=calibrator, max_psi=0.2).to_dict()
    assert (found["passed"], found["reference"]["changes"]) == (False, ["classes"])
    logits, month = multiclass(12_000, classes, 2)[0], np.arange(12_000) // 500
    logits[month == 23] = np.sort(logits[month == 23], axis=1)
    assert "in '23'" in repr(check(logits, times=month, calibrator=calibrator, fail_on_change=True))


def late_file(known):
    """Twelve months. `known` gives the chance that a row's label has come, by its month and its outcome."""
    (p, y), month = sound(24_000, 3), np.arange(24_000) // 2000 + 1
    arrived = np.random.default_rng(1).random(len(y)) < known(month, y)
    return table(
        {"month": [f"2025-{each:02}" for each in month], "score": p, "label": np.where(arrived, y.astype(str), "")}
    ), y


@pytest.mark.parametrize("flags", [("--time", "month"), ()])
def test_periods_whose_events_are_late_are_immature_and_get_an_estimate(cli, flags):
    file, y = late_file(lambda month, y: np.where(y == 1, np.clip((12 - month) / 3, 0, 1), 1))
    found = cli("check", file, *flags, "--json").json
    assert [each["status"] for each in found["periods"]] == ["passed"] * 9 + ["immature"] * 3
    assert (found["passed"], found["expected"]["rows"]) == (True, 6000)
    low, high = found["periods"][-1]["expected"]["intervals"]["base_rate"]
    assert low < y[-2000:].mean() < high < low + 0.08
    assert "up to '2025-09'" in cli("check", file, *flags).out


@pytest.mark.parametrize(
    "known",
    [
        lambda month, _: 0.8,
        lambda month, _: month != 7,
        lambda month, _: month / 12,
        lambda month, _: 1 - 0.05 * (month > 2),
    ],
)
def test_labels_that_are_missing_but_not_late_leave_the_latest_periods_judged(cli, known):
    found = cli("check", late_file(known)[0], "--time", "month", "--json").json
    assert "immature" not in {each["status"] for each in found["periods"]}


def test_a_batch_in_which_no_period_is_complete_is_not_judged(cli):
    file, _ = late_file(lambda month, y: np.where(y == 1, 1, 0.6 / month))
    cli("fit", scores_file("fit.csv", stretch=1), "--method", "platt", "-o", "m.json")
    found = cli("check", file, "--calibrator", "m.json", "--json").json
    assert (found["passed"], found["failures"], found["expected"]["rows"]) == (False, [], 24_000)
    assert "No period has all" in found["insufficient"][0]
    assert "no period has all" in cli("fit", file, "-o", "n.json").err


def test_a_rare_event_that_is_late_or_doubles_in_one_period_is_seen():
    (p, y), month = sound(200_000, 0, centre=-5.5), np.arange(200_000) // 20_000
    late = np.where((month > 6) & (y == 1) & (np.arange(len(y)) % 2 == 0), np.nan, y)
    assert [each["status"] for each in check(p, late, times=month).to_dict()["periods"]].count("immature") == 3
    p[month == 9], y[month == 9] = sound(20_000, 1, shift=0.8, centre=-5.5)
    p[month < 9], y[month < 9] = sound(180_000, 2)
    assert "wrong in '9'" in repr(check(p, y, times=month, max_ece=0.05))


def test_rules_whose_errors_cancel_fail():
    def draw(seed, sign):
        shop = np.arange(20_000) % 2
        p, y = sound(20_000, seed, shift=sign * (2 * shop - 1.0))
        return p, y, {"shop": np.array(["a", "b"])[shop]}

    p, y, shops = draw(0, 1)
    calibrator = fit(p, y, segments=shops)
    assert [bool(check(*draw(1, sign)[:2], features=shops, calibrator=calibrator)) for sign in (1, -1)] == [True, False]


def test_limits_that_hold_say_if_the_default_rule_would_not():
    result = check(*sound(5000, 0, shift=1), min_auc=0.6)
    assert result and "would fail. Too low" in repr(result)


def test_the_suggested_command_takes_the_periods_that_failed(cli):
    year = np.arange(9000) // 3000 + 2018
    p, y = sound(9000, 0, shift=1.0 * (year == 2020))
    ran = cli("check", table({"year": year, "score": p, "label": y}), "--time", "year", "--where", "year > 2018")
    assert cli(*shlex.split(ran.out.splitlines()[-1])[1:], "--methods", "raw", "--json").json["data"]["rows"] == 3000


def test_the_decision_and_the_grades_are_measured_beside_the_fit():
    (p, y), (q, t) = sound(6000, 0), sound(3000, 1)
    calibrator = fit(p, y, "platt", top=0.2, grades="A=0.2,B")
    found = check(q, t, calibrator=calibrator, min_precision=0.5, min_recall=0.9).to_dict()
    point, acts = found["operating_point"], calibrator.decide(q)
    for own, labels, decided in ((point, t, acts), (point["at_fit"], y, calibrator.decide(p))):
        oracle = [decided.mean(), precision_score(labels, decided), recall_score(labels, decided)]
        assert [own[name] for name in ("share", "precision", "recall")] == pytest.approx(oracle)
    wilson = binomtest(int(t @ acts), int(acts.sum())).proportion_ci(method="wilson")
    assert point["intervals"]["precision"] == pytest.approx(list(wilson))
    assert found["failures"] == ["min_recall"]
    grade = found["grades"]["grades"][0]
    assert grade["observed"] == pytest.approx(t[calibrator.grade(q) == "A"].mean())
    assert grade["at_fit"]["observed"] == pytest.approx(y[calibrator.grade(p) == "A"].mean())


def test_a_promise_can_break_while_the_probabilities_hold():
    calibrator = fit(*sound(20_000, 0), "platt", recall=0.8)
    assert check(*sound(20_000, 1), calibrator=calibrator)
    result = check(*sound(20_000, 1, centre=-2.5), calibrator=calibrator)
    assert (result.to_dict()["failures"], "where 80% was promised" in repr(result)) == (["promise"], True)


def test_what_is_expected_comes_true_while_calibration_holds():
    calibrator, (p, y) = fit(*binary(100_000, 0), "platt", cost_fp=1, cost_fn=2), binary(100_000, 1, centre=-1)
    expected, acts = check(p, calibrator=calibrator).to_dict()["expected"], calibrator.decide(p)
    truth = {"base_rate": y.mean(), "accuracy": np.mean((calibrator.predict(p) > 0.5) == y), "share": acts.mean()}
    truth |= {"precision": precision_score(y, acts), "recall": recall_score(y, acts)}
    assert {name: expected[name] for name in truth} == pytest.approx(truth, abs=0.01)
    assert not any(expected["intervals"].values())


def test_fitted_rows_are_known_in_a_growing_folder(cli):
    def day(number):
        p, y = sound(1000, number)
        table({"day": [number] * 1000, "score": p.round(2), "label": y}, f"days/{number}.csv")

    def warned(*flags):
        found = cli("check", "days", "--calibrator", "m.json", *flags, "--json").json["warnings"]
        return " ".join(each for each in found if "was fitted on" in each)

    Path("days").mkdir()
    day(1), day(2)
    cli("fit", "days", "--where", "day = 1", "--method", "platt", "-o", "m.json")
    assert ("these very rows" in warned("--where", "day = 1"), warned("--where", "day = 2")) == (True, "")
    day(3), day(4)
    assert ("about 25%" in warned(), warned("--where", "day > 1")) == (True, "")


@pytest.mark.parametrize("name", ["v1-binary", "v2-grades"])
def test_an_older_calibrator_is_checked_and_says_what_it_lacks(cli, name):
    path = ROOT / "tests/saved" / f"{name}.json"
    column = json.loads(path.read_text())["model"]["columns"][0]
    p, y = sound(2000, 0)
    found = cli(
        "check", table({column: expit(2 * np.log(p / (1 - p))), "label": y}), "--calibrator", path, "--json"
    ).json
    assert found["calibration"] and "earlier release" in found["warnings"][-1]
    assert ("its grades" in found["warnings"][-1]) == ("grades" in name)


@pytest.mark.parametrize("make", [scores_file, classes_file])
def test_every_table_is_printed_within_80_columns(cli, make):
    cli("fit", make("fit.csv"), "--method", "temperature", "--top", "0.5", "--grades", "A=0.6,B=0.8,C", "-o", "m.json")
    ran = cli("check", make(seed=1), "--calibrator", "m.json")
    assert (ran.status, "at the fit" in ran.out, "The grades" in ran.out) == (0, True, True)
    assert max(map(len, ran.out.splitlines())) <= 80
