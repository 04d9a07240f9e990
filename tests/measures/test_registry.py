"""A new metric takes one declaration and its entry in the registry."""

import numpy as np
import pytest

from tests.made import binary, multiclass
from tui_calib import CalibrationError, evaluate
from tui_calib.measures.metrics import METRICS
from tui_calib.measures.metrics.metric import Metric, Statistic


@pytest.fixture(autouse=True)
def _excess(monkeypatch):
    metric = Metric(
        name="excess",
        title="excess",
        meaning="The mean of probability less outcome.",
        ideal=0,
        limits=(-1, 1),
        binary=Statistic(
            lambda scored: float(np.mean(scored.row_probabilities() - scored.rows.labels)),
            lambda resampled: resampled.mean(lambda p, outcome: p - outcome),
        ),
    )
    monkeypatch.setitem(METRICS, metric.name, metric)


def test_a_new_metric_gets_its_value_and_interval_in_the_json():
    p, y = binary(3000, shift=-1)
    raw = evaluate(p, y, holdout=0).to_dict()["models"][0]["methods"]["raw"]
    mean, error = np.mean(p - y), np.std(p - y) / len(p) ** 0.5
    assert raw["metrics"]["excess"] == pytest.approx(mean)
    assert raw["intervals"]["excess"] == pytest.approx([mean - 1.96 * error, mean + 1.96 * error], abs=0.3 * error)


def test_it_gets_paired_changes_and_applies_only_where_it_is_declared():
    platt = evaluate(*binary(1000, shift=-1), methods=["platt"], metrics=["excess"]).to_dict()["models"][0]["methods"]
    change = platt["platt"]["changes"]["excess"]
    assert change["value"] == pytest.approx(platt["platt"]["metrics"]["excess"] - platt["raw"]["metrics"]["excess"])
    assert change["interval"][0] < change["value"] < change["interval"][1]
    with pytest.raises(CalibrationError, match="does not apply to a multiclass"):
        evaluate(*multiclass(100), kind="logit", metrics=["excess"])
