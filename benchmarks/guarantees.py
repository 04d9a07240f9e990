"""False alarms, conformal coverage, the prevalence correction and the GROUP BY reduction, by simulation."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from unittest.mock import patch

import numpy as np
from mapie.classification import SplitConformalClassifier
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

import tui_calib
from benchmarks.common import overconfident, show, sigmoid
from tests.made import dataset_of
from tui_calib.analyses.drift import drift
from tui_calib.calibrators.fitting import binary_sample
from tui_calib.calibrators.sets import set_rule
from tui_calib.data.predictions import Levels
from tui_calib.options.settings import Settings

PERIODS, RUNS = 12, 400


def as_rows(scores, labels, kind="probability"):
    return dataset_of(scores, labels, kind).models[0]


def changed_periods(job):
    """`case` is fitted, for a saved calibrator, or raw, for a model that is steadily overconfident."""
    case, size, centre, shift, seed = job
    rng = np.random.default_rng(seed)
    period, z = np.repeat(np.arange(PERIODS), size), rng.normal(centre, 1.3, PERIODS * size + 2000)
    y = rng.logistic(size=len(z)) < z + shift * np.append(period == 7, np.zeros(2000))
    p = sigmoid(2 * z)
    saved = tui_calib.fit(p[-2000:], y[-2000:], method="platt") if case == "fitted" else None
    rows = replace(as_rows(p[:-2000], y[:-2000]), periods=Levels("t", tuple(map(str, range(PERIODS))), period))
    return [each.name for each in drift(rows, Settings(), saved).changed]


def drifting(pool):
    for case, (size, centre) in product(("raw", "fitted"), ((200, -3.5), (2000, -1))):
        stable = list(pool.map(changed_periods, product([case], [size], [centre], [0], range(RUNS))))
        show(
            f"False drift alarms, {case}, {PERIODS} periods of {size} rows",
            100 * np.mean([*map(bool, stable)]),
            most=7,
            unit="%",
        )
    for case in ("raw", "fitted"):
        moved = list(pool.map(changed_periods, product([case], [2000], [-1], [0.5], range(100))))
        show(
            f"A shift of 0.5 in log-odds found in its period alone, {case}",
            np.sum([each == ["7"] for each in moved]),
            unit="%",
        )


def weighted_rows(rng, sampling, shift=0.0):
    rows, centre = {"by outcome": (60_000, -5), "by score": (10_000, -2.5), "log-normal": (300, -1)}[sampling]
    z = rng.normal(centre, 1.3, rows)
    p, y = sigmoid(z), rng.logistic(size=rows) < z + shift
    if sampling == "log-normal":
        return p, y, rng.lognormal(size=rows)
    chance = np.where(y, 1, 0.03) if sampling == "by outcome" else p
    kept = rng.random(rows) < chance
    return p[kept], y[kept], 1 / chance[kept]


def weighted_change(job):
    sampling, shift, seed = job
    rng = np.random.default_rng(seed)
    (p, y, w), (scores, labels, weights) = weighted_rows(rng, sampling), weighted_rows(rng, sampling, shift)
    saved = tui_calib.fit(p, y, method="raw", weights=w)
    return not tui_calib.check(scores, labels, weights=weights, calibrator=saved, fail_on_change=True)


def weighted_changes(pool):
    for sampling in ("by outcome", "by score", "log-normal"):
        for shift, runs, most in ((0, RUNS, 7), (0.5, 100, None)):
            found = 100 * np.mean(list(pool.map(weighted_change, product([sampling], [shift], range(runs)))))
            show(f"Weights {sampling}, a shift of {shift}: the gate finds a change", found, most=most, unit="%")


def classes(rng, rows, count):
    logits = rng.normal(0, 1.5, (rows, count))
    return 2 * logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def covered(job):
    count, method, seed = job
    logits, y = classes(np.random.default_rng(seed), 6000, count)
    calibrator = tui_calib.fit(logits[:1000], y[:1000], kind="logit", method=method, coverage=0.9, seed=seed)
    return calibrator.predict_sets(logits[1000:])[np.arange(5000), y[1000:]].mean()


class Given(ClassifierMixin, BaseEstimator):
    """For MAPIE: a classifier whose features are its probabilities."""

    def fit(self, x, y):
        self.classes_, self.n_features_in_ = np.arange(x.shape[1]), x.shape[1]
        return self

    def predict_proba(self, x):
        return x

    def predict(self, x):
        return x.argmax(axis=1)


def conformal(pool):
    for count, method in ((2, "isotonic"), (2, "auto"), (5, "temperature")):
        coverage = 100 * np.array(list(pool.map(covered, product([count], [method], range(RUNS)))))
        least = round(90 - 2 * coverage.std() / RUNS**0.5, 2)
        show(f"Mean coverage at 90%, {count} classes, {method}", coverage.mean(), least=least, most=91.5, unit="%")
    logits, y = classes(np.random.default_rng(0), 11_000, 5)
    p = softmax(logits, axis=1)
    peer = SplitConformalClassifier(Given().fit(p, y), confidence_level=0.9, prefit=True).conformalize(
        p[:1000], y[:1000]
    )
    ours = set_rule((), as_rows(p[:1000], y[:1000]), 0.9, per_class=False).members(p[1000:], p[1000:])
    show(
        "Sets equal to MAPIE's on the same scores",
        100 * np.mean((ours == peer.predict_set(p[1000:])[1][:, :, 0]).all(axis=1)),
        unit="%",
    )


def covered_from_few(seed):
    p, y = overconfident(2060, seed=seed)
    calibrator = tui_calib.fit(p[:60], y[:60], method="isotonic", coverage=0.8, seed=seed, force=True)
    return calibrator.predict_sets(p[60:])[np.arange(2000), y[60:].astype(int)].mean()


def few_reserved(pool):
    """With 20 rows reserved and ties broken, mean coverage is exactly ceil(21 * 0.8) / 21, or 81%."""
    coverage = 100 * np.mean(list(pool.map(covered_from_few, range(RUNS))))
    show("Mean coverage at 80% from 20 reserved rows", coverage, least=79, most=83, unit="%")


def accused(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(0, 1.4, 3000)
    y = rng.logistic(size=len(z)) < z
    report = tui_calib.evaluate(sigmoid(z), y, by=np.arange(len(z)) % 20, holdout=0, intervals=False)
    return report.subgroups()[0]["status"] == "miscalibrated"


def subgroups(pool):
    share = 100 * np.mean(list(pool.map(accused, range(RUNS))))
    show("Any of 20 calibrated subgroups called miscalibrated", share, most=7, unit="%")


def downsampled():
    rng = np.random.default_rng(0)
    z = rng.normal(-4, 1.3, 1_000_000)
    y, p = rng.logistic(size=len(z)) < z, sigmoid(z + np.log(10))
    kept = (y | (rng.random(len(z)) < 0.1)) & (np.arange(len(z)) < 200_000)
    fixed = tui_calib.fit(p[kept], y[kept], prevalence=float(y.mean())).predict(p[200_000:])
    for name, each in (("before", p[200_000:]), ("after", fixed)):
        ece = tui_calib.evaluate(each, y[200_000:], holdout=0, intervals=False).metrics()["ece"]
        show(f"10:1 downsampling: ECE on the population, {name} --prevalence", ece)


def reduced():
    """The query in docs/reference/input.md: log-odds rounded to 0.01."""
    p, y = overconfident(1_000_000)
    rounded = sigmoid(np.round(np.log(p / (1 - p)), 2))
    exact, coarse = (tui_calib.evaluate(each, y, holdout=0, intervals=False).metrics() for each in (p, rounded))
    worst = max(abs(exact[name] - coarse[name]) for name in ("ece", "auc", "log_loss", "brier"))
    show(f"GROUP BY to {len(np.unique(rounded)):,} scores: largest error of a main metric", worst)


def on_cells():
    """The fits that use cells, against the same with a cell for every row."""
    p, y = overconfident(200_000)
    for method in ("spline", "auto"):
        pooled = tui_calib.fit(p, y, method=method).predict(p)
        with patch.multiple(binary_sample, _COARSE_CELLS=len(p), _FOLD_CELLS=len(p)):
            exact = tui_calib.fit(p, y, method=method).predict(p)
        show(f"{method} on cells, 200,000 rows: largest error of a probability", np.abs(pooled - exact).max())


if __name__ == "__main__":
    with ProcessPoolExecutor() as workers:
        drifting(workers)
        weighted_changes(workers)
        conformal(workers)
        few_reserved(workers)
        subgroups(workers)
    downsampled()
    reduced()
    on_cells()
