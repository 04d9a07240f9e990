"""A batch, or one period of it, under the probabilities that are in use."""

from dataclasses import dataclass
from functools import cached_property

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW, raw_chain
from tui_calib.data.predictions import Predictions
from tui_calib.measures.metrics import Scored, metric_names
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.outcome import SAVED, Outcome

LEVEL = 0.001
"""Of false alarms in a run, shared by the batch and its periods. The rest of the 0.2% that the gate promises is for a
saved promise, and for the error of the tests' tails under weights."""


@dataclass(frozen=True, eq=False)
class Part:
    """`rows` are all that have a score, and `labelled` those whose outcomes are judged. `level` is its share."""

    name: str
    rows: Predictions
    labelled: Predictions | None
    saved: Calibrator | None
    settings: Settings
    level: float = LEVEL
    beyond_labels: Predictions | None = None
    """The batch's rows in a range of scores that has no labels."""

    @property
    def has_probabilities(self) -> bool:
        return self.saved is not None or self.rows.model.kind != "score"

    @property
    def _fit(self) -> Fit:
        return self.saved.as_fit if self.saved else Fit(raw_chain(self.rows.model))

    @cached_property
    def outcome(self) -> Outcome | None:
        if self.labelled is None:
            return None
        evaluator, metrics = evaluator_for(self.labelled), metric_names(self.rows.model, self.settings.metrics)
        if not self.has_probabilities:
            return evaluator.ranking(RAW.name, (), self.settings, metrics)
        return evaluator.outcome(SAVED if self.saved else RAW.name, self._fit, self.settings, metrics)

    @property
    def scored(self) -> Scored | None:
        """The labelled rows' probabilities, if there are both."""
        return self.outcome.scored if self.outcome and self.has_probabilities else None

    @cached_property
    def events(self) -> Predictions:
        """The labelled rows, with their probabilities for scores; of several classes, the top one's."""
        assert self.scored
        return self.scored.as_events()

    @cached_property
    def forecasts(self) -> Predictions:
        """The same of all rows, whose labels mean nothing."""
        return self.events if self.labelled is self.rows else self._fit.events(self.rows)

    @property
    def noise(self) -> NoiseFloor | None:
        return self.scored.noise(self.settings.seed) if self.scored else None
