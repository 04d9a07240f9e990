"""Calibration errors over bins (Naeini, Cooper and Hauskrecht 2015). A bin's gap is its mean outcome less its mean
probability. ECE is the mean of |gap|, each bin weighted by its mass, and MCE the largest.
"""

from collections.abc import Callable

import numpy as np

from tui_calib.measures.bins import Bins
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.scored import Scored
from tui_calib.measures.uncertainty.resampled import Resampled
from tui_calib.numerics import Floats


def _ece_over(bins_of: Callable[[Scored], Bins]) -> Statistic[Scored, Resampled]:
    def replicates(resampled: Resampled) -> Floats:
        residuals, mass = resampled.by_bin(bins_of(resampled.scored).edges)
        return np.asarray(np.abs(residuals).sum(axis=1) / mass.sum(axis=1))

    return Statistic(lambda scored: bins_of(scored).ece, replicates)


def _mce_replicates(resampled: Resampled) -> Floats:
    """Resampling cannot move a bin whose n outcomes are all alike, so its rate is drawn from Jeffreys' posterior.

    That puts it Beta(1/2, n + 1/2) away from 0 or 1.
    """
    bins = resampled.scored.bins
    residuals, mass = resampled.by_bin(bins.edges)
    distance = resampled.rng.beta(0.5, bins.effective + 0.5, (len(mass), len(bins.index)))
    inward = np.select([bins.observed == 0, bins.observed == 1], [1, -1])
    return np.asarray(np.abs(np.nan_to_num(residuals / mass)[:, bins.index] + inward * distance).max(axis=1))


_ECE = _ece_over(lambda scored: scored.bins)
_ADAPTIVE_ECE = _ece_over(lambda scored: scored.equal_bins)
_MCE: Statistic[Scored, Resampled] = Statistic(lambda scored: scored.bins.mce, _mce_replicates)

ECE = Metric(
    name="ece",
    title="ECE",
    meaning="The mean gap between prediction and outcome over the bins. Chance keeps it above 0: see the noise floor.",
    ideal=0,
    limits=(0, 1),
    binary=_ECE,
    multiclass=_ECE,
    biased=True,
    binned=True,
)
MCE = Metric(
    name="mce",
    title="MCE",
    meaning="The widest gap in any bin. A nearly empty bin makes it large.",
    ideal=0,
    limits=(0, 1),
    binary=_MCE,
    multiclass=_MCE,
    biased=True,
    binned=True,
)
ADAPTIVE_ECE = Metric(
    name="adaptive_ece",
    title="adapt. ECE",
    meaning="ECE over bins that hold equally many rows.",
    ideal=0,
    limits=(0, 1),
    binary=_ADAPTIVE_ECE,
    multiclass=_ADAPTIVE_ECE,
    biased=True,
    binned=True,
)
# Its replicates hold the sign of each bin's gap fixed. That makes them linear, so resampling does not inflate them.
CLASSWISE_ECE = Metric(
    name="classwise_ece",
    title="class ECE",
    meaning="The mean of each class's ECE against the rest, on uniform bins.",
    ideal=0,
    limits=(0, 1),
    multiclass=Statistic(
        lambda scored: scored.classes.classwise_ece, lambda resampled: resampled.mean("classwise_ece")
    ),
    binned=True,
)
