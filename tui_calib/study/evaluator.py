"""Measuring methods on one set of rows. `evaluator_for` asks once whether the model is binary or multiclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import standardiser
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.calibrators.steps import Chain, Sigmoid
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics import METRICS
from tui_calib.measures.scored import MulticlassScored, Scored
from tui_calib.measures.uncertainty.bootstrap import CellReplicates
from tui_calib.measures.uncertainty.resampled import (
    Resampled,
    ResampledBinary,
    ResampledMulticlass,
    ResampledUnsorted,
    Values,
)
from tui_calib.measures.uncertainty.unsorted import UnsortedReplicates
from tui_calib.numerics import Floats
from tui_calib.options.settings import Settings
from tui_calib.study.outcome import Outcome

Resampler = Callable[[Any, Values], Resampled]
"""Puts one of the evaluator's own `Scored`, with its metrics' values, under weights that are the same at every call."""


class Evaluator(ABC):
    """Measures any fit, or any probabilities, on one set of rows."""

    diagnostic_metrics: ClassVar[tuple[str, ...]]
    """What the verdict needs of the raw scores beside the log loss, whichever metrics the user asked for."""

    def __init__(self, rows: Predictions) -> None:
        self.rows = rows

    @cached_property
    def tally(self) -> Tally:
        """A binary model's rows in the order of their raw scores: the one sort that all chains share."""
        return Tally.of(self.rows)

    @abstractmethod
    def prepare(self) -> None:
        """Do the work that all methods share, ahead of its first use."""

    @abstractmethod
    def score(self, chain: Chain, settings: Settings) -> Scored: ...

    @abstractmethod
    def resampler(self, outcomes: Sequence[Outcome], rng: np.random.Generator) -> Resampler:
        """One bootstrap that serves all these outcomes, so that their differences are paired."""

    def outcome(self, name: str, fit: Fit, settings: Settings, metrics: Sequence[str]) -> Outcome:
        if not len(self.rows):
            return Outcome(name, fit, None, dict.fromkeys(metrics))
        if fit.rules:
            return self._outcome_of(name, fit.events(self.rows), fit, settings, metrics)
        scored = self.score(fit.chain, settings)
        return Outcome(name, fit, scored, {metric: METRICS[metric].compute(scored) for metric in metrics})

    def outcome_of_probabilities(
        self, name: str, probabilities: Floats, fit: Fit, settings: Settings, metrics: Sequence[str]
    ) -> Outcome:
        """From a probability for each row, (n,) or (n, K), in the rows' order. They need not follow the scores.

        `fit` is the calibrator that they stand for, such as the fit to all rows for out-of-fold ones. It is not run.
        """
        p = np.array(probabilities, dtype=np.float64)
        if p.shape != self.rows.scores.shape:
            raise ValueError(f"The probabilities must have the shape {self.rows.scores.shape}; got {p.shape}.")
        if not ((p >= 0) & (p <= 1)).all():
            raise ValueError("Every row needs a probability between 0 and 1.")
        rows = replace(self.rows, scores=p, followed=self.rows.followed and self.rows.followed.mapped(None))
        return self._outcome_of(name, rows, fit, settings, metrics)

    def _outcome_of(self, name: str, new: Predictions, fit: Fit, settings: Settings, metrics: Sequence[str]) -> Outcome:
        """Of these rows with the `new` ones' probabilities."""
        model = replace(self.rows.model, kind="probability")
        rows = replace(self.rows, model=model, scores=new.scores, followed=new.followed)
        return replace(evaluator_for(rows).outcome(name, Fit(raw_chain(rows.model)), settings, metrics), fit=fit)

    def ranking(self, name: str, head: Chain, settings: Settings, metrics: Sequence[str]) -> Outcome:
        """Scores of no known scale, turned as `head` turns them or, without one, as these rows suggest."""
        fit = Fit((*(head or (standardiser(self.tally),)), Sigmoid()))
        outcome = self.outcome(name, fit, settings, [each for each in metrics if not METRICS[each].needs_probabilities])
        return replace(
            outcome, metrics={metric: outcome.metrics.get(metric) for metric in metrics}, probabilities=False
        )

    def is_chain_of_scores(self, outcome: Outcome) -> bool:
        """Whether the outcome is a chain on these rows' scores. Only then does its forecast line up with `tally`."""
        return outcome.scored is None or outcome.scored.rows is self.rows

    def as_events(self, outcome: Outcome) -> Predictions:
        """The rows with the outcome's probabilities for scores; multiclass: the top label's."""
        assert outcome.scored
        return outcome.scored.as_events()


class BinaryEvaluator(Evaluator):
    diagnostic_metrics = ("slope",)

    def prepare(self) -> None:
        """The sort, and the AUC that comes with it."""
        if len(self.rows):
            _ = self.tally.auc

    def score(self, chain: Chain, settings: Settings) -> Scored:
        return Scored(
            self.rows, chain, Forecast.of(self.tally, chain, self.rows.cohort), settings.bins, settings.binning
        )

    def resampler(self, outcomes: Sequence[Outcome], rng: np.random.Generator) -> Resampler:
        """Where all share one sort, weights are drawn for its cells, at a cost that does not grow with the rows."""
        if all(map(self.is_chain_of_scores, outcomes)):
            cells = CellReplicates.of(self.rows, self.tally, rng)
            return lambda scored, values: ResampledBinary(scored, values, cells)
        rows = UnsortedReplicates.of(self.rows, self.tally, rng)
        return lambda scored, values: ResampledUnsorted(scored, values, rows)


class MulticlassEvaluator(Evaluator):
    diagnostic_metrics = ()

    def prepare(self) -> None:
        """Methods share nothing: each orders the rows in its own way."""

    def score(self, chain: Chain, settings: Settings) -> MulticlassScored:
        return MulticlassScored.of(self.rows, chain, settings.bins, settings.binning)

    def resampler(self, outcomes: Sequence[Outcome], rng: np.random.Generator) -> Resampler:
        rows = self.rows.design.resample(rng)
        return lambda scored, values: ResampledMulticlass(scored, values, rows)


def evaluator_for(rows: Predictions) -> Evaluator:
    return MulticlassEvaluator(rows) if rows.model.multiclass else BinaryEvaluator(rows)
