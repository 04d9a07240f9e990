"""Panels on Matplotlib axes. Data coordinates are probabilities on either scale, so that a caller can add to them."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tui_calib.numerics import Floats
from tui_calib.views.figure.panel import Layer, Panel, Span

# Vermilion and blue stay apart in colour blindness. In grey print, dashes and hollow marks tell the two apart.
_COLOURS = {"raw": "#c2410c", "chosen": "#0b5cad"}
_GREY = "#57606a"
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For all text: it may hold a user's dollar signs, and has percent signs of its own."""

_MARGIN, _STRIP, _GAP = 0.025, 0.13, 0.05
"""In shares of the axes' range: the room around the diagram, the distribution's height, and the space above that."""
_PANEL_INCHES = (3.5, 4.3)
"""Two panels are as wide as a journal's page."""
_STYLE = {
    "font.size": 9,
    "savefig.dpi": 300,
    # Publishers refuse Type 3 fonts, and text that stays text can be edited.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    # With no date and no random ids, the same run gives the same bytes.
    "svg.hashsalt": "tui-calib",
}
_METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(ax: Axes, panel: Panel, span: Span, *, smooth: bool = True, distribution: bool = True) -> None:
    """The diagram and, below its lowest tick, the distribution of the probabilities."""
    _frame(ax, panel, span, distribution)
    ends = span.at([0, 1])
    ax.plot(ends, ends, color=_GREY, linewidth=0.8, linestyle=(0, (1, 2)))
    for layer in panel.layers:
        _bins(ax, layer, span)
        if layer.unlabelled:
            ax.plot(layer.unlabelled, layer.unlabelled, "x", color=_GREY)
            middle = layer.unlabelled[len(layer.unlabelled) // 2]
            ax.annotate("no labels", (middle, middle), (6, -12), textcoords="offset points", color=_GREY)
        if smooth:
            _curve(ax, layer, span, banded=len(panel.layers) == 1)
    if distribution:
        _distribution(ax, panel.layers, span)
    _legend(ax, panel, span, smooth)


def new_axes() -> Axes:
    """On a figure of pyplot's, which a notebook or `plt.show()` displays."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(5, 6), layout="constrained").add_subplot()


def picture(panels: Sequence[Panel], span: Span, kind: str) -> bytes:
    """A panel for each model or, of one model, for each method. It needs no display, and heeds no matplotlibrc."""
    if len(panels) == 1:
        panels = panels[0].apart()
    columns = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    rows, (width, height) = math.ceil(len(panels) / columns), _PANEL_INCHES
    with matplotlib.style.context(["default", _STYLE]), io.BytesIO() as file:
        figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
        for at, panel in enumerate(panels):
            draw(figure.add_subplot(rows, columns, at + 1), panel, span)
        figure.savefig(file, format=kind, metadata=_METADATA.get(kind), bbox_inches="tight")
        return file.getvalue()


def _frame(ax: Axes, panel: Panel, span: Span, distribution: bool) -> None:
    below = _STRIP + _GAP if distribution else _MARGIN
    if span.log_odds:
        ax.set(xscale="logit", yscale="logit")
    (low, high), (ticks, labels) = span.at([0, 1]), span.ticks
    for axis, title in zip((ax.xaxis, ax.yaxis), panel.axes, strict=True):
        axis.set_ticks(ticks, labels, **_PLAIN)
        axis.set_ticks([], minor=True)
        axis.set_label_text(title + " (log-odds scale)" * span.log_odds, **_PLAIN)
    ax.set(xlim=span.at([-_MARGIN, 1 + _MARGIN]), ylim=span.at([-below, 1 + _MARGIN]))
    ax.set_box_aspect((1 + _MARGIN + below) / (1 + 2 * _MARGIN))
    ax.grid(False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines["left"].set_bounds(low, high)
    ax.spines["bottom"].set_bounds(low, high)
    ax.set_title(f"{panel.title}\n{panel.rows}", fontsize="medium", **_PLAIN)


def _marks(layer: Layer) -> dict[str, Any]:
    """Raw's ring is wide enough to show around a dot in the same place."""
    colour, is_raw = _COLOURS[layer.role], layer.role == "raw"
    return {"color": colour, "markerfacecolor": "white" if is_raw else colour, "markersize": 5.5 if is_raw else 4}


def _dashes(layer: Layer) -> Any:
    return (0, (4, 2)) if layer.role == "raw" else "solid"


def _bins(ax: Axes, layer: Layer, span: Span) -> None:
    """A rate off the axis, as 0 is in log-odds, is an arrowhead at its edge."""
    low, high = span.at([0, 1])
    x, y = np.clip(layer.bins.predicted, low, high), layer.bins.observed
    if layer.intervals:
        lower, upper = np.clip(layer.intervals, low, high)
        ax.vlines(x, lower, upper, color=_COLOURS[layer.role], linewidth=0.8, alpha=0.7, zorder=3)
    for marker, chosen in (("o", (low <= y) & (y <= high)), ("v", y < low), ("^", y > high)):
        if chosen.any():
            ax.plot(x[chosen], np.clip(y[chosen], low, high), marker, zorder=4, **_marks(layer))


def _curve(ax: Axes, layer: Layer, span: Span, *, banded: bool) -> None:
    """The curve is straight between its knots in probability, so on other axes it needs points between them."""
    (low, high), knots, colour = span.at([0, 1]), layer.curve[0], _COLOURS[layer.role]
    x = np.union1d(knots, span.at(np.linspace(0, 1, 201)))
    x = x[(x >= max(low, knots[0])) & (x <= min(high, knots[-1]))]

    def along(values: Floats) -> Floats:
        return np.asarray(np.interp(x, knots, values))

    y = along(layer.curve[1])
    ax.plot(x, np.where((y < low) | (y > high), np.nan, y), color=colour, linewidth=1.3, linestyle=_dashes(layer))
    if layer.band and banded:
        lower, upper = (np.clip(along(each), low, high) for each in layer.band)
        ax.fill_between(x, lower, upper, color=colour, alpha=0.09, linewidth=0)


def _distribution(ax: Axes, layers: Sequence[Layer], span: Span) -> None:
    """A bar that holds any row is tall enough to see."""
    edges, floor = span.bar_edges, -_STRIP - _GAP
    shares = [layer.distribution(edges) for layer in layers]
    tallest, (base, middle) = max(each.max() for each in shares), span.at([floor, floor + _STRIP / 2])
    for layer, share in zip(layers, shares, strict=True):
        tops, colour = span.at(floor + _STRIP * np.maximum(share / tallest, 0.04 * (share > 0))), _COLOURS[layer.role]
        fill = to_rgba(colour, 0.08 if layer.role == "raw" else 0.3)
        ax.stairs(tops, edges, baseline=base, fill=True, facecolor=fill, edgecolor=colour, linewidth=0.6)
    ax.text(-0.015, middle, "Rows", transform=ax.get_yaxis_transform(), ha="right", va="center", color=_GREY, **_PLAIN)


def _legend(ax: Axes, panel: Panel, span: Span, smooth: bool) -> None:
    """Below the axes: a badly calibrated model may put its marks in any corner."""
    last, (low, high) = panel.layers[-1], span.at([0, 1])
    entries: dict[str, Artist] = {
        layer.label: Line2D([], [], marker="o", linestyle=_dashes(layer) if smooth else "none", **_marks(layer))
        for layer in panel.layers
    }
    if len(panel.layers) == 1:
        interval = ", 95% CI" * bool(last.intervals)
        entries = {f"Grouped{interval}": Line2D([], [], marker="o", linestyle="none", **_marks(last))}
        if smooth:
            entries[f"Loess{interval}"] = Line2D([], [], color=_COLOURS[last.role], linestyle=_dashes(last))
    rates = np.concatenate([layer.bins.observed for layer in panel.layers])
    for marker, meaning, shown in (("v", "Rate of 0", rates < low), ("^", "Rate of 100%", rates > high)):
        if shown.any():
            entries[meaning] = Line2D([], [], color=_GREY, marker=marker, markersize=4, linestyle="none")
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.8}
    legend = ax.legend(list(entries.values()), list(entries), ncols=2, frameon=False, fontsize="small", **place)
    for text in legend.get_texts():
        text.set(**_PLAIN)
