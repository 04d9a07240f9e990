"""Predictions and outcomes by bin: the reliability diagram's numbers, ECE and MCE."""

from dataclasses import dataclass

import numpy as np

from tui_calib.measures.forecast import Forecast
from tui_calib.numerics import Floats, Ints, logit, sigmoid


def uniform_edges(count: int) -> Floats:
    return np.arange(count + 1) / count


def quantile_edges(forecast: Forecast, count: int) -> Floats:
    """Edges of bins of equal mass. Each is a probability that occurs, so no tie is split."""
    inner = forecast.quantiles(np.arange(1, count) / count)
    return np.concatenate([[0.0], np.unique(inner[inner < forecast.p[-1]]), [1.0]])


def log_odds_edges(forecast: Forecast, count: int) -> Floats:
    """Edges equally far apart in log-odds, over all but the rarest probabilities: for rare events.

    The lowest 1% of the rows fall in the first bin. The top, where the events are, leaves at most 20 to the last.
    """
    tail = min(0.01, 20 / max(len(forecast.p), 1))
    ends = logit(np.clip(forecast.quantiles(np.array([0.01, 1 - tail])), 1e-6, 1 - 1e-6))
    return np.unique(np.concatenate([[0.0, 1.0], sigmoid(np.linspace(ends[0], ends[1], count + 1)[1:-1])]))


@dataclass(frozen=True, eq=False)
class Bins:
    """The bins that hold any row. `effective` is the number of plain rows that would tell as much."""

    edges: Floats
    index: Ints
    rows: Floats
    mass: Floats
    effective: Floats
    predicted: Floats
    observed: Floats

    @classmethod
    def between(cls, forecast: Forecast, edges: Floats) -> "Bins":
        index, cells = forecast.ranges(edges)
        mass, (events, non_events) = cells.mass, cells.rows
        effective = mass**2 / (cells.squares[0] + cells.squares[1]) / cells.effect
        return cls(edges, index, events + non_events, mass, effective, cells.scores, cells.pos / mass)

    @classmethod
    def of(cls, forecast: Forecast, count: int, binning: str) -> "Bins":
        return cls.between(forecast, uniform_edges(count) if binning == "uniform" else quantile_edges(forecast, count))

    @property
    def lower(self) -> Floats:
        return self.edges[self.index]

    @property
    def upper(self) -> Floats:
        return self.edges[self.index + 1]

    @property
    def gaps(self) -> Floats:
        return self.observed - self.predicted

    @property
    def ece(self) -> float:
        return float(np.average(np.abs(self.gaps), weights=self.mass))

    @property
    def mce(self) -> float:
        return float(np.abs(self.gaps).max())
