"""Whole processes against the baseline, and the fits against their peers."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from probcal import CalibratorSelector
from sklearn.calibration import _TemperatureScaling

import tui_calib
from benchmarks.common import COMMAND, measure, overconfident, scores_file, show, timed, write_table

BASELINE = Path(__file__).with_name("baseline.py")
SAME_WORK = [
    "--methods",
    "temperature,platt,isotonic",
    "--metrics",
    "ece,auc,log_loss,brier",
    "--no-intervals",
    "--json",
]

COPY_WITH_A_COLUMN = """
import sys, duckdb
duckdb.execute("COPY (SELECT *, score * 0.9 AS calibrated FROM read_csv($1)) TO $2", sys.argv[1:])
"""


def reports(folder):
    files = [scores_file(folder, rows) for rows in (10**6, 10**7)]
    theirs = [measure(sys.executable, BASELINE, file, runs=runs) for file, runs in zip(files, (3, 1), strict=True)]
    ours = [measure(COMMAND, "report", file, *SAME_WORK, runs=3) for file in files]
    plain, default = (measure(COMMAND, "report", file, runs=2) for file in files)
    print(
        f"Seconds at 10 million rows: baseline {theirs[1][0]:.1f}, same work {ours[1][0]:.2f}, default {default[0]:.1f}"
    )
    show("Same work, 1 million rows: speed over the baseline", theirs[0][0] / ours[0][0], least=4)
    show("Same work, 10 million rows: speed over the baseline", theirs[1][0] / ours[1][0], least=20)
    show("Same work, 10 million rows: share of its peak memory", ours[1][1] / theirs[1][1], most=0.5)
    show("Plain report, 1 million rows: speed over the baseline", theirs[0][0] / plain[0], least=4)
    show("Plain report, 10 million rows: speed over the baseline", theirs[1][0] / default[0], least=10)
    importing = measure(sys.executable, "-c", "import sklearn.calibration", runs=3)[0]
    show("report --demo: time over that import", measure(COMMAND, "report", "--demo", runs=3)[0] / importing, most=0.6)
    show("Growth of time, 1 to 10 million rows", ours[1][0] / ours[0][0], most=12)
    show("Growth of memory, 1 to 10 million rows", ours[1][1] / ours[0][1], most=12)


def applying(folder):
    saved = Path(folder) / "model.json"
    tui_calib.save(tui_calib.fit(*overconfident(5000)), saved)
    files = [scores_file(folder, rows) for rows in (10**6, 10**7)]
    copying = measure(sys.executable, "-c", COPY_WITH_A_COLUMN, files[1], Path(folder) / "copied.csv", runs=2)[0]
    for ending in (".csv", ".parquet"):
        output = Path(folder) / f"applied{ending}"
        small, large = (measure(COMMAND, "apply", saved, file, "-o", output, runs=2) for file in files)
        print(f"apply to {ending}, 10 million rows: {large[0]:.1f} s in {large[1] / 1e6:.0f} MB")
        if ending == ".csv":
            show(f"apply to .csv: time over DuckDB's copy ({copying:.1f} s)", large[0] / copying, most=3)
        show(f"apply to {ending}: growth of memory, 1 to 10 million rows", large[1] / small[1], most=1.3)


def many_parts(folder):
    score, label = overconfident(10**6)
    at = np.arange(len(score))
    path = write_table(
        Path(folder) / "parts.csv", {"score": score, "label": label, "part": at % 500, "day": at // 5000}
    )
    plain = measure(COMMAND, "report", path, runs=2)[0]
    for title, flags in (("--by with 500 groups", ["--by", "part"]), ("--time with 200 periods", ["--time", "day"])):
        show(
            f"{title}, 1 million rows: time over the plain report",
            measure(COMMAND, "report", path, *flags, runs=2)[0] / plain,
            most=2,
        )


def selecting(_):
    scores, labels = overconfident(100_000)
    ours = min(timed(lambda: tui_calib.fit(scores, labels)) for _ in range(3))
    with warnings.catch_warnings(action="ignore"):
        theirs = timed(lambda: CalibratorSelector().fit(scores, labels))
    show("auto on 100,000 rows: speed over probcal's selector", theirs / ours, least=20)


def wide_files(folder):
    rng, seconds = np.random.default_rng(0), {}
    for classes in (500, 2000):
        labels, logits = rng.integers(classes, size=500), rng.normal(size=(500, classes))
        logits[np.arange(len(labels)), labels] += 4
        columns = {f"logit_{k}": 2 * logits[:, k].round(4) for k in range(classes)} | {"label": labels}
        seconds[classes] = measure(COMMAND, "report", write_table(Path(folder) / "wide.csv", columns))[0]
    show(f"500 rows: 2,000 classes ({seconds[2000]:.1f} s) over 500", seconds[2000] / seconds[500], most=4)


def many_classes(folder):
    rng = np.random.default_rng(0)
    labels, logits = rng.integers(1000, size=50_000), rng.normal(size=(50_000, 1000))
    logits[np.arange(len(labels)), labels] += 4
    logits *= 6
    ours = min(timed(lambda: tui_calib.fit(logits, labels, method="temperature", kind="logit")) for _ in range(2))
    theirs = timed(lambda: _TemperatureScaling().fit(logits, labels))
    show("Temperature, 50,000 by 1,000: speed over scikit-learn", theirs / ours, least=2)
    columns = {f"logit_{k}": logits[:, k].round(4) for k in range(1000)} | {"label": labels}
    for name in ("classes.csv", "classes.parquet"):
        seconds, peak = measure(
            COMMAND, "report", write_table(Path(folder) / name, columns), "--methods", "temperature"
        )
        show(f"Its report from {name} ({seconds:.0f} s): peak over the matrix", peak / logits.nbytes, most=4)
    scores, outcomes = Path(folder) / "logits.npy", Path(folder) / "labels.npy"
    np.save(scores, logits)
    np.save(outcomes, labels)
    seconds, peak = measure(COMMAND, "report", scores, "--labels", outcomes, "--methods", "temperature")
    show(f"Its report from {scores.name} ({seconds:.0f} s): peak over the matrix", peak / logits.nbytes, most=3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in (reports, many_parts, selecting, wide_files, many_classes, applying):
            benchmark(scratch)
