"""Average precision: the mean, over the positives, of the precision among the rows ranked at least as high."""

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.metrics.metric import FEWER_REPLICATES, Metric, Statistic
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.memo import remembered
from tui_calib.numerics import Floats, dot

_CHUNK = 1 << 16
"""Entries that fit in a core's cache."""


@remembered
def _average_precision(ranked: Tally) -> float | None:
    """Methods that keep the ranks share one tally, and so one pass."""
    if not ranked.events:
        return None
    total = hits_above = mass_above = 0.0
    for start in range(0, len(ranked), _CHUNK):
        pos, neg = (side[::-1][start : start + _CHUNK] for side in (ranked.pos, ranked.neg))
        hits, mass = hits_above + np.cumsum(pos), mass_above + np.cumsum(pos + neg)
        total += dot(pos, hits / mass)
        hits_above, mass_above = float(hits[-1]), float(mass[-1])
    return min(total / ranked.events, 1.0)


def _replicates(resampled: ResampledBinary) -> Floats:
    pos, neg = (side[: FEWER_REPLICATES + 1, ::-1] for side in resampled.ranked)
    hits = np.cumsum(pos, axis=1)
    precision = hits / np.maximum(np.cumsum(pos + neg, axis=1), 1e-300)
    return np.asarray(np.einsum("rc,rc->r", pos, precision) / hits[:, -1])


AVERAGE_PRECISION = Metric(
    name="average_precision",
    title="avg. prec.",
    meaning="The area under the precision-recall curve, for rare events. A useless ranking gets the base rate.",
    ideal=1,
    limits=(0, 1),
    binary=Statistic(lambda scored: _average_precision(scored.forecast.ranked), _replicates),
    needs_probabilities=False,
    of_order=True,
)
