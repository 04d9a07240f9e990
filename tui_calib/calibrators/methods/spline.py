"""A monotone spline in the log-odds: straight pieces whose slopes are shrunk toward each other."""

from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.newton import Objective, minimise, unpack, with_penalty
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.methods.platt import fit_line
from tui_calib.calibrators.steps import Piecewise, Sigmoid
from tui_calib.numerics import Floats, weighted_quantiles

_PIECES = 16
"""More than a calibration curve has bends: the penalty, not this number, sets how smooth the fit is."""
_STIFFNESS = (300.0, 60.0, 12.0, 2.4, 0.5, 0.1)
"""Precisions to try for the change of slope between neighbouring pieces, stiffest first.

Slopes are in log-odds per standard deviation of z. The prior's standard deviation, 1 / sqrt(precision), runs from
0.06, all but a line, to 3, all but free, in steps of about 5 in precision."""
LEAST_SLOPE = 1e-3
"""Above 0, so that the curve rises strictly and keeps the ranking."""
_CLEARLY_WORSE = 2
"""The search stops once the log marginal likelihood is this far below its best: a Bayes factor of about 7."""


@dataclass(frozen=True, eq=False)
class _Pieces:
    """Knots, and the design whose coefficients are the level at the first knot and each piece's slope."""

    sample: BinarySample
    knots: Floats
    spread: float

    @classmethod
    def of(cls, sample: BinarySample) -> "_Pieces":
        coarse = sample.coarse
        tally = coarse.tally
        # Each class places half of the knots, so that rare events get pieces of their own.
        mass = tally.pos / max(tally.events, 1e-300) + tally.neg / max(tally.non_events, 1e-300)
        knots = np.unique(weighted_quantiles(coarse.z, mass, np.linspace(0, 1, _PIECES + 1)))
        return cls(sample.firth, knots, sample.z_moments[1])

    def basis(self, z: Floats) -> Floats:
        starts, widths = self.knots[:-1, None], np.diff(self.knots)[:, None]
        return np.vstack([np.ones_like(z), np.clip(z - starts, 0, widths) / self.spread])

    def objective(self, mix: Floats) -> Objective:
        """The log loss by the parameters that `mix` turns into the level and the slopes."""
        return self.sample.objective(lambda z: mix.T @ self.basis(z), smoothed=False)

    def fit(self, theta: Floats, parameters: dict[str, float]) -> Fit:
        slopes = theta[1:] / self.spread
        curve = Piecewise.sloping(self.knots, theta[0], np.pad(slopes, 1, "edge"))
        return Fit((*self.sample.to_logit, curve, Sigmoid()), parameters)


def _floor(slopes: int) -> Floats:
    return np.array([-np.inf] + [LEAST_SLOPE] * slopes)


def _fit(sample: BinarySample) -> Fit:
    """sigmoid(f(z)), with f piecewise linear, minimising L = log loss + (s / 2) sum((slope[j + 1] - slope[j])^2).

    The log loss includes Firth's made-up rows. The stiffness s is the one of highest marginal likelihood, whose
    negative logarithm is, by Laplace's approximation, L + (ln det H - r ln s) / 2, with H the Hessian of L and
    r = knots - 2 the rank of the penalty matrix R. The effective degrees of freedom are knots - trace(H^-1 s R).
    """
    pieces = _Pieces.of(sample)
    size = len(pieces.knots)
    if size < 3:
        return fit_line(sample.firth, rising=True)
    objective = pieces.objective(np.eye(size))
    bends = np.diff(np.eye(size)[1:], axis=0)
    roughness = bends.T @ bends
    theta, tried = np.array([sample.base_logit] + [LEAST_SLOPE] * (size - 1)), []
    for stiffness in _STIFFNESS:
        penalised = with_penalty(objective, stiffness * roughness)
        theta = minimise(penalised, theta, _floor(size - 1))
        loss, _, hessian = unpack(penalised(theta), size)
        hessian = hessian + 1e-9 * np.eye(size)
        cost = loss + (np.linalg.slogdet(hessian)[1] - (size - 2) * np.log(stiffness)) / 2
        freedom = size - float(np.trace(np.linalg.solve(hessian, stiffness * roughness)))
        tried.append((cost, freedom, theta))
        if cost > min(entry[0] for entry in tried) + _CLEARLY_WORSE:
            break
    _, freedom, theta = min(tried, key=lambda entry: entry[0])
    return pieces.fit(theta, {"knots": size, "freedom": freedom})


def fit_quadratic(sample: BinarySample) -> Fit:
    """A parabola in the log-odds, drawn through the knots: the slope runs evenly from one end to the other."""
    pieces = _Pieces.of(sample)
    knots = pieces.knots
    if len(knots) < 3:
        return fit_line(sample.firth, rising=True)
    middles = (knots[1:] + knots[:-1]) / 2
    along = (middles - middles[0]) / (middles[-1] - middles[0])
    mix = np.zeros((len(knots), 3))
    mix[0, 0], mix[1:, 1], mix[1:, 2] = 1, 1 - along, along
    theta = minimise(pieces.objective(mix), np.array([sample.base_logit, 0, 0]), _floor(2))
    return pieces.fit(mix @ theta, {})


SPLINE = Method("spline", "A smooth curve that stays a straight line until the rows show a bend.", _fit, any_scale=True)
