"""The search for segments, and the method that repairs them, on rows with a planted fault."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from tui_calib.analyses.acting.costs import COSTS
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.segments.columns import round_edges
from tui_calib.calibrators.segments.search import LEAST_ROWS, candidates
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Between, Categories, Missing, Numbers, OneOf, matches
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study.curves import mapping
from tui_calib.study.split import Split, splits
from tui_calib.study.stages import run
from tui_calib.study.verdict.advice import verdict

APP_IN_C = (OneOf("country", ("C",)), OneOf("channel", ("app",)))
MODEL = Model("p", "probability", ("p",), ("0", "1"))


def planted(condition=APP_IN_C, shift=1.5, count=8000, *, named=True, seed=0):
    rng = np.random.default_rng(seed)
    ages = np.where(rng.random(count) < 0.1, np.nan, rng.integers(18, 90, count))
    features = {
        "country": Categories(tuple("ABCDE"), rng.integers(-1, 5, count), named),
        "channel": Categories(("app", "web"), rng.integers(2, size=count), named),
        "age": Numbers(ages, named),
    }
    z = rng.normal(-1, 1, count)
    labels = rng.random(count) < expit(z + shift * matches(condition, features))
    return Predictions(MODEL, expit(z), labels.astype(np.int8), features=features)


def study_of(rows, **settings):
    first = np.arange(len(rows)) % 2 == 0
    return run(Split(Plan(Reading(), Settings(**settings)), rows, rows.take(first), rows.take(~first)))


def leads(rows):
    p = rows.scores
    return candidates(rows.features, rows.labels - p, p * (1 - p), rows.copies, 10)


@pytest.mark.parametrize(
    "condition",
    [
        APP_IN_C,
        (OneOf("country", ("B", "E")),),
        (OneOf("channel", ("web",)), Between("age", 60.0, None)),
        (Between("age", 30.0, 50.0),),
        (Missing("age", numeric=True),),
        (Missing("country", numeric=False), OneOf("channel", ("app",))),
    ],
)
def test_the_planted_condition_leads(condition):
    rows = planted(condition)
    found = leads(rows)
    assert found[0] == condition
    assert all(matches(each, rows.features).sum() >= LEAST_ROWS for each in found)


def test_columns_that_say_nothing_give_no_condition():
    features = {
        "blank": Numbers(np.full(200, np.nan)),
        "same": Numbers(np.ones(200)),
        "empty": Categories((), np.full(200, -1)),
        "id": Categories(tuple(map(str, range(200))), np.arange(200)),
    }
    assert leads(replace(planted(count=200), features=features)) == []


def test_edges_are_round_and_part_the_values_at_any_scale():
    assert round_edges(np.array([0.0, 1.0, np.nan])) == [0.0]
    assert round_edges(np.array([-7.3, 0.234, 0.31, 1234.5])) == [0.0, 0.3, 1000.0]
    for scale in (1e-320, 1e-9, 1.0, 1e300):
        values = np.random.default_rng(0).normal(size=1000) * scale
        assert np.bincount(np.searchsorted(round_edges(values), values)).max() < 110


def test_the_rule_has_the_planted_shift():
    fit = Fitter(planted(), 0).fit("segments")
    assert fit.rules[0].condition == APP_IN_C
    assert fit.rules[0].shift == pytest.approx(1.5, abs=0.25)
    assert len(fit.rules) <= 3
    assert "ranking" in fit.note


def test_a_sampled_class_leaves_the_level_right(monkeypatch):
    monkeypatch.setattr("tui_calib.calibrators.segments.repair._MOST_ROWS_PER_CLASS", 5000)
    rows = planted(count=20_000)
    fit = Fitter(rows, 0).fit("segments")
    assert fit.rules[0].condition == APP_IN_C
    assert fit.probabilities(rows).mean() == pytest.approx(rows.labels.mean(), abs=0.01)


def test_without_a_fault_it_is_auto_and_not_recommended():
    study = study_of(planted(shift=0), methods=("auto", "segments"), no_intervals=True)
    assert study.outcomes["segments"].metrics == study.outcomes["auto"].metrics
    assert study.recommended != "segments"
    assert study.maps_scores("segments")


def test_the_unit_of_the_weights_does_not_matter():
    rows = planted(count=6000)
    weights = np.random.default_rng(1).uniform(1, 3, len(rows))
    light, heavy = (Fitter(replace(rows, weights=weights * unit), 0).fit("segments") for unit in (1, 1024))
    assert light.rules == heavy.rules != ()


def test_copies_within_a_group_are_no_evidence():
    rows, at = planted(shift=0, count=600), np.repeat(np.arange(600), 10)
    features = {"country": Categories(tuple("ABCDE"), rows.features["country"].codes[at], named=True)}
    features["age"] = Numbers(rows.features["age"].values[at], named=True)
    copied = Predictions(MODEL, rows.scores[at], rows.labels[at], features=features)
    assert Fitter(copied, 0).fit("segments").rules
    assert not Fitter(replace(copied, groups=at), 0).fit("segments").rules


def test_it_is_measured_recommended_and_has_no_raw_cut_off():
    study = study_of(planted(), methods=("auto", "segments"), cost_fp=1, cost_fn=3)
    outcome, test = study.outcomes["segments"], study.split.test
    assert outcome.metrics["log_loss"] == pytest.approx(log_loss(test.labels, outcome.fit.probabilities(test)))
    assert (study.recommended, verdict(study).advice) == ("segments", "calibrate")
    assert "Use segments" in verdict(study).text
    assert COSTS.run(study, "segments").raw_score is None
    assert len(mapping(study, "segments")[0]) == 20


def test_its_mapping_needs_no_test_rows():
    rows = planted(count=3000)
    study = run(*splits(Dataset((rows,)), Settings(holdout=1, methods=("segments",))))
    assert mapping(study, "segments")[1].mean() == pytest.approx(rows.labels.mean(), abs=0.01)


def test_under_folds_counted_rows_keep_their_features():
    rows = planted(count=3000)
    rows = replace(rows, counts=np.full(len(rows), 2))
    settings = Settings(methods=("auto", "segments"), folds=2, no_intervals=True)
    study = run(*splits(Dataset((rows,)), settings))
    assert study.outcomes["segments"].metrics["log_loss"] < 0.99 * study.outcomes["auto"].metrics["log_loss"]
    assert not study.maps_scores("segments")


def test_it_needs_columns_by_name():
    rows = planted(count=400, named=False)
    assert "segments" not in study_of(rows, no_intervals=True).outcomes
    with pytest.raises(CalibrationError, match="by name"):
        study_of(rows, methods=("segments",))


def test_it_is_refused_with_prediction_sets():
    with pytest.raises(CalibrationError, match="prediction sets"):
        study_of(planted(count=400), methods=("segments",), coverage=0.9)
