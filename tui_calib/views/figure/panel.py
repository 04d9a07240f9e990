"""What a figure shows of one model, in probabilities, before anything is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tui_calib.calibrators.methods.raw import RAW
from tui_calib.errors import CalibrationError
from tui_calib.measures.bins import Bins
from tui_calib.measures.loess import smooth_curve
from tui_calib.mention import option
from tui_calib.numerics import Floats, sigmoid
from tui_calib.study.curves import spread_of
from tui_calib.study.study import Study
from tui_calib.text import plural, shorten
from tui_calib.views.axes import odds_axis, share_axis
from tui_calib.views.blocks import Axis, Role
from tui_calib.views.diagram import Line, bins_of, intervals_of, lines
from tui_calib.views.style import Style

Bounds = tuple[Floats, Floats]
_BARS = 40
"""Of the distribution. At the figure's size each is about 2 mm wide."""
_GROUP_ROWS, _LEAST_GROUPS = 40, 4
"""On fewer rows, a group's interval spans over a third of the axis."""


@dataclass(frozen=True, eq=False)
class Layer:
    """One method: its bins and its smooth curve, each with 95% bounds if intervals were computed."""

    label: str
    role: Role
    bins: Bins
    intervals: Bounds | None
    curve: tuple[Floats, Floats]
    band: Bounds | None
    probabilities: Floats
    mass: Floats
    unlabelled: Sequence[float] = ()
    """Some probabilities from a range that has no labels, in rising order."""

    def distribution(self, edges: Floats) -> Floats:
        """The share of the rows between these edges. Those beyond count at the nearer end."""
        mass, _ = np.histogram(np.clip(self.probabilities, edges[0], edges[-1]), edges, weights=self.mass)
        return np.asarray(mass / mass.sum())


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    rows: str
    axes: tuple[str, str]
    layers: list[Layer]

    def apart(self) -> list["Panel"]:
        """A panel for each layer."""
        return [replace(self, title=f"{self.title}: {each.label.lower()}", layers=[each]) for each in self.layers]


@dataclass(frozen=True)
class Span:
    """The range of both axes. `axis` is in log-odds if they are."""

    axis: Axis
    log_odds: bool

    def at(self, shares: Sequence[float] | Floats) -> Floats:
        """The probabilities that lie these shares of the way along."""
        return self._probabilities(self.axis.low + np.asarray(shares) * (self.axis.high - self.axis.low))

    @property
    def ticks(self) -> tuple[Floats, list[str]]:
        return self._probabilities(np.array([at for at, _ in self.axis.ticks])), [text for _, text in self.axis.ticks]

    @property
    def bar_edges(self) -> Floats:
        return self.at(np.arange(_BARS + 1) / _BARS)

    def _probabilities(self, places: Floats) -> Floats:
        return sigmoid(places) if self.log_odds else places


def panel_of(study: Study, method: str, *, log_odds: bool) -> Panel:
    model, test = study.model, study.split.test
    if not len(test):
        raise CalibrationError(f"A figure shows the test rows, and there are none. Lower {option('holdout')}.")
    layers = [_layer(study, line, log_odds=log_odds) for line in lines(study, method)]
    if not layers:
        raise CalibrationError("These scores are not probabilities, so a figure needs a fitted method.")
    rows = plural(test.rows, "test row" if study.split.calibration_rows and not study.settings.folds else "row")
    if model.of_top_label:
        axes = "Confidence in the predicted class", "Share right"
    else:
        axes, rows = ("Predicted probability", "Observed rate"), f"{rows}, {plural(test.class_rows[1], 'event')}"
    if horizon := study.plan.reading.horizon:
        axes = f"Predicted risk by time {horizon:g}", "Observed risk"
        rows += f", {test.rows - test.known_rows:,} censored"
    elif every := study.split.population:
        rows = f"{rows.partition(', ')[0]}; {every.rows - study.split.every.rows:,} of {every.rows:,} unlabelled"
    rows += ", weighted" * test.weighted + f", {study.settings.folds} folds" * bool(study.settings.folds)
    return Panel(shorten(model.name, 36), rows, axes, layers)


def figure_bins(study: Study, method: str, *, log_odds: bool) -> Bins | None:
    """Groups of equal weight, as journals print them: as many as the diagram has bins, unless the rows are few."""
    forecast = study.outcomes[method].forecast
    if forecast is None or log_odds:
        return bins_of(study, method, Style(log_odds=log_odds))
    count = min(study.settings.bins, max(int(study.split.test.known_rows / _GROUP_ROWS), _LEAST_GROUPS))
    return Bins.of(forecast, count, "quantile")


def _layer(study: Study, line: Line, *, log_odds: bool) -> Layer:
    """The curve ends where the outermost 2% of the rows, or of a rare event's the outermost 20 rows, begin."""
    forecast, bins = study.outcomes[line.name].forecast, figure_bins(study, line.name, log_odds=log_odds)
    assert forecast and bins
    smooth, tail = smooth_curve(forecast), min(0.02, 20 / study.split.test.rows)
    low, high = forecast.quantiles(np.array([tail, 1 - tail]))
    x = np.unique(smooth.x.clip(low, high))
    lower, upper = (np.interp(x, smooth.x, each) for each in smooth.band())
    return Layer(
        "Raw" if line.name == RAW.name else f"Calibrated ({line.name})",
        line.role,
        bins,
        intervals_of(study, line.name, bins),
        (x, np.interp(x, smooth.x, smooth.y).clip(0, 1)),
        (lower, upper) if study.evidence else None,
        forecast.p,
        forecast.tally.mass,
        spread_of(beyond, study.outcomes[line.name].fit) if (beyond := study.split.beyond_labels) else (),
    )


def span_of(panels: Sequence[Panel], *, log_odds: bool) -> Span:
    """One range for all panels, so that they compare by eye. A linear one ends early only if all bins do."""
    layers = [layer for panel in panels for layer in panel.layers]
    points = [float(p) for layer in layers for p in (*layer.bins.predicted, *layer.bins.observed)]
    if log_odds:
        return Span(odds_axis("", points), True)
    points += [float(layer.intervals[1].max()) for layer in layers if layer.intervals]
    points += [float(p) for layer in layers for p in (*layer.unlabelled, layer.curve[0][-1])]
    return Span(share_axis("", [0, max(points)]), False)
