"""Columns that give the outcome away: alone, as a refund does, or in twos, as both teams' points do.

The event rate of each of a column's bins comes from one half of a sample, and is judged on the other half.
"""

from itertools import combinations

import numpy as np

from tui_calib.data.features import Categories, Features, Numbers
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Ints, Mask
from tui_calib.reading.guessing.evidence import signal

_ROWS = 20_000
"""Rows enough to give an AUC to about 0.01, even with 2% of events."""
_BINS_ALONE, _BINS_PAIRED = 32, 8
_ERRORS_ALONE, _ERRORS_PAIRED = 0.1, 0.03
"""1 - AUC. Honest columns seldom rank as well as this, and hardly ever with half of the model's own errors."""
_MOST_PAIRED = 6
"""Each column of such a pair ranks well alone, so only the best are paired."""
_LEAST_EVENTS = 20
"""With fewer rows of a class in a half of the sample, a column can rank them perfectly by luck."""


def leaking(features: Features, rows: Predictions) -> list[str]:
    """The columns that tell the outcome far better than the model does."""
    picked = np.random.default_rng(0).choice(len(rows), min(len(rows), _ROWS), replace=False)
    event: Mask = rows.labels[picked] == 1
    event, half = ~event if event.mean() > 0.5 else event, len(picked) // 2
    if min(event[:half].sum(), event[half:].sum()) < _LEAST_EVENTS:
        return []
    model_errors = 0.5 - abs(signal(rows.scores[picked], event).lift)
    found, honest = [], {}
    for name, column in features.items():
        errors, names_half = _judged(_binned(column, picked, _BINS_ALONE), event)
        if errors < min(_ERRORS_ALONE, model_errors / 2) or (names_half and model_errors > _ERRORS_ALONE):
            found.append(name)
        else:
            honest[name] = errors
    best = sorted(honest, key=honest.__getitem__)[:_MOST_PAIRED]
    codes = {name: _binned(features[name], picked, _BINS_PAIRED) for name in best}
    for one, other in combinations(best, 2):
        cells = np.unique(codes[one] * (codes[other].max() + 1) + codes[other], return_inverse=True)[1]
        if _judged(cells, event)[0] < min(_ERRORS_PAIRED, model_errors / 2):
            found += [one, other]
    return [name for name in features if name in found]


def _judged(codes: Ints, event: Mask) -> tuple[float, bool]:
    """1 - AUC of the bins' rates, and whether bins that hold nothing but events hold half of them."""
    half, size = len(codes) // 2, int(codes.max()) + 1
    events, seen = np.bincount(codes[:half], event[:half], size), np.bincount(codes[:half], minlength=size)
    rates, sure = (events + event.mean()) / (seen + 1), (events == seen) & (seen > 0)
    codes, event = codes[half:], event[half:]
    named = event[sure[codes]]
    return 0.5 - signal(rates[codes], event).lift, bool(2 * named.sum() >= event.sum() and named.mean() >= 0.99)


def _binned(column: Numbers | Categories, picked: Ints, bins: int) -> Ints:
    """Codes from 0, which is for the missing. The edges are quantiles of the rows and of the distinct values."""
    if isinstance(column, Categories):
        return column.codes[picked].astype(np.int64) + 1
    values = column.values[picked]
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values), np.int64)
    shares = np.linspace(0, 1, bins + 1)
    edges = np.union1d(*(np.quantile(each, shares, method="lower") for each in (known, np.unique(known))))
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)
