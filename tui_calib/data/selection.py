"""Labels that only some rows get, with a chance that depends on the score.

The chance is a step function of the score. Its steps are found by splitting a range wherever the likelihood ratio is
clear, as in a classification tree, so that labels which are missing at random leave one range, and change nothing.
"""

from dataclasses import dataclass, replace

import numpy as np

from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.tally import Tally
from tui_calib.data.waiting import ranked, reweighted, scored_rows, sides
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Mask
from tui_calib.text import percent, plural, score_text

MISSING_LABELS = "missing_labels"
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


def with_selection(dataset: Dataset, each_time: list[Levels]) -> Dataset:
    """Rows that wait because they are late, or lack a time, say nothing of who gets a label."""
    scored, used = scored_rows(dataset)
    rows, settled = ranked(scored), np.ones(len(used), np.bool_)
    for times in each_time:
        if times.column == dataset.late_by or rows.periods:
            settled = (times.codes >= 0) & (times.codes < len(times.names) - len(dataset.immature))
    chances, each_model = np.ones(len(used)), [ranked([each]) for each in scored]
    for side in sides(dataset.scored_sides, len(used)):
        # Of several models, one usually decided who got a label.
        found = [
            (selection, own)
            for own in each_model
            if (known := side & settled & own.has_score())[used].any()
            and (selection := selection_of(own.take(known), used[known]))
        ]
        if found:
            selection, own = max(found, key=lambda each: each[0].log_likelihood)
            chances[side] = selection.chance_of(np.nan_to_num(own.scores[side], nan=np.nanmedian(own.scores)))
    if (chances == 1).all():
        return dataset
    others = (each for each in dataset.notices if each.kind != "dropped_rows" or dataset.loss.lost)
    return replace(
        reweighted(dataset, 1 / np.where(chances > 0, chances, 1)[used]),
        beyond_labels=None if chances.all() else chances == 0,
        notices=(Notice(MISSING_LABELS, _on_selection(chances, rows.mass)), *others),
    )


def _on_selection(chances: Floats, mass: Floats) -> str:
    low, high = map(percent, np.quantile(chances[chances > 0], [0.01, 0.99]))
    weighted = (
        f"The share of rows with a label runs from {low} to {high}, depending on the score, so labelled rows are "
        "weighted to stand for all. That assumes that among like scores, having a label says nothing of the outcome."
    )
    share = percent(float(np.average(chances == 0, weights=mass)))
    beyond = f"{share} of the rows lie in a range of scores that has no labels, and are in no measure."
    return " ".join([weighted] * (low != high or bool(chances.all())) + [beyond] * (not chances.all()))


def unlabelled_scores(rows: Predictions) -> str:
    """For the rows `beyond_labels`."""
    own = ranked([rows])
    low, high = (score_text(float(own.model.scale.shown(each)), 3) for each in (own.scores.min(), own.scores.max()))
    return f"No labels for {plural(rows.rows, 'row')} with scores from {low} to {high}: nothing here holds for those."
