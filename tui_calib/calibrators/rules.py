"""Rules that move the calibrated log-odds of the rows that meet a condition on other columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.data.features import Condition, Features, matches
from tui_calib.numerics import Floats


@dataclass(frozen=True)
class Rule:
    condition: Condition
    shift: float


def total_shift(rules: Sequence[Rule], features: Features, rows: int) -> Floats:
    """For each row, the sum of the shifts of the rules that it meets, added in the rules' order."""
    total = np.zeros(rows)
    for rule in rules:
        total += rule.shift * matches(rule.condition, features)
    return total


def shifted(p: Floats, shift: Floats) -> Floats:
    """sigmoid(logit(p) + shift), as p e^s / (p e^s + 1 - p), which keeps a probability of 0 or 1."""
    odds = p * np.exp(shift)
    return np.where(shift == 0, p, odds / (odds + (1 - p)))
