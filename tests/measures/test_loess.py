"""The smooth curve and its metrics, against a least-squares fit at every row."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from tests.made import binary, scores_file
from tui_calib import evaluate
from tui_calib.data.tally import Tally
from tui_calib.measures.loess import Loess

NAMES = ["ici", "e50", "e90"]


def quantile(values, level, w):
    """The inverted CDF. NumPy's own takes weights only from 2.0."""
    order = np.argsort(values)
    shares = np.cumsum(w[order])
    return float(values[order][np.searchsorted(shares / shares[-1], level)])


def direct(p, y, w):
    def at(x):
        reach = quantile(np.abs(p - x), 0.75, w)
        u = (p - x) / reach if reach else 1.0 * (p != x)
        root = np.sqrt(w * np.clip(1 - np.abs(u) ** 3, 0, 1) ** 3)
        return np.linalg.lstsq(np.vander(u, 3) * root[:, None], y * root, rcond=None)[0][-1]

    values, slot = np.unique(p, return_inverse=True)
    gaps = np.abs(np.array([at(x) for x in values])[slot] - p)
    return {"ici": np.average(gaps, weights=w), "e50": quantile(gaps, 0.5, w), "e90": quantile(gaps, 0.9, w)}


def measured(p, y, **options):
    return evaluate(p, y, holdout=0, intervals=False, metrics=NAMES, **options).metrics()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "digits", "centre", "error"),
    [(50, 12, 0, 1e-6), (900, 1, 0, 1e-6), (900, 1, -5, 1e-6), (400, 12, 0, 1e-3), (1500, 12, -2, 1e-3)],
)
def test_distances_are_those_of_a_fit_at_every_row(rows, digits, centre, error, weighted):
    p, y = binary(rows, shift=0.4, centre=centre)
    p, w = p.round(digits), np.random.default_rng(1).exponential(size=rows) if weighted else np.ones(rows)
    assert measured(p, y, weights=w if weighted else None) == pytest.approx(direct(p, y, w), abs=error)


def test_one_probability_is_as_far_from_the_curve_as_from_the_base_rate():
    assert measured(np.full(40, 0.4), np.arange(40) < 10) == pytest.approx(dict.fromkeys(NAMES, 0.15))


def test_the_band_covers_a_true_curve():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        p = expit(rng.normal(-1.5, 1.1, 400))
        curve = Loess.of(Tally.from_arrays(p, rng.random(400) < 0.8 * p, None))
        low, high = curve.band()
        covered.append(np.mean((low <= 0.8 * curve.x) & (0.8 * curve.x <= high)))
    assert 0.93 < np.mean(covered) < 0.98


def test_intervals_are_as_wide_as_the_spread_between_samples():
    names = [*NAMES, "oe_ratio", "scaled_brier", "average_precision"]
    samples = [binary(1000, seed, shift=1.0) for seed in range(80)]
    found = [evaluate(*each, holdout=0, intervals=False, metrics=names).metrics() for each in samples]
    raw = evaluate(*samples[0], holdout=0, metrics=names).to_dict()["models"][0]["methods"]["raw"]
    for name in names:
        low, high = raw["intervals"][name]
        assert high - low == pytest.approx(3.92 * np.std([each[name] for each in found]), rel=0.3), name


@pytest.mark.parametrize("options", [[], ["--folds", "3"]])
def test_the_page_draws_the_curve_with_its_band(cli, options):
    cli("report", scores_file(rows=400), "--methods", "platt", *options, "--html", "page.html")
    page = Path("page.html").read_text()
    assert "Reliability, smooth (loess)" in page
    assert "95% band" in page
