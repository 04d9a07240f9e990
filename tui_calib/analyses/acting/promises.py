"""Cuts whose precision or recall holds on new rows with 95% confidence: Learn then Test (Angelopoulos et al. 2021).

Each cut has the null hypothesis that its true rate is below the target, and an exact binomial p-value. The cuts are
tested in an order that the outcomes did not set, so the chance that any false promise passes is at most `RISK`.
They are cuts in the raw score, flat steps or not: a fit puts the edges of its steps where the outcomes flatter them.
"""

import math
from bisect import bisect_left, bisect_right

import numpy as np

from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.numerics import Floats, Ints, Mask

RISK = 0.05
_MOST_TESTS = 4000
"""Among a million entries, neighbouring tests then differ by 0.35% of their rows."""
_FIRST_START, _START_RATIO = 2.0, 2.0
"""The first start has twice the rows that could pass with no mistake, and each next one twice as many.
Chosen on the models of benchmarks/promises.py."""


def _p_values(right: Floats, wrong: Floats, target: Floats | float) -> Floats:
    """P(Binomial(right + wrong, target) >= right), which the beta function extends to fractional rows."""
    from scipy.special import betainc

    return np.where(right > 0, betainc(np.maximum(right, 1e-300), wrong + 1, target), 1.0)


def _unit(mass: Floats, squares: Floats, least: float) -> Floats:
    """Σw² / Σw: the weight of each of Kish's effective rows, but at least `least`."""
    return np.maximum(squares / np.maximum(mass, 1e-300), least)


def _typical_unit(mass: Floats, squares: Floats) -> float:
    return float(squares[-1] / mass[-1]) if mass[-1] else 1.0


def _starts(rows: Floats, target: float, events: float) -> Ints:
    """Where among tests of so many `rows` a sequence starts. Beyond events / target rows, none could pass."""
    fewest, most = math.log(RISK) / math.log(target), events / target
    first = min(_FIRST_START * fewest, max(most, fewest))
    count = max(1, math.ceil(math.log(max(most / first, 1), _START_RATIO)))
    return np.minimum(np.searchsorted(rows, first * _START_RATIO ** np.arange(count)), len(rows) - 1)


def _passed(p_values: Floats, starts: Ints) -> Mask:
    """The fallback procedure (Wiens 2003): the starts share the risk, and a test that passes hands its share on."""
    passed, level = np.zeros(len(p_values), dtype=np.bool_), 0.0
    for start, end in zip(starts, [*starts[1:], len(p_values)], strict=True):
        level += RISK / len(starts)
        passed[start:end] = np.logical_and.accumulate(p_values[start:end] <= level)
        if not passed[start:end].all():
            level = 0.0
    return passed


def precise_cut(cuts: Cuts, target: float, inflation: float = 1.0) -> int | None:
    """The widest usable cut whose precision is shown to reach `target`. `inflation` is the design effect of groups.

    One sequence from the top would end at its first test, on too few rows to pass. So there are several starts.
    With weights, each class counts its effective rows, and the target's odds are scaled to the rows as sampled.
    """
    tested = np.unique(np.geomspace(1, len(cuts.p), _MOST_TESTS).round().astype(np.intp))
    typical = _typical_unit(cuts.pos, cuts.squares[0]), _typical_unit(cuts.neg, cuts.squares[1])
    pos, neg = cuts.pos[tested], cuts.neg[tested]
    # The few mistakes that were seen may happen to be light, so none counts as lighter than is typical.
    units = _unit(pos, cuts.squares[0][tested], 1e-300), _unit(neg, cuts.squares[1][tested], typical[1])

    def as_sampled(event: Floats | float, non_event: Floats | float) -> Floats:
        return np.asarray(target * non_event / (target * non_event + (1 - target) * event))

    p_values = _p_values(pos / units[0] / inflation, neg / units[1] / inflation, as_sampled(*units))
    rows, events = (pos / typical[0] + neg / typical[1]) / inflation, cuts.pos[-1] / typical[0] / inflation
    passed = _passed(p_values, _starts(rows, float(np.clip(as_sampled(*typical), 1e-12, 1 - 1e-12)), events))
    # Runs of passed tests, the widest first. A flat step is left out whole unless it ends inside one.
    edges = np.flatnonzero(np.diff(passed, prepend=False, append=False)).reshape(-1, 2)
    for first, after in edges[::-1]:
        at = int(np.searchsorted(cuts.usable, tested[after - 1], side="right")) - 1
        if at >= 0 and cuts.usable[at] >= tested[first]:
            return int(cuts.usable[at])
    return None


def sensitive_cut(cuts: Cuts, target: float, inflation: float = 1.0) -> int | None:
    """The narrowest usable cut whose recall is shown to reach `target`.

    The sequence starts by acting on every row. Each test counts all the events, and the p-values only rise along it,
    so bisection finds where it ends.
    """
    events, unit = cuts.pos[-1], _typical_unit(cuts.pos, cuts.squares[0]) * inflation

    def passes(cut: int) -> bool:
        return bool(_p_values(cuts.pos[cut] / unit, (events - cuts.pos[cut]) / unit, target) <= RISK)

    at = bisect_left(cuts.usable, True, key=passes)
    return int(cuts.usable[at]) if at < len(cuts.usable) else None


def top_cut(cuts: Cuts, target: float, _inflation: float = 1.0) -> int | None:
    """The widest usable cut that acts on at most this share of the rows. It needs no test."""
    at = bisect_right(cuts.usable, target * (1 + 1e-9), key=cuts.share)
    return int(cuts.usable[at - 1]) if at else None
