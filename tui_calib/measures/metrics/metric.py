"""What a metric is: its words, its value, its range, its bias and its replicates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from tui_calib.data.model import Model
from tui_calib.measures.scored import MulticlassScored, Scored
from tui_calib.measures.uncertainty.intervals import recentred
from tui_calib.measures.uncertainty.resampled import Resampled, ResampledBinary, ResampledMulticlass
from tui_calib.numerics import Floats

FEWER_REPLICATES = 399
"""For metrics whose replicates cost most. An end of a 95% interval then varies by about 7% of its half-width."""

S = TypeVar("S", bound=Scored, contravariant=True)
R = TypeVar("R", bound=Resampled, contravariant=True)


@dataclass(frozen=True)
class Statistic(Generic[S, R]):
    """How a metric is computed for one kind of model.

    `value` is exact, or None where it is undefined. `replicates` gives it under each set of bootstrap weights, the
    rows' own weights first. Only the differences between replicates are used, so they may be off by a constant.
    """

    value: Callable[[S], float | None]
    replicates: Callable[[R], Floats]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A metric applies to the kinds of model for which it has a `Statistic`."""

    name: str
    title: str
    meaning: str
    ideal: float | None
    """The value that the best method comes nearest to."""
    limits: tuple[float, float]
    """The values that it can take. Its interval is cut off there."""
    binary: Statistic[Scored, ResampledBinary] | None = None
    multiclass: Statistic[MulticlassScored, ResampledMulticlass] | None = None
    biased: bool = False
    """Noise inflates it, and resampling does so once more, so its replicates are centred on their mean."""
    binned: bool = False
    """It changes with the bins."""
    needs_probabilities: bool = True
    """If not, the order of the scores is enough, and scores of no known scale have it too."""
    of_order: bool = False
    """It is about the order alone, which pooling the folds of a cross-fit would disturb."""

    def _statistic(self, model: Model) -> Statistic[Any, Any] | None:
        return self.multiclass if model.multiclass else self.binary

    def applies_to(self, model: Model) -> bool:
        return self._statistic(model) is not None

    def compute(self, scored: Scored) -> float | None:
        statistic = self._statistic(scored.rows.model)
        return statistic.value(scored) if statistic else None

    def draws(self, resampled: Resampled, value: float) -> Floats:
        """Its replicates, moved onto its exact `value`. One that is undefined is not finite."""
        statistic = self._statistic(resampled.scored.rows.model)
        assert statistic
        with np.errstate(divide="ignore", invalid="ignore"):
            return recentred(statistic.replicates(resampled), value, resampled.widening, biased=self.biased)
