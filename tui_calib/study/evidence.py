"""How much of what was measured could be chance: intervals, paired changes, ties and noise floors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.measures.metrics import METRICS
from tui_calib.measures.uncertainty.bootstrap import CellReplicates, RowReplicates
from tui_calib.measures.uncertainty.design_effect import design_effect
from tui_calib.measures.uncertainty.intervals import Interval, interval, metric_draws
from tui_calib.measures.uncertainty.noise_floor import DRAWS, NoiseFloor, noise_floor
from tui_calib.numerics import Floats, in_parallel
from tui_calib.study.outcome import Evaluator, Outcome

_TRIFLE = 0.001
_LIMITS = {"slope": (-np.inf, np.inf), "intercept": (-np.inf, np.inf), "log_loss": (0, np.inf), "brier": (0, 2)}


@final
@dataclass(frozen=True)
class Change:
    value: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


@final
@dataclass(frozen=True, eq=False)
class Evidence:
    """By method, then by metric. `odds_noise` is for the log-odds bins. `inflation` is the design effect."""

    values: Mapping[str, Mapping[str, float | None]]
    draws: Mapping[str, Mapping[str, Floats]]
    noise: Mapping[str, NoiseFloor]
    odds_noise: Mapping[str, NoiseFloor]
    inflation: float

    def interval(self, method: str, metric: str) -> Interval | None:
        draws = self.draws.get(method, {}).get(metric)
        return None if draws is None else interval(np.clip(draws, *_LIMITS.get(metric, (0, 1))))

    def change(self, method: str, since: str, metric: str) -> Change | None:
        """`method` minus `since`, with both measured on the same resampled rows."""
        ours, theirs = (self.draws.get(name, {}).get(metric) for name in (method, since))
        if ours is None or theirs is None or (bounds := interval(ours - theirs)) is None:
            return None
        value = (self.values[method][metric] or 0.0) - (self.values[since][metric] or 0.0)
        return Change(value, *(0.0 if abs(bound) < 1e-12 else bound for bound in bounds))

    def tied(self, method: str, other: str, metric: str) -> bool:
        """Whether the two differ by no more than chance, or by too little to matter."""
        change = self.change(method, other, metric)
        return change is not None and (
            not change.clear or abs(change.value) <= _TRIFLE * abs(self.values[other][metric] or 0)
        )


def measure_uncertainty(evaluator: Evaluator, outcomes: Sequence[Outcome], seed: int, stratum: float) -> Evidence:
    """The log loss and the first outcome's slope are always included: the verdict rests on them."""
    rows, rng = evaluator.rows, np.random.default_rng([seed, 3])
    replicates = (
        RowReplicates.of(rows, rng) if rows.model.multiclass else CellReplicates.of(rows, evaluator.tally, rng, stratum)
    )
    probable = [outcome for outcome in outcomes if outcome.probabilities]
    inflation = design_effect(evaluator.as_events(probable[-1])) if probable and rows.groups is not None else 1.0

    def one(outcome: Outcome) -> tuple[dict[str, float | None], dict[str, Floats], list[NoiseFloor]]:
        scored, values = outcome.scored, dict(outcome.metrics)
        assert scored
        needed = ["log_loss", "slope"] if outcome is outcomes[0] and not scored.classes else ["log_loss"]
        if not outcome.probabilities:
            return values, metric_draws(scored, values, replicates), []
        values |= {name: METRICS[name].compute(scored) for name in needed if name not in values}
        floor = [
            noise_floor(scored.forecast, bins, np.random.default_rng([seed, 4]), inflation, draws)
            for bins, draws in ((scored.bins, DRAWS), (scored.odds_bins, 399))
        ]
        return values, metric_draws(scored, values, replicates), floor

    found = dict(zip((outcome.name for outcome in outcomes), in_parallel(one, outcomes), strict=True))
    return Evidence(
        {name: each[0] for name, each in found.items()},
        {name: each[1] for name, each in found.items()},
        {name: each[2][0] for name, each in found.items() if each[2]},
        {name: each[2][1] for name, each in found.items() if each[2]},
        inflation,
    )
