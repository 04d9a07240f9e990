"""The API's counts, times, test rows and gate give what the commands give for the same rows."""

import re
from datetime import date

import numpy as np
import pytest

import tui_calib
from tests.made import binary, multiclass, table
from tui_calib import CalibrationError, check, evaluate, fit

P, Y = binary(900)
DAYS = np.datetime64("2025-01-01") + np.arange(900) // 10
QUICK = {"methods": ["platt"], "metrics": ["ece"], "intervals": False}
FLAGS = ("--methods", "platt", "--metrics", "ece", "--no-intervals", "--json")


def test_counts_are_repeated_rows():
    counts = np.arange(900) % 3
    repeated = fit(np.repeat(P, counts), np.repeat(Y, counts), "platt")
    assert fit(P, Y, "platt", counts=counts).parameters == pytest.approx(repeated.parameters)
    with pytest.raises(CalibrationError, match="counts must be whole"):
        fit(P, Y, counts=counts / 2)


def test_times_give_the_commands_drift_and_split(cli):
    file = table({"score": P, "label": Y, "times": DAYS.astype(str)})
    (expected,) = cli("report", file, "--time", "times", "--split-by-time", *FLAGS).json["models"]
    for times in (DAYS, DAYS.astype("datetime64[ns]"), DAYS.astype(str), DAYS.astype(date).tolist()):
        report = evaluate(P, Y, times=times, split_by_time=True, **QUICK)
        assert report.drift() == expected["drift"]
        assert report.to_dict()["models"][0]["methods"] == expected["methods"]


@pytest.mark.parametrize("names", [[9, 10, 11], ["2.9", "2.10", "2.11"], ["2024-Q4", "2025-Q1", "2025-Q2"]])
def test_periods_are_in_order_of_time(names):
    periods = evaluate(P, Y, times=names[::-1] * 300, **QUICK).drift()["periods"]
    assert [each["name"] for each in periods] == [str(name) for name in names]


