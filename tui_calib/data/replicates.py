"""Bayesian bootstrap weights (Rubin 1981): a replicate multiplies each unit's weight by an Exponential(1) draw.

Row 0 of every array of replicates holds the rows' own weights.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.numerics import Z95, Floats, Ints, student_ratio

REPLICATES = 1000
_UNITS = 2000
"""The most weights in a replicate. A standard error from so many units is within about 2% of that from all."""


def widening(units: float) -> float:
    """The factor on the replicates' spread that gives a mean of n units Student's interval: t/z √((n + 1)/(n - 1)).

    The root is there because the Bayesian bootstrap's variance of a mean is Σd² / (n(n + 1)), for deviations d, and
    the unbiased one Σd² / (n(n - 1)). From 30 units on, 1 + 2.3/n is within 0.3% of it, and needs no SciPy.
    """
    if units >= 30:
        return 1 + 2.3 / units
    return student_ratio(units - 1, Z95) * ((units + 1) / (units - 1)) ** 0.5 if units > 1 + 1e-9 else np.nan


@dataclass(frozen=True, eq=False)
class Replicates:
    """Each row follows the `weights` of its `unit`. Many rows or groups are bundled at random into units."""

    unit: Ints
    weights: Floats
    mass: Floats
    widening: float = 1.0

    @classmethod
    def of_groups(cls, groups: Ints, mass: Floats, effective: float, rng: np.random.Generator) -> "Replicates":
        present = np.bincount(groups) > 0
        count = int(present.sum())
        units = min(count, _UNITS)
        unit_of = np.zeros(len(present), np.intp)
        unit_of[present] = rng.permutation(count) % units
        weights = np.vstack([np.ones(units), rng.standard_exponential((REPLICATES, units))])
        return cls(unit_of[groups], weights, mass, widening(min(effective, units)))

    @classmethod
    def of_rows(cls, mass: Floats, squares: Floats | None, rng: np.random.Generator) -> "Replicates":
        """With `squares`, a row stands for copies, and varies less: the mean of k exponentials is Gamma(k) / k."""
        drawn = cls.of_groups(np.arange(len(mass)), mass, len(mass), rng)
        if squares is not None:
            shape = np.bincount(drawn.unit, mass**2) / np.bincount(drawn.unit, squares)
            drawn.weights[1:] = rng.standard_gamma(shape, drawn.weights[1:].shape) / shape
        return cls(drawn.unit, drawn.weights, mass)

    def sums(self, values: Floats | float, slot: Ints | None = None, slots: int = 1) -> Floats:
        """Replicates of the weighted sum of `values` in each slot."""
        index = self.unit if slot is None else self.unit * slots + slot
        return self.weights @ np.bincount(index, self.mass * values, self.weights.shape[1] * slots).reshape(-1, slots)
