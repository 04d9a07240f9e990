"""False alarms, power and the coverage of intervals, by simulation from a known truth.

python -m benchmarks.honesty [RUNS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

import tui_calib
from benchmarks.common import show, sigmoid
from tui_calib.study.verdict.diagnosis import FAULTS

ROWS, RATES = (200, 2000, 20_000), (0.02, 0.1, 0.5)
GRID = 1.3 * norm.ppf((np.arange(20_000) + 0.5) / 20_000)
"""The population of true log-odds, before the shift that sets its base rate."""
STRETCH = 1.5


def gaps(p, truth):
    return np.abs(np.bincount(np.ceil(p * 10).astype(int), truth - p)).sum() / len(p)


def run(job):
    rows, rate, seed = job
    population = GRID + brentq(lambda shift: sigmoid(GRID + shift).mean() - rate, -10, 1)
    truth, rng = sigmoid(population), np.random.default_rng([rows, int(rate * 100), seed])
    z = rng.choice(population, rows)
    y = rng.random(rows) < sigmoid(z)
    if y.sum() < 2:
        return [np.nan] * 7
    options = {"metrics": ["ece", "log_loss", "brier"], "seed": seed}
    calibrated = tui_calib.evaluate(sigmoid(z), y, methods=["raw"], **options).to_dict()["models"][0]
    report = tui_calib.evaluate(sigmoid(STRETCH * z), y, methods=["platt"], **options)
    model, raw = report.to_dict()["models"][0], sigmoid(STRETCH * population)
    fitted, changes = (
        report.calibrator("platt", refit=False, force=True).predict(raw),
        model["methods"]["platt"]["changes"],
    )
    true_change = {
        "log_loss": np.mean(truth * np.log(raw / fitted) + (1 - truth) * np.log((1 - raw) / (1 - fitted))),
        "brier": np.mean((fitted - truth) ** 2 - (raw - truth) ** 2),
    }
    measured = model["methods"]["raw"]
    low, high = measured["intervals"]["ece"]
    return [
        calibrated["verdict"]["finding"] in FAULTS,
        model["verdict"]["finding"] in FAULTS,
        *(changes[name]["interval"][0] <= value <= changes[name]["interval"][1] for name, value in true_change.items()),
        low <= gaps(raw, truth) <= high,
        measured["metrics"]["ece"],
        (low, high),
    ]


def main(runs):
    print("  rows  rate  false alarm  power  log loss  Brier  true ECE  mean ECE  (coverage of 95% intervals)")
    table = []
    with ProcessPoolExecutor() as pool:
        for rows, rate in product(ROWS, RATES):
            results = [
                each for each in pool.map(run, product([rows], [rate], range(runs)), chunksize=20) if each[0] == each[0]
            ]
            *shares, expected = np.mean([each[:6] for each in results], axis=0)
            shares.append(np.mean([each[6][0] <= expected <= each[6][1] for each in results]))
            print(f"{rows:6} {rate:5.0%}" + "".join(f"{share:10.1%}" for share in shares), flush=True)
            table.append(shares)
    table = 100 * np.array(table)
    show("Calibrated models called miscalibrated, worst setting", table[:, 0].max(), most=7, unit="%")
    for column, name in ((2, "log loss"), (3, "Brier")):
        show(f"Paired {name} intervals cover, lowest setting", table[:, column].min(), least=93, unit="%")
        show(f"Paired {name} intervals cover, highest setting", table[:, column].max(), most=97, unit="%")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