def test_the_test_rows_are_measured_by_a_fit_to_all_others():
    weights = np.arange(900) % 3
    test = {"scores": P[600:], "labels": Y[600:].astype(float), "weights": weights[600:]}
    report = evaluate(P[:600], Y[:600], weights=weights[:600], test=test, **QUICK | {"metrics": ["brier"]})
    errors = (fit(P[:600], Y[:600], "platt", weights=weights[:600]).predict(P[600:]) - Y[600:]) ** 2
    assert report.metrics("platt")["brier"] == pytest.approx(np.average(errors, weights=weights[600:]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"test": (P, Y), "folds": 5}, "two ways to split"),
        ({"test": (P, Y), "weights": P}, "'weights'"),
        ({"test": (P, Y[1:])}, "In test: labels"),
        ({"test": P}, "a pair"),
        ({"test": (np.c_[1 - P, P], Y)}, "same columns"),
        ({"times": [None, *DAYS[1:].astype(date)]}, "times hold a missing value"),
        ({"times": np.where(Y, DAYS, np.datetime64("NaT", "D"))}, "times hold a missing value"),
        ({"times": ["2025-02-30"] * 900}, "no time"),
        ({"use_names": True}, "with a name"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(CalibrationError, match=message):
        evaluate(P, Y, **arguments)


@pytest.mark.parametrize("labelled", [900, 600, 300])
def test_the_gate_is_the_commands(cli, labelled):
    calibrator, labels = fit(*binary(3000, seed=1), "platt"), [*Y[:labelled], *[None] * (900 - labelled)]
    tui_calib.save(calibrator, "m.json")
    counts = np.arange(900) % 3
    cells = ["" if each is None else each for each in labels]
    file = table({"score": P, "label": cells, "times": DAYS.astype(str), "k": counts})
    flags = ("--calibrator", "m.json", "--time", "times", "--count", "k", "--max-ece", 0.1, "--max-psi", 0.2, "--json")
    expected = cli("check", file, *flags).json
    result = check(P, labels, calibrator=calibrator, times=DAYS, counts=counts, max_ece=0.1, max_psi=0.2)
    assert bool(result) == result.passed == expected["passed"]
    assert ("immature" in {each["status"] for each in expected["periods"]}) == (labelled < 900)
    for key in ("metrics", "limits", "reference", "drift"):
        assert result.to_dict()[key] == expected[key]


def test_the_gate_fails_closed():
    calibrator = fit(P, np.array(["stay", "go"])[Y], "platt", classes=["stay", "go"])
    few = check(P[:10], Y[:10], max_ece=1)
    assert not few and "too little to judge by" in repr(few) and few.to_markdown().startswith("## FAIL")
    assert check(P, calibrator=calibrator, max_psi=0.1) and not check(P**3, calibrator=calibrator, max_psi=0.1)
    for scores, labels, arguments, message in (
        (P, Y, {"min_recall": 0.5}, "saved decision"),
        (P, [None] * 900, {}, "needs labels"),
        (np.where(Y, P, np.nan), Y, {}, "nan|missing|NaN"),
        (P, Y, {"calibrator": calibrator, "kind": "logit"}, "fitted on the kind"),
        (P, np.array(["stay", "go"])[Y], {"calibrator": calibrator, "classes": ["go", "stay"]}, "in order"),
        (*multiclass(90), {"calibrator": fit(P, Y, "platt", kind="logit")}, "1 column"),
    ):
        with pytest.raises(CalibrationError, match=message):
            check(scores, labels, **{"max_ece": 0.5} | arguments)


def test_the_bins_are_those_of_the_ece():
    report = evaluate(P, Y, holdout=0, metrics=["ece"])
    for each in report.bins():
        inside = (each["lower"] < P) & (each["upper"] >= P)
        assert (each["rows"], each["observed"]) == (inside.sum(), pytest.approx(Y[inside].mean()))
        assert each["interval"][0] <= each["observed"] <= each["interval"][1]
    gaps = sum(each["rows"] * abs(each["observed"] - each["predicted"]) for each in report.bins())
    assert gaps / 900 == pytest.approx(report.metrics()["ece"])


def test_a_report_shows_itself_and_styles_nothing_else():
    report = evaluate(P, Y, by=["<script>", "b"] * 450, **QUICK)
    html = report._repr_html_()
    (style,) = re.findall(r"<style>(.*)</style>", html, re.DOTALL)
    selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", style) for each in rule.split(",")]
    assert len(selectors) > 20 and all(each.startswith("div.tui-calib") for each in selectors)
    assert "<svg" in html and "&lt;script&gt;" in html and not re.search("<(script|html|body)", html)
    assert "450 test rows" in repr(report) and "| platt" in report.to_markdown().replace("*", "")


@pytest.mark.parametrize("log_odds", [False, True])
def test_plot_draws_the_bins_in_probabilities(log_odds):
    ax = pytest.importorskip("matplotlib.figure").Figure().add_subplot()
    report = evaluate(P, Y, holdout=0, metrics=["ece"], binning="quantile")
    assert report.plot(ax, log_odds=log_odds) is ax
    (marks,) = (line for line in ax.lines if line.get_marker() == "o")
    bins = [each for each in report.bins(log_odds=log_odds) if 0 < each["observed"] < 1 or not log_odds]
    assert marks.get_xydata().tolist() == [[each["predicted"], each["observed"]] for each in bins]
    assert ax.get_xscale() == ("logit" if log_odds else "linear")


def test_a_masked_value_is_a_missing_one():
    p, y = binary(200)
    first = np.arange(200) == 0
    assert fit(p, np.ma.array(y, mask=first), "platt").origin["fitted_rows"] == 199
    assert np.array_equal(np.isnan(fit(p, y, "platt").predict(np.ma.array(p, mask=first))), first)
