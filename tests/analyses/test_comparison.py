"""Which model is better, against SciPy's paired test and scikit-learn's losses."""

from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from scipy.stats import ttest_rel
from sklearn.metrics import log_loss

from tests.made import binary, multiclass, table
from tests.tui.user import opened
from tui_calib.analyses.models.comparison import obstacle
from tui_calib.analyses.results import analyse
from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.options.settings import Settings


def three_models(rows=3000):
    """`sharp` ranks best and is badly overconfident, `twin` is nearly the same, and `blunt` is noisy and modest."""
    p, y = binary(rows, stretch=1)
    z, noise = logit(p), np.random.default_rng(1).normal(size=(2, rows))
    scores = {"blunt": 0.66 * (z + noise[0]), "sharp": 4 * z, "twin": 4 * (z + 0.02 * noise[1])}
    return {name: expit(each) for name, each in scores.items()}, y


def losses(p, y):
    return -np.log(np.where(y, p, 1 - p))


def rows_of(name, scores, y, **more):
    return Predictions(Model(name, "probability", (name,), ("0", "1")), scores, y, **more)


def test_a_model_can_lose_raw_and_win_calibrated(cli):
    scores, y = three_models()
    flags = [table(scores | {"label": y}), *(f"--score={name}" for name in scores), "--methods", "platt"]
    found = cli("report", *flags, "--json").json["comparison"]
    assert {found["best"], *found["tied"]} == {"sharp", "twin"}
    blunt = found["differences"][-1]
    assert blunt["raw"]["log_loss"]["interval"][1] < 0 < blunt["calibrated"]["log_loss"]["interval"][0]
    for text in (cli("report", *flags, "--html", "r.html").out, Path("r.html").read_text()):
        assert "beats 'blunt'. Before calibration it loses to 'blunt'." in " ".join(unescape(text).split())
    assert cli("report", *flags, "--no-intervals", "--json").json["comparison"]["tied"] is None


@pytest.mark.parametrize("settings", [Settings(holdout=0), Settings(folds=3, methods=("platt",))])
def test_differences_are_paired_on_the_shared_rows_and_allow_for_three_pairs(settings):
    scores, y = three_models(600)
    scores["blunt"][::5] = scores["sharp"][::7] = np.nan
    shared = ~np.isnan(scores["blunt"] + scores["sharp"])
    found = analyse(Dataset(tuple(rows_of(name, p, y) for name, p in scores.items())), settings).comparison
    assert found.rows == shared.sum()
    for each in found.standings[1:]:
        ours, best = (losses(scores[name], y)[shared] for name in (each.name, found.best.name))
        expected = ttest_rel(ours, best).confidence_interval(1 - 0.05 / 3)
        assert each.raw["log_loss"].interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("settings", [Settings(), Settings(folds=3), Settings(prevalence=0.1)])
def test_counted_rows_stay_paired_where_scores_are_missing(settings):
    p, y = binary(200)
    gappy, counts = np.where(np.arange(200) % 4, p, np.nan), 1 + np.arange(200) % 3
    models = rows_of("whole", p, y, counts=counts), rows_of("gappy", gappy, y, counts=counts)
    results = analyse(Dataset(models), replace(settings, methods=("platt",)))
    assert results.comparison.rows == results.studies[1].split.test.rows
    assert results.comparison.standings[1].raw["log_loss"].interval == (0, 0)


def test_copies_count_as_rows_and_a_group_as_one():
    values, y, repeated = np.random.default_rng(0).normal(size=40), np.arange(40) % 2, np.repeat(np.arange(40), 3)
    rows, copied = rows_of("a", values, y), rows_of("a", values[repeated], y[repeated])
    counted = replace(rows, counts=np.full(40, 3)).design.mean_interval(values)
    assert counted == pytest.approx(copied.design.mean_interval(values[repeated]))
    grouped = replace(copied, groups=repeated).design.mean_interval(values[repeated])
    assert grouped == pytest.approx(rows.design.mean_interval(values))
    assert replace(rows, groups=np.zeros(40, int)).design.mean_interval(values) is None


@pytest.mark.parametrize("grouped", [False, True])
def test_weighted_intervals_cover(grouped):
    rng, groups, covered = np.random.default_rng(0), np.arange(300) // 6, 0
    for _ in range(4000):
        values = rng.normal(size=300) + grouped * rng.normal(size=50)[groups]
        rows = rows_of("a", values, groups % 2, weights=rng.lognormal(size=300), groups=groups if grouped else None)
        low, high = rows.design.mean_interval(values)
        covered += low < 0 < high
    assert 0.93 <= covered / 4000 <= 0.97


def test_multiclass_models_are_compared_whatever_the_order_of_their_columns():
    logits, y = multiclass(600, 3, stretch=1)
    noisy = logits + np.random.default_rng(1).normal(0, 1.5, logits.shape)
    noisy[:50] = np.nan
    good = Predictions(Model("good", "logit", tuple("abc"), tuple("abc")), logits, y)
    poor = Predictions(Model("poor", "logit", tuple("fed"), tuple("cba")), noisy[:, ::-1], 2 - y)
    found = analyse(Dataset((poor, good)), Settings(folds=2, methods=("temperature",))).comparison
    assert (found.best.name, found.tied, found.rows) == ("good", [], 550)
    ours, best = (log_loss(y[50:], softmax(each[50:], axis=1)) for each in (noisy, logits))
    assert found.standings[1].raw["log_loss"].value == pytest.approx(ours - best)


def test_what_cannot_be_compared_says_why():
    p, y = binary(100)
    odd, even = (np.where(np.arange(100) % 2 == side, p, np.nan) for side in (0, 1))
    for models, words in [
        ((rows_of("a", p, y), rows_of("b", p, np.roll(y, 1))), "different outcomes"),
        ((rows_of("a", odd, y), rows_of("b", even, y)), "No test row"),
    ]:
        results = analyse(Dataset(models), Settings(holdout=0, no_intervals=True))
        assert results.comparison is None
        assert words in obstacle(results.studies)


async def test_the_page_behind_x():
    scores, y = three_models(1500)
    file = table(scores | {"label": y})
    async with opened(file, settings=Settings(methods=("platt",)), score=("blunt", "sharp")) as user:
        assert "'sharp' is best: it clearly beats 'blunt'" in await user.press("x")
