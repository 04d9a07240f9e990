"""How often the verdict says what, by simulation from a known truth.

python -m benchmarks.verdict [RUNS [PART]], where PART is stretched, shapes, alarms, calibrated, seeds or gains
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from scipy.special import softmax

import tui_calib
from benchmarks.common import show, sigmoid
from tui_calib.study.verdict.diagnosis import FAULTS
from tui_calib.study.verdict.gain import recommended_gain

SHAPES = {
    "bell": lambda rng, rows: rng.normal(0, 1.5, rows),
    "flat": lambda rng, rows: rng.logistic(size=rows),
    "two peaks": lambda rng, rows: rng.normal(rng.choice([-2, 2], rows), 1),
    "10% events": lambda rng, rows: rng.normal(-2.7, 1.3, rows),
}
"""Draws of the true log-odds."""
STRETCH, SEEDS, GROUP_ROWS = 1.5, 20, 5
CALIBRATED = ((300, "plain"), (300, "weights"), (300, "groups"), (2000, "plain"), (20_000, "plain"))


def judge(job, method="auto"):
    """The finding and the advice on file number `file`. In a group, the rows share one draw of luck."""
    shape, rows, stretch, design, file, seed = job
    rng = np.random.default_rng([rows, list(SHAPES).index(shape), file])
    z, luck, options = SHAPES[shape](rng, rows), rng.random(rows), {}
    if design == "weights":
        options["weights"] = rng.lognormal(0, 0.7, rows)
    if design == "groups":
        options["groups"] = np.arange(rows) // GROUP_ROWS
        luck = np.where(rng.random(rows) < 0.7, luck[options["groups"] * GROUP_ROWS], rng.random(rows))
    report = tui_calib.evaluate(
        sigmoid(stretch * z), luck < sigmoid(z), methods=[method], metrics=["log_loss"], seed=seed, **options
    )
    verdict = report.to_dict()["models"][0]["verdict"]
    return verdict["finding"], verdict["advice"]


def shares(title, verdicts):
    """Print and return the percentages called miscalibrated, told to calibrate, and told to leave."""
    flags = [(finding in FAULTS, advice == "calibrate", advice == "leave") for finding, advice in verdicts]
    found = 100 * np.mean(flags, axis=0)
    print(
        f"{title:32} {len(flags):5} files: fault {found[0]:5.1f}%  calibrate {found[1]:5.1f}%  leave {found[2]:5.1f}%",
        flush=True,
    )
    return found


def stretched(pool, runs):
    table = np.array(
        [
            shares(shape, pool.map(judge, [(shape, 300, STRETCH, "plain", file, file) for file in range(runs)]))
            for shape in SHAPES
        ]
    )
    show("300 stretched rows: calibrate, worst shape", table[:, 1].min(), least=70, unit="%")
    show("300 stretched rows: leave, worst shape", table[:, 2].max(), most=5, unit="%")


def wave(u):
    return sigmoid(-4.2 + 0.8 * u + 0.32 * np.sin(2.5 * u))


def top_halved(u):
    return sigmoid(-4.2 + 0.8 * u) * np.where(u > np.quantile(u, 0.98), 0.5, 1)


def is_found(scores, labels):
    report = tui_calib.evaluate(scores, labels, holdout=0, metrics=["log_loss"])
    return report.to_dict()["models"][0]["verdict"]["finding"] in FAULTS


def among_small_risks(truth, file):
    """30,000 rows with 2% events."""
    rng = np.random.default_rng([2, file])
    u = rng.normal(size=30_000)
    return is_found(sigmoid(-4.2 + 0.8 * u), rng.random(len(u)) < truth(u))


def in_one_class(truth, file):
    """The same small risks are the third class of a model, and so never its top label."""
    rng = np.random.default_rng([3, file])
    u, first = rng.normal(size=30_000), sigmoid(rng.normal(0, 1.5, 30_000))
    said, true = (np.column_stack([first * (1 - p), (1 - first) * (1 - p), p]) for p in (flawless(u), truth(u)))
    return is_found(said, (rng.random(len(u))[:, None] > true.cumsum(axis=1)[:, :2]).sum(axis=1))


def flawless(u):
    return sigmoid(-4.2 + 0.8 * u)


def shapes(pool, runs):
    jobs = [(shape, 300, STRETCH, "plain", file, file) for shape in SHAPES for file in range(2 * runs)]
    found = shares("300 stretched rows", pool.map(partial(judge, method="raw"), jobs))
    show("300 stretched rows, all shapes: fault", found[0], least=89, unit="%")
    for draw in (among_small_risks, in_one_class):
        for truth in (wave, top_halved, flawless):
            found = 100 * np.mean(list(pool.map(partial(draw, truth), range(2 * runs))))
            target = {"most": 7} if truth is flawless else {"least": 90} if draw is among_small_risks else {}
            show(f"{truth.__name__}, {draw.__name__}: fault".replace("_", " "), found, unit="%", **target)


def calibrated_table(pool, runs, method):
    table = []
    for rows, design in CALIBRATED:
        jobs = [(shape, rows, 1, design, file, file) for shape in SHAPES for file in range(runs // len(SHAPES))]
        table.append(shares(f"{rows:,} calibrated, {design}", pool.map(partial(judge, method=method), jobs)))
    return np.array(table)


def alarms(pool, runs):
    """Whether a fault is found depends on no fit, so none is made, and many more files can be afforded."""
    table = calibrated_table(pool, 10 * runs, "raw")
    show("Calibrated: called miscalibrated, worst setting", table[:, 0].max(), most=7, unit="%")


def calibrated(pool, runs):
    table = calibrated_table(pool, runs, "auto")
    show("Calibrated: calibrate, worst setting", table[:, 1].max(), most=5, unit="%")
    show("20,000 calibrated rows: leave", table[-1, 2], least=90, unit="%")


def seeds(pool, _):
    agreement = []
    for shape in SHAPES:
        jobs = [(shape, 300, STRETCH, "plain", 0, seed) for seed in range(SEEDS)]
        agreement.append(100 * max(Counter(pool.map(judge, jobs)).values()) / SEEDS)
    show(f"One file, {SEEDS} seeds: the same finding and advice, worst file", min(agreement), least=90, unit="%")


TRUTHS = {
    "calibrated": lambda z: z,
    "stretched": lambda z: 0.7 * z,
    "bent": lambda z: np.where(z > 0, 0.55 * z, 1.6 * z) + 0.6,
    "capped": lambda z: 2.2 * np.tanh(z / 1.5),
}
"""The true logits, given the model's."""


