"""The short cuts that are taken on many rows give what the long way gives."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from tests.made import binary, dataset_of, scores_file
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.fitting import crossvalidation
from tui_calib.data.drawing import thinned
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.measures import line
from tui_calib.measures.forecast import Forecast


@pytest.mark.parametrize("apart", [1, 8])
def test_the_slope_on_pooled_rows_is_that_of_every_row(apart):
    rng = np.random.default_rng(0)
    y = rng.random(400_000) < 0.1
    p = expit(rng.normal(size=len(y)) + apart * (y - 0.5))
    exact = LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-13).fit(logit(p)[:, None], y).coef_.item()
    assert line.slope(Forecast.of_rows(dataset_of(p, y * 1, "probability").models[0])) == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("kind", ["probability", "score"])
def test_folds_of_counts_weigh_the_methods_as_folds_of_rows_do(kind, monkeypatch):
    p, y = binary(300_000)
    order = np.argsort(p)
    rows = dataset_of((p if kind == "probability" else 900 - 500 * p)[order], y[order], kind).models[0]
    by_counts = Fitter(rows, 0).select(["auto"], lambda _: None)
    monkeypatch.setattr(crossvalidation, "_MANY_ROWS", 10**9)
    by_rows = Fitter(rows, 0).select(["auto"], lambda _: None)
    assert by_counts.losses == pytest.approx(by_rows.losses, abs=3e-4)


def test_the_plain_report_has_the_verdict_of_the_full_one(cli):
    file = scores_file()
    verdict = cli("report", file, "--json").json["models"][0]["verdict"]["text"]
    assert "About as good" in verdict
    assert " ".join(verdict.split()) in " ".join(cli("report", file).out.split())


def test_a_sample_for_the_test_of_a_signal_keeps_every_class():
    labels = np.arange(40_000) % 1000
    rows = Predictions(Model("m", "logit", (), tuple(map(str, range(1000)))), np.zeros(len(labels)), labels)
    assert (np.bincount(labels[thinned(rows, [2] * 1000)]) == 2).all()
