"""The reliability diagram and its variants."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tui_calib.calibrators.methods.raw import RAW
from tui_calib.measures.bins import Bins
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.numerics import Floats
from tui_calib.study import curves
from tui_calib.study.study import Study
from tui_calib.study.task import BINARY, Task, task_of
from tui_calib.views.axes import centred_axis, linear_axis, odds, odds_axis, unit_axis
from tui_calib.views.blocks import Axis, Chart, Role, Series
from tui_calib.views.style import Style

RAW_GLYPH, CHOSEN_GLYPH = "o", "●"


@dataclass(frozen=True)
class Line:
    name: str
    role: Role
    glyph: str


def lines(study: Study, method: str, *, all_methods: bool = False) -> list[Line]:
    """What to draw, the most important last."""
    found, used = [], {RAW_GLYPH}
    for name in study.outcomes:
        glyph = next((letter for letter in name if letter.isalpha() and letter not in used), "x")
        used.add(glyph)
        if all_methods and name not in (method, RAW.name):
            found.append(Line(name, "other", glyph))
    found += [Line(RAW.name, "raw", RAW_GLYPH)] if study.raw.probabilities else []
    return found + ([Line(method, "chosen", CHOSEN_GLYPH)] if method != RAW.name else [])


def diagram(study: Study, method: str, style: Style) -> Chart | str:
    """The chart, or why there is none."""
    shown = lines(study, method, all_methods=style.all_methods)
    if not shown:
        return "These scores are not probabilities, so they have no diagram of their own. Choose a fitted method."
    if style.view == "mapping" or not len(study.rows.test):
        return _mapping(study, shown, style)
    task = task_of(study.model)
    if style.view == "bin-free":
        drawn = [_traced(line, curves.bin_free(study, line.name)) for line in shown]
        x, y, place = _square([p for _, xs, _ in drawn for p in xs], style.log_odds, task)
        series = [
            Series(line.name, [*map(place, xs)], [*map(place, ys)], line.role, line.glyph, dense=True)
            for line, xs, ys in drawn
        ]
        return Chart(title(study, style), x, y, [_diagonal(x), *series], square=True)
    binned = [(line, bins) for line in shown if (bins := bins_of(study, line.name, style))]
    evidence = study.evidence
    noise = (evidence.odds_noise if style.log_odds else evidence.noise).get(shown[-1].name) if evidence else None
    return reliability(title(study, style), binned, noise, style, task=task)


def bins_of(study: Study, method: str, style: Style) -> Bins | None:
    outcome = study.outcomes[method]
    if outcome.scored is None or not outcome.probabilities:
        return None
    return outcome.scored.odds_bins if style.log_odds else outcome.scored.bins


def title(study: Study, style: Style) -> str:
    if style.view == "mapping" or not len(study.rows.test):
        return "Fitted mapping"
    subject = "Top label" if study.model.of_top_label else "Gaps" if style.view == "gaps" else "Reliability"
    bins = "log-odds bins" if style.log_odds else "equal-mass bins" if study.settings.binning == "quantile" else "bins"
    return f"{subject}, bin-free (CORP)" if style.view == "bin-free" else f"{subject}, {study.settings.bins} {bins}"


def _square(probabilities: list[float], log_odds: bool, task: Task) -> tuple[Axis, Axis, Callable[[float], float]]:
    across, up = task.axes
    x = odds_axis(across, probabilities) if log_odds else unit_axis(across)
    return x, replace(x, title=up), odds if log_odds else float


def _traced(line: Line, curve: tuple[Floats, Floats]) -> tuple[Line, list[float], list[float]]:
    return line, curve[0].tolist(), curve[1].tolist()


def _diagonal(axis: Axis) -> Series:
    return Series("", [axis.low, axis.high], [axis.low, axis.high], "guide")


def reliability(
    title: str, binned: Sequence[tuple[Line, Bins]], noise: NoiseFloor | None, style: Style, *, task: Task = BINARY
) -> Chart:
    """The band and the strip of rows are those of the last line."""
    every = [float(p) for _, bins in binned for values in (bins.predicted, bins.observed) for p in values]
    x, y, place = _square(every, style.log_odds, task)
    last, gaps = binned[-1][1], style.view == "gaps"

    def height(rate: float, predicted: float) -> float:
        return float(rate - predicted) if gaps else place(rate)

    series = [
        Series(
            line.name,
            [*map(place, bins.predicted)],
            [*map(height, bins.observed, bins.predicted)],
            line.role,
            line.glyph,
        )
        for line, bins in binned
    ]
    limits = zip(last.predicted, *noise.band, strict=True) if noise else ()
    band = [(place(p), height(low, p), height(high, p)) for p, low, high in limits]
    strip = [
        (place(low), place(high), float(rows))
        for low, high, rows in zip(last.lower, last.upper, last.rows, strict=True)
    ]
    if not gaps:
        return Chart(title, x, y, [_diagonal(x), *series], band, strip, square=True)
    reach = max(abs(value) for each in series for value in each.y)
    y = centred_axis("observed minus predicted", reach)
    return Chart(title, x, y, [Series("", [x.low, x.high], [0, 0], "guide"), *series], band, strip)


def _mapping(study: Study, shown: list[Line], style: Style) -> Chart:
    bounded = study.model.multiclass or study.model.scale.bounded
    drawn = [_traced(line, curves.mapping(study, line.name, log_odds=style.log_odds)) for line in shown]
    place: Callable[[float], float] = odds if style.log_odds else float
    across = task_of(study.model).mapped
    y = odds_axis("output", [p for _, _, ys in drawn for p in ys]) if style.log_odds else unit_axis("output")
    x = (
        linear_axis(across, drawn[0][1])
        if not bounded
        else odds_axis(across, drawn[0][1])
        if style.log_odds
        else unit_axis(across)
    )
    series = [
        Series(line.name, [*map(place, xs)] if bounded else xs, [*map(place, ys)], line.role, line.glyph, dense=True)
        for line, xs, ys in drawn
    ]
    return Chart(title(study, style), x, y, series, square=True)
