"""Whole processes on predictions as they were saved, against one plain file of the same rows."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.common import COMMAND, measure, overconfident, show, write_table

ROWS, PARTS = 1_000_000, 1000


def parts(folder, suffix):
    score, label = overconfident(ROWS)
    columns = {"id": np.arange(ROWS), "score": score, "label": label}
    whole, split = write_table(folder / f"whole.{suffix}", columns), folder / suffix
    with duckdb.connect() as database:
        for at in range(PARTS):
            rows = slice(at * ROWS // PARTS, (at + 1) * ROWS // PARTS)
            part = split / f"batch={at:04}" / f"part.{suffix}"
            part.parent.mkdir(parents=True)
            database.register("made", {name: values[rows] for name, values in columns.items()})
            database.execute(f"COPY made TO '{part}'")
    # In turns, so that other work on the machine slows both alike.
    runs = [[measure(COMMAND, "report", each)[0] for each in (whole, split)] for _ in range(3)]
    one, many = np.min(runs, axis=0)
    show(f"{PARTS:,} {suffix} parts ({many:.1f} s) over one file ({one:.1f} s)", many / one, most=1.5)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("csv", "parquet", "jsonl"):
            parts(Path(folder), suffix)


if __name__ == "__main__":
    main()
