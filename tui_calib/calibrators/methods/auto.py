"""`auto`: a blend of methods, weighted by how well each predicts calibration rows that it did not see."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.crossvalidation import OutOfFold
from tui_calib.calibrators.methods.bent import BENT, MATRIX_BENT
from tui_calib.calibrators.methods.beta import BETA
from tui_calib.calibrators.methods.isotonic import ISOTONIC, ISOTONIC_SMOOTH
from tui_calib.calibrators.methods.method import Fit, Method, Sample
from tui_calib.calibrators.methods.platt import fit_line, fit_shift
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.simplest import simplest, simplest_part
from tui_calib.calibrators.methods.spline import SPLINE, fit_quadratic
from tui_calib.calibrators.methods.structured import MATRIX, VECTOR
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.calibrators.steps import Chain, Mixture
from tui_calib.data.model import Model

AUTO = "auto"
AUTO_SUITS = "Combines the methods that predict unseen calibration rows best. The default."

RISING_PLATT = Method("platt", "", lambda sample: fit_line(sample.firth, rising=True), any_scale=True)
"""Unlike the listed `platt`, it never reverses the ranking, and Firth's penalty stands for Platt's targets."""

_CANDIDATES = (
    RAW,
    TEMPERATURE,
    Method("shift", "", lambda sample: fit_shift(sample.coarse)),
    RISING_PLATT,
    BETA,
    Method("quadratic", "", fit_quadratic, any_scale=True),
    SPLINE,
    ISOTONIC_SMOOTH,
    BENT,
    VECTOR,
    MATRIX,
    MATRIX_BENT,
    Method("isotonic", "", None, ISOTONIC.multiclass),
)
"""The simplest first."""
_PRIORS = {"raw": 0.5, "shift": 0.5, "temperature": 2.0, "platt": 2.0, "spline": 3.0}
"""Shares to start from, 1 for the rest: few rows are best served by the methods that are seldom far wrong.

These and `_TEMPERING` were tuned on the models of benchmarks/models.py with seeds 0 and 1, with public files as a
check. The reported figures use seed 2."""
_TEMPERING = 0.3
"""Cross-validated likelihoods are noisy, so they count at this power: at 1, a chance lead takes the whole blend."""
_LEAST_WEIGHT = 0.02
"""A smaller share moves no probability by more than itself, yet would cost a fit and lengthen every export."""


@dataclass(frozen=True)
class Choice:
    """The blend, and its cross-validated log loss."""

    weights: Mapping[str, float]
    loss: float

    def mixture(self, chains: Mapping[str, Chain]) -> Chain:
        """The weighted mean of the methods' fits, given by name."""
        parts = tuple(chains[name] for name in self.weights)
        return parts[0] if len(parts) == 1 else (Mixture(tuple(self.weights.values()), parts),)


def candidates(model: Model) -> list[Method]:
    return [method for method in _CANDIDATES if method.exists_for(model) and not method.too_large(model)]


def choose(out_of_fold: OutOfFold, methods: Sequence[Method]) -> Choice:
    """Each method's weight is its prior times its tempered likelihood on the rows that it did not see.

    weight(m) is proportional to prior(m) exp(_TEMPERING sum_i mass_i ln p_m(y_i)), with p_m out of fold. This is
    pseudo-Bayesian model averaging, tempered.
    """
    likelihoods = np.array([out_of_fold.likelihoods[method] for method in methods])
    totals = np.log(likelihoods) @ out_of_fold.mass
    weights = np.exp(_TEMPERING * (totals - totals.max())) * [_PRIORS.get(method.name, 1.0) for method in methods]
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    weights /= weights.sum()
    shares = {
        methods[index].name: float(weights[index]) for index in np.argsort(-weights, kind="stable") if weights[index]
    }
    return Choice(shares, out_of_fold.loss_of(weights @ likelihoods))


def blend(choice: Choice, sample: Sample, fit: Callable[[Method], Fit]) -> Fit:
    """The weighted mean of the chosen methods' probabilities, each fitted again on all the calibration rows.

    Or rather, the simplest curve that stands for that mean or, among several classes, the simplest of those methods.
    """
    parts = {method.name: fit(method).chain for method in _CANDIDATES if method.name in choice.weights}
    chain = choice.mixture(parts)
    if isinstance(sample, BinarySample):
        return Fit(simplest(sample, chain), choice.weights)
    # On few rows even raw is that near, and would undo the gain for which auto was recommended.
    fitted = {name: each for name, each in parts.items() if name != RAW.name}
    alone = simplest_part(sample, chain, fitted) if len(parts) > 1 else None
    return Fit(parts[alone], {alone: 1.0}) if alone else Fit(chain, choice.weights)
