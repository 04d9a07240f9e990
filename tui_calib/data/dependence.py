"""Whether a column that nobody named bears on the results: as the rows' groups, or as their weights."""

from typing import NamedTuple

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints

_MOST_ROWS = 50_000
"""Enough to see a design effect of 1.2 in pairs of rows, and few enough to shuffle 400 times in half a second."""
_LEAST_GROUPS = 30
"""Fewer are kinds of row, for subgroups and segments, and too few to resample."""
_LEAST_EFFECT, _LEAST_CORRELATION = 1.2, 0.01
"""Below this effect an interval is under a tenth too narrow. Vast groups reach it on a trifling correlation."""
_SHUFFLES = 399
"""An effect above them all has a p-value of 1 in 400, so that a file with four innocent ids stays well within 2%."""
_SLOTS, _ROWS_PER_SLOT = 20, 50
_CLEAR = 4.0
"""Standard errors, for three tests or a test of each class."""
_LEAST_RATIO, _LEAST_SHIFT = 1.25, 0.1
"""What weighting must do to matter: to a class's odds, or in standard deviations. A patient's weight, which
varies by a sixth, does neither even where the outcome depends on it."""


class Sharing(NamedTuple):
    effect: float
    groups: int


def _sample(rows: Predictions, places: Ints) -> tuple[Ints, Floats, Floats]:
    """Of these rows, those with a score: their places, their scores' ranks from 0 to 1, and their events as 0 or 1."""
    some = rows.at(places)
    events = some.as_events(some.scores)
    known = ~np.isnan(events.scores)
    _, slot, ties = np.unique(events.scores[known], return_inverse=True, return_counts=True)
    return places[known], (np.cumsum(ties) - ties / 2)[slot] / len(slot), events.labels[known].astype(np.float64)


def _spread(rows: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, _MOST_ROWS), replace=False))


def shared_errors(rows: Predictions, hashes: Ints) -> Sharing | None:
    """The design effect of taking these ids for groups, if it matters and is beyond chance. A hash of 0 is no id.

    With residuals r around a line in each slot of like scores, it is Σ (a group's Σ r)² / Σ r². Its null distribution
    comes from shuffling r within the slots. Of a large file, the groups with the lowest of the 32-bit hashes
    are sampled or, if groups are few, rows.
    """
    places: Ints = np.flatnonzero(hashes <= min(_MOST_ROWS * 2**32 // len(hashes), 2**32 - 1))
    if len(np.unique(hashes[places])) < 2 * _LEAST_GROUPS:
        places = _spread(len(hashes))
    places = places[hashes[places] != 0]
    if not _LEAST_GROUPS <= len(np.unique(hashes[places])) < len(places):
        return None
    places, ranks, events = _sample(rows, places)
    _, group, sizes = np.unique(hashes[places], return_inverse=True, return_counts=True)
    slot = (ranks * np.clip(len(ranks) // _ROWS_PER_SLOT, 1, _SLOTS)).astype(np.intp)
    x, y = (each - (np.bincount(slot, each) / np.maximum(np.bincount(slot), 1))[slot] for each in (ranks, events))
    residuals = y - x * (np.bincount(slot, x * y) / np.maximum(np.bincount(slot, x * x), 1e-12))[slot]
    if not (alone := float(residuals @ residuals)):
        return None

    def effect(values: Floats) -> float:
        return float(np.sum(np.bincount(group, values) ** 2)) / alone

    found, partners = effect(residuals), float(sizes @ (sizes - 1)) / len(places)
    if found < max(_LEAST_EFFECT, 1 + _LEAST_CORRELATION * partners):
        return None
    rng, members = np.random.default_rng(0), [np.flatnonzero(slot == each) for each in np.unique(slot)]
    for _ in range(_SHUFFLES):
        for each in members:
            residuals[each] = rng.permutation(residuals[each])
        if effect(residuals) >= found * (1 - 1e-9):
            return None
    return Sharing(found, len(sizes))


def weighting_matters(rows: Predictions, weights: Floats) -> bool:
    """Whether these weights would clearly move a class's odds, the scores' ranks, or the link between the two."""
    places, ranks, events = _sample(rows, _spread(len(rows)))
    own, labels = np.nan_to_num(weights[places]), rows.labels[places]
    if not own.any():
        return False
    own = own / own.mean()
    # A few very heavy rows would upset the normal approximation, so the tests are of the logarithm.
    tamed = np.log1p(own)

    def clear(values: Floats) -> bool:
        return bool(
            np.ptp(values) and np.ptp(tamed) and abs(np.corrcoef(values, tamed)[0, 1]) * len(own) ** 0.5 > _CLEAR
        )

    for values in (ranks, (events - events.mean()) * (ranks - 0.5)):
        if abs(np.average(values, weights=own) - values.mean()) > _LEAST_SHIFT * values.std() and clear(values):
            return True
    for members in (labels == label for label in np.unique(labels) if np.ptp(labels)):
        light, heavy = sorted((own[members].mean(), own[~members].mean()))
        if heavy > _LEAST_RATIO * light and clear(1.0 * members):
            return True
    return False


def balances_classes(rows: Predictions, weights: Floats) -> bool:
    """Whether the weights lift the rarest class, as those for training do. Undoing a sampling makes it rarer still."""
    plain = rows.class_rows
    rarest = int(np.argmin(np.where(plain > 0, plain, np.inf)))
    weighted = rows.design.per_class(np.nan_to_num(weights) * rows.copies)
    lifted = weighted[rarest] * plain.sum() > _LEAST_RATIO * plain[rarest] * weighted.sum()
    # A sample may have fewer controls than cases. Weighted back, the controls are then most of the rows.
    return bool(lifted and (rarest or weighted[0] < _LEAST_RATIO * weighted.sum() / np.count_nonzero(plain)))
