"""Cross-fitting, and the analyses of probabilities that do not follow the scores, against direct computation."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import confusion_matrix, log_loss

from tests.made import binary, dataset_of, multiclass, scores_file, table
from tests.tui.user import opened
from tui_calib import CalibrationError, evaluate, fit, load
from tui_calib.analyses.acting.costs import decide
from tui_calib.analyses.classes import class_bins
from tui_calib.analyses.results import analyse
from tui_calib.analyses.sets import conformal
from tui_calib.options.settings import Settings
from tui_calib.study.curves import mapping


def fold_of(study):
    return np.argmax(study.split.folds.held, axis=0)


def isotonic_out_of_fold(scores, y, folds, weights):
    p = np.empty(len(y))
    for fold in np.unique(folds):
        held = folds == fold
        fitted = IsotonicRegression(out_of_bounds="clip").fit(scores[~held], y[~held], weights[~held])
        p[held] = fitted.predict(scores[held])
    return p


def test_every_row_is_measured_by_a_fit_without_its_group():
    (p, y), groups, weights = binary(600), np.arange(600) // 6, 1.0 + np.arange(600) % 3
    report = evaluate(p, y, folds=4, groups=groups, weights=weights, methods=["isotonic"])
    folds = fold_of(report._study)
    assert set(folds) == {0, 1, 2, 3}
    assert (folds.reshape(-1, 6) == folds[::6, None]).all()
    expected = isotonic_out_of_fold(p, y, folds, weights)
    assert report.metrics("isotonic")["brier"] == pytest.approx(np.average((expected - y) ** 2, weights=weights))
    assert report.calibrator("isotonic").predict(p) == pytest.approx(fit(p, y, "isotonic", weights=weights).predict(p))


@pytest.mark.parametrize("kind", ["score", "logit"])
def test_auto_chooses_inside_each_fold(kind):
    scores, y = multiclass(240, 3) if kind == "logit" else binary(240)
    scores = scores if kind == "logit" else 600 - 50 * logit(scores)
    study = evaluate(scores, y, kind=kind, folds=2, methods=["auto"])._study
    held = study.split.folds.held[0]
    expected = fit(scores[~held], y[~held], kind=kind).predict(scores[held])
    assert study.outcomes["auto"].row_probabilities()[held] == pytest.approx(expected)
    if kind == "score":
        assert study.baseline.row_probabilities()[held] == pytest.approx(y[~held].mean(), abs=0.005)
        assert study.baseline.metrics["slope"] is None
    else:
        (bins,) = class_bins(study, "auto", [1], log_odds=True)
        mean = study.outcomes["auto"].row_probabilities()[:, 1].mean()
        assert np.average(bins.predicted, weights=bins.mass) == pytest.approx(mean)


def test_counted_rows_share_their_copies_out_among_the_folds():
    scores, y, counts = np.repeat([0.2, 0.5, 0.9], 2), np.tile([0, 1], 3), np.array([70, 30, 55, 45, 41, 59])
    dataset = dataset_of(scores, y, "probability")
    dataset = replace(dataset, models=(replace(dataset.models[0], counts=counts),))
    study = analyse(dataset, Settings(folds=3, methods=("isotonic",), prevalence=0.1)).models[0].study
    test, folds = study.split.test, fold_of(study)
    assert np.bincount(folds, test.counts).tolist() == [100, 100, 100]
    assert test.class_shares[1] == pytest.approx(0.1)
    expected = isotonic_out_of_fold(test.scores, test.labels, folds, test.mass)
    loss = log_loss(test.labels, expected, sample_weight=test.mass)
    assert study.outcomes["isotonic"].metrics["log_loss"] == pytest.approx(loss)


def test_costs_bands_and_subgroups_use_the_out_of_fold_probabilities():
    (p, y), by = binary(1500, shift=1), np.arange(1500) % 2
    report = evaluate(p, y, folds=3, by=by, methods=["isotonic"])
    q = isotonic_out_of_fold(p, y, fold_of(report._study), np.ones(1500))
    decision = report.decision(1, 3.3, "isotonic")
    acts = {"raw": p > 1 / 4.3, "isotonic": q > 1 / 4.3}
    tn, fp, fn, tp = confusion_matrix(y, acts["isotonic"]).ravel()
    assert list(decision["policies"]["isotonic"].values())[:4] == pytest.approx([tp, fp, fn, tn])
    saved = 1000 * np.subtract(*(np.where(y, 3.3 * ~each, each) for each in acts.values()))
    half = 1.96 * saved.std() / 1500**0.5
    assert decision["saving_interval"] == pytest.approx([saved.mean() - half, saved.mean() + half], abs=0.25 * half)
    assert report.calibrator("isotonic").predict(decision["raw_score"]) == pytest.approx(1 / 4.3)
    band = np.searchsorted([0.3, 0.8], p)
    found = [each["predicted"] for each in report.bands([0.3, 0.8], "isotonic")]
    assert found == pytest.approx([q[band == at].mean() for at in range(3)])
    found = {each["name"]: each["predicted"] for each in report.subgroups("isotonic")}
    assert found == pytest.approx({"0": q[::2].mean(), "1": q[1::2].mean()})


def test_probabilities_that_no_chain_gives_have_no_raw_cut_and_no_sets():
    study = evaluate(*binary(400), methods=["platt"], coverage=0.9)._study
    q = np.random.default_rng(0).random(200)
    other = study.evaluator.outcome_of_probabilities("other", q, study.raw.fit, study.settings, study.metrics)
    study = replace(study, outcomes={**study.outcomes, "other": other})
    assert decide(study, "other", 1, 1).raw_score is None
    assert mapping(study, "other")[1] == pytest.approx(q[np.argsort(study.split.test.scores)].reshape(20, -1).mean(1))
    with pytest.raises(CalibrationError, match="maps the scores alone"):
        conformal(study, "other")


def test_the_export_is_fitted_on_all_rows_and_says_so(cli):
    said = cli("fit", scores_file(rows=300), "--folds", 3, "--method", "platt", "-o", "m.json").err
    assert "300 rows tested in 3 folds, export fitted on all" in said
    origin = load("m.json").origin
    assert (origin["fitted_rows"], origin["test_rows"]) == (300, 300)
    assert "3 folds" in origin["fitted_on"]
    cli(*shlex.split(origin["command"])[1:], "-o", "again.json")
    assert load("again.json").origin == origin


def test_a_pick_among_named_methods_is_owned_up_to():
    report = evaluate(*binary(400), folds=2, methods=["platt", "beta"])
    assert any("can flatter" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--folds 1", "from 2 to 20"),
        ("--folds 3 --holdout 0.3", "two ways to split"),
        ("--folds 3 --split side", "two ways to split"),
        ("--folds 3 --split-by-time", "two ways to split"),
        ("--folds 3 --coverage 0.9", "rows that no fit sees"),
        ("--folds 3 --group site", "has 2 groups"),
        ("--folds 3 --label once", "only the class"),
    ],
)
def test_refusals(cli, flags, words):
    p, y = binary(60)
    file = table({"score": p, "label": y, "side": ["cal", "test"] * 30, "site": [*"ab"] * 30, "once": [1] + [0] * 59})
    result = cli("report", file, "--score", "score", *flags.split())
    assert result.status == 2
    assert words in " ".join(result.err.split())


async def test_folds_are_set_in_the_split_form():
    async with opened(scores_file(rows=300), settings=Settings(methods=("platt",))) as user:
        await user.press("s", "up")
        assert "300 rows tested in 3 folds" in await user.type("3", "enter")
        assert "Fitted on all 300 rows" in await user.press("e")
        assert "rows that no fit sees" in await user.press("escape", "5", "enter")
