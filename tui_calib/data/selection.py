"""Labels that only some rows get, with a chance that depends on the score.

The chance is a step function of the score. Its steps are found by splitting a range wherever the likelihood ratio is
clear, as in a classification tree, so that labels which are missing at random leave one range, and change nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import Floats, Mask

_CLEAR = 20.0
"""Twice the log of the likelihood ratio. The best of all places passes it in under one sample in 1,000."""
_LEAST_RATIO = 1.05
"""Chances that are all within this factor move no rate by more than about 1% of itself."""
_CELLS, _DEPTH = 8192, 6
_LEAST_LABELS = 5
"""Fewer cannot stand for a range. If they are also under a twentieth of it, it counts as having none."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Range k has the scores above `edges[k - 1]` and up to `edges[k]`. A chance of 0 marks one without labels."""

    edges: Floats
    chances: Floats
    log_likelihood: float
    """Per row, over that of one chance for all."""

    def chance_of(self, scores: Floats) -> Floats:
        return self.chances[np.searchsorted(self.edges, scores)]


def _log_likelihood(known: Floats, rows: Floats) -> Floats:
    return np.asarray(sum(each * np.log(np.maximum(each / rows, 1e-300)) for each in (known, rows - known)))


def _cuts(known: Floats, rows: Floats, effect: float, depth: int) -> list[int]:
    """The cells at which a new range begins."""
    if len(rows) < 2 or not depth:
        return []
    below = np.cumsum(known)[:-1], np.cumsum(rows)[:-1]
    gains = _log_likelihood(*below) + _log_likelihood(known.sum() - below[0], rows.sum() - below[1])
    if 2 * (gains.max() - _log_likelihood(known.sum(), rows.sum())) < _CLEAR * effect:
        return []
    at = int(gains.argmax()) + 1
    low, high = (_cuts(known[side], rows[side], effect, depth - 1) for side in (slice(at), slice(at, None)))
    return [*low, at, *(at + each for each in high)]


def selection_of(scored: Predictions, labelled: Mask) -> Selection | None:
    """For rows with one score each. None unless having a label clearly depends on it."""
    rows = replace(scored, labels=labelled.view(np.int8))
    tally = Tally.of(rows)
    starts = tally.cell_starts(_CELLS)
    cells = tally.pooled(starts, tally.scores[np.append(starts[1:], len(tally)) - 1])
    known, every = cells.rows[0], cells.rows[0] + cells.rows[1]
    bounds = [0, *_cuts(known, every, tally.effect, _DEPTH), len(every)]
    ranges = cells.pooled(np.array(bounds[:-1]), cells.scores[np.array(bounds[1:]) - 1])
    chances = ranges.pos / ranges.mass
    chances *= (ranges.rows[0] >= _LEAST_LABELS) | (20 * ranges.rows[0] >= ranges.rows[1])
    if chances.max() <= _LEAST_RATIO * chances.min() or not chances.any():
        return None
    gain = _log_likelihood(ranges.pos, ranges.mass).sum() - _log_likelihood(ranges.pos.sum(), ranges.mass.sum())
    return Selection(ranges.scores[:-1], chances, float(gain) / ranges.total)
