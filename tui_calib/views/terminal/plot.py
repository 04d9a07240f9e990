"""Charts for the terminal. This is the only caller of plotext."""

import math
import threading

import numpy as np
import plotext
from rich.cells import cell_len
from rich.text import Text

from tui_calib.views.blocks import Axis, Chart, Series

COLOURS = {"guide": "dim", "raw": "red", "chosen": "bright_blue", "other": "default"}
_CODES = {"guide": None, "raw": 1, "chosen": 12, "other": None}
_BLOCKS, _ASCII_BLOCKS = " ▁▂▃▄▅▆▇█", " _..--==#"
_ASCII_LINES = {"guide": ".", "raw": "-", "chosen": "+", "other": "'"}
BAND = "░"

_figure_lock = threading.Lock()
"""plotext has one figure for the whole process."""


def legend(chart: Chart, width: int) -> list[Text]:
    entries = [
        Text.assemble((each.glyph or "·", COLOURS[each.role]), " ", each.name) for each in chart.series if each.name
    ]
    entries += [Text.assemble((BAND, COLOURS["guide"]), " chance")] if chart.band else []
    lines: list[Text] = []
    for entry in entries:
        if lines and lines[-1].cell_len + 2 + entry.cell_len <= width:
            lines[-1].append("  ").append(entry)
        else:
            lines.append(entry)
    return lines


def draw(chart: Chart, width: int, height: int, *, ascii_only: bool = False) -> Text:
    """The legend, the plot, the strip of rows and the axes' titles, in at most `height` lines."""
    above = legend(chart, width)
    height -= len(above) + bool(chart.strip) + 1
    if height < 5 or width < 20:
        return Text("Too small to draw.")
    margin = max((cell_len(label) for _, label in chart.y.ticks), default=0) + 1
    if chart.square:
        width = min(width, margin + 1 + round((height - 3) * 3.1))
    below = [_strip(chart, margin, width - margin - 1, _ASCII_BLOCKS if ascii_only else _BLOCKS)] if chart.strip else []
    titles = Text(f"{chart.y.title} by {chart.x.title}".center(width).rstrip(), "dim")
    drawn = Text("\n").join([*above, _canvas(chart, width, height, margin, ascii_only), *below, titles])
    drawn.no_wrap, drawn.overflow = True, "crop"
    return drawn


def _canvas(chart: Chart, width: int, height: int, margin: int, ascii_only: bool) -> Text:
    with _figure_lock:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.theme("colorless")
        figure.plot_size(width, height)

        def put(points: list[tuple[float, float]], symbol: str, role: str, *, joined: bool) -> None:
            # A NaN, or a point far outside the limits, aborts the process inside plotext.
            kept = [(chart.x.share(x), chart.y.share(y)) for x, y in points if not math.isnan(x + y)]
            if kept:
                marker = plotext.marker(
                    symbol, pixel=plotext.pixel(_CODES[role], style="dim" if role == "guide" else None)
                )
                signal = figure.signal(*map(list, zip(*kept, strict=True)), marker=marker)
                figure.draw(signal.lines() if joined and len(kept) > 1 else signal)

        put(_shading(chart, width - margin - 1, height - 3), BAND, "guide", joined=False)
        for each in chart.series:
            if each.joined:
                line = _ASCII_LINES[each.role] if ascii_only else "·" if each.role == "guide" else "braille"
                points = _dots(each, height - 3) if each.role == "guide" else list(zip(each.x, each.y, strict=True))
                put(points, line, each.role, joined=each.role != "guide")
        for each in chart.series:
            if each.glyph:
                put(_marked(each, chart.x), each.glyph, each.role, joined=False)
        for name, axis in (("x", chart.x), ("y", chart.y)):
            figure.ruler(name).lim(0, 1)
            figure.ruler(name).ticks([axis.share(at) for at, _ in axis.ticks], [label for _, label in axis.ticks])
        lines = figure.build().string().rstrip("\n")
    return Text.from_ansi(lines)


def _shading(chart: Chart, columns: int, rows: int) -> list[tuple[float, float]]:
    """A point for each cell whose middle lies within the band, or nearest to it."""
    if not chart.band:
        return []
    at, lows, highs = np.array(chart.band).T
    step, points = (chart.y.high - chart.y.low) / (rows - 1), []
    for x in np.linspace(chart.x.low, chart.x.high, columns):
        if abs(x - np.clip(x, at[0], at[-1])) <= (chart.x.high - chart.x.low) / columns / 2:
            low, high = ((chart.y.clip(np.interp(x, at, edge)) - chart.y.low) / step for edge in (lows, highs))
            cells = range(math.ceil(low), math.floor(high) + 1) or [round((low + high) / 2)]
            points += [(float(x), chart.y.low + cell * step) for cell in cells]
    return points


def _dots(series: Series, rows: int) -> list[tuple[float, float]]:
    """A guide as a sparse row of dots: a solid one would hide the curve that lies on it."""
    points = list(zip(series.x, series.y, strict=True))
    if len(points) != 2:
        return points
    (x0, y0), (x1, y1), count = points[0], points[1], rows if series.y[0] != series.y[1] else 2 * rows
    return [(x0 + (x1 - x0) * n / (count - 1), y0 + (y1 - y0) * n / (count - 1)) for n in range(count)]


def _marked(series: Series, axis: Axis) -> list[tuple[float, float]]:
    points = list(zip(series.x, series.y, strict=True))
    if not series.dense:
        return points
    offset = {"raw": 0.25, "chosen": 0.75}.get(series.role, 0.5)
    return [min(points, key=lambda point: abs(axis.share(point[0]) - (n + offset) / 4)) for n in range(4)]


def _strip(chart: Chart, margin: int, columns: int, blocks: str) -> Text:
    heights, most = [0] * columns, max(rows for _, _, rows in chart.strip)
    for start, end, rows in chart.strip:
        first = min(round(chart.x.share(start) * columns), columns - 1)
        for column in range(first, max(round(chart.x.share(end) * columns), first + 1)):
            heights[column] = max(heights[column], math.ceil(rows / most * (len(blocks) - 1)))
    return Text.assemble(("rows"[:margin].ljust(margin), "dim"), ("".join(blocks[each] for each in heights), "cyan"))