def stated_and_true_gain(truth, classes, rows, file):
    """The verdict's gain and its interval, then what the exported calibrator gains on new rows."""
    rng = np.random.default_rng([5, rows, file])
    z = rng.normal(0, 2, (rows + 20_000, classes))
    said, true = (each * [0, 1] if classes == 2 else each for each in (z, TRUTHS[truth](z)))
    labels, (said, true) = (true + rng.gumbel(size=z.shape)).argmax(axis=1), softmax([said, true], axis=2)
    report = tui_calib.evaluate(said[:rows], labels[:rows], methods=["auto"], metrics=["log_loss"], seed=file)
    gain = report._study.cross_fitted or recommended_gain(report._study)
    p = report.calibrator("auto").predict(said[rows:])
    before, after = (np.sum(true[rows:] * np.log(each)) for each in (said[rows:], p if p.ndim > 1 else np.c_[1 - p, p]))
    return gain.value, gain.low, gain.high, 1 - after / before


def gains(pool, runs):
    covered = []
    for truth, classes, rows in product(TRUTHS, (2, 5), (400, 3000)):
        found = list(pool.map(partial(stated_and_true_gain, truth, classes, rows), range(runs)))
        stated, low, high, true = 100 * np.transpose(found)
        covered.append(100 * np.mean((low <= true) & (true <= high)))
        means = f"stated {stated.mean():5.2f}%, true {true.mean():5.2f}%"
        print(f"{truth:10} {classes} classes {rows:5} rows: {means}, covered in {covered[-1]:.1f}%", flush=True)
    show("The verdict's gain: its interval covers, worst setting", min(covered), least=90, unit="%")


if __name__ == "__main__":
    with ProcessPoolExecutor() as workers:
        for part in (stretched, shapes, alarms, calibrated, seeds, gains):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(workers, int(sys.argv[1]) if sys.argv[1:] else 200)
