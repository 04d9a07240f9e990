import numpy as np
import pytest
from scipy.stats import chisquare

from tests.made import binary, table
from tui_calib.data.drawing import stratified_split, thinned
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions

MODEL = Model("score", "probability", ("score",), ("0", "1"))


def rows(size, **more):
    return Predictions(MODEL, *binary(size, centre=-2), **more)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.1, 0.9], [0.2] * 5])
def test_parts_are_exact_stratified_and_cover_every_row(shares):
    every = rows(1000)
    parts = stratified_split(every, shares, np.random.default_rng(0))
    assert (np.sum(parts, axis=0) == 1).all()
    for part, share in zip(parts, shares, strict=True):
        assert part.sum() == 1000 * share
        assert every.labels[part].sum() == pytest.approx(every.labels.sum() * share, abs=1)


def test_every_row_is_as_likely_in_each_part():
    every = Predictions(MODEL, np.zeros(12), np.zeros(12, np.int8))
    counts = np.sum(
        [stratified_split(every, [0.25, 0.25, 0.5], np.random.default_rng(seed)) for seed in range(1500)], axis=0
    )
    assert chisquare(counts, axis=1).pvalue.min() > 0.01


def test_groups_stay_whole():
    groups = np.random.default_rng(0).integers(80, size=1000)
    first, second = stratified_split(rows(1000, groups=groups), [0.5, 0.5], np.random.default_rng(0))
    assert not set(groups[first]) & set(groups[second])
    assert first.sum() == pytest.approx(500, abs=40)


@pytest.mark.parametrize("copies", [7, 10**11])
def test_counts_are_split_without_expanding_them(copies):
    first, second = stratified_split(rows(100, counts=np.full(100, copies)), [0.5, 0.5], np.random.default_rng(0))
    assert (first + second == copies).all()
    assert first.sum() == pytest.approx(50 * copies, rel=1e-4)


def test_the_files_own_split_leaves_train_rows_out(report):
    p, y = binary(100)
    data = report(
        table({"score": p, "label": y, "part": ["Train"] * 20 + ["val"] * 30 + ["TEST"] * 50}), "--split", "part"
    )["data"]
    assert (data["rows"], data["calibration_rows"], data["test_rows"], data["left_out"]["train"]) == (80, 30, 50, 20)


def test_a_split_by_time_fits_on_the_past(report):
    p, y = binary(400)
    file = table({"score": p, "label": y, "year": [2024] * 110 + [2021] * 190 + [2023] * 100})
    data = report(file, "--time", "year", "--split-by-time", "--holdout", "0.5")["data"]
    assert (data["calibration_rows"], data["test_rows"]) == (190, 210)


def test_holdout_one_fits_on_every_row_and_measures_none(report):
    p, y = binary(100)
    document = report(table({"score": p, "label": y}), "--holdout", "1")
    assert (document["data"]["calibration_rows"], document["data"]["test_rows"]) == (100, 0)
    assert document["models"][0]["methods"]["platt"]["metrics"]["ece"] is None


def test_a_sample_keeps_a_rare_class_whole_and_spreads_over_a_sorted_file():
    labels = (np.arange(1_000_000) >= 999_700).astype(np.int8)
    places = thinned(Predictions(Model("m", "probability", (), ("0", "1")), labels * 0.5, labels), [5000, 5000])
    common = places[labels[places] == 0]
    assert (np.diff(places) > 0).all() and labels[places].sum() == 300
    assert len(common) == pytest.approx(5000, rel=0.05)
    assert chisquare(np.histogram(common, 10, (0, 999_700))[0]).pvalue > 0.001
