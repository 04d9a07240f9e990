"""How often a promised precision, recall or accuracy holds, and how much of hindsight's recall it keeps.

Each run fits a method to 4,000 calibration rows and chooses the threshold on them, as `report` does. The truth is the
threshold's exact rate on a large population whose true probabilities are known. A run that makes no promise breaks
none, and keeps no recall.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtri

from tui_calib.analyses.acting.threshold import Chooser
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.steps import evaluate
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.study.split import at_prevalence

ROWS, RUNS, POPULATION = 4000, 400, 40_000
MODEL = Model("z", "logit", ("z",), ("0", "1"))


@dataclass(frozen=True)
class Case:
    """The true log-odds are `centre` + `spread` z for a standard normal z, and the model's score is 2z."""

    name: str
    centre: float
    spread: float
    target: str
    value: float
    method: str = "platt"
    design: str = ""


CASES = (
    Case("35% events, AUC 0.87", -1, 2, "precision", 0.8),
    Case("35% events, AUC 0.87", -1, 2, "precision", 0.9),
    Case("13% events, AUC 0.88", -3, 2, "precision", 0.7),
    Case("13% events, AUC 0.88", -3, 2, "precision", 0.8),
    Case("Mostly right answers", 2, 2, "accuracy", 0.95),
    Case("No signal, just short", 0, 0, "precision", 0.501),
    Case("13% events, AUC 0.88", -3, 2, "recall", 0.9),
    Case("Flat steps", -1, 2, "precision", 0.8, "isotonic"),
    Case("Flat steps", -3, 2, "recall", 0.9, "isotonic"),
    Case("Tied scores", -1, 2, "precision", 0.8, design="ties"),
    Case("Log-normal weights", -1, 2, "precision", 0.8, design="weights"),
    Case("Log-normal weights", -1, 2, "recall", 0.9, design="weights"),
    Case("Groups of 5 copies", -1, 2, "precision", 0.8, design="groups"),
    Case("Groups of 5 copies", -1, 2, "recall", 0.9, design="groups"),
    Case("Balanced, with prevalence", -3, 2, "precision", 0.7, design="prevalence"),
)


def scores_of(case, z):
    return np.round(4 * z) / 2 if case.design == "ties" else 2 * z


def draw(case, rng, z, truth):
    if case.design == "prevalence":
        drawn = [rng.choice(z, ROWS // 2, p=chance / chance.sum()) for chance in (1 - truth, truth)]
        labels = np.repeat(np.int8([0, 1]), ROWS // 2)
        return at_prevalence(Predictions(MODEL, scores_of(case, np.concatenate(drawn)), labels), truth.mean())
    copies = 5 if case.design == "groups" else 1
    at = rng.integers(len(z), size=ROWS // copies)
    labels = (rng.random(len(at)) < truth[at]).astype(np.int8)
    rows = Predictions(MODEL, np.repeat(scores_of(case, z[at]), copies), np.repeat(labels, copies))
    if case.design == "weights":
        return replace(rows, weights=rng.lognormal(size=ROWS))
    return replace(rows, groups=np.arange(ROWS) // copies) if copies > 1 else rows


def simulate(case, runs=RUNS, seed=0):
    """The share of runs that break no promise, the share that make one, and the mean share of hindsight that is kept.

    Hindsight is the best recall at that precision or, for a promised recall, the best precision.
    """
    rng, z = np.random.default_rng(seed), -ndtri((np.arange(POPULATION) + 0.5) / POPULATION)
    truth, scores = expit(case.centre + case.spread * z), scores_of(case, z)
    precision, recall = np.cumsum(truth) / np.arange(1, POPULATION + 1), np.cumsum(truth) / truth.sum()
    promised, other = (recall, precision) if case.target == "recall" else (precision, recall)
    hindsight = other[promised >= case.value].max(initial=0) or np.nan
    broken, made, kept = 0, 0, 0.0
    for _ in range(runs):
        rows = draw(case, rng, z, truth)
        fit = Fitter(rows, seed).fit(case.method)
        threshold = Chooser(rows, case.method, fit, seed).threshold(case.target, case.value)
        if threshold is not None:
            last = np.count_nonzero(evaluate(fit.chain, scores) > threshold) - 1
            broken, made, kept = broken + (promised[last] < case.value), made + 1, kept + other[last] / hindsight
    return 1 - broken / runs, made / runs, kept / runs


if __name__ == "__main__":
    print("| Model | Promise | Holds | Made | Of hindsight |\n|---|---|---|---|---|")
    for each in CASES:
        holds, made, kept = simulate(each)
        share = "-" if np.isnan(kept) else f"{kept:.0%}"
        print(f"| {each.name} | {each.target} {each.value:g} | {holds:.1%} | {made:.0%} | {share} |", flush=True)
