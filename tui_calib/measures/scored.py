"""One method's probabilities on the measured rows. The defaults are binary, and a subclass has what differs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tui_calib.calibrators.steps import Chain
from tui_calib.data.predictions import Predictions
from tui_calib.measures import ties
from tui_calib.measures.bins import Bins, log_odds_edges
from tui_calib.measures.classes import ClassForecast, OneClass
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.noise_floor import DRAWS, NoiseFloor, noise_floor
from tui_calib.memo import remembered
from tui_calib.numerics import Floats, Ints

_ODDS_DRAWS = 399
"""The log-odds bins need only a band to draw, and no verdict rests on them."""


@dataclass(frozen=True, eq=False)
class Scored:
    """The probabilities are `chain` applied to the scores of `rows`.

    Probabilities that no chain gives are themselves the scores of `rows`, under a chain that changes nothing.
    `forecast` is of the positive class or, with `classes`, of the top label.
    """

    rows: Predictions
    chain: Chain
    forecast: Forecast
    bin_count: int
    binning: str
    classes: ClassForecast | None = None

    @cached_property
    def bins(self) -> Bins:
        return Bins.of(self.forecast, self.bin_count, self.binning)

    @cached_property
    def equal_bins(self) -> Bins:
        return self.bins if self.binning == "quantile" else Bins.of(self.forecast, self.bin_count, "quantile")

    @cached_property
    def odds_bins(self) -> Bins:
        return Bins.between(self.forecast, log_odds_edges(self.forecast, self.bin_count))

    @remembered
    def noise(self, seed: int, log_odds: bool = False, /) -> NoiseFloor:
        """Of the plain bins or the log-odds ones. It is simulated on demand: most reports show one method's."""
        bins, draws = (self.odds_bins, _ODDS_DRAWS) if log_odds else (self.bins, DRAWS)
        return noise_floor(self.forecast, bins, np.random.default_rng([seed, 4]), draws)

    def rebinned(self, bin_count: int, binning: str) -> "Scored":
        return replace(self, bin_count=bin_count, binning=binning)

    def row_probabilities(self) -> Floats:
        """(n,) or (n, K), in the order of the rows. They are not kept, since a matrix can fill the memory."""
        return self.as_events().scores

    def as_events(self) -> Predictions:
        """The rows as `forecast` sees them: its probability for a score, and a yes-or-no outcome."""
        return ties.as_events(self.rows, self.chain)

    @property
    def floored_rows(self) -> int:
        """The rows whose outcome was given less than the floor of the log loss."""
        return (self.classes or self.forecast).floored_rows

    @property
    def each_class(self) -> tuple[OneClass, ...]:
        """Each class against the rest; none for a binary model."""
        return self.classes.classes if self.classes else ()

    @property
    def top_classes(self) -> Ints | None:
        """Each row's likeliest class; None for a binary model."""
        return self.classes.predicted if self.classes else None


@dataclass(frozen=True, eq=False)
class MulticlassScored(Scored):
    classes: ClassForecast

    @classmethod
    def of(cls, rows: Predictions, chain: Chain, bin_count: int, binning: str) -> "MulticlassScored":
        classes = ClassForecast.of(rows, chain, bin_count)
        return cls(rows, chain, Forecast.of_rows(classes.top), bin_count, binning, classes)

    def rebinned(self, bin_count: int, binning: str) -> Scored:
        """Each class's bins are uniform, so only a new count takes a pass over the matrix."""
        if bin_count == self.bin_count:
            return replace(self, binning=binning)
        return self.of(self.rows, self.chain, bin_count, binning)

    def row_probabilities(self) -> Floats:
        return ties.class_probabilities(self.chain, self.rows.scores)

    def as_events(self) -> Predictions:
        return self.classes.top
