"""ICI, E50 and E90 (Austin and Steyerberg 2019): the mean, median and 90th percentile of |smooth curve - p|."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.loess import Loess, smooth_curve
from tui_calib.measures.metrics.metric import FEWER_REPLICATES, Metric, Statistic
from tui_calib.measures.scored import Scored
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.memo import remembered
from tui_calib.numerics import Floats

Summary = Callable[[Floats, Floats], Floats]
"""From (replicates, points) distances in rising order, and the points' shares of the mass, to a value for each."""


def _mean(distances: Floats, shares: Floats) -> Floats:
    return np.asarray((distances * shares).sum(axis=1))


def _quantile(level: float, distances: Floats, shares: Floats) -> Floats:
    """The least distance that is not exceeded by this share of the mass."""
    reached = np.argmax(np.cumsum(shares, axis=1) >= level - 1e-12, axis=1)
    return np.asarray(distances[np.arange(len(distances)), reached])


def _in_order(gaps: Floats, mass: Floats) -> tuple[Floats, Floats]:
    distances = np.abs(gaps)
    order = np.argsort(distances, axis=1)
    shares = mass / mass.sum(axis=1, keepdims=True)
    return np.take_along_axis(distances, order, axis=1), np.take_along_axis(shares, order, axis=1)


def _measured(scored: Scored) -> tuple[Floats, Floats]:
    curve = smooth_curve(scored.forecast)
    return _in_order((curve.fitted - curve.cells.scores)[None], curve.cells.mass[None])


@remembered
def _resampled(resampled: ResampledBinary) -> tuple[Floats, Floats]:
    """Each replicate's curve is one linear step from the rows' own: the smoother applied to its residuals.

    Distances are taken at the knots, each of which stands for the cells that are nearest to it in rank.
    """
    p, pos, neg = resampled.p, resampled.pos[: FEWER_REPLICATES + 1], resampled.neg[: FEWER_REPLICATES + 1]
    distinct, first, slot = np.unique(p, return_index=True, return_inverse=True)
    curve = Loess.of(Tally.counted(p, pos[0], neg[0]).pooled(first, distinct))
    mass = pos + neg
    moved = (pos - mass * curve.fitted[slot]) @ curve.kernel[:, slot].T
    starts = np.append(0, (curve.knots[:-1] + curve.knots[1:]) // 2 + 1)
    return _in_order(curve.y - curve.x + moved - moved[0], np.add.reduceat(mass, first[starts], axis=1))


def _metric(name: str, meaning: str, summary: Summary) -> Metric:
    return Metric(
        name=name,
        title=name.upper(),
        meaning=meaning,
        ideal=0,
        limits=(0, math.inf),
        binary=Statistic(
            lambda scored: float(summary(*_measured(scored))[0]), lambda resampled: summary(*_resampled(resampled))
        ),
        biased=True,
    )


ICI = _metric("ici", "The mean gap between a probability and the smooth curve. Chance keeps it above 0.", _mean)
E50 = _metric("e50", "Half of the rows are at most this far from the smooth curve.", partial(_quantile, 0.5))
E90 = _metric("e90", "Nine rows in ten are at most this far from the smooth curve.", partial(_quantile, 0.9))
