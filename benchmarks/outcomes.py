"""Censored and selective outcomes: whether intervals cover, and how often a right model is called miscalibrated.

With lifelines and scikit-survival installed, it also compares one pooled curve's results with theirs.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import product

import numpy as np

import tui_calib
from benchmarks.common import show, sigmoid
from tests.made import followed
from tui_calib.data import censoring
from tui_calib.study.verdict.diagnosis import FAULTS

RUNS = 400


def judged(scores, labels, **more):
    document = tui_calib.evaluate(scores, labels, holdout=0, metrics=["oe_ratio", "slope"], **more).to_dict()
    model = document["models"][0]
    raw = model["methods"]["raw"]
    covered = [raw["intervals"][name][0] <= 1 <= raw["intervals"][name][1] for name in ("oe_ratio", "slope")]
    return 100 * (model["verdict"]["finding"] in FAULTS), *(100 * each for each in covered), raw["metrics"]["slope"]


def censored(seed, rows, dropout):
    risk, times, status = followed(rows, [2027, seed], dropout)
    return judged(risk, status, follow_up=times, horizon=5, classes=[0, 1])


def banded(seed, rows, dropout):
    """On a holdout: the share of bands whose interval has their true risk, and whether the ECE is beyond chance."""
    risk, times, status = followed(rows, [2027, seed], dropout)
    report = tui_calib.evaluate(risk, status, follow_up=times, horizon=5, classes=[0, 1], methods=["raw"])
    model = report.to_dict()["models"][0]
    raw, bands = model["methods"]["raw"], model["bands"]["bands"]
    covered = np.mean([each["observed_low"] <= each["raw_predicted"] <= each["observed_high"] for each in bands])
    return 100 * covered, 100 * (raw["noise_floor"]["p_value"] <= 0.05)


def selective(seed, rows, smooth):
    rng = np.random.default_rng([2027, seed])
    z = rng.normal(-1, 1.4, rows)
    seen = rng.random(rows) < (sigmoid(-z) if smooth else np.where(z < -1, 1, 0.1))
    return judged(sigmoid(z), np.where(seen, rng.logistic(size=rows) < z, np.nan))


def against_peers():
    from lifelines import KaplanMeierFitter
    from sksurv.metrics import brier_score, cumulative_dynamic_auc
    from sksurv.util import Surv

    risk, times, status = followed(5000, 0, other=1e-9)
    censoring._MOST_STRATA = 1
    ours = tui_calib.evaluate(risk, status, follow_up=times, horizon=5, holdout=0).to_dict()["models"][0]
    rows, metrics = Surv.from_arrays(status == 1, times), ours["methods"]["raw"]["metrics"]
    show("Risk, less lifelines'", ours["base_rate"] - 1 + KaplanMeierFitter().fit(times, status == 1).predict(5))
    show("Brier score, less scikit-survival's", metrics["brier"] - brier_score(rows, rows, 1 - risk, 5)[1][0])
    show("AUC, less scikit-survival's", metrics["auc"] - cumulative_dynamic_auc(rows, rows, risk, 5)[0][0])


if __name__ == "__main__":
    settings = {
        f"{rows:,} rows, {title}": partial(run, rows=rows)
        for rows in (700, 10_000)
        for title, run in (
            ("censored at random", partial(censored, dropout=0)),
            ("high risks drop out", partial(censored, dropout=0.8)),
            ("few labels above a cut", partial(selective, smooth=False)),
            ("ever fewer labels", partial(selective, smooth=True)),
        )
    }
    with ProcessPoolExecutor() as pool:
        for title, run in settings.items():
            accused, ratio, slope, mean = np.mean(list(pool.map(run, range(RUNS), chunksize=20)), axis=0)
            show(f"{title}: called miscalibrated", accused, most=7, unit="%")
            show("  O/E's interval covers", ratio, least=93, unit="%")
            show(f"  the slope's covers (its mean is {mean:.3f})", slope, least=93, unit="%")
        for rows, dropout in product((700, 10_000), (0, 0.8)):
            run = partial(banded, rows=rows, dropout=dropout)
            covered, accused = np.mean(list(pool.map(run, range(RUNS), chunksize=20)), axis=0)
            show(f"{rows:,} rows, dropout {dropout}: bands' intervals cover", covered, least=93, unit="%")
            show("  the ECE is beyond chance", accused, most=7, unit="%")
    if find_spec("sksurv") and find_spec("lifelines"):
        against_peers()
