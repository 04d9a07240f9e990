"""`auto`: a blend of methods, weighted by how well each predicts calibration rows that it did not see."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tui_calib.calibrators.beta import BETA
from tui_calib.calibrators.crossvalidation import OutOfFold
from tui_calib.calibrators.isotonic import ISOTONIC, ISOTONIC_SMOOTH
from tui_calib.calibrators.method import Fit, Method
from tui_calib.calibrators.newton import minimise, pack
from tui_calib.calibrators.platt import fit_line, fit_shift
from tui_calib.calibrators.raw import RAW
from tui_calib.calibrators.spline import SPLINE, fit_quadratic
from tui_calib.calibrators.steps import Mixture
from tui_calib.calibrators.structured import MATRIX, VECTOR
from tui_calib.calibrators.temperature import TEMPERATURE
from tui_calib.data.predictions import Model
from tui_calib.numerics import Floats

AUTO = "auto"
AUTO_SUITS = "Blends the methods that predict unseen calibration rows best. The default."

_CANDIDATES = (
    RAW,
    TEMPERATURE,
    Method("shift", "", fit_shift),
    Method("platt", "", partial(fit_line, rising=True), any_scale=True),
    BETA,
    Method("quadratic", "", fit_quadratic, any_scale=True),
    SPLINE,
    ISOTONIC_SMOOTH,
    VECTOR,
    MATRIX,
    Method("isotonic", "", None, ISOTONIC.multiclass),
)
_PRIOR_ROWS = 0.25
_LEAST_WEIGHT = 0.03
_RAW_MARGIN = 0.0


@dataclass(frozen=True)
class Choice:
    """The blend, and its cross-validated log loss beside that of no calibration."""

    weights: Mapping[str, float]
    loss: float
    baseline_loss: float


def candidates(model: Model) -> list[Method]:
    return [method for method in _CANDIDATES if method.exists_for(model) and not method.too_large(model)]


def choose(out_of_fold: OutOfFold, methods: Sequence[Method]) -> Choice:
    names = [method.name for method in methods]
    likelihoods = np.array([out_of_fold.likelihoods[method] for method in methods])
    weights = _stack(likelihoods, out_of_fold.mass)
    weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
    weights /= weights.sum()
    loss, baseline = out_of_fold.loss_of(weights @ likelihoods), out_of_fold.baseline_loss
    if RAW in methods and (baseline - loss) * out_of_fold.mass.sum() <= _RAW_MARGIN:
        return Choice({RAW.name: 1.0}, baseline, baseline)
    order = np.argsort(-weights, kind="stable")
    return Choice({names[index]: float(weights[index]) for index in order if weights[index]}, loss, baseline)


def _stack(likelihoods: Floats, mass: Floats) -> Floats:
    """The mixture weights of highest likelihood under a Dirichlet prior that pulls toward equal shares.

    Adding the total mass times sum(weights) to the loss makes the free optimum sum to 1.
    """
    total = float(mass.sum()) + _PRIOR_ROWS * len(likelihoods)

    def objective(weights: Floats) -> Floats:
        blended = weights @ likelihoods
        loss = total * weights.sum() - mass @ np.log(blended) - _PRIOR_ROWS * np.log(weights).sum()
        ratios = likelihoods / blended
        gradient = total - ratios @ mass - _PRIOR_ROWS / weights
        return pack(float(loss), gradient, (ratios * mass) @ ratios.T + np.diag(_PRIOR_ROWS / weights**2))

    equal = np.full(len(likelihoods), 1 / len(likelihoods))
    weights = minimise(objective, equal, equal * 1e-6)
    return weights / float(weights.sum())


def blend(choice: Choice, fit: Callable[[Method], Fit]) -> Fit:
    by_name = {method.name: method for method in _CANDIDATES}
    chains = tuple(fit(by_name[name]).chain for name in choice.weights)
    chain = chains[0] if len(chains) == 1 else (Mixture(tuple(choice.weights.values()), chains),)
    return Fit(chain, choice.weights)
