"""From a statistic's replicates to its 95% interval. docs/reference/metrics.md says what the intervals cover."""

import numpy as np

from tui_calib.numerics import Floats

Interval = tuple[float, float]


def interval(draws: Floats) -> Interval | None:
    """The percentile interval, or None if any draw is undefined.

    Weibull's quantiles put the k-th of n draws at k / (n + 1), which is the chance that a new draw falls below it.
    """
    if not np.isfinite(draws).all():
        return None
    low, high = np.quantile(draws, [0.025, 0.975], method="weibull")
    return float(low), float(high)


def recentred(replicates: Floats, value: float, widening: float, *, biased: bool = False) -> Floats:
    """value + widening * (replicate - centre), for all replicates but the first, which has the rows' own weights.

    The centre is that first one, so the error of pooling rows into cells cancels. If `biased`, it is their mean.
    """
    draws: Floats = value + (replicates[1:] - (replicates[1:].mean() if biased else replicates[0])) * widening
    return draws
