"""`auto` against probmetrics' logistic calibrator, probcal's selector and the best single method in hindsight.

python -m benchmarks.selection
"""

import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from probcal import CalibratorSelector
from probmetrics.calibrators import LogisticCalibrator
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import tui_calib
from benchmarks.common import show
from benchmarks.models import nearly_separable
from benchmarks.tables import public
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.naming import curve

SIZES = (200, 1000, 3000)
SINGLE = [name for name, method in METHODS.items() if method.binary]


def settings(predictions):
    for _, p, y in predictions:
        for size in SIZES:
            if len(p) >= size + 300:
                yield size, *train_test_split(p, y, train_size=size, stratify=y, random_state=2 + size)


def losses(setting):
    size, p_fit, p_test, y_fit, y_test = setting
    fits = {name: tui_calib.fit(p_fit, y_fit, method=name, force=True) for name in ("auto", *SINGLE)}
    auto, *single = (log_loss(y_test, each.predict(p_test)) for each in fits.values())
    with warnings.catch_warnings(action="ignore"):
        probcal = CalibratorSelector().fit(p_fit, y_fit).predict_proba(p_test)
        logistic = LogisticCalibrator().fit(np.c_[1 - p_fit, p_fit], y_fit).predict_proba(np.c_[1 - p_test, p_test])
    name, parameters = curve(fits["auto"].chain) or ("blend", {})
    peers = (log_loss(y_test, np.float64(p)) for p in (logistic[:, 1], probcal))
    return f"{name} {parameters.get('bends', '')}".strip(), (size, auto, *peers, min(single))


def summarise(title, results):
    size, auto, probmetrics, probcal, best = np.array([figures for _, figures in results]).T
    print(f"{title}, {len(auto)} settings: {sorted(Counter(name for name, _ in results).items())}")
    for name, peer, target in (("probmetrics", probmetrics, 60), ("probcal", probcal, 85)):
        show(f"  auto beats {name}", 100 * np.mean(auto < peer), least=target, unit="%")
        for rows in SIZES:
            ratio = (auto / peer)[size == rows]
            spread = ", ".join(f"{each:.3f}" for each in np.quantile(ratio, [0, 0.5, 0.9, 1]))
            print(f"    {rows:5} rows: wins {np.mean(ratio < 1):.0%}; ratio least, median, 90%, most: {spread}")
    show("  median excess over the best method in hindsight", 100 * np.median(auto / best - 1), unit="%")


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for title, predictions in (("Public tables", public()), ("Nearly separable", nearly_separable(seed=2))):
            summarise(title, list(pool.map(losses, list(settings(predictions)))))
