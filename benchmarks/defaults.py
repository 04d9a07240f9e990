"""How often a column is taken for a group or a weight, rightly or not, and whether promises outlast the refit."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit, logit
from scipy.stats import norm

import tui_calib
from tui_calib.data.source import Source
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.study.opening import open_dataset


def rows_of(rng):
    """From 300 to 30,000 rows, of 2% to 50% events: their true log-odds."""
    return rng.normal(rng.uniform(-4.5, 0), 1.2, int(300 * 100 ** rng.random()))


def columns(rng, z, unseen=0.0):
    """The model is off in its level and its slope, and does not know `unseen`."""
    score = expit(rng.uniform(0.6, 2) * z + rng.normal(0, 0.5))
    return {"score": score, "label": rng.logistic(size=len(z)) < z + unseen}


def ids(rng):
    """Shops of uneven sizes, customers with a few rows, and accounts that have one score each."""
    z = rows_of(rng)
    account = rng.integers(len(z) // 8, size=len(z))
    shops = rng.zipf(1.3, len(z)) % 200
    more = {"shop_id": shops, "customer_id": rng.integers(len(z) // 3, size=len(z)), "account_id": account}
    return columns(rng, z[account]) | more


def kilograms(effect):
    def file(rng):
        z = rows_of(rng)
        heavy = rng.normal(size=len(z))
        return columns(rng, z + effect * heavy) | {"weight": 78 + 14 * heavy}

    return file


def purchases(rng):
    z = rows_of(rng)
    return columns(rng, z) | {"n": rng.geometric(0.2, len(z)), "weight": rng.lognormal(0, 1, len(z))}


def visits(size, spread):
    """Patients differ by a normal `spread` of the log-odds that the model does not see."""

    def file(rng):
        z = rows_of(rng)
        patient = rng.permutation(len(z)) // size
        return columns(rng, z, spread * rng.normal(size=len(z))[patient]) | {"patient_id": patient}

    return file


def copies(rng):
    z = rows_of(rng)
    customer = np.arange(len(z)) // 10
    return {name: each[customer] for name, each in columns(rng, z).items()} | {"customer_id": customer}


def downsampled(rng):
    file = columns(rng, rows_of(rng))
    kept = file["label"] | (rng.random(len(file["label"])) < 0.3)
    return {name: each[kept] for name, each in (file | {"weight": np.where(file["label"], 1, 1 / 0.3)}).items()}


INNOCENT = {
    "three ids whose rows share nothing": ids,
    "a patient's weight, unrelated": kilograms(0),
    "a patient's weight, with odds of 1.6 per standard deviation": kilograms(0.5),
    "skewed features named n and weight, unrelated": purchases,
}
GUILTY = {
    "ten copies of each customer": copies,
    "five visits of each patient, who differ by 1.5 in log-odds": visits(5, 1.5),
    "a downsampled file with its weight": downsampled,
}


def is_acted_on(file):
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        np.savetxt(path, np.column_stack([*file.values()]), "%.8g", ",", header=",".join(file), comments="")
        try:
            return bool(open_dataset(Source(path), Plan(Reading(("score",), label="label"), Settings()))[0].assumed)
        except tui_calib.CalibrationError as error:
            assert "ignore" in error.answers[-1].options, error
            return True


def share(draw, runs, seed):
    return np.mean([is_acted_on(draw(np.random.default_rng([seed, run]))) for run in range(runs)])


def promises(runs, seed):
    """Of the calibrator that a report on 4,000 rows exports: how often each promise holds, and the mean coverage."""
    truth = expit(-1 + 2 * norm.ppf((np.arange(20_000) + 0.5) / 20_000))
    scores, found = expit(2 * logit(truth)), []
    for rng in (np.random.default_rng([seed, run]) for run in range(runs)):
        at = rng.integers(len(truth), size=4000)
        rows, options = (scores[at], rng.random(4000) < truth[at]), {"methods": ["auto"], "intervals": False}
        report = tui_calib.evaluate(*rows, metrics=["auc"], **options)
        precise, sensitive = (
            report.calibrator("auto", **goal).decide(scores) for goal in ({"precision": 0.8}, {"recall": 0.9})
        )
        sets = (
            tui_calib.evaluate(*rows, coverage=0.9, metrics=["auc"], **options).calibrator("auto").predict_sets(scores)
        )
        covered = np.mean(sets[:, 1] * truth + sets[:, 0] * (1 - truth))
        found.append((truth @ precise >= 0.8 * precise.sum(), truth @ sensitive >= 0.9 * truth.sum(), covered))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    runs, seed = map(int, sys.argv[1:] or (400, 1))
    for name, draw in (INNOCENT | GUILTY).items():
        print(f"{name}: used or asked about in {share(draw, runs, seed):.1%} of {runs:,} files")
    print(
        "Refitted: precision 0.8 holds in {:.1%}, recall 0.9 in {:.1%}; sets cover {:.2%}".format(*promises(runs, seed))
    )
