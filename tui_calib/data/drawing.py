"""Drawing rows into shares, seeded and stratified: the holdout, folds, and the conformal rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.predictions import Predictions, Selection
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask, in_parallel, place

_HYPERGEOMETRIC_LIMIT = 10**9
"""NumPy draws without replacement only from fewer items than this. Beyond it, each row gets a binomial draw."""
_LEAST_OF_DUE = 0.2
"""A split by time that gives a side less of its share, as a last period of a few rows would, is not made unasked."""
_FEW_TO_DRAW = 100
"""Fewer lines are drawn by their exact number, since a draw by chance could leave a class with none."""
_ROWS_WORTH_THREADS = 10_000
"""Fewer rows are split in less time than threads take to start."""


def dense_codes(keys: NDArray[Any]) -> Ints:
    """Number the distinct keys 0, 1, 2... in order of first appearance.

    Groups are split by these codes, so the split depends on which rows belong together, never on how a group is
    spelled or hashed. Pass the keys of the rows that are used, after any have been dropped.
    """
    _, first_rows, sorted_codes = np.unique(keys, return_index=True, return_inverse=True)
    codes: Ints = np.argsort(np.argsort(first_rows))[sorted_codes]
    return codes


def sorted_out(rows: Predictions, used: Mask, waiting: Mask) -> tuple[Predictions, Predictions]:
    """The rows of each mask. Groups are numbered from the used rows on, so that no other row can move the split."""
    ours, theirs = rows if used.all() else rows.take(used), rows.take(waiting)
    if ours.groups is None or theirs.groups is None:
        return ours, theirs
    codes = dense_codes(np.concatenate([ours.groups, theirs.groups]))
    return replace(ours, groups=codes[: len(ours)]), replace(theirs, groups=codes[len(ours) :])


def stratified_split(predictions: Predictions, shares: Sequence[float], rng: np.random.Generator) -> list[Selection]:
    """Partition the rows by `shares`, class by class, keeping every group in one subset."""
    bounds = np.cumsum(shares)[:-1]
    if predictions.groups is not None:
        subset = _split_groups(predictions, predictions.groups, bounds, rng)
    elif predictions.counts is not None:
        return _split_copies(predictions, predictions.counts, bounds, rng)
    else:
        subset = _split_rows(predictions, bounds, rng)
    return [subset == index for index in range(len(shares))]


def thinned(rows: Predictions, most: Sequence[float]) -> Ints:
    """The rising places of a fixed random sample: of each class, all lines or about that many."""
    rng, labels = np.random.default_rng(0), rows.labels
    lines = rows.class_rows if rows.counts is None else rows.design.per_class(None)

    def drawn(label: int) -> Ints:
        if lines[label] <= most[label] or most[label] < _FEW_TO_DRAW:
            return rng.permutation(np.flatnonzero(labels == label))[: int(most[label])]
        # The gaps between lines that are each drawn with one chance are geometric, which spares a pass over all.
        chance = most[label] / lines[label]
        places = np.cumsum(rng.geometric(chance, int(2 * chance * len(rows)) + 100)) - 1
        places = places[places < len(rows)]
        return np.asarray(places[labels[places] == label])

    return np.sort(np.concatenate([*map(drawn, range(len(most)))]))


def draw_folds(predictions: Predictions, count: int, rng: np.random.Generator) -> list[Selection]:
    """Equal shares, of which some are empty if the groups are few."""
    return stratified_split(predictions, [1 / count] * count, rng)


def _cuts(class_rows: Floats, bounds: Floats) -> Ints:
    """Per class, the rows before each bound. Rounding the running total keeps the overall shares exact."""
    running = np.floor(np.outer(np.cumsum(class_rows), bounds) + 0.5)
    cuts: Ints = np.maximum.accumulate(np.diff(running, axis=0, prepend=0), axis=1).astype(np.int64)
    return cuts


def _split_rows(predictions: Predictions, bounds: Floats, rng: np.random.Generator) -> Ints:
    """Each row's subset. Each class has a random stream of its own, so threads cannot change the result."""
    subset = np.zeros(len(predictions), dtype=np.int8)
    cuts = _cuts(predictions.class_rows, bounds)
    streams = rng.spawn(len(cuts))

    def split_class(label: int) -> None:
        size = int(predictions.class_rows[label])
        sizes = np.diff(cuts[label], prepend=0, append=size)
        place(subset, predictions.labels == label, _shuffled(sizes, streams[label]))

    if len(predictions) < _ROWS_WORTH_THREADS:
        for label in range(len(cuts)):
            split_class(label)
    else:
        in_parallel(split_class, range(len(cuts)))
    return subset


