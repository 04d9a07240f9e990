"""Replicates of each metric, moved onto its exact value. docs/verdict.md says what the intervals cover."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures import line
from tui_calib.measures.bins import Bins, bin_of, uniform_edges
from tui_calib.measures.forecast import Forecast, log_losses
from tui_calib.measures.metrics import Scored
from tui_calib.measures.smooth import smoothed_error
from tui_calib.measures.uncertainty.bootstrap import CellReplicates, RowReplicates
from tui_calib.numerics import Floats, logit, pool_violators, sigmoid

Interval = tuple[float, float]

_BIASED = {"ece", "mce", "adaptive_ece", "smooth_ece", "miscalibration", "discrimination"}
"""Noise inflates these, and resampling does so once more. Their replicates are centred on their mean."""
_SLOW_REPLICATES = 200
_GRID = 256


def interval(draws: Floats) -> Interval | None:
    if not np.isfinite(draws).all():
        return None
    low, high = np.quantile(draws, [0.025, 0.975], method="weibull")
    return float(low), float(high)


def recentred(replicates: Floats, value: float, widening: float, *, biased: bool = False) -> Floats:
    draws: Floats = value + (replicates[1:] - (replicates[1:].mean() if biased else replicates[0])) * widening
    return draws


def metric_draws(
    scored: Scored, metrics: Mapping[str, float | None], replicates: CellReplicates | RowReplicates
) -> dict[str, Floats]:
    source = _Cells(scored, replicates) if isinstance(replicates, CellReplicates) else _Rows(scored, replicates)
    binned: dict[str, Callable[[], Floats]] = {
        "ece": lambda: _ece(*source.by_bin(scored.bins.edges)),
        "adaptive_ece": lambda: _ece(*source.by_bin(scored.equal_bins.edges)),
        "mce": lambda: _mce(*source.by_bin(scored.bins.edges), scored.bins),
        "smooth_ece": lambda: _smooth(*source.by_bin(uniform_edges(_GRID)), metrics["smooth_ece"] or 0.0),
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            name: recentred(
                binned[name]() if name in binned else source.metric(name),
                value,
                replicates.widening,
                biased=name in _BIASED,
            )
            for name, value in metrics.items()
            if value is not None
        }


def _ece(residuals: Floats, mass: Floats) -> Floats:
    return np.asarray(np.abs(residuals).sum(axis=1) / mass.sum(axis=1))


def _mce(residuals: Floats, mass: Floats, bins: Bins) -> Floats:
    """Resampling cannot move a bin whose outcomes are all alike, so its rate is drawn from Jeffreys' posterior."""
    doubt = np.random.default_rng(0).beta(0.5, bins.effective + 0.5, (len(mass), len(bins.index)))
    inward = np.select([bins.observed == 0, bins.observed == 1], [1, -1])
    return np.asarray(np.abs(np.nan_to_num(residuals / mass)[:, bins.index] + inward * doubt).max(axis=1))


def _smooth(residuals: Floats, mass: Floats, bandwidth: float) -> Floats:
    return smoothed_error(residuals / mass.sum(axis=1, keepdims=True), bandwidth)


@dataclass(frozen=True)
class _Rows:
    scored: Scored
    replicates: RowReplicates

    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        assert self.scored.classes
        top = self.scored.classes.top
        slot, slots = bin_of(top.scores, edges), len(edges) - 1
        return self.replicates.sums(top.labels - top.scores, slot, slots), self.replicates.sums(
            np.ones(len(top)), slot, slots
        )

    def metric(self, name: str) -> Floats:
        assert self.scored.classes
        return self.replicates.means(self.scored.classes.per_row[name])


