"""The verdict on all rows: free of the seed, honest about what it rules out, and true to the user's own split."""

import re

import numpy as np
import pytest
from scipy.special import expit, logit, softmax, xlogy

import tui_calib
from tests.made import multiclass, table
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


def test_the_gain_counts_what_the_bent_line_gains_among_classes():
    rng = np.random.default_rng(0)
    z = rng.normal(0, 2, (13_000, 5))
    z -= z.mean(axis=1, keepdims=True)
    true = np.where(z > 0, 0.75 * z, 1.9 * z)
    rows = z[:3000], (true + rng.gumbel(size=z.shape)).argmax(axis=1)[:3000]
    gain = cross_fitted_gain(Predictions(Model("z", "logit", tuple("abcde"), tuple("01234")), *rows), ("auto",))
    fits = [tui_calib.fit(*rows, method, kind="logit").predict(z) for method in ("auto", "vector")]
    raw, auto, vector = (xlogy(softmax(true, axis=1), each)[3000:].sum() for each in (softmax(z, axis=1), *fits))
    assert 1 - vector / raw < gain.low < 1 - auto / raw < gain.high


@pytest.mark.slow
def test_on_few_rows_the_interval_holds_what_the_exported_fit_gains():
    held, z = [], np.random.default_rng(0).normal(0, 1.5, 20_000)
    for seed in range(100):
        p, y = drawn(300, 1, seed)
        gain, fitted = cross_fitted_gain(Predictions(MODEL, p, y), ("platt",)), tui_calib.fit(p, y, "platt")
        before, after = (
            np.sum(xlogy(expit(z), q) + xlogy(expit(-z), 1 - q)) for q in (expit(z), fitted.predict(expit(z)))
        )
        held.append(gain.low <= 1 - after / before <= gain.high)
    assert np.mean(held) >= 0.9


def test_the_example_in_a_finding_does_not_overstate_the_fault():
    gaps = []
    for seed in range(30):
        text = judged(*drawn(300, 2, seed), holdout=0)["verdict"]["text"]
        said, happened = (float(each) / 100 for each in re.search(r"predicted at ([\d.]+)%\D+([\d.]+)%", text).groups())
        gaps.append([abs(happened - said), abs(expit(logit(said) / 2) - said)])
    shown, true = np.mean(gaps, axis=0)
    assert shown < 1.25 * true


@pytest.mark.parametrize("own_split", [False, True])
@pytest.mark.parametrize("method", ["temperature", "vector"])
def test_too_much_confidence_is_no_bias_whichever_method_is_fitted(method, own_split):
    """It also swells the share of the largest class."""
    rng = np.random.default_rng(0)
    z = rng.normal([2, 0, 0, 0], 1, (2, 2000, 4))
    rows, test = zip(3 * z, (z + rng.gumbel(size=z.shape)).argmax(axis=2), strict=True)
    verdict = judged(*rows, methods=[method], kind="logit", test=test if own_split else None)["verdict"]
    assert verdict["finding"] == "overconfident"
    assert "biased" not in verdict["text"]


def test_a_class_whose_share_is_right_is_not_called_biased():
    """A tree's votes are 0 or 1, and temperature flattens those until the largest class gets too little."""
    rng = np.random.default_rng(0)
    labels = rng.choice(4, 2000, p=[0.7, 0.1, 0.1, 0.1])
    votes = np.append(labels[:1400], rng.permutation(labels[1400:]))
    verdict = judged(np.eye(4)[votes], labels, methods=["temperature"])["verdict"]
    assert verdict["finding"] == "overconfident"
    assert "biased" not in verdict["text"]


def test_fit_counts_the_classes_that_its_own_export_changes(cli):
    """The calibration rows have a bias, and the test rows the opposite one."""
    sides = [multiclass(1500, bias=bias) for bias in (2, -2)]
    logits, labels = map(np.concatenate, zip(*sides, strict=True))
    columns = {f"logit_{k}": each for k, each in enumerate(logits.T)}
    file = table(columns | {"label": labels, "split": np.repeat(["calibration", "test"], 1500)})
    said = cli("fit", file, "--method", "vector", "--refit", "-o", "m.json").err
    changed = np.mean(tui_calib.load("m.json").predict(logits[1500:]).argmax(axis=1) != logits[1500:].argmax(axis=1))
    assert float(re.search(r"top class changes in ([\d.]+)%", said)[1]) == pytest.approx(100 * changed, rel=0.05)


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
