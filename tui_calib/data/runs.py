"""Knowing rows again in another file, by hashes of runs of them. One row's score and label would recur by chance."""

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.copies import MIXER, row_keys
from tui_calib.data.predictions import Predictions
from tui_calib.memo import remembered

_LENGTH, _RUNS = 32, 64
_LEAST_CHANGES = 16
"""Within a run, from one row to the next. Sorted ties, or a rare event's zeros, make runs that any file has."""
_LEAST_MET = 3
"""A few tied scores can repeat one run by chance in millions of rows."""


def _hashes(rows: Predictions) -> NDArray[np.uint64]:
    """Of the run that begins at each row: the sum of its neighbouring pairs' hashes, cut to 48 bits."""
    keys = row_keys(rows.labels, rows.scores)
    pairs = (keys[:-1] * MIXER ^ keys[1:]) * MIXER
    pairs ^= pairs >> np.uint64(29)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(pairs * MIXER)])
    return np.asarray((sums[_LENGTH - 1 :] - sums[: 1 - _LENGTH]) >> np.uint64(16))


def run_marks(rows: Predictions) -> list[str]:
    """Of runs from all over the rows. None overlap, and none tells anything of a row."""
    starts = np.linspace(0, len(rows) - _LENGTH, min(len(rows) // _LENGTH, _RUNS)).astype(np.intp)
    runs = (rows.at(np.arange(start, start + _LENGTH)) for start in starts)
    varied = (run for run in runs if np.count_nonzero(np.diff(run.scores.reshape(_LENGTH, -1)[:, 0])) >= _LEAST_CHANGES)
    return sorted({f"{_hashes(run)[0]:012x}" for run in varied})


@remembered
def share_met(rows: Predictions, marks: tuple[str, ...]) -> float:
    """About what share of the rows that gave these `run_marks` is among `rows`, in the same order."""
    known = [int(mark, 16) for mark in marks if len(mark) == 12 and set(mark) <= set("0123456789abcdef")]
    if not known or len(rows) < _LENGTH:
        return 0.0
    hashes, wanted = _hashes(rows), np.array(known, np.uint64)
    likely = np.zeros(1 << 16, np.bool_)
    likely[wanted.astype(np.uint16)] = True
    met = len(np.intersect1d(hashes[likely[hashes.astype(np.uint16)]], wanted))
    return met / len(known) if met >= min(_LEAST_MET, len(known)) else 0.0
