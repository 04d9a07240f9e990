"""The reliability diagram and its variants."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from tui_calib.calibrators.methods.raw import RAW
from tui_calib.data.task import BINARY, Task
from tui_calib.measures.bins import Bins
from tui_calib.measures.loess import smooth_curve
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.numerics import Floats
from tui_calib.study import curves
from tui_calib.study.study import Study
from tui_calib.views.axes import centred_axis, linear_axis, odds, odds_axis, share_axis, unit_axis
from tui_calib.views.blocks import Axis, Chart, Cursor, Role, Series
from tui_calib.views.style import Style

RAW_GLYPH, CHOSEN_GLYPH = "o", "●"
PERFECT = "perfect"
_FEW_ROWS = 30
"""Below this, the 95% interval of a rate near one half is wider than a third of the axis."""
_FEW_EVENTS = 5
"""Below this, the interval of a rare event's rate spans more than a factor of five."""


@dataclass(frozen=True)
class Line:
    name: str
    role: Role
    glyph: str


def lines(study: Study, method: str, style: Style | None = None) -> list[Line]:
    """What to draw: raw and then the method or, if the style says so, every method of the list."""
    names = list(dict.fromkeys([RAW.name, method]))
    if style and style.all_methods:
        names = list(study.outcomes) if style.more_methods else study.headline(study.outcomes)
    return [
        Line(name, "raw", RAW_GLYPH) if name == RAW.name else Line(name, "chosen", CHOSEN_GLYPH)
        for name in names
        if study.outcomes[name].probabilities
    ]


def is_binned(study: Study, style: Style) -> bool:
    return style.view not in ("mapping", "bin-free", "smooth") and len(study.split.test) > 0


def diagram(study: Study, method: str, style: Style, cursor: int | None = None) -> Chart | str:
    """The chart, or why there is none. `cursor` counts among the method's bins."""
    shown = lines(study, method, style)
    if not shown:
        return "These scores are not probabilities, so they have no diagram of their own. Choose a fitted method."
    if style.view == "mapping" or not len(study.split.test):
        return _mapping(study, shown, style)
    task = study.model.task
    if style.view == "bin-free":
        return _bin_free(study, shown, style)
    if style.view == "smooth":
        return _smooth(study, shown, style)
    span = _zoom(study, method, style)
    binned = [(line, bins) for line in shown if (bins := bins_of(study, line.name, style, zoom_on=method))]
    evidence = None if span else study.evidence
    noise = evidence.noise(shown[-1].name, style.log_odds) if evidence else None
    chart = reliability(title(study, style), binned, noise, style, task=task, span=span)
    if (beyond := study.split.beyond_labels) and not span:
        chart = _with_unlabelled(chart, curves.spread_of(beyond, study.outcomes[shown[0].name].fit), style)
    bins = binned[-1][1]
    if cursor is None or (span and not span[0] <= bins.predicted[cursor] <= span[1]):
        return chart
    low, high = intervals_of(study, method, bins) or (bins.observed, bins.observed)
    heights = (_height(rates[cursor], bins.predicted[cursor], style) for rates in (bins.observed, low, high))
    return replace(chart, cursor=Cursor(_placer(style)(bins.predicted[cursor]), *heights))


def _with_unlabelled(chart: Chart, predicted: Sequence[float], style: Style) -> Chart:
    """Marks on the line of perfect calibration, where nothing is known."""
    x = [chart.x.clip(_placer(style)(p)) for p in predicted]
    marks = Series("no labels", x, [0.0] * len(x) if style.view == "gaps" else x, "other", "?", joined=False)
    return replace(chart, series=[*chart.series, marks])


def _zoom(study: Study, method: str, style: Style) -> tuple[float, float] | None:
    """The round range in which the method's probabilities lie, if the style asks for it."""
    forecast = study.outcomes[method].forecast
    if not style.zoomed or style.log_odds or forecast is None:
        return None
    axis = share_axis("", curves.bulk(forecast))
    return axis.low, axis.high


def bins_of(study: Study, method: str, style: Style, *, zoom_on: str = "") -> Bins | None:
    """A zoom is on the method's own range, unless `zoom_on` names another's. It takes a pass over the rows, once."""
    outcome = study.outcomes[method]
    if outcome.scored is None or not outcome.probabilities:
        return None
    if span := _zoom(study, zoom_on or method, style):
        return curves.bins_within(outcome.scored.forecast, *span, study.settings.bins)
    return outcome.scored.odds_bins if style.log_odds else outcome.scored.bins


def intervals_of(study: Study, method: str, bins: Bins) -> tuple[Floats, Floats] | None:
    """None where no intervals were asked for."""
    forecast = study.outcomes[method].forecast
    return curves.bin_intervals(forecast, bins) if forecast and study.evidence else None


def title(study: Study, style: Style) -> str:
    if style.view == "mapping" or not len(study.split.test):
        return "Fitted mapping"
    subject = "Top label" if study.model.of_top_label else "Gaps" if style.view == "gaps" else "Reliability"
    if style.view == "bin-free":
        return f"{subject}, bin-free (CORP)"
    if style.view == "smooth":
        return f"{subject}, smooth (loess)"
    kind = "equal-mass " if study.settings.binning == "quantile" else ""
    kind = "log-odds " if style.log_odds else "zoomed " if style.zoomed else kind
    return f"{subject}, {study.settings.bins} {kind}bins"


