"""Periods whose labels are still coming in.

Where one outcome is known sooner than the other, the labelled rows of such a period are no fair sample of it.
"""

from dataclasses import replace

import numpy as np

from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Levels, Predictions
from tui_calib.data.waiting import keeping, ranked, saying, scored_rows, unlabelled
from tui_calib.errors import Answer, CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Mask, dot, sums_by
from tui_calib.text import listing, quoted

_CLEAR = 3.5
"""In standard errors, for the best of up to 200 places at which a fall could begin."""
_LEAST_FALL = 0.05
"""As a share of the rarer outcome's rate. Were all those rows of that outcome, its odds would move by 5%."""
_TELLING_ROWS = 30
"""A smaller period may be fully labelled by chance."""
_STEADY_PERIODS, _STEADY_LABELS = 3, 200
"""Enough labels to show it, if they were those of one outcome."""


class _Arrivals:
    def __init__(self, dated: Predictions, labelled: Mask) -> None:
        assert dated.periods
        self.dated, self.labelled, self.codes = dated, labelled, dated.periods.codes
        count = len(dated.periods.names)
        self.rows, self.known = (sums_by(self.codes, dated.copies * each, count) for each in (1, labelled))
        self.effect = dated.design.effect(labelled.astype(np.float64) - self.share(0, count))
        rate = dot(dated.copies * labelled, self.dated.labels) / self.known.sum()
        self.least_fall = _LEAST_FALL * min(rate, 1 - rate)

    def share(self, start: int, end: int) -> float:
        return float(self.known[start:end].sum() / max(self.rows[start:end].sum(), 1))

    def fall(self, start: int, end: int) -> int | None:
        """The clearest place, by a test of two proportions, from which every period has fewer labels than before."""
        rows, known, pooled = self.rows[start:end], self.known[start:end], self.share(start, end)
        before, after = np.maximum(np.cumsum(rows[:-1]), 1), np.maximum(np.cumsum(rows[:0:-1])[::-1], 1)
        usual = np.cumsum(known[:-1]) / before
        fall = usual - np.cumsum(known[:0:-1])[::-1] / after
        highest = np.maximum.accumulate((known / np.maximum(rows, 1) * (rows >= _TELLING_ROWS))[:0:-1])[::-1]
        z = fall / np.sqrt(self.effect * pooled * (1 - pooled) * (1 / before + 1 / after) + 1e-300)
        z *= (fall >= self.least_fall) & (highest < usual)
        return start + int(z.argmax()) + 1 if z.max(initial=0) >= _CLEAR else None

    def is_steady(self, start: int, end: int) -> bool:
        """Whether labels are missing here for good: a long stretch has a level share of them, whatever the scores."""
        if end - start < _STEADY_PERIODS or self.known[start:end].sum() < _STEADY_LABELS:
            return False
        inside = (self.codes >= start) & (self.codes < end)
        rows = self.dated.take(inside)
        ranks = np.searchsorted(np.sort(rows.scores), rows.scores) / len(rows)
        terms = (self.labelled[inside] - self.share(start, end)) * (ranks - np.average(ranks, weights=rows.mass))
        return dot(rows.mass, terms) ** 2 <= 9 * rows.design.variance(terms)

    def mature_until(self, start: int, end: int) -> int:
        if (fall := self.fall(start, end)) is None:
            return end
        level_until = self.mature_until(fall, end)
        return level_until if self.is_steady(fall, level_until) else self.mature_until(start, fall)


def mature_periods(dated: Predictions, labelled: Mask) -> int:
    """How many periods come before the share of labelled rows falls off. Rows have one score.

    A gap that later periods recover from is no fall, and nor is a step down to a steady level. If the fall begins
    so early that the first periods show no level, and they lack labels too, none is mature.
    """
    arrivals = _Arrivals(dated, labelled)
    count = arrivals.mature_until(0, int(np.flatnonzero(arrivals.known)[-1]) + 1)
    falling = count < min(_STEADY_PERIODS, len(arrivals.rows))
    if falling and 1 - arrivals.share(0, count) > 4 * arrivals.least_fall:
        return 0
    return int(np.flatnonzero(arrivals.known[:count]).max(initial=-1)) + 1


def without_late(dataset: Dataset, each_time: list[Levels], needs_labels: bool) -> Dataset:
    scored, used = scored_rows(dataset)
    rows = ranked(scored)
    for times in each_time:
        dated = times.codes >= 0
        count = mature_periods(replace(rows, periods=times).take(dated), used[dated]) if used[dated].any() else None
        if count is None or count == len(times.names):
            continue
        late = replace(dataset, immature=times.names[count:], late_by=times.column)
        if count:
            return _leaving_late(late, times.codes[used] < count, named=rows.periods is not None)
        if not needs_labels:
            return unlabelled(late)
        raise CalibrationError(
            f"By {quoted(times.column)}, no period has all its labels yet, and the first to come are no fair sample. "
            "Add earlier rows.",
            [Answer("If they are a fair sample", {"time": None, **dataset.reading.ignoring(times.column)})],
        )
    return dataset


def _leaving_late(dataset: Dataset, mature: Mask, *, named: bool) -> Dataset:
    undo = "" if named else f" To undo: {option('ignore', dataset.late_by)}."
    said = f"Labels are still coming in for {listing(dataset.immature, 2)}, so those outcomes are left out.{undo}"
    return dataset if mature.all() else saying(keeping(dataset, mature, "immature"), said)
