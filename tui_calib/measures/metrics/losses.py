"""Metrics that are a weighted mean over the rows: log loss, the Brier score and accuracy."""

import math

import numpy as np

from tui_calib.measures.forecast import log_losses
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.scored import MulticlassScored, Scored
from tui_calib.measures.uncertainty.resampled import ResampledBinary, ResampledMulticlass
from tui_calib.numerics import Floats


def _log_loss(p: Floats, outcome: int) -> Floats:
    return log_losses(p if outcome else 1 - p)


def squared_error(p: Floats, outcome: int) -> Floats:
    return (outcome - p) ** 2


def _is_right(p: Floats, outcome: int) -> Floats:
    return np.where((p > 0.5) == outcome, 1.0, 0.0)


def _accuracy(scored: Scored) -> float:
    """A top-label model's event is a right prediction, so no calibrator changes how many there are."""
    return scored.forecast.tally.base_rate if scored.rows.model.top_label else scored.forecast.accuracy


def _accuracy_replicates(resampled: ResampledBinary) -> Floats:
    top_label = resampled.scored.rows.model.top_label
    return resampled.mean((lambda p, outcome: np.full(len(p), float(outcome))) if top_label else _is_right)


def _class_mean(name: str) -> Statistic[MulticlassScored, ResampledMulticlass]:
    return Statistic(lambda scored: scored.classes.mean(name), lambda resampled: resampled.mean(name))


LOG_LOSS = Metric(
    name="log_loss",
    title="log loss",
    meaning="The mean surprise at the outcome. It punishes sure mistakes, and it is what methods are chosen by.",
    ideal=0,
    limits=(0, math.inf),
    binary=Statistic(lambda scored: scored.forecast.log_loss, lambda resampled: resampled.mean(_log_loss, steep=True)),
    multiclass=_class_mean("log_loss"),
)
BRIER = Metric(
    name="brier",
    title="Brier",
    meaning="The mean squared gap between probability and outcome.",
    ideal=0,
    limits=(0, 2),  # Summed over classes, a sure mistake costs 2.
    binary=Statistic(lambda scored: scored.forecast.brier, lambda resampled: resampled.mean(squared_error)),
    multiclass=_class_mean("brier"),
)
ACCURACY = Metric(
    name="accuracy",
    title="accuracy",
    meaning="The share of rows whose likeliest class is right.",
    ideal=1,
    limits=(0, 1),
    binary=Statistic(_accuracy, _accuracy_replicates),
    multiclass=_class_mean("accuracy"),
)
