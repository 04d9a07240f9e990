"""The calibration slope and intercept: logistic regressions of the outcome on the forecast's log-odds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tui_calib.calibrators.fitting.newton import logistic_terms, minimise
from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.numerics import Floats, logit, sigmoid, sum_chunks

_CELLS = 4096
"""A fit to this many cells is so near the optimum that a pass or two over every row ends it."""
_FINE_CELLS, _MOST_ENTRIES = 1 << 15, 1 << 18
"""More entries are pooled, this finely by rank and again by log-odds. A slope below 100 keeps about five digits."""
Terms = Callable[[Floats, Floats, Floats, Floats], Floats]


def uncertain_rows(forecast: Forecast) -> Tally:
    """The rows that are not at exactly 0 or 1, with their probabilities for scores."""
    return replace(forecast.tally, scores=forecast.p).part(forecast.uncertain)


def _solve(tally: Tally, terms: Terms, start: Floats) -> Floats:
    def on(rows: Tally, theta: Floats) -> Floats:
        def chunk(at: Floats) -> Callable[[Floats, Floats, Floats], Floats]:
            return lambda p, pos, neg: terms(at, logit(p), pos, neg)

        return minimise(lambda at: sum_chunks(chunk(at), rows.scores, rows.pos, rows.neg), theta)

    if len(tally) > _MOST_ENTRIES:
        low, high = logit(tally.scores[[0, -1]])
        evenly = sigmoid(np.linspace(low, high, _FINE_CELLS))
        cuts = np.searchsorted(tally.scores, evenly).clip(0, len(tally) - 1)
        tally = tally.coarse(np.union1d(tally.cell_starts(_FINE_CELLS), cuts))
    if len(tally) > _CELLS:
        # A run's middle entry stands for it: good enough for a start, and it takes no pass over the scores.
        starts = tally.cell_starts(_CELLS)
        middles = (starts + np.append(starts[1:], len(tally))) // 2
        start = on(tally.pooled(starts, tally.scores[middles]), start)
    return on(tally, start)


def fit_line(tally: Tally) -> Floats | None:
    """The slope and its own intercept, for a tally of probabilities. None where no finite ones exist."""
    if not len(tally) or tally.scores[0] == tally.scores[-1] or _separated(tally):
        return None

    def terms(theta: Floats, z: Floats, pos: Floats, neg: Floats) -> Floats:
        return logistic_terms(np.stack([z, np.ones_like(z)]), theta[0] * z + theta[1], pos, neg)

    return _solve(tally, terms, np.array([0.0, float(np.log(tally.events / tally.non_events))]))


def _separated(tally: Tally) -> bool:
    """Whether a threshold on the probability, in either direction, parts the classes."""
    if not (tally.events and tally.non_events):
        return True
    (first_pos, last_pos), (first_neg, last_neg) = (
        tally.scores[[np.argmax(held), -1 - np.argmax(held[::-1])]] for held in (tally.pos > 0, tally.neg > 0)
    )
    return bool(first_pos >= last_neg or first_neg >= last_pos)


def fit_shift(tally: Tally) -> float | None:
    """The intercept with the slope held at 1."""
    if not (len(tally) and tally.events and tally.non_events):
        return None

    def terms(theta: Floats, z: Floats, pos: Floats, neg: Floats) -> Floats:
        return logistic_terms(np.ones((1, len(z))), z + theta[0], pos, neg)

    middle = logit(tally.scores[len(tally) // 2 :][:1])
    return float(_solve(tally, terms, np.log(tally.events / tally.non_events) - middle)[0])


def slope(forecast: Forecast) -> float | None:
    line = fit_line(uncertain_rows(forecast))
    return None if line is None else float(line[0])


def intercept(forecast: Forecast) -> float | None:
    return fit_shift(uncertain_rows(forecast))
