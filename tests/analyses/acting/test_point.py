"""The operating point in the report and in Python, against scikit-learn and SciPy."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_1samp
from sklearn.metrics import confusion_matrix

import tui_calib
from tests.made import ROOT, binary, classes_file, multiclass, scores_file, table
from tui_calib.errors import CalibrationError

CELLS = ("true_negatives", "false_positives", "false_negatives", "true_positives")
QUICK = ("--methods", "platt")
P, Y = binary(2000, 1)


def evaluated(sign=1, **options):
    p, y = binary(2000)
    kind = "probability" if sign > 0 else "score"
    return tui_calib.evaluate(sign * p, y, test=(sign * P, Y), kind=kind, methods="platt", **options)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("target", [{"top": 0.1}, {"precision": 0.8}, {"recall": 0.9}, {"cost_fp": 1, "cost_fn": 4}])
def test_the_counts_are_those_of_the_calibrator_and_of_the_raw_score(target, sign):
    report = evaluated(sign, **target)
    point = report.operating_point("platt")
    acts = report.calibrator("platt").predict(sign * P) > point["threshold"]
    assert [point[cell] for cell in CELLS] == confusion_matrix(Y, acts).ravel().tolist()
    assert (acts == (sign * point["raw_score"] < P)).all()
    assert point["acts_below"] == (sign < 0)
    for name, among, counted in (("precision", acts, Y), ("recall", Y == 1, acts), ("share", Y >= 0, acts)):
        test = binomtest(int(counted[among].sum()), int(among.sum()))
        assert point[name] == pytest.approx(test.statistic)
        assert point["intervals"][name] == pytest.approx(list(test.proportion_ci(method="wilson")))


def test_the_test_rows_have_no_say():
    flipped = tui_calib.evaluate(*binary(2000), test=(P, 1 - Y), methods="platt", precision=0.8)
    assert (
        flipped.operating_point("platt")["threshold"]
        == evaluated().operating_point("platt", precision=0.8)["threshold"]
    )
    assert "fall clearly short" in flipped.to_markdown()


def test_the_current_cut_off_and_net_benefit():
    report = evaluated(cost_fp=1, cost_fn=4, current=0.5)
    point = report.operating_point("platt")
    before, after, switch = P > 0.5, point["raw_score"] < P, point["current"]["switch"]
    assert [point["current"][cell] for cell in CELLS] == confusion_matrix(Y, before).ravel().tolist()
    assert (switch["added"], switch["added_events"], switch["dropped"]) == (
        np.sum(after & ~before),
        np.sum(Y[after & ~before]),
        0,
    )
    saved = 1000 * np.subtract(*(np.where(Y, 4 * ~acts, acts) for acts in (before, after)))
    assert switch["saving_interval"] == pytest.approx(ttest_1samp(saved, 0).confidence_interval())
    benefit = np.mean(after * np.where(Y, 1, -0.25))
    assert report.decision(1, 4, "platt")["net_benefit"]["platt"] == pytest.approx(benefit)


def test_a_cut_off_is_in_the_scores_own_unit_and_may_be_zero(report):
    file = table({"score": 100 * P, "label": Y})
    for cut in (0, 50):
        point = report(file, "--kind", "percent", "--current", cut)["models"][0]["operating_point"]
        assert (point["threshold"], point["current"]["share"]) == (None, np.mean(cut < 100 * P))


def test_what_cannot_be_had_comes_with_what_can(cli):
    file = scores_file()
    point = cli("report", file, *QUICK, "--precision", 0.999, "--json").json["models"][0]["operating_point"]
    assert [point[key] for key in ("threshold", "raw_score", "share", "precision")] == [None] * 4
    nearest = point["nearest"]
    again = cli("report", file, *QUICK, "--precision", nearest["value"], "--json").json
    assert again["models"][0]["operating_point"]["threshold"] == nearest["threshold"]
    assert "99.9% precision cannot be promised" in cli("report", file, *QUICK, "--precision", 0.999).out


def test_answering_or_abstaining():
    logits, y = multiclass(3000)
    report = tui_calib.evaluate(
        logits[:2000], y[:2000], test=(logits[2000:], y[2000:]), kind="logit", methods="vector", accuracy=0.75
    )
    point, p = report.operating_point("vector"), report.calibrator("vector").predict(logits[2000:])
    answers = p.max(axis=1) > point["threshold"]
    assert (point["share"], point["raw_score"]) == (answers.mean(), None)
    assert point["precision"] == pytest.approx(np.mean((p.argmax(axis=1) == y[2000:])[answers]))


def test_under_folds_no_row_chooses_its_own_threshold():
    """29 events are just enough for the promise, so the rows outside a fold are too few."""
    point = tui_calib.evaluate(np.arange(1, 100) / 100, np.arange(99) >= 70, folds=3, methods="platt", recall=0.9)
    assert point.operating_point("platt")["threshold"] > 0
    assert point.operating_point("platt")["share"] == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--top 0.1 --recall 0.9", "two ways to set the threshold"),
        ("--precision 0.9 --cost-fp 1 --cost-fn 2", "two ways to set the threshold"),
        ("--precision 90", "a share above 0 and below 1"),
        ("--accuracy 0.9 --current 0.5", "has two"),
        ("--current 50", "from 0 to 1"),
        ("--top 0.1 --holdout 0", "chosen on calibration rows"),
    ],
)
def test_refusals(refusal, flags, words):
    assert words in refusal("report", scores_file(rows=100), *QUICK, "--no-intervals", *flags.split())


def test_refusals_for_classes_and_in_python(refusal):
    assert "give --accuracy" in refusal("report", classes_file(rows=100), "--methods", "raw", "--recall", 0.9)
    with pytest.raises(CalibrationError, match="needs a target"):
        evaluated(intervals=False).operating_point()


def test_every_key_is_documented():
    text = (ROOT / "docs/reference/json.md").read_text()
    report = evaluated(current=0.5)
    point, nearest = report.operating_point(top=0.1), report.operating_point(precision=0.999)["nearest"]
    assert [
        key for key in {*point, *nearest, *point["current"], *point["current"]["switch"]} if f"`{key}`" not in text
    ] == []


def test_fit_compares_with_the_current_cut_off_as_the_report_does(cli):
    flags = [ROOT / "sample_data/credit.csv", "--top", "0.1", "--current", "0.9"]
    said = [" ".join(text.split()) for text in (cli("fit", *flags, "-o", "m.json").err, cli("report", *flags).out)]
    fitted, reported = (re.search(r"Today you act.*? false alarms?\.", each)[0] for each in said)
    assert fitted == reported


@pytest.mark.parametrize("cut", [35, 57, 70, 83])
def test_a_percent_score_at_the_cut_off_is_not_above_it(cut):
    points = (100 * P).round()
    # The calibration rows have the same scores, and outcomes of their own.
    others = (np.random.default_rng(1).random(len(P)) < P) * 1
    report = tui_calib.evaluate(points, others, test=(points, Y), kind="percent", methods="isotonic", intervals=False)
    point = report.operating_point("isotonic", top=(points > cut).mean(), current=cut)
    assert point["current"]["share"] == pytest.approx((points > cut).mean())
    assert point["share"] == pytest.approx((points > point["raw_score"]).mean())


def test_under_folds_the_nearest_target_is_counted_in_every_fold():
    p = np.minimum(P, 0.9)
    report = tui_calib.evaluate(p, Y, folds=5, methods="platt", top=0.01, intervals=False)
    assert report.operating_point("platt")["nearest"]["share"] == pytest.approx((p == 0.9).mean(), abs=0.002)


@pytest.mark.parametrize("unit", [1, 100])
def test_fit_gives_a_cut_off_near_certainty_in_enough_digits(cli, unit):
    scores = unit * (1 - 1e-9 * (1 - P))
    kind = "percent" if unit == 100 else "probability"
    said = cli(
        "fit", table({"score": scores, "label": Y}), "--kind", kind, "--method", "platt", "--top", 0.3, "-o", "m.json"
    ).err
    cut = float(re.search(r"above about ([\d.]+)\.", said)[1])
    assert (scores > cut).mean() == pytest.approx(0.3, abs=0.03)


def test_fit_calls_a_weighted_promise_approximate(cli):
    flags = ("fit", table({"score": P, "label": Y, "w": 1 + Y}), "--method", "platt", "--recall", 0.8, "-o", "m.json")
    assert "with 95% confidence" in cli(*flags, "--ignore", "w").err
    assert "with about 95% confidence" in cli(*flags, "--weight", "w").err


@pytest.mark.parametrize("goal", [{"top": 0.1}, {"precision": 0.8}, {"accuracy": 0.8}])
def test_a_report_names_the_threshold_that_its_export_saves(goal):
    report = tui_calib.evaluate(P, Y, methods="platt", **goal)
    exported, calibrator = report.operating_point("platt")["exported"], report.calibrator("platt")
    assert (exported["rows"], exported["threshold"]) == (len(P), calibrator.threshold)
    if "accuracy" not in goal:
        assert calibrator.predict(exported["raw_score"]) == pytest.approx(calibrator.threshold)
    assert evaluated(**goal).operating_point("platt")["exported"] is None


def test_a_promise_that_needs_all_rows_is_not_just_refused(cli):
    file = table({"score": np.linspace(0.01, 0.99, 400), "label": np.arange(400) >= 320})
    said = " ".join(cli("report", file, *QUICK, "--precision", "0.95").out.split())
    assert "cannot be promised" in said
    assert "on 400 rows: it can be had, at" in said
    assert cli("fit", file, "--method", "platt", "--precision", "0.95", "-o", "m.json").status == 0
