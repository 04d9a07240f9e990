"""How often the search for segments reports a fault that is not there, and finds one that is.

python -m benchmarks.segment_finding [RUNS]
"""

import sys

import numpy as np
from scipy.special import expit

from tui_calib.analyses.segments import find_segments
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Categories, Numbers, matches
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.options.settings import Settings
from tui_calib.study.split import splits
from tui_calib.study.stages import run

MODEL = Model("p", "probability", ("p",), ("0", "1"))
SETTINGS = Settings(methods=("platt",), metrics=("brier",), no_intervals=True)
SAME_ROWS = 0.7
"""A reported segment is the planted one if they share this much of their joint rows."""


def draw(rng, rows, *, level=-1.5, shift=0.0, share=0.04, groups=0, kept=1.0):
    """Six columns, one of which follows the score, and scores that are too extreme everywhere alike.

    The segment is one of five countries with, by a coin, a channel or an amount above a cut that is not round.
    With `groups`, the columns and a random effect belong to the group. `kept` is the share of non-events sampled.
    """
    unit = rng.integers(0, groups, rows) if groups else np.arange(rows)
    units, z = groups or rows, rng.normal(level, 1, rows)
    country, amount = rng.integers(0, 5, units)[unit], rng.lognormal(3, 1, units)[unit]
    channel = rng.choice(3, units, p=[5 * share, *[(1 - 5 * share) / 2] * 2])[unit]
    inside = (country == 2) & (channel == 0 if rng.random() < 0.5 else amount > np.quantile(amount, 1 - 5 * share))
    effect = rng.normal(0, 0.7, units)[unit] if groups else 0
    labels = (rng.random(rows) < expit(z + effect + shift * inside)).astype(np.int8)
    features = {
        "country": Categories(tuple("ABCDE"), country),
        "channel": Categories(("app", "web", "store"), channel),
        "shop": Categories(tuple(f"s{each}" for each in range(30)), rng.integers(-1, 30, units)[unit]),
        "amount": Numbers(amount),
        "age": Numbers(rng.integers(18, 80, units)[unit].astype(float)),
        "usage": Numbers(z + rng.normal(0, 0.5, rows)),
    }
    weights = None if kept == 1 else np.where(labels, 1, 1 / kept)
    every = Predictions(MODEL, expit(1.5 * z), labels, weights, None, unit if groups else None, features=features)
    return every if kept == 1 else every.take((labels == 1) | (rng.random(rows) < kept)), inside


def search(rows):
    return find_segments(run(splits(Dataset((rows,)), SETTINGS)[0]))


def false_alarms(runs, rng):
    cases = {
        "10,000 rows": {"rows": 10_000},
        "10,000 rows, 1% events": {"rows": 10_000, "level": -5.1},
        "5,000 rows in 250 groups": {"rows": 5000, "groups": 250},
        "40,000 rows, a tenth of non-events kept and weighted": {"rows": 40_000, "level": -3.5, "kept": 0.1},
    }
    for name, case in cases.items():
        alarms = sum(bool(search(draw(rng, **case)[0]).found) for _ in range(runs))
        print(f"No faulty segment, {name}: reported in {alarms} of {runs}")


def power(name, runs, rng, **case):
    first = any_ = more = 0
    for _ in range(runs):
        rows, inside = draw(rng, **case)
        masks = [matches(each.condition, rows.features) for each in search(rows).found]
        first += bool(masks) and (masks[0] & inside).sum() >= SAME_ROWS * (masks[0] | inside).sum()
        any_, more = any_ + bool(masks), more + (len(masks) > 1)
    print(f"{name}: found first in {first} of {runs}; any segment in {any_}; more than one in {more}")


def at_the_stated_limit(runs, rng):
    """A fault of just the size that a search of sound rows says could have been missed."""
    missable, z = search(draw(rng, 10_000)[0]).missable, rng.normal(-1.5, 1, 100_000)
    shifts = np.linspace(0, 2, 101)
    gaps = [(expit(z + shift) - expit(z)).mean() for shift in shifts]
    shift = float(np.interp(missable.observed - missable.predicted, gaps, shifts))
    power(f"5% of 10,000 rows, off by the stated limit ({shift:.2f})", runs, rng, rows=10_000, shift=shift, share=0.05)


if __name__ == "__main__":
    count, generator = int(sys.argv[1]) if len(sys.argv) > 1 else 200, np.random.default_rng(0)
    false_alarms(count, generator)
    for sign in (1, -1):
        power(f"4% of 40,000 rows, off by {sign:+}", count // 2, generator, rows=40_000, shift=sign)
    at_the_stated_limit(count // 2, generator)
