"""Outcomes that are censored, selective or late are weighted, or left out, so that the rows stand for all."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import CensoredData, ecdf

import tui_calib
from tests.made import binary, followed, raw_metrics, scores_file, table
from tests.tui.user import opened
from tui_calib.analyses.acting.saving import acting_calibrator
from tui_calib.analyses.results import analyse
from tui_calib.data.source import Source
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study.opening import open_dataset
from tui_calib.study.outcome import SAVED
from tui_calib.views.sections.saved_actions import saved_lines

FOLLOWED = ("--follow-up", "years", "--horizon", 5, "--positive", 1)


def followed_file(name="data.csv", **options):
    risk, times, status = followed(**options)
    return table({"risk": risk, "years": times, "status": status}, name)


def test_the_risk_is_kaplan_and_meiers_with_tied_times():
    _, times, status = followed(3000, other=1e-9)
    times = np.ceil(times)
    curve = ecdf(CensoredData.right_censored(times, status == 0)).sf
    report = tui_calib.evaluate(np.full(3000, 0.3), status, follow_up=times, horizon=5, holdout=0, intervals=False)
    assert report.to_dict()["models"][0]["base_rate"] == pytest.approx(1 - curve.evaluate(5))


def test_true_risks_are_right_although_high_ones_drop_out_and_others_compete(report):
    found = report(followed_file(rows=60_000), *FOLLOWED)
    risk, times, status = followed(60_000)
    assert [raw_metrics(found)[name] for name in ("oe_ratio", "slope")] == pytest.approx([1, 1], abs=0.04)
    assert found["models"][0]["base_rate"] == pytest.approx(risk.mean(), abs=0.006)
    assert found["data"]["censored"] == np.count_nonzero((status == 0) & (times < 5))
    in_python = tui_calib.evaluate(risk, status, classes=[0, 1], follow_up=times, horizon=5, holdout=0, intervals=False)
    assert in_python.metrics("raw") == pytest.approx(raw_metrics(found))


@pytest.mark.parametrize(
    ("labels", "flags"),
    [(["1", "2", "3"], "--censored 1 --positive 2"), (["censored", "relapse", "died"], "--positive relapse")],
)
def test_any_spelling_of_the_status_gives_the_same(report, labels, flags):
    risk, times, status = followed(1500)
    file = table({"risk": risk, "years": times, "status": np.array(labels)[status]}, "spelled.csv")
    found = report(file, "--label", "status", *FOLLOWED[:4], *flags.split())
    assert raw_metrics(found) == raw_metrics(report(followed_file(rows=1500), *FOLLOWED))


def test_a_status_beside_a_time_is_asked_about(cli, answered, report):
    assert answered(followed_file("risks_5y.csv", rows=1500, other=1e-9))["data"]["censored"]
    assert "--horizon H" in cli("report", followed_file(rows=1500, other=1e-9), "--event", "status = 1").err
    assert "censored" not in report("data.csv", "--ignore", "years")["data"]
    assert "--follow-up" in cli("report", followed_file(rows=1500)).err
    p, y = binary(500)
    assert report(table({"score": p, "label": y, "time": np.arange(500)}))["data"]["rows"] == 500
    assert report(table({"score": p, "status": y, "days": np.where(y, np.arange(500) % 30, 30)}))["data"]["rows"] == 500


def test_what_follow_up_cannot_tell_is_refused(refusal):
    file = followed_file(rows=500)
    assert "were followed as far as --horizon 40" in refusal("report", file, *FOLLOWED[:3], 40, "--positive", 1)
    assert "--horizon" in refusal("report", file, "--follow-up", "years")
    assert "Which is the event" in refusal("report", file, "--label", "status", *FOLLOWED[:4])
    risk, times, status = followed(500, other=1e-9)
    assert "follow-up ended" in refusal(
        "report", table({"risk": risk, "years": times, "censored": 1 - status}), "--label", "censored", *FOLLOWED[:4]
    )


def test_the_calibrator_brings_its_horizon_to_the_gate(cli, refusal):
    cli("fit", followed_file("fit.csv"), *FOLLOWED, "--method", "platt", "--top", 0.2, "-o", "m.json")
    risk, times, status = followed(12_000, seed=1)
    year = np.arange(12_000) // 2000
    ends = 8.5 - year
    file = table({"risk": risk, "years": np.minimum(times, ends), "status": status * (times < ends), "cohort": year})
    found = cli("check", file, "--calibrator", "m.json", "--time", "cohort", "--json").json
    assert (found["passed"], [each["status"] for each in found["periods"]]) == (True, ["passed"] * 4 + ["immature"] * 2)
    assert (found["operating_point"]["share"], found["reference"]["changes"]) == (pytest.approx(0.2, abs=0.02), [])
    assert (
        cli("check", table({"risk": risk / 2, "years": times, "status": status}), "--calibrator", "m.json").status == 1
    )
    assert "risk by 5" in refusal("check", file, "--calibrator", "m.json", *FOLLOWED[:3], 3)
    assert "no column 'years'" in refusal("check", table({"risk": risk, "status": status}), "--calibrator", "m.json")
    calibrator = tui_calib.load("m.json")
    assert tui_calib.check(risk, status, follow_up=times, calibrator=calibrator)
    with pytest.raises(tui_calib.CalibrationError, match="follow_up"):
        tui_calib.check(risk, status == 1, calibrator=calibrator)


def test_sides_subgroups_and_segments_that_are_followed_unlike_do_not_bend_the_result(cli, refusal):
    (risk, times, status), site = followed(30_000, dropout=0), np.arange(30_000) % 2

    def cut_short(ends, rows=slice(None), name="data.csv"):
        columns = {"risk": risk, "years": np.minimum(times, ends), "status": status * (times < ends), "site": site}
        return table({key: each[rows] for key, each in columns.items()}, name)

    def ratio(*words):
        return raw_metrics(cli("report", *words, *FOLLOWED, "--methods", "raw", "--no-intervals", "--json").json)[
            "oe_ratio"
        ]

    ends = np.where(site, np.random.default_rng(0).uniform(0, 7, 30_000), np.inf)
    assert ratio(cut_short(ends, site == 0), "--test", cut_short(ends, site == 1, "t.csv")) == pytest.approx(
        1, abs=0.05
    )
    assert "--by site" in refusal("report", cut_short(ends), *FOLLOWED, "--segments", "site")
    assert ratio(cut_short(np.where(site, 3, np.inf)), "--by", "site") == pytest.approx(1, abs=0.05)
    cli("fit", followed_file("fit.csv"), *FOLLOWED, "--method", "platt", "-o", "m.json")
    young = cli("check", cut_short(2), "--calibrator", "m.json", "--json")
    assert (young.status, young.json["expected"]["rows"]) == (1, 30_000)


async def test_the_app_asks_for_the_horizon():
    async with opened(followed_file(rows=1500, other=1e-9)) as user:
        assert "Horizon" in await user.press("enter")
        assert "by time 5" in await user.type("5", "enter")


def selected_file(chance, name="data.csv", rows=20_000, seed=0):
    p, y = binary(rows, seed, stretch=1, centre=-1.5)
    seen = np.random.default_rng(seed + 1).random(rows) < chance(p)
    return table({"score": p, "label": np.where(seen, y.astype(str), "")}, name), p, y


@pytest.mark.parametrize("chance", [lambda p: np.where(p < 0.2, 1, 0.1), lambda p: 0.05 + 0.9 * p])
def test_labels_that_follow_the_score_stand_for_all_rows(report, chance):
    file, _, y = selected_file(chance)
    found = report(file)
    assert found["models"][0]["base_rate"] == pytest.approx(y.mean(), abs=0.015)
    assert [each["kind"] for each in found["notices"]] == ["missing_labels"]


def test_each_side_has_its_own_labelling_and_of_two_models_one_decides(cli, report):
    file, p, y = selected_file(lambda p: np.where(p < 0.2, 1, 0.1))
    found = cli("report", scores_file("all.csv", seed=7), "--test", file, "--methods", "raw", "--json").json
    assert raw_metrics(found)["brier"] == pytest.approx(np.mean((p - y) ** 2), abs=0.008)
    seen, other = (p < 0.2) | (np.arange(len(p)) % 10 == 0), np.random.default_rng(3).random(len(p))
    file = table({"a": other, "b": p, "label": np.where(seen, y.astype(str), "")})
    assert report(file, "--score", "a", "--score", "b")["models"][1]["base_rate"] == pytest.approx(y.mean(), abs=0.015)


def test_labels_that_are_missing_at_random_change_nothing(report):
    file, p, y = selected_file(lambda p: 0.4)
    seen = np.random.default_rng(1).random(len(p)) < 0.4
    found = report(file)
    assert (raw_metrics(found), found["notices"]) == (
        raw_metrics(report(table({"score": p[seen], "label": y[seen]}))),
        [],
    )


def test_a_range_without_labels_counts_in_shares_and_gets_no_promise(cli, refusal):
    file, p, _ = selected_file(lambda p: p < 0.3)
    cli("fit", file, "--top", 0.2, "--method", "platt", "--grades", "A=0.2,B", "-o", "m.json")
    assert tui_calib.load("m.json").decide(p).mean() == pytest.approx(0.2, abs=0.001)
    assert json.loads(Path("m.json").read_text())["at_fit"]["decision"][1]["share"] == pytest.approx(0.2, abs=0.001)
    again = selected_file(lambda p: p < 0.3, "again.csv", seed=5)[0]
    found = cli("check", again, "--calibrator", "m.json", "--json").json
    assert (found["passed"], found["reference"]["psi"] < 0.01, found["reference"]["changes"]) == (True, True, [])
    assert (found["operating_point"]["recall"], found["operating_point"]["at_fit"]["precision"]) == (None, None)
    assert "--prevalence" in refusal("report", file, "--prevalence", 0.2)
    model = cli("report", file, "--top", 0.2, "--methods", "platt", "--json").json["models"][0]
    point = model["operating_point"]
    assert (point["share"], point["precision"], point["recall"]) == (pytest.approx(0.2, abs=0.001), None, None)
    assert model["bands"]["bands"][0]["share"] == pytest.approx(0.1, abs=0.001)
    assert f"No labels for {np.count_nonzero(p >= 0.3):,}"[:-2] in model["verdict"]["text"]
    assert "? no labels" in cli("report", file, "--methods", "platt").out
    assert "no labels" in refusal("fit", file, "--precision", 0.2, "--method", "platt", "-o", "p.json")


def test_a_fit_leaves_out_periods_whose_labels_are_still_coming(cli, report):
    (p, y), month = binary(12_000, stretch=1, centre=-2), np.arange(12_000) // 1000 + 1
    known = (y == 1) | (month <= 9)
    file = table(
        {"month": [f"2025-{each:02}" for each in month], "score": p, "label": np.where(known, y.astype(str), "")}
    )
    assert report(file)["models"][0]["base_rate"] == pytest.approx(y[month <= 9].mean())
    assert "still coming in" in cli("fit", file, "--method", "platt", "-o", "m.json").err
    assert tui_calib.load("m.json").origin["fitted_rows"] == 9000


def test_in_python_a_missing_label_is_not_known():
    p, y = binary(20_000, stretch=1)
    labels = np.where((p < 0.5) | (np.arange(len(p)) % 10 == 0), y, np.nan)
    with pytest.warns(UserWarning, match="weighted to stand for all"):
        assert tui_calib.fit(p, labels, "platt", top=0.2).decide(p).mean() == pytest.approx(0.2, abs=0.001)


def test_drift_in_python_counts_the_rows_without_a_label_as_the_json_does():
    p, y = binary(4000, stretch=1)
    labels = np.where((p < 0.5) | (np.arange(len(p)) % 5 == 0), y, np.nan)
    report = tui_calib.evaluate(p, labels, times=["2025-01", "2025-02"] * 2000, holdout=0, intervals=False)
    assert [each["rows"] for each in report.drift()["periods"]] == [2000, 2000]
    assert report.drift() == report.to_dict()["models"][0]["drift"]


def test_an_empty_column_of_times_is_named(refusal):
    file = table({"risk": [0.2, 0.4, 0.6], "years": ["", "", ""], "status": [0, 1, 0]})
    assert "The column of --follow-up is empty" in refusal("report", file, "--follow-up", "years", "--horizon", 5)


def test_a_new_threshold_on_a_saved_calibrator_says_that_it_reaches_beyond_the_labels(cli):
    file = selected_file(lambda p: p < 0.3)[0]
    cli("fit", file, "--top", 0.3, "--method", "platt", "-o", "m.json")

    def lines(settings):
        dataset, saved = open_dataset(Source(Path(file)), Plan(Reading(), settings), Path("m.json"))
        (study,) = analyse(dataset, settings, saved).studies
        return " ".join(saved_lines(acting_calibrator(dataset, study, SAVED), study))

    changed, kept = lines(Settings(top=0.2, methods=("platt",))), lines(Settings(methods=("platt",)))
    assert "precision is not known" in changed and "acts on 20% of these rows" in changed and "anew" not in changed
    assert "precision is not known" in kept and "of these rows" not in kept
