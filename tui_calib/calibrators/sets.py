"""The rule that turns calibrated probabilities into conformal prediction sets."""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.steps import Chain, descends, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.text import listing, percent, plural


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


def row_evidence(chain: Chain, rows: Predictions) -> tuple[Floats, Floats]:
    return class_evidence(evaluate(chain, rows.scores), rows.scores, descending=descends(chain))


def set_rule(chain: Chain, rows: Predictions, level: float, *, per_class: bool) -> SetRule:
    """Split conformal prediction, scored by the true class's probability. `rows` must not have fitted `chain`."""
    p, evidence = (each[np.arange(len(rows)), rows.labels] for each in row_evidence(chain, rows))
    squares = rows.design.squares * rows.clustering.redundancy

    def threshold(members: Ints) -> tuple[float, float] | None:
        """The ceil((n + 1) level)-th best row. With weights, the row to come has the weight to be expected."""
        if not len(members):
            return None
        order = members[np.lexsort((-evidence[members], -p[members]))]
        reached = np.cumsum(rows.mass[order])
        coming = float(squares[order].sum()) / reached[-1]
        # Rounding must not push a whole (n + 1) level up to the next row.
        at = int(np.searchsorted(reached, level * (reached[-1] + coming) * (1 - 1e-12)))
        return (float(p[order[at]]), float(evidence[order[at]])) if at < len(order) else None

    classes = range(len(rows.model.classes))
    if per_class:
        own = tuple(threshold(np.flatnonzero(rows.labels == at)) for at in classes)
        return SetRule(level, True, rows.known_rows, own)
    return SetRule(level, False, rows.known_rows, (threshold(np.arange(len(rows))),) * len(classes))


def shortage(rule: SetRule, classes: tuple[str, ...]) -> str:
    """A warning if there were too few rows for the level."""
    short = [name for name, limit in zip(classes, rule.thresholds, strict=True) if limit is None]
    least = math.ceil(rule.coverage / (1 - rule.coverage) - 1e-9)
    needed = f"{percent(rule.coverage)} coverage takes {plural(least, 'row')}"
    if not short:
        return ""
    if rule.per_class:
        return f"Too few rows: {needed} of each class, so every set holds {listing(short, 6)}."
    return f"Too few rows: {needed} and {rule.rows:,} are reserved, so every set holds every class."