class _Cells:
    def __init__(self, scored: Scored, replicates: CellReplicates) -> None:
        self.forecast = forecast = scored.forecast
        self.starts, self.pos, self.neg = forecast.own_starts(replicates.starts), replicates.pos, replicates.neg
        if forecast.descending:
            self.pos, self.neg = self.pos[:, ::-1], self.neg[:, ::-1]
        self.p = forecast.cells(self.starts).scores
        self.mass = self.pos + self.neg
        self.total = self.mass.sum(axis=1)

    def by_bin(self, edges: Floats) -> tuple[Floats, Floats]:
        index, first = np.unique(bin_of(self.p, edges), return_index=True)
        sums = np.zeros((2, len(self.mass), len(edges) - 1))
        for into, values in zip(sums, (self._residuals, self.mass), strict=True):
            into[:, index] = np.add.reduceat(values, first, axis=1)
        return sums[0], sums[1]

    @cached_property
    def _residuals(self) -> Floats:
        return self.pos - self.mass * self.p

    def metric(self, name: str) -> Floats:
        values: Floats = getattr(self, f"_{name}")()
        return values

    def _mean(self, if_positive: Floats, if_negative: Floats) -> Floats:
        return np.asarray((self.pos @ if_positive + self.neg @ if_negative) / self.total)

    def _log_loss(self) -> Floats:
        # A cell's mean probability would hide one sure mistake in it, so its rows' own losses are used.
        return self._mean(*(self._cell_losses(self.forecast, positive=side) for side in (True, False)))

    def _cell_losses(self, forecast: Forecast, *, positive: bool) -> Floats:
        losses = log_losses(self.p if positive else 1 - self.p)
        mass, ends = forecast.tally.pos if positive else forecast.tally.neg, np.append(self.starts[1:], len(forecast.p))
        lowest, highest = (
            log_losses(p if positive else 1 - p) for p in (forecast.p[self.starts], forecast.p[ends - 1])
        )
        for cell in np.flatnonzero(np.abs(highest - lowest) > 0.1):
            rows = slice(self.starts[cell], ends[cell])
            if mass[rows].any():
                losses[cell] = np.average(
                    log_losses(forecast.p[rows] if positive else 1 - forecast.p[rows]), weights=mass[rows]
                )
        return losses

    def _brier(self) -> Floats:
        return self._mean((1 - self.p) ** 2, self.p**2)

    def _accuracy(self) -> Floats:
        return self._mean(np.where(self.p > 0.5, 1.0, 0.0), np.where(self.p > 0.5, 0.0, 1.0))

    @cached_property
    def _ranked(self) -> tuple[Floats, Floats]:
        if self.forecast.strict:
            return self.pos, self.neg
        first = np.unique(self.p, return_index=True)[1]
        return np.add.reduceat(self.pos, first, axis=1), np.add.reduceat(self.neg, first, axis=1)

    def _auc(self) -> Floats:
        pos, neg = self._ranked
        return np.asarray(
            np.einsum("rc,rc->r", pos, np.cumsum(neg, axis=1) - neg / 2) / pos.sum(axis=1) / neg.sum(axis=1)
        )

    def _uncertainty(self) -> Floats:
        return np.asarray(self.pos.sum(axis=1) * self.neg.sum(axis=1) / self.total**2)

    @cached_property
    def _recalibrated(self) -> Floats:
        def brier(pos: Floats, mass: Floats) -> float:
            starts, rates = pool_violators(pos, mass)
            return float(np.add.reduceat(pos, starts) @ (1 - rates) / mass.sum())

        pos, neg = (side[: _SLOW_REPLICATES + 1] for side in self._ranked)
        return np.array([brier(hits, hits + misses + 1e-300) for hits, misses in zip(pos, neg, strict=True)])

    def _miscalibration(self) -> Floats:
        return self._brier()[: _SLOW_REPLICATES + 1] - self._recalibrated

    def _discrimination(self) -> Floats:
        return self._uncertainty()[: _SLOW_REPLICATES + 1] - self._recalibrated

    @cached_property
    def _uncertain(self) -> tuple[slice, Tally]:
        cells = Forecast(self.p, Tally.counted(self.p, self.pos[0], self.neg[0]))
        return cells.uncertain, line.uncertain_rows(cells)

    def _newton_step(self, design: Floats, fitted: Floats) -> Floats:
        """How far each replicate moves the first coefficient, by one step from the fit to the rows."""
        cells, _ = self._uncertain
        gradient = (self.pos[:, cells] - self.mass[:, cells] * fitted) @ design.T
        hessian = (design * self.mass[0, cells] * fitted * (1 - fitted)) @ design.T
        return np.asarray(gradient @ np.linalg.pinv(hessian)[0])

    def _slope(self) -> Floats:
        _, tally = self._uncertain
        theta, z = line.fit_line(tally), logit(tally.scores)
        if theta is None:
            return np.full(len(self.pos), np.nan)
        return self._newton_step(np.stack([z, np.ones_like(z)]), sigmoid(theta[0] * z + theta[1]))

    def _intercept(self) -> Floats:
        _, tally = self._uncertain
        shift = line.fit_shift(tally)
        if shift is None:
            return np.full(len(self.pos), np.nan)
        return self._newton_step(np.ones((1, len(tally))), sigmoid(logit(tally.scores) + shift))
