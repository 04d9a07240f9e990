"""Thresholds against closed forms, and the promises by a short simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, binomtest

from benchmarks.promises import MODEL, Case, simulate
from tests.made import binary, dataset_of, multiclass
from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.analyses.acting.promises import precise_cut, sensitive_cut, top_cut
from tui_calib.analyses.acting.threshold import Chooser, threshold_for
from tui_calib.analyses.results import fit_one
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.method import Fit
from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import Forecast
from tui_calib.options.settings import Settings


def rows_of(p, y, **more):
    return Predictions(replace(MODEL, kind="probability"), np.asarray(p, float), np.asarray(y, np.int8), **more)


def cuts_of(p, y, **more):
    return Cuts.of(Forecast.of_rows(rows_of(p, y, **more)))


def test_recall_is_the_tolerance_bound_of_the_events_order_statistics():
    p, y = binary(1000)
    cuts, events = cuts_of(p, y), int(y.sum())
    missed = np.count_nonzero(p[y == 1] <= cuts.threshold(sensitive_cut(cuts, 0.9)))
    assert binom.cdf(missed, events, 0.1) <= 0.05 < binom.cdf(missed + 1, events, 0.1)


@pytest.mark.parametrize(("events", "possible"), [(28, False), (29, True)])
def test_a_recall_of_90_percent_takes_29_events(events, possible):
    assert (sensitive_cut(cuts_of(np.linspace(0.1, 0.9, events), np.ones(events)), 0.9) is not None) == possible


@pytest.mark.parametrize("seed", range(5))
def test_a_promised_precision_passes_the_exact_test(seed):
    p, y = binary(3000, seed)
    cuts = cuts_of(p, y)
    acted = y[p > cuts.threshold(precise_cut(cuts, 0.8))]
    assert 0.0001 < binomtest(int(acted.sum()), len(acted), 0.8, alternative="greater").pvalue <= 0.05


def test_an_earlier_start_finds_what_the_smooth_curve_misses():
    """Only the top 400 rows are precise, but the steep fall below the middle makes the curve expect far more."""
    y = np.concatenate([np.ones(400), np.arange(1600) % 5 > 0, np.zeros(2000)])
    assert 400 <= precise_cut(cuts_of(np.linspace(0.99, 0.01, 4000), y), 0.9) < 800


def test_ties_are_never_parted_and_zeros_never_acted_on():
    cuts = cuts_of(np.repeat([0.9, 0.6, 0.0], [10, 30, 60]), np.ones(100))
    assert [cut and cuts.threshold(cut) for cut in (top_cut(cuts, share) for share in (0.05, 0.1, 0.39, 0.99))] == [
        None,
        0.8,
        0.8,
        0.3,
    ]
    assert sensitive_cut(cuts, 0.9) is None


@pytest.mark.parametrize("target", ["precision", "recall", "top"])
def test_counts_are_rows_and_the_unit_of_weights_is_nothing(target):
    p, y = binary(1500)
    p, copies = p.round(2), np.random.default_rng(0).integers(1, 4, 1500)

    def threshold(rows):
        return Chooser(rows, "raw", Fit(()), 0).threshold(target, 0.8)

    assert threshold(rows_of(p, y, counts=copies)) == threshold(rows_of(p.repeat(copies), y.repeat(copies))) > 0
    assert threshold(rows_of(p, y, weights=np.full(1500, 7.0))) == threshold(rows_of(p, y)) > 0


def test_copies_within_a_group_add_no_confidence():
    p, y = np.linspace(0.1, 0.9, 20).repeat(10), np.ones(200)
    alone, grouped = (Chooser(rows_of(p, y, groups=g), "raw", Fit(()), 0) for g in (None, np.arange(200) // 10))
    assert (alone.threshold("precision", 0.9), grouped.threshold("precision", 0.9)) == (0, None)


@pytest.mark.parametrize(
    "case", [Case("", -1, 2, "precision", 0.8, "isotonic"), Case("", -1, 2, "recall", 0.9, design="weights")]
)
def test_promises_hold_and_are_worth_having(case):
    holds, _, kept = simulate(case, runs=60)
    assert holds >= 0.88
    assert kept >= 0.6


def test_a_refit_gets_a_threshold_of_its_own():
    z, y = np.random.default_rng(0).normal(0, 2, 4000), np.random.default_rng(1).random(4000)
    study = fit_one(dataset_of(z, (y < expit(z)).astype(int), "logit"), Settings(methods=("platt",), top=0.1))
    rows = study.split.for_refit()
    fit = Fitter(rows, 0).fit("platt")
    assert np.count_nonzero(fit.probabilities(rows) > threshold_for(study, "platt", rows=rows, fit=fit)) == 400
    assert threshold_for(study.remeasured(Settings(cost_fp=1, cost_fn=4)), "platt") == 0.2
    assert threshold_for(study.remeasured(Settings()), "platt") is None


def test_a_fit_that_reorders_rows_is_tested_out_of_fold():
    rows = dataset_of(*multiclass(400, classes=10), "logit").models[0]
    fit = Fitter(rows, 0).fit("matrix")
    own = rows.as_events(fit.probabilities(rows)).labels.sum()
    assert Chooser(rows, "matrix", fit, 0).cuts.pos[-1] < own
