"""`auto` against probcal's selector, and against the best single method in hindsight, on the same splits.

python -m benchmarks.selection [FOLDER OF CSV FILES]
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from probcal import CalibratorSelector
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import tui_calib
from benchmarks.common import show
from benchmarks.models import from_files, trained
from tui_calib.calibrators.methods.registry import METHODS

SIZES = (200, 1000, 3000)
SINGLE = [name for name, method in METHODS.items() if method.binary]


def settings(predictions, seed):
    for name, p, y in predictions:
        for size in SIZES:
            if len(p) >= size + 300:
                yield name, size, *train_test_split(p, y, train_size=size, stratify=y, random_state=seed + size)


def losses(setting):
    _, size, p_fit, p_test, y_fit, y_test = setting
    ours = {
        name: log_loss(y_test, tui_calib.fit(p_fit, y_fit, method=name, force=True).predict(p_test))
        for name in ("auto", *SINGLE)
    }
    with warnings.catch_warnings(action="ignore"):
        peer = log_loss(y_test, CalibratorSelector().fit(p_fit, y_fit).predict_proba(p_test))
    return size, ours["auto"], peer, min(ours[name] for name in SINGLE)


def summarise(title, results):
    size, auto, peer, best = results.T
    excess = 100 * (auto / best - 1)
    show(f"{title}, {len(auto)} settings: auto beats probcal", 100 * np.mean(auto < peer), least=70, unit="%")
    show("  median excess over the best method in hindsight", np.median(excess), most=0.2, unit="%")
    for rows in SIZES:
        at = size == rows
        print(f"  {rows:5} rows: wins {np.mean((auto < peer)[at]):.0%}, median excess {np.median(excess[at]):.2f}%")


if __name__ == "__main__":
    sources = {"Trained models": trained(seed=2)} | {folder: from_files(folder) for folder in sys.argv[1:]}
    with ProcessPoolExecutor() as pool:
        for title, predictions in sources.items():
            summarise(title, np.array(list(pool.map(losses, list(settings(predictions, seed=2))))))
