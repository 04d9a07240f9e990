"""A score on a round edge is on one side of it everywhere, however it was stored."""

import csv
import io
import runpy
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tui_calib import fit

RNG = np.random.default_rng(0)
PERCENT = RNG.choice([1.1, 10, 20, 35, 57, 70, 90], 700)
LABELS = (RNG.random(700) < PERCENT / 100) * 1
EDGES = (1.1, 10, 35, 57, 70)
GRADES = "A=0.011,B=0.1,C=0.35,D=0.57,E=0.7,F"
WANTED = [int(count) for count in np.bincount(np.searchsorted(EDGES, PERCENT))]


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize(("kind", "unit"), [("percent", 1), ("probability", 100)])
def test_the_report_apply_and_the_exports_agree(cli, report, kind, unit, precision):
    scores = (PERCENT / unit).round(6).astype(precision)
    pq.write_table(pa.table({"score": scores, "label": LABELS}), "a.parquet")
    flags = ["a.parquet", "--kind", kind, "--grades", GRADES, "--cost-fp", 7, "--cost-fn", 13]
    model = report(*flags, "--bands", ",".join(f"{edge / unit:g}" for edge in EDGES))["models"][0]
    assert [grade["rows"] for grade in model["grades"]["grades"]] == WANTED
    assert [band["rows"] for band in model["bands"]["bands"]] == WANTED
    bins = np.searchsorted(range(10, 100, 10), PERCENT)
    ece = np.abs(np.bincount(bins, LABELS - PERCENT / 100)).sum() / 700
    assert model["methods"]["raw"]["metrics"]["ece"] == pytest.approx(ece, abs=1e-7)
    acted = int((PERCENT > 35).sum())
    assert sum(model["decision"]["policies"]["raw"][key] for key in ("true_positives", "false_positives")) == acted

    cli("fit", *flags, "--method", "raw", "-o", "m.json", "-o", "m.py", "-o", "m.sql")
    rows = [
        (row["grade"], int(row["decision"]))
        for row in csv.DictReader(io.StringIO(cli("apply", "m.json", "a.parquet").out))
    ]
    assert [count for _, count in sorted(Counter(grade for grade, _ in rows).items())] == WANTED
    assert sum(decision for _, decision in rows) == acted
    module = runpy.run_path("m.py")
    assert [(module["grade"](score), module["decide"](score)) for score in scores] == rows
    assert (
        duckdb.sql(f"SELECT grade, decision FROM (SELECT {Path('m.sql').read_text()} FROM 'a.parquet')").fetchall()
        == rows
    )


def test_the_top_of_several_classes_too():
    shares = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.1, 0.1, 0.8]] * 10)
    calibrator = fit(shares, [0, 1, 2] * 10, "raw", grades="A=0.6,B=0.7,C=0.8,D")
    for precision in (np.float32, np.float64):
        assert calibrator.grade(shares[:3].astype(precision)).tolist() == ["B", "A", "C"]


def test_a_chosen_threshold_parts_the_rows_that_it_was_chosen_between():
    scores = np.repeat([0.1, 0.3 - 1e-9, 0.3 + 1e-9], [50, 30, 20])
    assert fit(scores, np.arange(100) % 2, "raw", top=0.2, force=True).decide(scores).sum() == 20