def _placer(style: Style) -> Callable[[float], float]:
    return odds if style.log_odds else float


def _height(rate: float, predicted: float, style: Style) -> float:
    return float(rate - predicted) if style.view == "gaps" else _placer(style)(rate)


def _axis(name: str, probabilities: Iterable[float], style: Style) -> Axis:
    return odds_axis(name, probabilities) if style.log_odds else unit_axis(name)


def _diagonal(axis: Axis) -> Series:
    return Series(PERFECT, [axis.low, axis.high], [axis.low, axis.high], "guide")


def _marks(line: Line, bins: Bins, style: Style, span: tuple[float, float] | None) -> Series:
    """A mark for each bin within `span`. Where the axes magnify small rates, a bin of few events is thin too."""
    low, high = span or (0, 1)
    x, y, thin = [], [], []
    for predicted, observed, rows in zip(bins.predicted, bins.observed, bins.effective, strict=True):
        if low <= predicted <= high:
            events = rows * max(min(rate, 1 - rate) for rate in (predicted, observed))
            x.append(_placer(style)(predicted))
            y.append(_height(observed, predicted, style))
            thin.append(bool(rows < _FEW_ROWS or ((style.log_odds or span) and events < _FEW_EVENTS)))
    return Series(line.name, x, y, line.role, line.glyph, thin=thin)


def reliability(
    title: str,
    binned: Sequence[tuple[Line, Bins]],
    noise: NoiseFloor | None,
    style: Style,
    *,
    task: Task = BINARY,
    span: tuple[float, float] | None = None,
) -> Chart:
    """The band and the strip of rows are those of the last line. `span` is the range of predictions to show."""
    (across, up), place, last = task.axes, _placer(style), binned[-1][1]
    series = [_marks(line, bins, style, span) for line, bins in binned]
    heights = [height for each in series for height in each.y]
    every = [float(p) for _, bins in binned for values in (bins.predicted, bins.observed) for p in values]
    x = share_axis(across, span) if span else _axis(across, every, style)
    limits = zip(last.predicted, *noise.band, strict=True) if noise else ()
    band = [(place(p), _height(low, p, style), _height(high, p, style)) for p, low, high in limits]
    strip = [
        (place(low), place(high), float(rows))
        for low, high, rows in zip(last.lower, last.upper, last.rows, strict=True)
        if not span or (high > x.low and low < x.high)
    ]
    if style.view == "gaps":
        y = centred_axis(f"{up} minus {across}", max(map(abs, heights), default=0))
        return Chart(title, x, y, [Series(PERFECT, [x.low, x.high], [0, 0], "guide"), *series], band, strip)
    y = share_axis(up, [x.low, x.high, *heights]) if span else replace(x, title=up)
    return Chart(title, x, y, [_diagonal(x), *series], band, strip, square=True)


def _curve(line: Line, x: Iterable[float], y: Iterable[float]) -> Series:
    return Series(line.name, list(x), list(y), line.role, line.glyph, dense=True)


def _bin_free(study: Study, shown: list[Line], style: Style) -> Chart:
    drawn = [(line, *curves.bin_free(study, line.name)) for line in shown]
    (across, up), place = study.model.task.axes, _placer(style)
    x = _axis(across, [p for _, xs, _ in drawn for p in xs], style)
    series = [_curve(line, map(place, xs), map(place, ys)) for line, xs, ys in drawn]
    return Chart(title(study, style), x, replace(x, title=up), [_diagonal(x), *series], square=True)


def _smooth(study: Study, shown: list[Line], style: Style) -> Chart:
    """The band is that of the last line. It is outlined, since shading stands for what a perfect model would show."""
    drawn = [(line, smooth_curve(forecast)) for line in shown if (forecast := study.outcomes[line.name].forecast)]
    (across, up), place = study.model.task.axes, _placer(style)
    series = [_curve(line, map(place, curve.x), map(place, curve.y.clip(0, 1))) for line, curve in drawn]
    if study.evidence and not style.all_methods:
        last = drawn[-1][1]
        low, high = last.band()
        outline = [*last.x, *last.x[::-1], last.x[0]], [*low, *high[::-1], low[0]]
        series.insert(0, _curve(Line("95% band", "other", ""), *(map(place, each) for each in outline)))
    x = _axis(across, [p for _, curve in drawn for p in curve.x], style)
    return Chart(title(study, style), x, replace(x, title=up), [_diagonal(x), *series], square=True)


def _mapping(study: Study, shown: list[Line], style: Style) -> Chart:
    bounded = curves.maps_probabilities(study)
    drawn = [(line, *curves.mapping(study, line.name, log_odds=style.log_odds)) for line in shown]
    across, place, scores = study.model.task.mapped, _placer(style), drawn[0][1]
    x = _axis(across, scores, style) if bounded else linear_axis(across, scores)
    y = _axis("output", [p for _, _, ys in drawn for p in ys], style)
    series = [_curve(line, map(place if bounded else float, xs), map(place, ys)) for line, xs, ys in drawn]
    return Chart(title(study, style), x, y, series, square=True)
