"""Metrics that are a weighted mean over the rows: log loss, the Brier score and accuracy."""

import math

import numpy as np

from tui_calib.measures.forecast import log_losses
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.scored import MulticlassScored
from tui_calib.measures.uncertainty.resampled import ResampledMulticlass
from tui_calib.numerics import Floats


def _log_loss(p: Floats, outcome: int) -> Floats:
    return log_losses(p if outcome else 1 - p)


def squared_error(p: Floats, outcome: int) -> Floats:
    return (outcome - p) ** 2


def _is_right(p: Floats, outcome: int) -> Floats:
    return np.where((p > 0.5) == outcome, 1.0, 0.0)


def _class_mean(name: str) -> Statistic[MulticlassScored, ResampledMulticlass]:
    return Statistic(
        lambda scored: scored.classes.mean(name),
        lambda resampled: resampled.mean(resampled.scored.classes.per_row[name]),
    )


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
    binary=Statistic(lambda scored: scored.forecast.accuracy, lambda resampled: resampled.mean(_is_right)),
    multiclass=_class_mean("accuracy"),
)
