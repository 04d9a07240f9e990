"""Running whole processes, and printing a figure beside its target."""

import compileall
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import numpy as np

import tui_calib

# An installed package is compiled; a checkout may not be yet.
compileall.compile_dir(Path(tui_calib.__file__).parent, quiet=1)
COMMAND = str(Path(sys.executable).with_name("tui-calib"))


def show(measure, value, least=None, most=None, unit=""):
    target = " and ".join(
        f"{word} {limit:g}" for word, limit in (("at least", least), ("at most", most)) if limit is not None
    )
    met = (least is None or value >= least) and (most is None or value <= most)
    print(
        f"{measure:64} {value:8.3g}{unit:2} {target:32} {'' if not target else 'met' if met else 'MISSED'}", flush=True
    )


_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss * 1024)
"""


def measure(*words, runs=1):
    """The least seconds and peak bytes of a process. A small launcher keeps this one's memory out of the peak."""
    results = []
    for _ in range(runs):
        output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *map(str, words)])
        status, seconds, peak = map(float, output.split())
        assert status == 0, words
        results.append((seconds, peak))
    return np.min(results, axis=0)


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def overconfident(rows, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(-0.5, 1.5, rows)
    return sigmoid(2 * z + 0.3), (rng.logistic(size=rows) < z).astype(np.int8)


def write_table(path, columns):
    with duckdb.connect() as database:
        database.register("made", columns)
        database.execute(f"SET enable_progress_bar = false; COPY made TO '{path}'")
    return path


def scores_file(folder, rows):
    path = Path(folder) / f"scores-{rows}.csv"
    if not path.exists():
        score, label = overconfident(rows)
        write_table(path, {"id": np.arange(rows), "score": score, "label": label})
    return path
