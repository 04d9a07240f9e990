"""One method, fitted and then measured on the test rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tui_calib.calibrators.methods.method import Fit
from tui_calib.measures.classes import OneClass
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics import METRICS
from tui_calib.measures.scored import Scored
from tui_calib.numerics import Floats
from tui_calib.options.settings import Settings

SAVED = "saved"
BASE_RATE = "base rate"


@dataclass(frozen=True, eq=False)
class Outcome:
    """`scored` is None without test rows. Raw scores of no known scale are not `probabilities`.

    `fit` is what would be exported. What was measured need not be its chain on the test rows' scores, so take that
    from `forecast` or `row_probabilities`. Under folds, `fold_fits` were measured, and `ranked` has their order.
    """

    name: str
    fit: Fit
    scored: Scored | None
    metrics: Mapping[str, float | None]
    probabilities: bool = True
    fold_fits: tuple[Fit, ...] = ()
    ranked: Scored | None = None

    @property
    def forecast(self) -> Forecast | None:
        """The test rows' probabilities in rising order, if there are any; multiclass: the top label's."""
        return self.scored.forecast if self.scored and self.probabilities else None

    def row_probabilities(self) -> Floats | None:
        """The test rows' probabilities in the rows' order, (n,) or (n, K), if there are any."""
        return self.scored.row_probabilities() if self.scored and self.probabilities else None

    @property
    def classes(self) -> tuple[OneClass, ...]:
        """Each class against the rest; none for a binary model."""
        return self.scored.each_class if self.scored else ()

    @property
    def output_range(self) -> tuple[float, float] | None:
        """The lowest and highest probability on the test rows; multiclass: of the top class."""
        forecast = self.forecast
        return None if forecast is None else (float(forecast.p[0]), float(forecast.p[-1]))

    def rebinned(self, settings: Settings) -> "Outcome":
        if self.scored is None or not self.probabilities:
            return self
        scored = self.scored.rebinned(settings.bins, settings.binning)
        binned = {name: METRICS[name].compute(scored) for name in self.metrics if METRICS[name].binned}
        return replace(self, scored=scored, metrics={**self.metrics, **binned})
