"""Cuts whose precision or recall holds on new rows with 95% confidence: Learn then Test (Angelopoulos et al. 2021).

Each cut has the null hypothesis that its true rate is below the goal, and an exact binomial p-value. The cuts are
tested in a fixed sequence that ends at the first failure, so a false promise must get past the first false cut.
They are cuts in the raw score, flat steps or not: a fit puts the edges of its steps where the outcomes flatter them.
benchmarks/promises.py counts how often a promise holds.
"""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.data.tally import Tally
from tui_calib.measures.line import fit_line
from tui_calib.numerics import Floats, Ints

RISK = 0.05
_RESERVED_RISK = 0.005
"""For the starts before the main one. They matter only where the smooth curve misleads, so they get little."""
_START_RATIO = 3
_CLEAR_RANKING = 3.0
"""Standard errors by which events must outrank non-events. Without this, a useless score broke 10% of promises."""
_SPACING = 0.7
"""Tests of n rows lie this many times sqrt(n) rows apart. Nearer ones add chances to fail, and next to no recall."""


def _p_values(right: Floats, wrong: Floats, goal: Floats | float) -> Floats:
    """P(Binomial(right + wrong, goal) >= right), which the beta function extends to fractional rows."""
    from scipy.special import betainc

    return np.where(right > 0, betainc(np.maximum(right, 1e-300), wrong + 1, goal), 1.0)


def _as_sampled(goal: float, right: Floats | float, wrong: Floats | float) -> Floats:
    """The share of rows that gives the goal's share of the weight, where right and wrong rows weigh this much."""
    return np.asarray(goal * wrong / (goal * wrong + (1 - goal) * right))


def _unit(mass: Floats, squares: Floats, least: float) -> Floats:
    """Σw² / Σw: the weight of each of Kish's effective rows, but at least `least`."""
    return np.maximum(squares / np.maximum(mass, 1e-300), least)


def _typical_units(cuts: Cuts) -> tuple[float, float]:
    """Of all events, and of all other rows. A class with no row takes the other's."""
    pos, neg = (
        mass[-1] and float(squares[-1] / mass[-1])
        for mass, squares in zip((cuts.pos, cuts.neg), cuts.squares, strict=True)
    )
    return pos or neg, neg or pos


def _test_sizes(most: float, goal: float) -> Floats:
    """Numbers of rows to test. Each is the fewest that allow some number of mistakes, where a test has most power."""
    from scipy.special import bdtrin

    spaced = np.square(np.arange(0, math.sqrt(most), _SPACING / 2))
    return np.asarray(np.ceil(bdtrin(np.unique(np.floor(spaced * (1 - goal))), RISK - _RESERVED_RISK, 1 - goal)))


def _likeliest(pos: Floats, neg: Floats, rows: Floats, goal: float, classes: tuple[float, float]) -> int:
    """Of nested cuts with these sums, the last of them all rows, the one that is expected to pass most clearly.

    The expectation is a logistic curve in the normal score of the rank. Its two parameters cannot follow a lucky run
    of rows, as the observed rates or an isotonic fit would. Even they would follow noise if the scores ranked no better
    than chance, so then it is all rows. `classes` are the effective numbers of events and non-events.
    """
    from scipy.special import expit, ndtri

    events, non_events, total = np.diff(pos, prepend=0), np.diff(neg, prepend=0), pos[-1] + neg[-1]
    mass = events + non_events
    z = -ndtri(np.clip((pos + neg - mass / 2) / total, 1e-12, 1 - 1e-12))
    lead = events @ z / pos[-1] - non_events @ z / neg[-1]
    if lead < _CLEAR_RANKING * math.sqrt(1 / classes[0] + 1 / classes[1]):
        return len(rows) - 1
    line = fit_line(Tally.counted(expit(z[::-1]), events[::-1], non_events[::-1]))
    expected = events if line is None else mass * expit(line[0] * z + line[1])
    return int(np.argmax((np.cumsum(expected) / (pos + neg) - goal) * np.sqrt(rows)))


