"""How often the verdict finds what is not there, in the settings that benchmarks/honesty.py leaves out."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np

import tui_calib
from benchmarks.common import show, sigmoid
from tests.made import dataset_of
from tui_calib.measures.uncertainty.signal import signal
from tui_calib.study.verdict.diagnosis import FAULTS

RUNS = 400


def accused_when_downsampled(seed):
    rng = np.random.default_rng(seed)
    p = sigmoid(rng.normal(-2.5, 1.4, 3000))
    y = rng.random(len(p)) < p
    kept = y | (np.arange(len(y)) % 5 == 0)
    report = tui_calib.evaluate(
        p[kept], y[kept], weights=np.where(y, 1, 5)[kept], holdout=0, metrics=["ece"], seed=seed
    )
    return report.to_dict()["models"][0]["verdict"]["finding"] in FAULTS


def signal_kind(scores, labels, groups=None):
    return signal(dataset_of(scores, labels, "logit", groups=groups).models[0]).kind


def weak_called_absent(seed):
    """A shift of 0.178 standard deviations is an AUC of 0.55."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=1500)
    return signal_kind(rng.normal(size=1500) + 0.178 * y, y) == "absent"


def clustered_noise_called_signal(seed):
    rng, groups = np.random.default_rng(seed), np.arange(1500) // 10
    return signal_kind(rng.normal(size=150)[groups], rng.integers(2, size=150)[groups], groups) in ("trend", "shape")


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for title, run in (
            ("Calibrated, downsampled and weighted: called miscalibrated", accused_when_downsampled),
            ("An AUC of 0.55 on 1,500 rows: called no signal", weak_called_absent),
            ("Random scores in groups of 10: found to have signal", clustered_noise_called_signal),
        ):
            show(title, 100 * np.mean(list(pool.map(run, range(RUNS), chunksize=20))), most=7, unit="%")
