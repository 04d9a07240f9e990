"""The calibration slope b of logit P(y) = a + b logit p, and the intercept a with b held at 1 (Cox 1958)."""

import math

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures import line
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics.metric import Metric, Statistic
from tui_calib.measures.uncertainty.resampled import ResampledBinary
from tui_calib.numerics import Floats, logit, sigmoid


def _cells(resampled: ResampledBinary) -> Forecast:
    """The cells under the rows' own weights."""
    return Forecast(resampled.p, Tally.counted(resampled.p, resampled.pos[0], resampled.neg[0]))


def _newton_step(resampled: ResampledBinary, design: Floats, fitted: Floats) -> Floats:
    """How far each replicate moves the first coefficient: one Newton step from the fit, in place of a refit.

    The step is H⁻¹g, with g the replicate's gradient of the log likelihood and H the information at the fit.
    """
    inside = _cells(resampled).uncertain
    gradient = (resampled.pos[:, inside] - resampled.mass[:, inside] * fitted) @ design.T
    hessian = (design * resampled.mass[0, inside] * fitted * (1 - fitted)) @ design.T
    return np.asarray(gradient @ np.linalg.pinv(hessian)[0])


def _slope_replicates(resampled: ResampledBinary) -> Floats:
    tally = line.uncertain_rows(_cells(resampled))
    theta, z = line.fit_line(tally), logit(tally.scores)
    if theta is None:
        return np.full(len(resampled.pos), np.nan)
    return _newton_step(resampled, np.stack([z, np.ones_like(z)]), sigmoid(theta[0] * z + theta[1]))


def _intercept_replicates(resampled: ResampledBinary) -> Floats:
    tally = line.uncertain_rows(_cells(resampled))
    shift = line.fit_shift(tally)
    if shift is None:
        return np.full(len(resampled.pos), np.nan)
    return _newton_step(resampled, np.ones((1, len(tally))), sigmoid(logit(tally.scores) + shift))


SLOPE = Metric(
    name="slope",
    title="slope",
    meaning="1 is right. Below 1 the probabilities are too extreme; above 1, too timid.",
    ideal=1,
    limits=(-math.inf, math.inf),
    binary=Statistic(lambda scored: line.slope(scored.forecast), _slope_replicates),
)
INTERCEPT = Metric(
    name="intercept",
    title="intercept",
    meaning="0 is right. Below 0 the probabilities are too high on the whole; above 0, too low.",
    ideal=0,
    limits=(-math.inf, math.inf),
    binary=Statistic(lambda scored: line.intercept(scored.forecast), _intercept_replicates),
)