def _shuffled(sizes: Ints, rng: np.random.Generator) -> Ints:
    """Part i, `sizes[i]` times, in random order: drawn freely, then the few surplus ones are moved.

    Every step treats all rows alike, so every order is equally likely, at a fifth of the cost of a shuffle.
    """
    total = int(sizes.sum())
    keys, subset = rng.integers(1 << 16, size=total, dtype=np.uint16), np.zeros(total, np.int8)
    for limit in np.cumsum(sizes)[:-1] * (1 << 16) // max(total, 1):
        subset += keys >= int(limit)
    surplus = np.array([np.count_nonzero(subset == index) for index in range(len(sizes))]) - sizes
    moved = [
        rng.choice(np.flatnonzero(subset == at), extra, replace=False) for at, extra in enumerate(surplus) if extra > 0
    ]
    if moved:
        subset[np.concatenate(moved)] = rng.permutation(np.repeat(np.arange(len(sizes)), np.maximum(-surplus, 0)))
    return subset


def _split_copies(predictions: Predictions, counts: Ints, bounds: Floats, rng: np.random.Generator) -> list[Selection]:
    """Draw copies without replacement, as if each had a row of its own."""
    left = counts.astype(np.int64)
    subsets: list[Selection] = []
    for sizes in np.diff(_cuts(predictions.class_rows, bounds), axis=1, prepend=0).T:
        drawn = np.zeros_like(left)
        for label in np.flatnonzero(sizes):
            members = np.flatnonzero(predictions.labels == label)
            urn = left[members]
            if urn.sum() < _HYPERGEOMETRIC_LIMIT:
                drawn[members] = rng.multivariate_hypergeometric(urn, sizes[label])
            else:
                drawn[members] = rng.binomial(urn, sizes[label] / urn.sum())
        left = left - drawn
        subsets.append(drawn)
    return [*subsets, left]


def _split_groups(predictions: Predictions, groups: Ints, bounds: Floats, rng: np.random.Generator) -> Ints:
    """Stratify groups by the rarest class that they hold, and fill the subsets by rows."""
    sizes = np.bincount(groups, predictions.copies)
    rarity = np.argsort(np.argsort(predictions.class_rows, kind="stable"))
    stratum = np.full(len(sizes), len(rarity))
    np.minimum.at(stratum, groups, rarity[predictions.labels])
    subset = np.zeros(len(sizes), dtype=np.int8)
    for value in np.unique(stratum[sizes > 0]):
        members = rng.permutation(np.flatnonzero(stratum == value))
        ends = np.cumsum(sizes[members])
        subset[members] = np.searchsorted(bounds, (ends - sizes[members] / 2) / ends[-1])
    return subset[groups]


def split_by_time(predictions: Predictions, holdout: float) -> list[Selection]:
    """The earliest whole periods, holding as near to `holdout` of the rows as they can, then the rest."""
    periods = predictions.periods
    assert periods
    dated = periods.codes >= 0
    ends = np.cumsum(np.bincount(periods.codes[dated], predictions.copies[dated]))
    choices = np.flatnonzero((ends > 0) & (ends < ends[-1])) if len(ends) else ends
    if not len(choices):
        raise CalibrationError(f"{option('split_by_time')} needs at least two periods in the {option('time')} column.")
    last = choices[np.argmin(np.abs(ends[choices] / ends[-1] - holdout))]
    return [dated & (periods.codes <= last), periods.codes > last]


def has_past_and_future(predictions: Predictions, holdout: float) -> bool:
    """Whether the periods leave each side two classes and a fair part of its due."""
    periods = predictions.periods
    if periods is None or not np.ptp(periods.codes):
        return False
    sides = [predictions.design.per_class(predictions.copies * side) for side in split_by_time(predictions, holdout)]
    due = np.array([holdout, 1 - holdout]) * predictions.known_rows
    return all(
        np.count_nonzero(side) > 1 and side.sum() >= _LEAST_OF_DUE * rows for side, rows in zip(sides, due, strict=True)
    )
