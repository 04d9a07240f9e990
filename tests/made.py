"""Seeded data with a known truth."""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.memory.arrays import from_arrays
from tui_calib.study.opening import open_dataset

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
COMMAND = str(Path(sys.executable).with_name("tui-calib"))
BINARY_METHODS = [
    "temperature",
    "platt",
    "isotonic",
    "beta",
    "spline",
    "isotonic-smooth",
    "shift",
    "platt-prob",
    "auto",
]
CLASS_METHODS = ["temperature", "vector", "matrix", "isotonic", "auto"]


def binary(rows=2000, seed=0, stretch=2.0, shift=0.0, centre=0.0):
    """Probabilities whose log-odds are `stretch` times the true ones, plus `shift`."""
    rng = np.random.default_rng(seed)
    z = rng.normal(centre, 1.4, rows)
    return expit(stretch * z + shift), (rng.logistic(size=rows) < z).astype(int)


def multiclass(rows=1500, classes=4, seed=0, stretch=2.0, bias=0.0):
    """Logits that are `stretch` times the true ones, with `bias` added to the first class."""
    rng = np.random.default_rng(seed)
    z = rng.normal(0, 1.5, (rows, classes))
    labels = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
    return stretch * z + bias * (np.arange(classes) == 0), labels


def bent_logits(rows, classes=6):
    """Logits that are too sure above their mean and too timid below it, labels, and the true probabilities."""
    rng = np.random.default_rng(0)
    z = rng.normal(0, 3, (rows, classes))
    z -= z.mean(axis=1, keepdims=True)
    true = np.where(z > 0, 0.2 * z, 1.2 * z)
    return z, (true + rng.gumbel(size=z.shape)).argmax(axis=1), softmax(true, axis=1)


def followed(rows=4000, seed=0, dropout=0.8, other=0.03):
    """True five-year risks, times, and a status of 0 (censored), 1 or 2 (competing). High risks `dropout` sooner."""
    rng = np.random.default_rng(seed)
    hazard = np.exp(rng.normal(-2.5, 0.9, rows))
    times = rng.exponential(1 / np.column_stack([0.1 + dropout * (hazard - 0.1), hazard, np.full(rows, other)]))
    return hazard / (hazard + other) * (1 - np.exp(-5 * (hazard + other))), times.min(axis=1), times.argmin(axis=1)


def dataset_of(scores, labels, kind, **more):
    given = {"scores": scores, "labels": labels} | {name: each for name, each in more.items() if each is not None}
    return from_arrays(given, kind=kind, classes=None)


def table(columns, name="data.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [columns, *zip(*(np.asarray(each).tolist() for each in columns.values()), strict=True)]
        )
    return name


def scores_file(name="data.csv", rows=2000, **options):
    p, y = binary(rows, **options)
    return table({"score": p, "label": y}, name)


def classes_file(name="data.csv", **options):
    logits, y = multiclass(**options)
    return table({f"logit_{k}": column for k, column in enumerate(logits.T)} | {"label": y}, name)


def text_file(text, name="data.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def raw_metrics(document, model=0):
    return document["models"][model]["methods"]["raw"]["metrics"]


def opened_dataset(source, reading=None):
    return open_dataset(source, Plan(reading or Reading(), Settings()))[0]
