"""Plain words, significant digits, and the charts of subgroups, classes and periods."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.made import BINARY_METHODS, ROOT, table
from tests.tui.user import opened
from tui_calib.analyses.classes import class_bins
from tui_calib.analyses.results import analyse
from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.query.table import Table
from tui_calib.reading.reader import read
from tui_calib.text import percent_column, percents_apart
from tui_calib.views.sections import drift, subgroups
from tui_calib.views.sections.context import Context
from tui_calib.views.style import Style

SAMPLES = ROOT / "sample_data"
QUICK = Settings(methods=("temperature",), no_intervals=True)


def analysed(file, settings=QUICK, **reading):
    results = analyse(read(Table(Source(Path(file))), Reading(**reading)), settings)
    (found,) = results.models
    return found.analyses, Context(results.dataset, found.study, found.method)


@pytest.fixture
def rare():
    rng = np.random.default_rng(0)
    p = 1 / (1 + np.exp(-rng.normal(-6.9, 1.2, 40_000)))
    return table({"p": p, "label": 1 * (rng.random(len(p)) < p), "region": np.arange(len(p)) % 2}, "rare.csv")


@pytest.mark.parametrize("name", ["credit", "digits", "naive_bayes", "calibrated", "random_forest"])
def test_the_verdict_is_three_lines_in_percent(name):
    results = analyse(
        read(Table(Source(SAMPLES / f"{name}.csv")), Reading()), Settings(methods=("temperature", "isotonic"))
    )
    sentences = results.models[0].verdict.sentences
    assert len(sentences) <= 3
    assert max(map(len, sentences)) <= 80
    assert not re.search(r"ECE|AUC|log loss|T =|\d(?![\d.]*([%']| rows))", " ".join(sentences))


def test_the_gain_is_the_share_of_the_log_loss_saved(cli):
    model = cli("report", "--demo", "--methods", "platt", "--json").json["models"][0]
    raw, fitted = (model["methods"][name]["metrics"]["log_loss"] for name in ("raw", "platt"))
    gain, low, high = map(float, re.search(r"by (\S+)% \(likely (\S+)% to (\S+)%", model["verdict"]["text"]).groups())
    assert gain == pytest.approx(100 * (1 - fitted / raw), abs=0.5)
    assert 0 < low < gain < high < 100


def test_small_shares_keep_their_digits():
    shares = [0.0021, 0.00034, 0.0, None]
    assert [*map(percent_column(shares), shares)] == ["0.210%", "0.034%", "0.000%", "-"]
    assert percents_apart(0.404, 0.396) == ("40.4%", "39.6%")


def test_drift_shows_the_default_rate_going_up():
    found, context = analysed(SAMPLES / "credit.csv", time="month")
    listed = drift.breakdown(found["drift"], context)
    assert "'2025-11': 17.6% happened, 8.9% before" in listed.summary
    marker, *lines = listed.charts[listed.names.index("2025-11")].series
    happened = next(each.y for each in lines if each.name == "happened")
    assert min(happened[10:]) > 1.5 * max(happened[:10])
    assert list(marker.x) == [10, 10]


def test_subgroups_say_which_way():
    found, context = analysed(SAMPLES / "credit.csv", replace(QUICK, methods=("platt",)), by="channel")
    listed = subgroups.breakdown(found["subgroups"], context)
    assert re.search(r"'broker' \(predicted 10\.\d%, happened 16\.8%\)", listed.summary)
    assert [row[4] for row in listed.table.rows[:2]] == ["too low", "too high"]


def test_a_rare_events_subgroups_have_log_odds_bins(rare):
    found, context = analysed(rare, score=("p",), label="label", by="region")
    charts = subgroups.breakdown(found["subgroups"], replace(context, style=Style(log_odds=True))).charts
    assert [len(chart.strip) for chart in charts] == [10, 10]
    assert max(len(each.bins.rows) for each in found["subgroups"]) < 5


@pytest.mark.parametrize(("binning", "log_odds"), [("quantile", False), ("uniform", True)])
def test_a_classes_bins_follow_the_axes_and_keep_its_shares(binning, log_odds):
    _, context = analysed(SAMPLES / "digits.csv", replace(QUICK, binning=binning))
    (bins,) = class_bins(context.study, "temperature", [3], log_odds=log_odds)
    own = context.study.outcomes["temperature"].classes[3]
    assert bins.rows.max() < own.bins.rows.max() / 2
    assert np.average(bins.observed, weights=bins.mass) == pytest.approx(own.true_share)
    assert np.average(bins.predicted, weights=bins.mass) == pytest.approx(own.predicted_share)


def test_the_page_of_sets_has_the_reports_warnings(cli):
    file = table({"p": np.linspace(0.05, 0.95, 120), "label": np.arange(120) % 3 // 2}, "few.csv")
    warnings = cli("report", file, "--score", "p", "--label", "label", "--coverage", "0.99", "--json").json["warnings"]

    async def page():
        async with opened(file, (200, 50), settings=Settings(coverage=0.99), score=("p",), label="label") as user:
            return " ".join((await user.press("5")).split())

    text = asyncio.run(page())
    warnings = [each for each in warnings if not each.startswith(tuple(BINARY_METHODS))]
    assert len(warnings) >= 2
    assert [text.count(warning[:50]) for warning in warnings] == [1] * len(warnings)
