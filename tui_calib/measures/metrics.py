"""Every metric, in the order in which they are shown. A new metric needs one entry here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tui_calib.data.predictions import Model
from tui_calib.errors import CalibrationError
from tui_calib.measures import corp, line
from tui_calib.measures.bins import Bins, log_odds_edges
from tui_calib.measures.classes import ClassForecast
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.smooth import smooth_ece
from tui_calib.text import quoted


@dataclass(frozen=True, eq=False)
class Scored:
    """One method's probabilities on the measured rows. With `classes`, `forecast` is of the top label."""

    forecast: Forecast
    classes: ClassForecast | None
    bin_count: int
    binning: str

    @cached_property
    def bins(self) -> Bins:
        return Bins.of(self.forecast, self.bin_count, self.binning)

    @cached_property
    def equal_bins(self) -> Bins:
        return self.bins if self.binning == "quantile" else Bins.of(self.forecast, self.bin_count, "quantile")

    @cached_property
    def odds_bins(self) -> Bins:
        return Bins.between(self.forecast, log_odds_edges(self.forecast, self.bin_count))

    @property
    def floored_rows(self) -> int:
        return (self.classes or self.forecast).floored_rows


@dataclass(frozen=True)
class Metric:
    """`ideal` is the value that the best method comes nearest to. `binned` ones change with the bins."""

    name: str
    title: str
    meaning: str
    ideal: float | None
    compute: Callable[[Scored], float | None]
    binary: bool = True
    multiclass: bool = True
    binned: bool = False


def _mean(name: str) -> Callable[[Scored], float]:
    return lambda scored: scored.classes.mean(name) if scored.classes else float(getattr(scored.forecast, name))


def _of_forecast(compute: Callable[[Forecast], float | None]) -> Callable[[Scored], float | None]:
    return lambda scored: compute(scored.forecast)


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "ece",
            "ECE",
            "The mean gap between prediction and outcome over the bins. Chance keeps it above 0: see the noise floor.",
            0,
            lambda scored: scored.bins.ece,
            binned=True,
        ),
        Metric(
            "auc",
            "AUC",
            "How often a positive row outranks a negative one. Calibration does not improve it.",
            1,
            lambda scored: scored.classes.auc if scored.classes else scored.forecast.ranked.auc,
        ),
        Metric(
            "log_loss",
            "log loss",
            "The mean surprise at the outcome. It punishes sure mistakes, and it is what methods are chosen by.",
            0,
            _mean("log_loss"),
        ),
        Metric("brier", "Brier", "The mean squared gap between probability and outcome.", 0, _mean("brier")),
        Metric("accuracy", "accuracy", "The share of rows whose likeliest class is right.", 1, _mean("accuracy")),
        Metric(
            "mce",
            "MCE",
            "The widest gap in any bin. A nearly empty bin makes it large.",
            0,
            lambda scored: scored.bins.mce,
            binned=True,
        ),
        Metric(
            "classwise_ece",
            "class ECE",
            "The mean of each class's ECE against the rest, on uniform bins.",
            0,
            lambda scored: scored.classes and scored.classes.classwise_ece,
            binary=False,
            binned=True,
        ),
        Metric(
            "adaptive_ece",
            "adapt. ECE",
            "ECE over bins that hold equally many rows.",
            0,
            lambda scored: scored.equal_bins.ece,
            binned=True,
        ),
        Metric("smooth_ece", "smooth ECE", "ECE with a smooth kernel in place of bins.", 0, _of_forecast(smooth_ece)),
        Metric(
            "slope",
            "slope",
            "1 is right. Below 1 the probabilities are too extreme; above 1, too timid.",
            1,
            _of_forecast(line.slope),
            multiclass=False,
        ),
        Metric(
            "intercept",
            "intercept",
            "0 is right. Below 0 the probabilities are too high on the whole; above 0, too low.",
            0,
            _of_forecast(line.intercept),
            multiclass=False,
        ),
        Metric(
            "miscalibration",
            "miscal.",
            "The part of the Brier score that a perfect recalibration of these rows would remove.",
            0,
            _of_forecast(corp.miscalibration),
            multiclass=False,
        ),
        Metric(
            "discrimination",
            "discrim.",
            "The part of the Brier score that the ranking saves over always giving the base rate.",
            1,
            _of_forecast(corp.discrimination),
            multiclass=False,
        ),
        Metric(
            "uncertainty",
            "uncert.",
            "The Brier score of always giving the base rate.",
            None,
            _of_forecast(corp.uncertainty),
            multiclass=False,
        ),
    )
}
RANKING = ("auc", "discrimination", "uncertainty")
"""The metrics that need no probabilities."""


def metric_names(model: Model, wanted: Sequence[str]) -> list[str]:
    available = [name for name, each in METRICS.items() if (each.multiclass if model.multiclass else each.binary)]
    for name in wanted:
        if name not in (*available, "all"):
            fault = "is not a metric"
            if name in METRICS:
                fault = f"does not apply to a {'multiclass' if model.multiclass else 'binary'} model"
            raise CalibrationError(f"{quoted(name)} {fault}. Choose from: {', '.join(available)}.")
    return available if not wanted or "all" in wanted else [name for name in available if name in wanted]
