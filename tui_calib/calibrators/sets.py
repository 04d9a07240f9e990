"""The rule that turns calibrated probabilities into conformal prediction sets."""

from dataclasses import dataclass

import numpy as np

from tui_calib.numerics import Floats, Mask


@dataclass(frozen=True)
class SetRule:
    """A class is in a row's set when it reaches that class's threshold.

    A threshold is a calibrated probability and, to break ties, the raw evidence for the class
    (see `class_evidence`). None admits the class always: there were too few rows for the level.
    """

    coverage: float
    per_class: bool
    rows: int
    thresholds: tuple[tuple[float, float] | None, ...]

    def members(self, probabilities: Floats, evidence: Floats) -> Mask:
        """(n, K): which classes are in each row's set."""
        limit, tiebreak = np.array([pair or (-1.0, 0.0) for pair in self.thresholds]).T
        inside: Mask = (probabilities > limit) | ((probabilities == limit) & (evidence >= tiebreak))
        return inside


def class_evidence(probabilities: Floats, scores: Floats, *, descending: bool) -> tuple[Floats, Floats]:
    """(n, K) probabilities, and the raw scores signed so that more means the class is more likely."""
    if probabilities.ndim == 2:
        return probabilities, scores
    signed = -scores if descending else scores
    return np.stack([1 - probabilities, probabilities], axis=1), np.stack([-signed, signed], axis=1)