def _last_passed(p_values: Floats, rows: Floats, main: int) -> int | None:
    """The fallback procedure (Wiens 2003): each start has a share of the risk, and a test that passes hands it on."""
    count = int(math.log(rows[main] / rows[0], _START_RATIO))
    earlier: Ints = np.searchsorted(rows, rows[main] / _START_RATIO ** np.arange(1.0, count + 1))
    shares = np.bincount(earlier, minlength=len(rows)) * _RESERVED_RISK / max(count, 1)
    shares[main] += RISK - _RESERVED_RISK
    last, level = None, 0.0
    for at, (p_value, share) in enumerate(zip(p_values.tolist(), shares.tolist(), strict=True)):
        level += share
        if level and p_value <= level:
            last = at
        else:
            level = 0.0
    return last


def precise_cut(cuts: Cuts, goal: float) -> int | None:
    """The widest usable cut whose precision is shown to reach `goal`.

    A sequence from the very top would end at once, on too few rows to pass, so it starts where a pass is likeliest.
    Any start whose true precision is high enough leaves the risk as it is, and for the others the simulation vouches.
    A flat step in which the sequence ends is left out whole, which takes it that higher scores are no less precise.
    With weights, each class counts its effective rows, and the goal's odds are scaled to the rows as sampled.
    """
    typical = _typical_units(cuts)
    rows = cuts.pos / typical[0] + cuts.neg / typical[1]
    sizes = _test_sizes(rows[-1], float(np.clip(_as_sampled(goal, *typical), 1e-9, 1 - 1e-9)))
    tested = np.unique(np.minimum(np.searchsorted(rows, [*sizes, math.inf]), len(cuts.p)))
    pos, neg, rows = cuts.pos[tested], cuts.neg[tested], rows[tested]
    # The few mistakes that were seen may happen to be light, so none counts as lighter than is typical.
    units = _unit(pos, cuts.squares[0][tested], 1e-300), _unit(neg, cuts.squares[1][tested], typical[1])
    p_values = _p_values(pos / units[0], neg / units[1], _as_sampled(goal, *units))
    classes = pos[-1] / typical[0], neg[-1] / typical[1]
    main = _likeliest(pos, neg, rows, goal, classes) if all(classes) else len(rows) - 1
    last = _last_passed(p_values, rows, main)
    at = 0 if last is None else int(np.searchsorted(cuts.usable, tested[last], side="right"))
    return int(cuts.usable[at - 1]) if at else None


def sensitive_cut(cuts: Cuts, goal: float) -> int | None:
    """The narrowest usable cut whose recall is shown to reach `goal`.

    The sequence starts by acting on every row. Each test counts all the events, and the p-values only rise along it,
    so bisection finds where it ends. Where weights follow the score, the missed events are few and heavy, and those
    that were seen tell little of their weight. So none counts as lighter than the other rows below the cut imply.
    """
    typical = _typical_units(cuts)[0]

    def passes(cut: int) -> bool:
        caught = _unit(cuts.pos[cut], cuts.squares[0][cut], 1e-300)
        missed, others = (
            _unit(mass[-1] - mass[cut], squares[-1] - squares[cut], 0)
            for mass, squares in zip((cuts.pos, cuts.neg), cuts.squares, strict=True)
        )
        missed = np.max([missed, others * cuts.event_weight, typical])
        counts = cuts.pos[cut] / caught, (cuts.pos[-1] - cuts.pos[cut]) / missed
        return bool(_p_values(*counts, _as_sampled(goal, caught, missed)) <= RISK)

    at = bisect_left(cuts.usable, True, key=passes)
    return int(cuts.usable[at]) if at < len(cuts.usable) else None


def top_cut(cuts: Cuts, goal: float) -> int | None:
    """The widest usable cut that acts on at most this share of the rows. It needs no test."""
    at = bisect_right(cuts.usable, goal * (1 + 1e-9), key=cuts.share)
    return int(cuts.usable[at - 1]) if at else None
