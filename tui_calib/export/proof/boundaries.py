"""The raw scores at which a decision or a grade changes.

Engines round differently, so an export that compared its own probability with an edge could put a row on the other
side from `apply`. Comparing the raw score with a constant is exact in all of them.
"""

from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.actions import Action
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.steps import evaluate
from tui_calib.export.proof.probes import domain, from_order, scalar_steps, to_order
from tui_calib.numerics import Floats, Ints

_NEAR = np.unique(np.concatenate([np.arange(65), 2 ** np.arange(7, 41)]))
"""In doubles from a change. Rounding can make the last digit of a probability go back and forth across an edge."""


@dataclass(frozen=True)
class Ranges:
    """A score that is at or above k of the rising `starts` has `values[k]`."""

    starts: tuple[float, ...]
    values: tuple[int | str, ...]


def _neighbourhood(calibrator: Calibrator, order: Ints) -> Ints:
    low, high = to_order(np.array(domain(calibrator)))
    return np.unique(np.clip(order[:, None] + np.concatenate([-_NEAR, _NEAR]), low, high))


def _changes(calibrator: Calibrator, action: Action, order: Ints) -> tuple[Ints, Ints]:
    """Bisect between these ranks of doubles wherever the level differs: where each run starts, and its level."""
    while True:
        levels = action.levels(evaluate(scalar_steps(calibrator), from_order(order)))
        at = np.flatnonzero(np.diff(levels))
        low, high = order[at], order[at + 1]
        if (low + 1 == high).all():
            runs = np.append(0, at + 1)
            return order[runs], levels[runs]
        order = np.union1d(order, (low >> 1) + (high >> 1) + (low & high & 1))


def ranges(calibrator: Calibrator, action: Action) -> Ranges:
    """For a calibrator that `follows_score`."""
    ends = to_order(np.array(domain(calibrator)))
    rough, _ = _changes(calibrator, action, ends)
    starts, levels = _changes(calibrator, action, np.union1d(ends, _neighbourhood(calibrator, rough[1:])))
    return Ranges(tuple(from_order(starts[1:]).tolist()), tuple(action.values[level] for level in levels))


def with_boundaries(calibrator: Calibrator, scores: Floats) -> Floats:
    """These rows of scores, then the doubles on and beside every boundary."""
    if not (calibrator.actions and calibrator.follows_score):
        return scores
    starts = to_order(np.array([start for each in calibrator.actions for start in ranges(calibrator, each).starts]))
    near = from_order((starts[:, None] + np.arange(-8, 9)).ravel())
    low, high = domain(calibrator)
    near = near[(near >= low) & (near <= high)]
    if calibrator.model.logit_pair:
        near = near[np.abs(near) <= 1e300]
        near = np.stack([np.zeros(len(near)), near], axis=1)
    return np.concatenate([scores, near])
