"""Axes with round ticks."""

import math
from collections.abc import Iterable

from tui_calib.views.blocks import Axis

_ODDS_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999)


def _in_percent(share: float) -> str:
    return f"{100 * share:.7f}".rstrip("0").rstrip(".") + "%" if share else "0"


def unit_axis(title: str) -> Axis:
    return share_axis(title, [0, 1])


def share_axis(title: str, shares: Iterable[float]) -> Axis:
    """In percent, from a round share to a round share, and never beyond 0 or 100%."""
    ticks = sorted({min(max(at, 0.0), 1.0) for at, _ in linear_axis(title, shares).ticks})
    return Axis(title, ticks[0], ticks[-1], [(at, _in_percent(at)) for at in ticks])


def linear_axis(title: str, values: Iterable[float]) -> Axis:
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    if high - low < 1e-9 * max(abs(high), 1e-200):
        low, high = low - max(abs(low), 1) / 2, high + max(abs(high), 1) / 2
    size = 10.0 ** math.floor(math.log10(high / 4 - low / 4))
    step = next(size * each for each in (1, 2, 2.5, 5, 10) if size * each >= high / 4 - low / 4)
    ticks = [step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    return Axis(title, ticks[0], ticks[-1], [(tick, f"{tick:.5g}") for tick in ticks])


def centred_axis(title: str, reach: float) -> Axis:
    """For a difference of shares, in percent."""
    size = 10.0 ** math.floor(math.log10(max(reach, 1e-9)))
    top = next(size * each for each in (1, 2, 3, 4, 6, 8, 10) if size * each >= reach)
    ticks = [top * share for share in (-1, -0.5, 0, 0.5, 1)]
    return Axis(title, -top, top, [(at, "+" * (at > 0) + _in_percent(at)) for at in ticks])


def odds(p: float) -> float:
    """Log-odds, with 0 and 1 beyond every axis."""
    return math.log(p / (1 - p)) if 0 < p < 1 else math.copysign(1e3, p - 0.5)


def odds_axis(title: str, probabilities: Iterable[float]) -> Axis:
    inner = [min(max(odds(p), -14.0), 12.0) for p in probabilities if 0 < p < 1] or [0.0]
    low, high = min(inner) - 0.7, max(inner) + 0.7
    ticks = [p for p in _ODDS_TICKS if low <= odds(p) <= high]
    if len(ticks) < 3:
        finer = sorted({*ticks, *(p * factor for p in _ODDS_TICKS[:6] for factor in (2, 5)), 0.8, 0.95, 0.98})
        ticks = [p for p in finer if low <= odds(p) <= high]
    ticks = ticks[:: math.ceil(len(ticks) / 5) or 1]
    return Axis(title, low, high, [(odds(p), _in_percent(p)) for p in ticks])
