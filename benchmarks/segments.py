"""The method `segments` against auto and against MCGrad's defaults: test log loss on real tables, and CPU time.

Run: python -m benchmarks.segments [--cache FOLDER] [--only loss|time]
"""

import argparse
import logging
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from benchmarks.tables import MODELS, TABLES, model_scores, numeric, table, text
from tui_calib.calibrators.fitter import Fitter
from tui_calib.data.features import Categories, Numbers
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions


def predictions(frame: pd.DataFrame, scores: np.ndarray, labels: np.ndarray) -> Predictions:
    features = {name: Numbers(frame[name].to_numpy(np.float64), named=True) for name in numeric(frame)}
    for name in text(frame):
        codes, names = pd.factorize(frame[name])
        features[name] = Categories(tuple(map(str, names)), codes, named=True)
    return Predictions(Model("p", "probability", ("p",), ("0", "1")), scores, labels, features=features)


def mcgrad(frame: pd.DataFrame, scores: np.ndarray, labels: np.ndarray, fitted: int) -> np.ndarray:
    """The probabilities of the rows after the first `fitted`."""
    from mcgrad.methods import MCGrad

    columns = {"categorical_feature_column_names": text(frame), "numerical_feature_column_names": numeric(frame)}
    rows, method = frame.assign(p=scores, y=labels), MCGrad()
    method.fit(rows[:fitted], "p", "y", **columns)
    return method.predict(rows[fitted:], "p", **columns)


def cached(folder: Path | None, name: str, compute: Callable[..., np.ndarray], *arguments: object) -> np.ndarray:
    if folder is None:
        return compute(*arguments)
    path = folder / f"{name}.npy"
    if not path.exists():
        np.save(path, compute(*arguments))
    return np.load(path)


def compare_losses(cache: Path | None) -> None:
    """A third of each table trains the model, a third calibrates and a third tests."""
    print("| Table | Model | Raw | auto | segments | MCGrad | Rules |\n|---|---|---|---|---|---|---|")
    losses = []
    for name in TABLES:
        every, outcomes = table(name)
        third = len(every) // 3
        frame, labels = every[third:].reset_index(drop=True), outcomes[third:]
        for model in MODELS:
            scores = cached(cache, f"{name} {model}", model_scores, model, every, outcomes, third)
            theirs = cached(cache, f"{name} {model} mcgrad", mcgrad, frame, scores, labels, third)
            rows, calibrates = predictions(frame, scores, labels), np.arange(len(frame)) < third
            fitter, test = Fitter(rows.take(calibrates), 0), rows.take(~calibrates)
            fits = [fitter.fit(method) for method in ("auto", "segments")]
            forecasts = [test.scores, *(fit.probabilities(test) for fit in fits), theirs]
            losses.append([log_loss(test.labels, p) for p in forecasts])
            cells = [name, model, *(f"{loss:.4f}" for loss in losses[-1]), str(len(fits[1].rules))]
            print(f"| {' | '.join(cells)} |", flush=True)
    raw, auto, ours, theirs = np.transpose(losses)
    print(f"\nLower than MCGrad in {np.sum(ours < theirs)} of {len(ours)} settings.")
    for name, base in (("raw", raw), ("auto", auto)):
        print(
            f"Mean gain over {name}: segments {np.mean(1 - ours / base):.2%}, MCGrad {np.mean(1 - theirs / base):.2%}."
        )
    print(f"Against auto, at worst {np.max(ours / auto - 1):+.2%}.")


def compare_times(fitted: int = 1_000_000, tested: int = 100_000) -> None:
    """Five columns of text and five of numbers, with faults in steps, in a line and in a product."""
    rng, count = np.random.default_rng(0), fitted + tested
    codes, x = [rng.integers(size, size=count) for size in (2, 3, 8, 20, 50)], rng.normal(size=(5, count))
    frame = pd.DataFrame({f"x{at}": values for at, values in enumerate(x)})
    for at, column in enumerate(codes):
        frame[f"c{at}"] = np.array([f"v{code}" for code in range(50)], dtype=object)[column]
    z = rng.normal(-1.5, 1.2, count)
    fault = ((codes[1] == 0) & (codes[2] == 1)) - 0.5 * ((codes[3] < 4) & (x[0] > 0)) + 0.2 * x[1] + 0.1 * x[2] * x[3]
    scores, labels = 1 / (1 + np.exp(-z)), (rng.random(count) < 1 / (1 + np.exp(-z - fault))).astype(np.int8)

    def segments(frame: pd.DataFrame, scores: np.ndarray, labels: np.ndarray, fitted: int) -> np.ndarray:
        rows, calibrates = predictions(frame, scores, labels), np.arange(count) < fitted
        return Fitter(rows.take(calibrates), 0).fit("segments").probabilities(rows.take(~calibrates))

    print(f"\n{fitted:,} rows, ten columns. Raw log loss {log_loss(labels[fitted:], scores[fitted:]):.4f}.")
    for method in (segments, mcgrad):
        start = time.process_time()
        p = method(frame, scores, labels, fitted)
        seconds = time.process_time() - start
        print(f"{method.__name__}: {seconds:.1f} s of CPU, log loss {log_loss(labels[fitted:], p):.4f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the models' and MCGrad's predictions")
    parser.add_argument("--only", choices=["loss", "time"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if options.only != "time":
        compare_losses(options.cache)
    if options.only != "loss":
        compare_times()
