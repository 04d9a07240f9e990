"""A probability claims how common its event is, and how well it ranks the rows. Which column bears that out?"""

import numpy as np

from tui_calib.numerics import Floats, Mask
from tui_calib.reading.guessing.evidence import CHANCE, LEANING, signal
from tui_calib.reading.guessing.profile import Profile

_RATE_SLACK = 0.25
"""A model in use may miss the count of the rarer class by this share, beyond chance, and still be about right."""
_AUC_SLACK = 0.05
"""The same for its AUC: about what a model loses between training and use."""
_FAR_FEWER = 3
"""A column is far more separable than claimed if the score misranks this many times fewer pairs: AUC 0.92 for 0.75."""


def claimed_lift(p: Floats) -> float:
    """AUC - 1/2 if each row were an event with probability p: a pair counts p_i (1 - p_j) times, and ties half."""
    values, rows = np.unique(p, return_counts=True)
    events, others = rows * values, rows * (1 - values)
    pairs = events.sum() * others.sum()
    return float(events @ (np.cumsum(others) - others / 2) / pairs - 0.5) if pairs else 0.0


def _rows(score: Profile, column: Profile) -> tuple[Floats, Mask]:
    """The scores as shares of 1 or of 100, and the rows that have such a share and a class."""
    p = score.numbers / (1 if score.unit else 100)
    return p, column.present & (p >= 0) & (p <= 1)


def calibrated_to(score: Profile, column: Profile) -> bool:
    """Whether a column of two values has about the base rate and the AUC that the score claims, with some signal."""
    p, rows = _rows(score, column)
    events = [column.pair[1]] if column.pair else list(column.values)
    return len(column.values) == 2 and any(_bears_out(p[rows], column.classes[rows] == each) for each in events)


def _bears_out(p: Floats, event: Mask) -> bool:
    found = signal(p, event)
    ranks = found.z > LEANING and abs(found.lift - claimed_lift(p)) < max(_AUC_SLACK, CHANCE * found.error)
    return ranks and has_claimed_rate(p, event)


def has_claimed_rate(p: Floats, event: Mask) -> bool:
    """Whether the events number about sum(p), whose variance is sum(p (1 - p))."""
    slack = _RATE_SLACK * min(p.sum(), (1 - p).sum()) + LEANING * np.sqrt(abs(p @ (1 - p)))
    return bool(abs(event.sum() - p.sum()) <= slack)


def outcome_behind(score: Profile, label: Profile, other: Profile) -> bool:
    """Whether `label` may be a decision that is nearly a cut of the score, and `other` the outcome.

    A strong, underconfident model also separates its label far better than it claims. A feature that merely goes
    with that label is told from an outcome within each of the label's classes, where the score says nothing of it.
    """
    if len(label.values) != 2 or not calibrated_to(score, other):
        return False
    p, rows = _rows(score, label)
    found, claimed = signal(p[rows], label.classes[rows] == next(iter(label.values))), claimed_lift(p[rows])
    lift = abs(found.lift)
    if lift - claimed < LEANING * found.error or _FAR_FEWER * (0.5 - lift) > 0.5 - claimed:
        return False
    event, rows = other.classes == next(iter(other.values)), rows & other.present
    within = [signal(p[part], event[part]).z for part in (rows & (label.classes == each) for each in label.values)]
    return bool(np.sign(signal(p[rows], event[rows]).z) * sum(within) / np.sqrt(2) > LEANING)
