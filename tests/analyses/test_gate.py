"""Exit 0 from `check` means that it looked and found nothing."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from tests.made import ROOT, binary, multiclass, scores_file, table
from tui_calib.analyses.gate.check import Limit
from tui_calib.measures.uncertainty.change import Counts, p_value


@pytest.fixture
def saved(cli):
    cli("fit", scores_file("fit.csv", stretch=1, seed=9), "--method", "platt", "--no-intervals", "-o", "m.json")
    return "--calibrator", "m.json"


@pytest.fixture
def lacks(cli):
    """Why a batch that breaks no limit is too little to judge by."""

    def run(*words):
        ran = cli("check", *words, "--no-intervals", "--json")
        assert (ran.status, ran.json["passed"]) == (1, False)
        assert not any(limit["broken"] for limit in ran.json["limits"].values())
        return " ".join(ran.json["insufficient"])

    return run


def blanked(values, kept, cell=""):
    return [*map(str, values[:kept]), *[cell] * (len(values) - kept)]


def edit_calibrator(change):
    document = json.loads(Path("m.json").read_text())
    change(document)
    Path("m.json").write_text(json.dumps(document))


def test_the_scores_tests_see_rows_without_a_label_or_a_time(cli, saved):
    p, y = binary(1200, stretch=1)
    p[800:] = 0.99
    when = np.arange(3).repeat(400)
    alone = cli("check", table({"score": p}), *saved, "--json").json["reference"]["psi"]
    file = table({"score": p, "label": blanked(y, 800), "when": when, "gaps": blanked(when, 800)})
    for flags in ([], ["--time", "gaps"], ["--time", "when"]):
        ran = cli("check", file, *saved, "--max-psi", "0.1", *flags, "--json")
        assert (ran.status, ran.json["reference"]["psi"]) == (1, pytest.approx(alone))
        assert (ran.json["data"]["rows"], ran.json["data"]["scored_rows"]) == (800, 1200)
    for flags in (saved, ()):
        words = ("check", file, *flags, "--time", "when", "--fail-on-change")
        periods = cli(*words, "--json").json["drift"]["periods"]
        found = [(each["rows"], each["labelled_rows"], each["changes"]) for each in periods]
        assert found == [(400, 400, []), (400, 400, []), (400, 0, ["scores"])]
        assert "--fail-on-change in '2'" in cli(*words).out


def test_multiclass_rows_without_a_label_count_too(cli):
    logits, y = multiclass(600)
    columns = {f"logit_{k}": column for k, column in enumerate(logits.T)}
    cli("fit", table(columns | {"label": y}), "--method", "temperature", "-o", "k.json")
    for kept in (0, 200):
        ran = cli("check", table(columns | {"label": blanked(y, kept)}), "--calibrator", "k.json", "--json")
        assert ran.json["reference"]["psi"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("column", "cause"), [("label", "is empty"), ("other", "'label' was not found")])
def test_without_labels_the_scores_are_checked_with_a_warning(cli, saved, column, cause):
    file = table({"score": binary(500, stretch=1)[0], column: [""] * 500})
    ran = cli("check", file, *saved, "--max-psi", "0.1", "--fail-on-change", "--json")
    assert (ran.status, cause in ran.json["warnings"][0]) == (0, True)
    assert cli("check", file, *saved, "--max-ece", "0.1").status == 2


def test_a_batch_that_is_largely_dropped_does_not_pass(cli, lacks, saved):
    p, y = binary(1000, stretch=1)
    limit = (*saved, "--max-ece", "0.2")
    assert "300 of 1,000" in lacks(table({"score": blanked(p, 700), "label": y}), *limit)
    assert "300 of 1,000" in lacks(table({"score": blanked(p, 700, "7"), "label": y}), *limit, "--drop-invalid")
    assert "300 of 1,000" in lacks(table({"score": blanked(p, 700), "id": range(1000)}), *saved, "--max-psi", "0.2")
    assert "Only 400 of 1,000" in lacks(table({"score": p, "label": blanked(y, 400)}), *limit)
    assert "FAIL: too little to judge by" in cli("check", "data.csv", *limit).out
    assert "--prevalence" in lacks("data.csv", *saved, "--max-psi", "0.5", "--prevalence", "0.5")
    assert cli("check", table({"score": blanked(p, 900), "label": blanked(y, 600)}), *limit).status == 0


def test_a_period_that_lost_its_scores_does_not_pass(cli, lacks, saved):
    p, y = binary(2000, stretch=1)
    when = [f"2025-0{month}-10" for month in np.arange(1, 9).repeat(250)]
    flags = ("--time", "when", "--fail-on-change")
    for kept, cell, more in ((1750, "", saved), (1800, "", ()), (1750, "7", (*saved, "--drop-invalid"))):
        assert "1 period" in lacks(table({"score": blanked(p, kept, cell), "label": y, "when": when}), *flags, *more)
    assert "1 period" in lacks(table({"score": blanked(p, 1750), "when": when}), *flags, *saved)
    assert cli("check", table({"score": blanked(p, 1900), "label": y, "when": when}), *flags).status == 0


def test_a_dropped_line_counts_as_its_copies(cli, lacks):
    p, y = binary(500, stretch=1)
    file = table({"score": blanked(p, 499), "label": y, "n": [1] * 499 + [501]})
    assert "501 of 1,000" in lacks(file, "--count", "n", "--max-ece", "0.2")
    assert "(501) are dropped" in cli("check", file, "--count", "n", "--json").json["warnings"][0]


@pytest.mark.parametrize("limit", ["", "--fail-on-change", "--max-psi 0.2", "--max-ece 0.1"])
def test_a_column_that_looks_like_the_missing_label_is_asked_about(cli, saved, limit):
    p, y = binary(500, stretch=1)
    ran = cli("check", table({"score": p, "outcome": 1 - y}), *saved, *limit.split())
    assert (ran.status, [each[-2] for each in ran.suggested]) == (2, ["--label", "--ignore"])
    assert cli(*ran.suggested[0]).status == ("psi" not in limit)
    if "ece" not in limit:
        unlabelled = cli(*ran.suggested[1])
        assert (unlabelled.status, "only scores" in unlabelled.out.splitlines()[0]) == (not limit, True)


def test_other_columns_are_not_taken_for_the_label(cli, saved):
    p, y = binary(500, stretch=1)
    file = table({"score": p, "mobile": np.arange(500) % 2, "flagged": (p > 0.5) * 1})
    assert cli("check", file, *saved, "--max-psi", "0.2").status == 0
    smoker = binary(500, seed=3)[1] | (p > 0.8)
    cli("fit", table({"score": p, "label": y, "sick": smoker}), "--label", "label", "--method", "platt", "-o", "m.json")
    assert cli("check", table({"score": p, "sick": smoker}), *saved, "--max-psi", "0.2").status == 0


def test_missing_labels_get_one_warning(cli, saved):
    p, y = binary(900, stretch=1)
    (warning,) = cli("check", table({"score": p, "label": blanked(y, 600)}), *saved, "--json").json["warnings"]
    assert "without a usable label (300 of 900)" in warning
    both = cli("check", table({"score": blanked(p, 750), "label": blanked(y, 600)}), *saved, "--json").json["warnings"]
    assert ("(150) are dropped" in both[0], "(150 of 750)" in both[1]) == (True, True)


def test_too_few_rows_or_events_do_not_pass(cli, lacks, saved):
    for flag in ("--max-log-loss", "--max-psi"):
        assert "30 rows" in lacks(scores_file(rows=29, stretch=1), *saved, flag, "2")
        assert cli("check", scores_file(rows=30, stretch=1), *saved, flag, "2").status == 0
    p, y = binary(200, stretch=1)
    heavy = table({"score": p, "label": y, "w": [1e6] + [1] * 199})
    assert "worth of 1 row" in lacks(heavy, "--weight", "w", "--max-log-loss", "9")
    columns = ("--score", "score", "--label", "label")
    assert "3/X" in lacks(table({"score": p / 1000, "label": 0 * y}), *columns, "--max-ece", "0.002")
    assert cli("check", "data.csv", *columns, "--max-ece", "0.02").status == 0
    assert "No row has" in lacks(table({"score": p / 5, "label": 0 * y}), *columns, "--max-log-loss", "0.4")
    assert "5 rows" in lacks(table({"score": p, "label": (p == p.max()) * 1}), *columns, "--min-auc", "0.7")


def test_the_batch_does_not_choose_the_direction_of_its_own_scores(cli, lacks):
    p, y = binary(500)
    right, inverted = (table({"score": 900 * p, "label": each}, f"{at}.csv") for at, each in enumerate((y, 1 - y)))
    flags = ("--score", "score", "--label", "label", "--kind", "score")
    assert cli("check", right, *flags, "--min-auc", "0.7").status == 0
    assert "direction" in lacks(inverted, *flags, "--min-auc", "0.7")
    cli("fit", inverted, *flags, "--method", "platt", "-o", "m.json")
    statuses = [cli("check", each, "--calibrator", "m.json", "--min-auc", "0.7").status for each in (inverted, right)]
    assert statuses == [0, 1]


def test_periods_must_be_large_enough_to_compare(lacks):
    p, y = binary(400)
    for when, cause in (
        ([1] * 400, "two periods"),
        ([1] * 395 + [2] * 5, "two periods"),
        ([1] * 40 + [2] * 40 + [*range(3, 35)] * 10, "Under half"),
    ):
        assert cause in lacks(table({"score": p, "label": y, "when": when}), "--time", "when", "--fail-on-change")


def test_small_periods_do_not_hide_a_shift_of_the_whole_batch(cli, saved):
    p, y = binary(1000, stretch=1, centre=0.45)
    file = table({"score": p, "label": y, "when": np.arange(1000) // 10})
    ran = cli("check", file, *saved, "--time", "when", "--fail-on-change", "--json")
    assert not any(each["changes"] for each in ran.json["drift"]["periods"])
    assert ran.status == 1


def test_a_reference_that_cannot_show_a_change(refusal, lacks, saved):
    file = scores_file(stretch=1)
    edit_calibrator(lambda document: document["reference"].update(edges=[], rows=[900], events=[400]))
    assert "one band" in lacks(file, *saved, "--max-psi", "0.1")
    edit_calibrator(lambda document: document.update(reference=None))
    assert "no reference" in refusal("check", file, *saved, "--fail-on-change")


def test_a_prevalence_of_zero_in_the_origin_is_not_divided_by(cli, saved):
    edit_calibrator(lambda document: document["origin"].update(prevalence=0.0))
    assert cli("check", scores_file(stretch=1), *saved, "--max-ece", "0.1").status in (0, 2)


@pytest.mark.parametrize("rates", [(0.8, 0.6, 0.4, 0.2), (0.35, 0.25, 0.45, 0.95)], ids=["inverted", "bent"])
def test_outcomes_that_change_with_no_shift_or_tilt(rates):
    rows = np.full(4, 300.0)
    before = Counts(rows, rows * [0.2, 0.4, 0.6, 0.8])
    assert p_value("calibration", Counts(rows, rows * rates), before) < 1e-6
    assert p_value("calibration", before, before) == pytest.approx(1)


def test_nan_is_within_no_limit():
    assert Limit("max_ece", 0.1, math.nan).broken
    assert Limit("min_auc", 0.1, math.nan).broken


def rare_file(factor, rows=40_000):
    p, _ = binary(rows, stretch=1, centre=-6)
    y = np.random.default_rng(1).random(rows) < factor * p
    return table({"score": p, "label": y.astype(int)}), y.sum() / p.sum()


@pytest.mark.parametrize(("factor", "status"), [(1, 0), (2, 1), (0.5, 1)])
def test_max_ratio_sees_a_rare_event_double_or_halve(cli, factor, status):
    file, ratio = rare_file(factor)
    ran = cli("check", file, "--max-ratio", "1.3", "--no-intervals", "--json")
    assert (ran.status, ran.json["insufficient"]) == (status, [])
    assert ran.json["limits"]["max_ratio"] == {"limit": 1.3, "value": pytest.approx(ratio), "broken": bool(status)}


def test_max_ratio_fails_on_too_few_expected_events(lacks):
    file = table({"score": [0.01] * 1000, "label": [1] * 10 + [0] * 990})
    assert "needs 56 expected events, and the batch has 10." in lacks(file, "--max-ratio", "1.3")


def test_max_ratio_fails_where_no_event_is_expected(cli):
    file = table({"score": [0.0] * 100, "label": [1] + [0] * 99})
    words = "check", file, "--score", "score", "--label", "label", "--max-ratio", "2"
    assert cli(*words).status == cli(*words, "--json").status == 1


@pytest.mark.parametrize("limit", ["--max-ece 0.05", "--max-log-loss 0.2"])
@pytest.mark.parametrize("factor", [1, 2])
def test_a_limit_that_a_doubling_would_pass_gives_way_to_the_default_rule(cli, limit, factor):
    found = cli("check", rare_file(factor)[0], *limit.split(), "--json").json
    assert found["failures"] == ["calibration"] * (factor - 1)
    assert cli("check", "data.csv", *limit.split(), "--max-ratio", "3").status == 0


def downsampled(seed, shift=0.0):
    """All events, and one in 50 of the others."""
    p, y = binary(100_000, seed, stretch=1, shift=-shift, centre=shift - 6)
    kept = (y == 1) | (np.arange(len(y)) % 50 == 0)
    return {"score": p[kept], "label": y[kept], "ipw": np.where(y[kept], 1, 50)}


def test_downsampled_events_count_in_full_and_by_the_calibrators_own_weights(cli):
    cli("fit", table(downsampled(0), "fit.csv"), "--weight", "ipw", "--method", "raw", "--no-intervals", "-o", "m.json")
    gate = ("--calibrator", "m.json", "--fail-on-change", "--no-intervals")
    assert cli("check", table(downsampled(1)), *gate).status == 0
    assert "base rate" in cli("check", table(downsampled(1, shift=0.4)), *gate).out
    stored = json.loads(Path("m.json").read_text())["reference"]
    assert sum(stored["events"]) ** 2 / sum(stored["variances"][0]) == pytest.approx(downsampled(0)["label"].sum())


def test_weights_by_class_give_the_p_value_of_the_sampled_rows():
    sampled = np.array([[200.0, 1000], [260, 1000]])
    ours, theirs = (
        Counts(np.array([events + 100 * rest]) / 100, np.array([events]) / 100, np.array([[events / 100**2], [rest]]))
        for events, rest in sampled
    )
    oracle = chi2_contingency(sampled, correction=False, lambda_="log-likelihood").pvalue
    assert p_value("base rate", ours, theirs) == pytest.approx(oracle, rel=0.02)


def test_a_fault_in_one_of_few_groups_does_not_hide_itself(cli, lacks, saved):
    p, y = binary(3000, stretch=1)
    site = np.arange(3000) % 3
    file = table({"score": np.where(site == 0, 0.01, p), "label": y, "site": site})
    assert "The groups differ so much" in lacks(file, *saved, "--fail-on-change", "--group", "site")
    plain, grouped = (cli("check", file, *saved, "--json", *flags).json for flags in ([], ["--group", "site"]))
    assert grouped["reference"]["psi"] == plain["reference"]["psi"]


def test_what_is_left_of_a_batch_must_stand_for_it(lacks):
    p, y = binary(2000, stretch=1)
    late, limit = np.arange(2000) >= 1400, ("--max-ece", 0.2)
    file = table({"score": p, "label": y, "month": np.where(late, "", "2025-01")})
    assert "600 of 2,000 rows were dropped for a missing time" in lacks(file, *limit, "--time", "month")
    lost = np.arange(2000) < 100
    file = table({"score": np.where(lost, np.nan, p), "label": y, "w": np.where(lost, 19, 1)})
    assert "50% of the weight" in lacks(file, *limit, "--weight", "w")
    file = table({"score": p[:8].repeat(50), "label": y[:8].repeat(50), "patient": np.arange(400) // 50})
    assert "given the groups" in lacks(file, "--max-log-loss", 5, "--group", "patient")
    logits, labels = multiclass(2000, 5, stretch=1)
    file = table({f"logit_{k}": logits[labels < 2, k] for k in range(5)} | {"label": labels[labels < 2]})
    assert "No row has the label '2', '3', '4'" in lacks(file, *limit)


def test_the_verdict_speaks_of_a_saved_calibrator_where_nothing_is_fitted(cli):
    cli("fit", scores_file("fit.csv", stretch=1, shift=1), "--method", "platt", "--no-intervals", "-o", "m.json")
    for shift, advice, words in ((0, "refit", "Time to replace"), (1, "unclear", "shows no fault")):
        file = scores_file(stretch=1, shift=shift)
        verdict = cli("report", file, "--calibrator", "m.json", "--holdout", 0, "--json").json["models"][0]["verdict"]
        assert verdict["advice"] == advice
        assert words in verdict["text"]


def test_a_calibrator_that_is_off_is_not_kept_for_want_of_test_rows(cli, saved):
    for seed in range(8):
        file = scores_file(rows=300, stretch=1, shift=0.7, seed=seed)
        advice = cli("report", file, *saved, "--methods", "platt", "--json").json["models"][0]["verdict"]["advice"]
        assert advice == "refit" or cli("check", file, *saved).status == 0, seed


def test_a_sound_calibrator_is_seldom_replaced(cli, saved):
    files = (scores_file(rows=400, stretch=1, seed=seed) for seed in range(12))
    found = [cli("report", file, *saved, "--methods", "platt", "--json").json["models"][0] for file in files]
    assert sum(each["verdict"]["advice"] == "keep" for each in found) >= 10


def test_the_noise_of_a_small_fit_is_no_reason_to_replace_it(cli):
    found = []
    for seed in range(12):
        cli("fit", scores_file(rows=300, seed=seed), "--method", "platt", "--no-intervals", "-o", "m.json")
        batch = scores_file(rows=1000, seed=seed + 50), "--calibrator", "m.json", "--methods", "platt", "--json"
        found.append(cli("report", *batch).json["models"][0]["verdict"]["advice"])
    assert found.count("keep") >= 10


def test_a_calibrator_that_a_stiff_method_cannot_beat_is_not_kept(cli, saved):
    file = scores_file(rows=6000, stretch=1, shift=0.6)
    verdict = cli("report", file, *saved, "--methods", "temperature", "--json").json["models"][0]["verdict"]
    assert verdict["advice"] != "keep"


@pytest.mark.parametrize("command", [("diff", "f.json", "f.json"), ("check", "--calibrator", "f.json")])
def test_censored_rows_take_no_prevalence(cli, refusal, command):
    file = ROOT / "sample_data" / "follow_up.csv"
    cli("fit", file, "--follow-up", "years", "--horizon", 5, "--positive", 1, "--method", "platt", "-o", "f.json")
    assert "censored" in refusal(*command, file, "--prevalence", 0.05)
