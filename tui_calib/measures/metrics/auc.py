"""The area under the ROC curve: P(a positive outranks a negative) + P(they tie) / 2.

Multiclass: the mean over the classes, each against the rest, with replicates from each row's influence on it.
"""

import numpy as np

from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.numerics import Floats


def _replicates(resampled: ResampledBinary) -> Floats:
    pos, neg = resampled.ranked
    outranked = np.cumsum(neg, axis=1) - neg / 2
    return np.asarray(np.einsum("rc,rc->r", pos, outranked) / pos.sum(axis=1) / neg.sum(axis=1))


AUC = Metric(
    name="auc",
    title="AUC",
    meaning="How often a positive row outranks a negative one. Calibration does not improve it.",
    ideal=1,
    limits=(0, 1),
    binary=Statistic(lambda scored: scored.forecast.ranked.auc, _replicates),
    multiclass=Statistic(lambda scored: scored.classes.auc, lambda resampled: resampled.mean("auc")),
    needs_probabilities=False,
    of_order=True,
)
