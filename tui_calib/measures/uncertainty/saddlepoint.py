"""The tail of a weighted sum of outcomes. With few events the sum is skewed, and the normal tail is far too small."""

import math
from statistics import NormalDist

import numpy as np

from tui_calib.numerics import Floats, dot, logit, sigmoid, softplus

_NORMAL_BELOW = 1.0
"""Within this many standard errors the normal tail is close enough, and the formula divides by almost 0."""
_STEPS, _SETTLED = 100, 1e-6


def deviate(total: float, a: Floats, copies: Floats, p: Floats) -> float:
    """The size of the normal deviate with the tail of Σ a (y - p) beyond `total`: Barndorff-Nielsen's (1986) r*.

    Entry i stands for `copies[i]` independent outcomes y of chance `p[i]`, which is neither 0 nor 1. With K the sum's
    cumulant generating function and K'(t) = total: r = √(2 (t total - K(t))), w = t √K''(t), r* = r + ln(w / r) / r.
    Like a mid-p value, it counts half the chance of the total itself.
    """
    a, total, odds = a * math.copysign(1, total), abs(total), logit(p)
    variance = dot(copies * a**2, p * (1 - p)) + 1e-300
    if total <= _NORMAL_BELOW * math.sqrt(variance):
        return total / math.sqrt(variance)
    extreme = np.where(a > 0, 1 - p, -p)
    if total >= dot(copies * a, extreme) * (1 - _SETTLED):
        # The sum can be no larger, so its chance is a plain product.
        chance = math.exp(dot(copies * (a != 0), np.log1p(-np.abs(extreme))))
        return max(-NormalDist().inv_cdf(max(chance / 2, 1e-300)), 0.0)
    t, low, high = min(total / variance, 1 / float(np.abs(a).max())), 0.0, math.inf
    for _ in range(_STEPS):
        tilted = sigmoid(odds + t * a)
        excess, curvature = dot(copies * a, tilted - p) - total, dot(copies * a**2, tilted * (1 - tilted)) + 1e-300
        if abs(excess) <= _SETTLED * total:
            break
        low, high = (t, high) if excess < 0 else (low, t)
        newton = min(t - excess / curvature, 4 * t)
        t = newton if low < newton < high else (low + high) / 2
    cumulant = dot(copies, softplus(odds + t * a) - softplus(odds) - t * a * p)
    root = math.sqrt(max(2 * (t * total - cumulant), 1e-12))
    return max(root + math.log(t * math.sqrt(curvature) / root) / root, 0.0)


def two_sided(z: float) -> float:
    """The p-value of a normal deviate."""
    return math.erfc(abs(z) / math.sqrt(2))
