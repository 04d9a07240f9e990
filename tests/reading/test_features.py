"""The columns that segments are made of: their types, those that `all` skips, and the conditions on them."""

from pathlib import Path

import duckdb
import numpy as np
import pytest

from tests.made import table
from tui_calib.data.features import Between, Categories, Missing, Numbers, OneOf, matches
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError, InvalidRowsError
from tui_calib.options.reading import Reading
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import condition_text
from tui_calib.reading.reader import read
from tui_calib.reading.segments.features import FeatureBatches

AWKWARD = {
    "zip": ["01", "1", "NA", "", "002", "01"],
    "release": ["2.1", "2.10", "2.2", "2.1", "", "2.10"],
    "order": ["it's", " it's ", "NA", "", "a\u00a0", "a"],
    'my "size"': ["0.1", "0.30000000000000004", "NA", "", "-5", "0.3"],
    "store_id": ["7", "7", "8", "", "8", "9"],
}


def dataset(path, types=None, **given):
    reading = Reading(score=("p",), label="y", **given)
    return read(Table(Source(Path(path)), reading), reading, types=types)


def scored(columns):
    rng, rows = np.random.default_rng(0), len(next(iter(columns.values())))
    p = rng.random(rows).round(4)
    return {"p": p, "y": (rng.random(rows) < p).astype(int), **columns}


@pytest.mark.parametrize("parquet", [False, True])
def test_each_condition_keeps_exactly_its_rows(tmp_path, parquet):
    columns = {name: cells * 4 for name, cells in AWKWARD.items()}
    path = table({"p": np.arange(1, 25) / 25, "y": [0] * 12 + [1, 1, 1, 1, 1, 1] * 2, **columns}, "a.csv")
    if parquet:
        typed = f"SELECT * REPLACE (store_id::INT AS store_id) FROM read_csv('{path}', all_varchar = true)"
        duckdb.execute(f"COPY ({typed}) TO '{(path := tmp_path / 'a.parquet')}'")
    (rows,) = dataset(path, segments=tuple(AWKWARD)).models
    assert [name for name, column in rows.features.items() if isinstance(column, Numbers)] == ['my "size"']
    assert set(rows.features["zip"].names) == {"01", "1", "NA", "002"}
    size = 'my "size"'
    conditions = [
        (OneOf("zip", ("01",)),),
        (Missing("zip", numeric=False),),
        (OneOf("release", ("2.10", "2.2")), OneOf("store_id", ("7", "8"))),
        (Missing("store_id", numeric=False),),
        (OneOf("order", ("NA", "it's")),),
        (OneOf("order", ("a\u00a0",)),),
        (Between(size, 0.1, 0.3),),
        (Between(size, -5.0, 0.30000000000000004),),
        (Missing(size, numeric=True),),
    ]
    for condition in conditions:
        kept = dataset(path, where=condition_text(condition)).models[0].scores
        assert kept.tolist() == rows.scores[matches(condition, rows.features)].tolist(), condition


def test_all_skips_what_cannot_be_a_segment_and_says_which():
    rng, rows = np.random.default_rng(1), 4000
    columns = scored({"region": rng.choice(["EU", "NA"], rows), "income": rng.integers(10_000, 900_000, rows)})
    y = columns["y"]
    skipped = {
        "row": (range(rows), "an identifier"),
        "account": ([f"A{each}" for each in rng.permutation(rows)], "an identifier"),
        "note": ([f"called us about bill {each}" for each in range(rows)], "free text"),
        "day": (rng.choice(["2024-01-01", "2024-01-02"], rows), "dates"),
        "old_score": (rng.random(rows), "a model's output"),
        "status": (np.where(y, "gone", "here"), "gives the outcome away"),
        "refund": (np.where(y, rng.integers(1, 500, rows), 0), "gives the outcome away"),
        "age": ([*rng.integers(18, 90, rows - 1), "unknown"], "numbers mixed with text"),
    }
    path = table(columns | {name: cells for name, (cells, _) in skipped.items()}, "a.csv")
    found = dataset(path, segments=("all",))
    assert (list(found.models[0].features), found.rows) == (["region", "income"], rows)
    for name, (_, reason) in skipped.items():
        assert f"'{name}' ({reason})" in found.notices[-1].text
    assert "gives the outcome away" in dataset(path, segments=("status",)).notices[-1].text
    for name, error, words in [
        ("age", InvalidRowsError, "unknown"),
        ("day", CalibrationError, "holds dates"),
        ("y", CalibrationError, "is the outcome"),
        ("nope", CalibrationError, "has no column"),
    ]:
        with pytest.raises(error, match=words):
            dataset(path, segments=(name,))


def test_all_skips_two_columns_that_give_the_outcome_away_together():
    ours, theirs, crowd = np.random.default_rng(2).integers(0, 50, (3, 4000))
    columns = scored({"ours": ours, "theirs": theirs, "crowd": crowd}) | {"y": (ours > theirs).astype(int)}
    assert list(dataset(table(columns), segments=("all",)).models[0].features) == ["crowd"]


def test_all_skips_a_column_whose_many_values_come_late():
    path = table(scored({"shop": ["a", "b", "c"] * 1000 + [f"s{each}" for each in range(5100)]}), "a.csv")
    assert "'shop' (over 5,000 values)" in dataset(path, segments=("all",)).notices[-1].text


def test_a_calibrators_types_hold_in_whole_columns_and_in_batches():
    path = table(scored({"level": ["1", " 2", "1.0", ""] * 5, "zip": ["01", "2", "NA", "3"] * 5}), "a.csv")
    types, opened = {"level": False, "zip": True}, Table(Source(Path(path)))
    batches = FeatureBatches(opened, types)
    (batch,) = opened.batches(batches.expressions, 100)
    for features in (dataset(path, types).models[0].features, batches.features(batch.columns)):
        assert isinstance(features["level"], Categories)
        assert OneOf("level", ("1", "2")).holds(features)[:4].tolist() == [True, True, False, False]
        np.testing.assert_array_equal(features["zip"].values[:4], [1, 2, np.nan, 3])
