"""How much of what was measured could be chance: intervals, paired changes, ties and noise floors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.measures.metrics import METRICS
from tui_calib.measures.scored import Scored
from tui_calib.measures.uncertainty.intervals import Interval, interval
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.numerics import Floats, in_parallel
from tui_calib.study.evaluator import Evaluator
from tui_calib.study.outcome import Outcome
from tui_calib.text import percent

NEGLIGIBLE = 0.001
"""Methods that differ by less than this share of a metric are tied, however many rows prove the difference."""
WORTHWHILE = 0.002
"""A gain below this share of the log loss is called little, however sure it is."""


@final
@dataclass(frozen=True)
class Change:
    """A difference and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Gain:
    """A share of the log loss saved, and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def proven(self) -> bool:
        return self.low > 0 and self.value >= WORTHWHILE

    @property
    def beyond_doubt(self) -> bool:
        """Worthwhile even at twice the interval's reach, about four standard errors. More rows would not undo it."""
        return self.value - 2 * (self.value - self.low) >= WORTHWHILE

    def __str__(self) -> str:
        return f"{_share(self.value)} (likely {_share(self.low)} to {_share(self.high)})"


def _share(gain: float) -> str:
    """To a hundredth of a percent at finest. A loss has no bound, so a vast one is cut short."""
    if gain < -9.99:
        return "below -999%"
    return f"{round(100 * gain, 2) + 0.0:g}%" if abs(gain) < 0.01 else percent(gain)


@final
@dataclass(frozen=True, eq=False)
class Evidence:
    """By method, then by metric. `forecasts` holds the methods that give probabilities."""

    values: Mapping[str, Mapping[str, float | None]]
    draws: Mapping[str, Mapping[str, Floats]]
    forecasts: Mapping[str, Scored]
    seed: int

    def noise(self, method: str, log_odds: bool = False, /) -> NoiseFloor | None:
        return self.forecasts[method].noise(self.seed, log_odds) if method in self.forecasts else None

    def interval(self, method: str, metric: str) -> Interval | None:
        draws = self.draws.get(method, {}).get(metric)
        return None if draws is None else interval(np.clip(draws, *METRICS[metric].limits))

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
            not change.clear or abs(change.value) <= NEGLIGIBLE * abs(self.values[other][metric] or 0)
        )


def measure_uncertainty(evaluator: Evaluator, outcomes: Sequence[Outcome], seed: int) -> Evidence:
    """For outcomes on the evaluator's rows, the raw scores' first.

    The log loss and the first outcome's diagnostic metrics are always included: the verdict rests on them.
    """
    resample = evaluator.resampler(outcomes, np.random.default_rng([seed, 3]))

    def one(outcome: Outcome) -> tuple[dict[str, float | None], dict[str, Floats]]:
        scored, values = outcome.scored, dict(outcome.metrics)
        assert scored
        if outcome.probabilities:
            needed = ["log_loss", *(evaluator.diagnostic_metrics if outcome is outcomes[0] else ())]
            values |= {name: METRICS[name].compute(scored) for name in needed if name not in values}
        resampled = resample(scored, values)
        ranked = resample(outcome.ranked, values) if outcome.ranked else resampled
        draws = {
            name: METRICS[name].draws(ranked if METRICS[name].of_order else resampled, value)
            for name, value in values.items()
            if value is not None
        }
        return values, draws

    found = dict(zip((outcome.name for outcome in outcomes), in_parallel(one, outcomes), strict=True))
    return Evidence(
        {name: values for name, (values, _) in found.items()},
        {name: draws for name, (_, draws) in found.items()},
        {each.name: each.scored for each in outcomes if each.scored and each.probabilities},
        seed,
    )
