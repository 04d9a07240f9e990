"""Intervals and tests for the rate of positives in each cell of a tally."""

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.numerics import Z95, Floats


def event_weight(cells: Tally) -> float:
    """The weight of a positive row over that of a negative one with a like score, as downsampling leaves it."""
    events, non_events = cells.rows
    both = (events > 0) & (non_events > 0)
    if cells.balanced or not cells.weighted or not (cells.events and cells.non_events):
        return 1.0
    if not both.any():
        return float(cells.events / events.sum() / (cells.non_events / non_events.sum()))
    # Mantel and Haenszel's pooled ratio.
    return float(
        np.sum(cells.pos * non_events / (events + non_events)) / np.sum(cells.neg * events / (events + non_events))
    )


def as_sampled(cells: Tally) -> tuple[float, Floats, Floats]:
    """The event weight, and each cell's mass and effective rows without it, were they independent."""
    ratio = event_weight(cells)
    plain = cells.pos / ratio + cells.neg
    return ratio, plain, plain**2 / (cells.squares[0] / ratio**2 + cells.squares[1])


def rate_intervals(cells: Tally, miss: float | None = None) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for each cell's rate of positives.

    For a smaller chance to `miss` on each side, where Wilson's is too narrow, it is Clopper and Pearson's.
    """
    ratio, plain, rows = as_sampled(cells)
    rate, rows = np.minimum(cells.pos / ratio / plain, 1), rows / cells.effect
    if miss is None:
        pull = Z95**2 / rows
        half = Z95 * np.sqrt(rate * (1 - rate) / rows + pull / (4 * rows))
        low, high = (np.clip((rate + pull / 2 + sign * half) / (1 + pull), 0, 1) for sign in (-1, 1))
    else:
        from scipy.special import betaincinv

        hits, others = np.maximum([rate * rows, (1 - rate) * rows], 1e-9)
        low, high = betaincinv(hits, others + 1, miss), 1 - betaincinv(others, hits + 1, miss)
    return ratio * low / (ratio * low + 1 - low), ratio * high / (ratio * high + 1 - high)


def rate_tests(cells: Tally) -> list[float]:
    """For each cell, the two-sided binomial p-value of its positives, were its score their true rate."""
    from scipy.special import betainc

    ratio, plain, rows = as_sampled(cells)
    chance, rows = cells.scores / (cells.scores + ratio * (1 - cells.scores)), rows / cells.effect
    hits, misses = cells.pos / ratio / plain * rows, cells.neg / plain * rows
    at_least = np.where(hits > 0, betainc(np.maximum(hits, 1e-300), misses + 1, chance), 1)
    at_most = np.where(misses > 0, betainc(np.maximum(misses, 1e-300), hits + 1, 1 - chance), 1)
    return [min(2 * float(tail), 1.0) for tail in np.minimum(at_least, at_most)]
