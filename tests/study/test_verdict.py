"""The verdict on all rows: free of the seed, honest about what it rules out, and true to the user's own split."""

import re

import numpy as np
import pytest
from scipy.special import expit, xlogy

import tui_calib
from tests.made import table
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.study.verdict.crossfit import cross_fitted_gain

MODEL = Model("p", "probability", ("p",), ("0", "1"))


def drawn(rows, stretch, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(0, 1.5, rows)
    return expit(stretch * z), (rng.logistic(size=rows) < z).astype(np.int8)


def judged(p, y, **options):
    options = {"methods": ["platt"], "metrics": ["log_loss"], **options}
    return tui_calib.evaluate(p, y, **options).to_dict()["models"][0]


def test_the_seed_decides_nothing_and_the_text_follows_the_pick():
    models = [judged(*drawn(300, 1.6), seed=seed) for seed in range(8)]
    assert {(each["verdict"]["finding"], each["verdict"]["advice"]) for each in models} == {
        ("overconfident", "calibrate")
    }
    assert all(each["recommended"] == "platt" and "Use platt" in each["verdict"]["text"] for each in models)


def test_few_calibrated_rows_are_unclear_and_the_rows_named_settle_it():
    few = judged(*drawn(300, 1))["verdict"]
    assert (few["finding"], few["advice"]) == ("none", "unclear")
    rows = int(re.search(r"About ([\d,]+) rows", few["text"])[1].replace(",", ""))
    assert 1000 < rows < 5000
    assert judged(*drawn(2 * rows, 1))["verdict"]["advice"] == "leave"


@pytest.mark.parametrize("extra", [(), ("--group", "id"), ("--prevalence", "0.5")])
def test_only_the_users_own_split_keeps_the_verdict_to_the_test_rows(cli, extra):
    (wrong, early), (right, late) = drawn(1000, 4), drawn(1000, 1, seed=1)
    columns = {"p": np.r_[wrong, right], "label": np.r_[early, late], "id": np.arange(2000) // 2}
    file = table({**columns, "side": np.repeat(["calibration", "test"], 1000)}, "sides.csv")
    words = ("report", file, "--score", "p", "--label", "label", "--methods", "platt", "--json", *extra)
    own, drawn_split = (
        cli(*words, *split).json["models"][0]["verdict"] for split in (("--split", "side"), ("--ignore", "side"))
    )
    assert (own["finding"], drawn_split["finding"]) == ("none", "overconfident")
    assert own["text"].endswith("Judged on the test rows.")
    assert "all rows" in drawn_split["text"]


@pytest.mark.parametrize("names", [("auto",), ("temperature", "isotonic")])
def test_the_cross_fitted_gain_holds_the_true_gain(names):
    p, y = drawn(6000, 2)
    truth = expit(np.log(p / (1 - p)) / 2)
    before, after = (-np.mean(xlogy(truth, each) + xlogy(1 - truth, 1 - each)) for each in (p, truth))
    gain = cross_fitted_gain(Predictions(MODEL, p, y), names)
    assert gain.low < 1 - after / before < gain.high < gain.low + 0.05


def test_cross_fitting_does_not_flatter_isotonic():
    assert cross_fitted_gain(Predictions(MODEL, *drawn(300, 1)), ("isotonic",)).value < 0


def test_copies_in_a_group_add_no_certainty():
    p, y = drawn(500, 2)
    alone = cross_fitted_gain(Predictions(MODEL, p, y), ("platt",))
    copied = Predictions(MODEL, p.repeat(4), y.repeat(4), groups=np.arange(500).repeat(4))
    grouped = cross_fitted_gain(copied, ("platt",))
    assert grouped.high - grouped.low == pytest.approx(alone.high - alone.low, rel=0.1)


def test_the_finding_quotes_a_certain_score_as_it_was_written(cli):
    said, happened = np.arange(800) % 2, np.arange(800) % 8 < 1
    file = table({"score": said, "label": said ^ (happened | (np.arange(800) % 8 == 3))})
    found = cli("report", file, "--score", "score", "--label", "label").out
    assert re.search(r"rows predicted at (100|0)% are positive", found)


def test_periods_that_are_all_too_small_are_not_called_free_of_faults(cli):
    rng = np.random.default_rng(0)
    p = rng.random(360)
    file = table({"score": p, "label": rng.random(360) < p, "month": 202401 + np.arange(360) % 12})
    assert "every period is too small to test" in cli("report", file, "--time", "month", "--full").out
