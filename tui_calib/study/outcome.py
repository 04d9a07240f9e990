"""One method, fitted and then measured on the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tui_calib.calibrators.fitting.binary_sample import standardiser
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.steps import Chain, Sigmoid
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.measures import ties
from tui_calib.measures.classes import ClassForecast, OneClass
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics import METRICS, RANKING, Scored
from tui_calib.options.settings import Settings

SAVED = "saved"
BASE_RATE = "base rate"


@dataclass(frozen=True, eq=False)
class Outcome:
    """`scored` is None without test rows. Raw scores of no known scale are not `probabilities`."""

    name: str
    fit: Fit
    scored: Scored | None
    metrics: Mapping[str, float | None]
    probabilities: bool = True

    @property
    def classes(self) -> tuple[OneClass, ...]:
        """Each class against the rest; none for a binary model."""
        return self.scored.classes.classes if self.scored and self.scored.classes else ()

    @property
    def output_range(self) -> tuple[float, float] | None:
        """The lowest and highest probability on the test rows; multiclass: of the top class."""
        if self.scored is None or not self.probabilities:
            return None
        return float(self.scored.forecast.p[0]), float(self.scored.forecast.p[-1])


class Evaluator:
    """Measures any chain on one set of rows, which it sorts once."""

    def __init__(self, rows: Predictions) -> None:
        self.rows = rows

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.rows)

    def prepare(self) -> float | None:
        """Do the sort, and the AUC that comes with it, ahead of their first use."""
        return self.tally.auc if len(self.rows) and not self.rows.model.multiclass else None

    def score(self, chain: Chain, settings: Settings) -> Scored:
        if not self.rows.model.multiclass:
            forecast = Forecast.of(self.tally, chain)
            if self.rows.model.kind == "percent" and not chain:
                forecast = replace(forecast, p=ties.as_decimals(forecast.p))
            return Scored(forecast, None, settings.bins, settings.binning)
        classes = ClassForecast.of(self.rows, chain, settings.bins)
        return Scored(classes.forecast(), classes, settings.bins, settings.binning)

    def outcome(self, name: str, fit: Fit, settings: Settings, metrics: Sequence[str]) -> Outcome:
        if not len(self.rows):
            return Outcome(name, fit, None, dict.fromkeys(metrics))
        scored = self.score(fit.chain, settings)
        return Outcome(name, fit, scored, {metric: METRICS[metric].compute(scored) for metric in metrics})

    def ranking(self, name: str, head: Chain, settings: Settings, metrics: Sequence[str]) -> Outcome:
        """Scores of no known scale, turned as `head` turns them or, without one, as these rows suggest."""
        fit = Fit((*(head or (standardiser(self.tally),)), Sigmoid()))
        outcome = self.outcome(name, fit, settings, [metric for metric in metrics if metric in RANKING])
        return replace(
            outcome, metrics={metric: outcome.metrics.get(metric) for metric in metrics}, probabilities=False
        )

    def rebinned(self, outcome: Outcome, settings: Settings) -> Outcome:
        if outcome.scored is None or not outcome.probabilities:
            return outcome
        scored = replace(outcome.scored, bin_count=settings.bins, binning=settings.binning)
        if scored.classes and settings.bins != outcome.scored.bin_count:
            scored = self.score(outcome.fit.chain, settings)
        binned = {name: METRICS[name].compute(scored) for name in outcome.metrics if METRICS[name].binned}
        return replace(outcome, scored=scored, metrics={**outcome.metrics, **binned})

    def as_events(self, outcome: Outcome) -> Predictions:
        """The rows with the outcome's probabilities for scores; multiclass: the top label's."""
        if outcome.scored and outcome.scored.classes:
            return outcome.scored.classes.top
        return ties.as_events(self.rows, outcome.fit.chain)
