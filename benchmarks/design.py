"""How often findings, intervals and promises are wrong under weights and groups. Run with `make bench`."""

import sys

import numpy as np
from scipy.special import expit
from scipy.stats import norm

import tui_calib

RAW = {"holdout": 0, "metrics": ["oe_ratio", "auc"]}
GRID = norm.ppf((np.arange(20_000) + 0.5) / 20_000)


def draw(rng, z):
    return expit(z), (rng.logistic(size=len(z)) < z).astype(int)


def model_of(*arrays, **options):
    return tui_calib.evaluate(*arrays, **options).to_dict()["models"][0]


def grouped_noise_is_reversed(rng):
    groups = np.repeat(np.arange(60), 20)
    scores, labels = rng.random(60)[groups], (rng.random(60) < 0.4)[groups]
    return model_of(scores, labels, groups=groups, **RAW)["verdict"]["finding"] == "reversed"


def weighted_noise_is_reversed(rng):
    scores, labels, weights = rng.random(1000), rng.random(1000) < 0.4, rng.lognormal(0, 1.5, 1000)
    return model_of(scores, labels, weights=weights, **RAW)["verdict"]["finding"] == "reversed"


def centres_miss(sizes):
    """Each centre has a level of its own, and a size that has nothing to do with it."""
    truth = expit(-1 + np.hypot(1, 0.5) * GRID).mean() / expit(-1 + GRID).mean()

    def misses(rng):
        groups = np.repeat(np.arange(len(sizes)), sizes)
        z = rng.normal(-1, 1, len(groups))
        labels = draw(rng, z + rng.normal(0, 0.5, len(sizes))[groups])[1]
        low, high = model_of(expit(z), labels, groups=groups, **RAW)["methods"]["raw"]["intervals"]["oe_ratio"]
        return not low <= truth <= high

    return misses


def recall_is_broken(kept):
    """Rows were sampled with the chance `kept(score)`, and weigh the inverse of that."""

    def broken(rng):
        p, y = draw(rng, rng.normal(-1.5, 1.5, 6000))
        rows = rng.random(len(p)) < kept(p)
        try:
            calibrator = tui_calib.fit(p[rows], y[rows], "platt", weights=1 / kept(p[rows]), recall=0.9)
        except tui_calib.CalibrationError:
            return False
        everyone = expit(-1.5 + 1.5 * GRID)
        return everyone @ calibrator.decide(everyone) / everyone.sum() < 0.9

    return broken


def batch_has_changed(sampled):
    """Against a reference without weights. The batch's weights undo a sampling or, if there was none, are amounts."""

    def changed(rng):
        calibrator = tui_calib.fit(*draw(rng, rng.normal(-1.5, 1.5, 5000)), "platt")
        p, y = draw(rng, rng.normal(-1.5, 1.5, 10_000 if sampled else 3000))
        weights = np.where(y, 1, 10) if sampled else rng.lognormal(-2 * p, 0.5)
        rows = rng.random(len(p)) < (1 / weights if sampled else 1)
        return not tui_calib.check(p[rows], y[rows], weights=weights[rows], calibrator=calibrator, fail_on_change=True)

    return changed


def folds_lower_the_auc(rng):
    found = model_of(*draw(rng, rng.normal(-1, 0.5, 400)), folds=10, methods=["platt"], metrics=["auc"])
    return found["methods"]["platt"]["changes"]["auc"]["interval"][1] < 0


FAULTS = {
    "noise in 60 groups is called reversed": grouped_noise_is_reversed,
    "noise with log-normal weights is called reversed": weighted_noise_is_reversed,
    "O/E's interval misses, 8 equal centres": centres_miss([250] * 8),
    "O/E's interval misses, 8 unequal centres": centres_miss([50, 50, 100, 100, 200, 300, 400, 800]),
    "a recall of 0.9 is broken, rows sampled by score": recall_is_broken(lambda p: np.clip(p, 0.02, 1)),
    "a recall of 0.9 is broken, 5% of low scores kept": recall_is_broken(lambda p: np.where(p < 0.2, 0.05, 1)),
    "a downsampled batch has changed": batch_has_changed(sampled=True),
    "a batch weighted by amounts has changed": batch_has_changed(sampled=False),
    "under folds, Platt lowers the AUC": folds_lower_the_auc,
}


def rate(fault, runs, seed=0):
    return np.mean([fault(np.random.default_rng([seed, run])) for run in range(runs)])


if __name__ == "__main__":
    runs, seed = map(int, sys.argv[1:] or (1000, 1))
    for name, fault in FAULTS.items():
        print(f"{name}: {rate(fault, runs, seed):.1%} of {runs:,} runs")
