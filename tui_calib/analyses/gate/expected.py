"""What rows will come to once their labels arrive, if the probabilities are still right. It never passes a gate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tui_calib.analyses.acting.counts import RATES
from tui_calib.analyses.gate.part import Part
from tui_calib.analyses.gate.watch import acted_on
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.numerics import Z95, Floats, Ints, dot, student_ratio

LEAST_PERIODS = 3
"""With fewer, Student's t is above 4, and the interval says nothing."""
Rates = Mapping[str, tuple[float, float]]
"""By name: a rate, and the effective rows that it is a share of."""


@dataclass(frozen=True)
class Expected:
    """`intervals` come from the estimate's errors in `periods` earlier ones. Sampling noise alone is far too narrow."""

    rows: int
    values: Mapping[str, float | None]
    intervals: Mapping[str, Interval | None]
    periods: int


def _names(part: Part) -> list[str]:
    decides = part.saved is not None and part.saved.threshold is not None
    return ["base_rate", "accuracy", *RATES * decides]


def _rates(part: Part, events: Predictions, y: Floats | Ints) -> Rates:
    """For outcomes y. With the probabilities in their place these are the estimates, as in NannyML's CBPE."""
    model, every, saved = part.rows.model, np.ones(len(y)), part.saved
    right = y if model.of_top_label else np.where(events.scores > 0.5, y, 1 - y)
    pairs: dict[str, tuple[Any, Any]] = {"accuracy": (every, right)}
    pairs |= {} if model.event is None else {"base_rate": (every, y)}
    if saved and saved.threshold is not None:
        acts, hits = 1.0 * acted_on(saved, events)[1], right if saved.two_sided else y
        pairs |= {"share": (every, acts), "precision": (acts, hits), "recall": (1.0 * hits, acts)}
    unit = events.design.effective_rows / float(events.mass.sum())
    return {
        name: (min(dot(events.mass * among, counted) / total, 1.0), total * unit)
        for name, (among, counted) in pairs.items()
        if (total := dot(events.mass, among)) > 0
    }


def _angle(rate: float) -> float:
    """The arcsine of the root, on which a rate of n rows has the variance 1 / 4n."""
    return math.asin(math.sqrt(rate))


def errors_of(part: Part) -> Rates:
    """Of a labelled period: how far each estimate was off, as an `_angle`."""
    estimated, found = (_rates(part, part.events, y) for y in (part.events.scores, part.events.labels))
    return {
        name: (_angle(found[name][0]) - _angle(rate), rows)
        for name, (rate, rows) in estimated.items()
        if name in found and name != "share"
    }


def _interval(rate: float, rows: float, errors: list[tuple[float, float]]) -> Interval | None:
    """± t √(mean e² + extra) for k earlier errors e, on k degrees of freedom.

    The extra is for rows that are fewer than those periods had. The variance is at least that of sampling.
    """
    if len(errors) < LEAST_PERIODS:
        return None
    squared, sampling = np.mean([(error**2, 1 / (4 * size)) for error, size in errors], axis=0)
    variance = max(squared, sampling) + max(1 / (4 * rows) - sampling, 0)
    half = Z95 * student_ratio(len(errors), Z95) * math.sqrt(variance)
    low, high = np.sin(np.clip(_angle(rate) + np.array([-half, half]), 0, math.pi / 2)) ** 2
    return float(low), float(high)


def expected(part: Part, history: Sequence[Rates]) -> Expected | None:
    """`history` has the `errors_of` the earlier periods."""
    if not (len(part.rows) and part.has_probabilities):
        return None
    rates = _rates(part, part.forecasts, part.forecasts.scores)
    values, intervals = dict.fromkeys(_names(part)), dict.fromkeys(_names(part))
    for name, (rate, rows) in rates.items():
        values[name], intervals[name] = rate, _interval(rate, rows, [each[name] for each in history if name in each])
    return Expected(part.rows.rows, values, intervals, len(history))
