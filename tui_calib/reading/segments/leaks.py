"""Columns that give the outcome away: alone, as a refund does, or in twos, as both teams' points do.

A column such as `was_right` does so together with the score. The event rate of each of a column's bins comes from one
half of a sample, and is judged on the other half.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from tui_calib.data.features import Categories, Features, Numbers
from tui_calib.data.names import words
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Ints, Mask
from tui_calib.reading.guessing import hints
from tui_calib.reading.guessing.evidence import signal
from tui_calib.reading.guessing.profile import Profile
from tui_calib.reading.segments.types import is_duration

_ROWS = 20_000
"""Rows enough to give an AUC to about 0.01, even with 2% of events."""
_BINS_ALONE, _BINS_PAIRED = 32, 8
_ERRORS_ALONE, _ERRORS_PAIRED = 0.1, 0.03
"""1 - AUC. Honest columns seldom rank as well as this, and hardly ever with half of the model's own errors."""
_MOST_PAIRED = 6
"""Each column of such a pair ranks well alone, so only the best are paired."""
_LEAST_EVENTS = 20
"""With fewer rows of a class in a half of the sample, a column can rank them perfectly by luck."""
_PURE_NATS, _PRICE_OF_A_CELL = 7.0, 4.0
"""Rows that all have one outcome, which had a chance of e^-11. Were their odds merely halved, it would be 1 in 250."""
_MANY_WITHOUT, _ABOVE = 0.25, 2
"""The share of the rows that must be without events to give them away; and the code of the highest numbers."""
_ANY_LABEL = hints.TRUTH | {"class", "outcome", "event", "result", "response", "flag", "status"}


def leaking(features: Features, rows: Predictions) -> list[str]:
    """The columns that tell the outcome far better than the model does."""
    picked = np.random.default_rng(0).choice(len(rows), min(len(rows), _ROWS), replace=False)
    event: Mask = rows.labels[picked] == 1
    event, half = ~event if event.mean() > 0.5 else event, len(picked) // 2
    if min(event[:half].sum(), event[half:].sum()) < _LEAST_EVENTS:
        return []
    model_errors = 0.5 - abs(signal(rows.scores[picked], event).lift)
    found, unsure, scores = [], {}, _binned(Numbers(rows.scores), picked, _BINS_ALONE)
    sample = replace(rows, features=features).at(picked)
    assert sample.features
    for name, column in features.items():
        errors, names_half = _judged(_binned(column, picked, _BINS_ALONE), event)
        if errors < min(_ERRORS_ALONE, model_errors / 2) or (names_half and model_errors > _ERRORS_ALONE):
            found.append(name)
            continue
        unsure[name] = errors
        with_score = _judged(_crossed(_binned(column, picked, _BINS_PAIRED), scores), event)[0]
        if with_score < min(_ERRORS_PAIRED, model_errors / 4) or settles_outcome(sample.features[name], sample):
            found.append(name)
    best = sorted(unsure, key=unsure.__getitem__)[:_MOST_PAIRED]
    codes = {name: _binned(features[name], picked, _BINS_PAIRED) for name in best}
    for one, other in combinations(best, 2):
        if _judged(_crossed(codes[one], codes[other]), event)[0] < min(_ERRORS_PAIRED, model_errors / 2):
            found += [one, other]
    return [name for name in features if name in found]


def settles_outcome(column: Numbers | Categories, rows: Predictions) -> bool:
    """Whether some of its values, alone or in a range of the score, leave no doubt where the score does.

    A refund above 0 is always an event, and a follow-up beyond the horizon never. But a small category without events,
    such as staff who cannot default, is a fault of the model like any other.
    """
    everyone, rare = np.arange(len(rows)), rows.labels == rows.class_rows.argmin()
    ranges = _binned(Numbers(rows.scores), everyone, _BINS_PAIRED)
    p = ((np.bincount(ranges, rows.copies * rare) + 0.5) / (np.bincount(ranges, rows.copies) + 1))[ranges]
    surprise, runs = -rows.copies * np.log(np.where(rare, p, 1 - p)), _runs(column, rare)
    for cells in (runs, _crossed(_binned(column, everyone, _BINS_PAIRED), ranges)):
        events, seen = np.bincount(cells, rare), np.bincount(cells)
        evidence = np.maximum(np.bincount(cells, surprise) - _PRICE_OF_A_CELL, 0)
        never = (events == 0) & (evidence > 0)
        if seen[never].sum() < _MANY_WITHOUT * len(rows):
            never &= (cells is runs and isinstance(column, Numbers)) & (np.arange(len(seen)) == _ABOVE)
        if evidence[never | (events == seen)].sum() > _PURE_NATS:
            return True
    return False


def _runs(column: Numbers | Categories, event: Mask) -> Ints:
    """Its categories; or the missing, and the numbers below, within and above the range where both outcomes occur."""
    if isinstance(column, Categories):
        return column.codes.astype(np.int64) + 1
    values, known = column.values, ~column.missing
    low = max(values[known & side].min(initial=np.inf) for side in (event, ~event))
    high = min(values[known & side].max(initial=-np.inf) for side in (event, ~event))
    return np.select([~known, values < low, values > high], [0, 1, _ABOVE], 3)


def named_for_outcome(column: Profile, label: str) -> bool:
    """Whether its name says that it is known only afterwards."""
    stems = {word[:5] for word in words(label) - _ANY_LABEL if len(word) > 3}
    if stems and all(any(word.startswith(stem) for word in column.words) for stem in stems):
        return True
    return is_duration(column) or bool(column.words & (hints.TRUTH | hints.CORRECT | hints.AFTERWARDS))


def repeats_classes(column: Numbers | Categories, classes: Categories) -> bool:
    """Whether it is the true class by another name, where the outcome in hand is only whether a prediction is right."""
    if len(classes.names) < 3:
        return False
    own = column.codes if isinstance(column, Categories) else np.unique(column.values, return_inverse=True)[1]
    values, pairs = (len(np.unique(each)) for each in (own, _crossed(own + 1, classes.codes + 1)))
    return values > 1 and pairs == max(values, len(classes.names)) <= len(own) / 4


def _crossed(one: Ints, other: Ints) -> Ints:
    return np.unique(one * (other.max() + 1) + other, return_inverse=True)[1]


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
