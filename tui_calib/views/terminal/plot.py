"""Charts for the terminal. This is the only caller of plotext."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import plotext
from rich.cells import cell_len
from rich.text import Text

from tui_calib.text import printable
from tui_calib.views.blocks import Axis, Chart, Series
from tui_calib.views.terminal.line_names import line_names
from tui_calib.views.terminal.marks import BAND, Cell, Grid, Mark

COLOURS = {"raw": "red", "chosen": "bright_blue", "both": "magenta"}
_CODES = {"raw": 1, "chosen": 12, "both": 5}
_BLOCKS, _ASCII_BLOCKS = " ▁▂▃▄▅▆▇", " __===##"
_ASCII_LINES = {"raw": "-", "chosen": "+", "other": "'"}
_COLUMNS_PER_ROW = 3
"""The widest that a square chart gets. Cells are twice as tall as wide, and a little stretch parts the bins."""
_TALL = 24
"""The lines at which a square chart can spare some for a legend and titles outside its canvas."""

_figure_lock = threading.Lock()
"""plotext has one figure for the whole process."""


def margin_of(chart: Chart) -> int:
    """The columns left of the canvas: the labels and the axis."""
    return max((cell_len(label) for _, label in chart.y.ticks), default=0) + 1


def rows_for(chart: Chart, most: int) -> int:
    """An axis centred on 0 needs a middle row, or the least gap would be drawn half a row from it."""
    return most - (chart.y.low == -chart.y.high and most % 2 == 0)


def legend(grid: Grid) -> list[Text]:
    def symbol(series: Series) -> str:
        if series.dense:
            return _ASCII_LINES[series.role] if grid.ascii_only else "⠒"
        if series.glyph or series.y[0] == series.y[-1]:
            return series.glyph or "─"
        return "│" if series.x[0] == series.x[-1] else "/" if grid.ascii_only else "⡜"

    named = sorted((each for each in grid.chart.series if each.name), key=lambda each: each.role == "guide")
    entries = [Text.assemble((symbol(each), COLOURS.get(each.role, "")), " ", printable(each.name)) for each in named]
    return entries + meanings(grid.marks().values()) + [Text(f"{BAND} chance", "dim")] * bool(grid.shading())


def meanings(marks: Iterable[Mark]) -> list[Text]:
    """The legend's entries for the glyphs that are not a series' own."""
    special: dict[str, dict[str, str]] = defaultdict(dict)
    for mark in marks:
        if mark.meaning:
            special[mark.meaning][mark.glyph] = COLOURS.get(mark.role, "")
    return [Text.assemble(*glyphs.items(), (f" {meaning}", "dim")) for meaning, glyphs in sorted(special.items())]


def flowed(entries: list[Text], width: int) -> list[Text]:
    lines: list[Text] = []
    for entry in entries:
        if lines and lines[-1].cell_len + 2 + entry.cell_len <= width:
            lines[-1].append("  ").append(entry)
        else:
            lines.append(Text().append(entry))
    return lines


def stacked(lines: list[Text]) -> Text:
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def draw(chart: Chart, width: int, height: int, *, ascii_only: bool = False) -> Text:
    """The legend, the plot, the strip of rows and the axes' titles, in at most `height` lines."""
    margin = margin_of(chart)
    if height < 8 or width < margin + 14:
        return Text("Too small to draw.")

    def grid_of(rows: int) -> Grid:
        columns = min(width - margin, rows * _COLUMNS_PER_ROW) if chart.square else width - margin
        return Grid(chart, columns, rows, ascii_only)

    up, across = Text(f"↑ {printable(chart.y.title)}", "dim"), Text(f"{printable(chart.x.title)} →", "dim")
    if chart.square and height < _TALL and (lines := _labelled_inside(grid_of(height - 2), up, across)):
        return stacked(lines)
    # The legend depends on which marks share a cell, so on the rows that it leaves.
    for rows in range(height - 4, 1, -1):
        grid = grid_of(rows_for(chart, rows))
        above = flowed([up, *legend(grid)], width)
        if len(above) + grid.rows + 3 <= height:
            across.align("right", margin + grid.columns)
            return stacked([*above, *plotted(grid), across])
    return Text("Too small to draw.")


def _labelled_inside(grid: Grid, up: Text, across: Text) -> list[Text] | None:
    """With the titles and the legend in the corners that a diagonal leaves empty, if they are empty."""
    lines, left = plotted(grid), margin_of(grid.chart) + 1
    right = left - 1 + grid.columns
    if not (_write(lines, up, 0, left) and _write(lines, across, grid.rows - 1, right - across.cell_len)):
        return None
    unplaced = legend(grid)
    for top, at_left in ((1, True), (grid.rows - 2, False)):
        row = top
        while unplaced and 0 < row < grid.rows - 1:
            entry = unplaced[0 if at_left else -1]
            if not _write(lines, entry, row, left if at_left else right - entry.cell_len):
                break
            unplaced.remove(entry)
            row += 1 if at_left else -1
    return None if unplaced else lines


def _write(lines: list[Text], words: Text, row: int, column: int) -> bool:
    """Put words on a line, unless they would cover anything or come within a cell of it."""
    line, end = lines[row], column + words.cell_len
    if column < 2 or end > len(line) or line.plain[column - 1 : end + 1].strip():
        return False
    lines[row] = Text.assemble(line[:column], words, line[end:])
    return True


def _spaced(axis: Axis, cells: int, least: int) -> list[tuple[float, str]]:
    """The ticks, or every second or third of them, so that they lie at least `least` cells apart."""
    for step in range(1, len(axis.ticks)):
        ticks = list(axis.ticks[::step])
        if all((axis.share(b) - axis.share(a)) * (cells - 1) >= least for (a, _), (b, _) in pairwise(ticks)):
            return ticks
    return list(axis.ticks[:1])


def plotted(grid: Grid) -> list[Text]:
    """The canvas beside its y axis, then the x axis or the strip of rows in its place, then the x axis's labels."""
    chart, margin = grid.chart, margin_of(grid.chart)
    ticks = {grid.cell(0, at)[1]: label for at, label in _spaced(chart.y, grid.rows, 2)}
    lines = [
        Text.assemble((ticks.get(row, "").rjust(margin - 1) + ("┤" if row in ticks else "│"), "dim"), line)
        for row, line in zip(reversed(range(grid.rows)), _canvas(grid), strict=True)
    ]
    if chart.cursor:
        column, row = grid.cell(chart.cursor.x, chart.cursor.y)
        lines[grid.rows - 1 - row].stylize("reverse", margin + column, margin + column + 1)
    axis, labels = ["─"] * grid.columns, ""
    for at, label in _spaced(chart.x, grid.columns, max((len(label) for _, label in chart.x.ticks), default=0) + 2):
        column, size = grid.cell(at, 0)[0], cell_len(label)
        start = min(margin + column - (size - 1) // 2, margin + grid.columns - size)
        if start > cell_len(labels) or not labels:
            axis[column] = "┬"
            labels += " " * (start - cell_len(labels)) + label
    under = _strip(grid, margin) if chart.strip else Text("└".rjust(margin) + "".join(axis), "dim")
    return [*lines, under, Text(labels, "dim")]


def _canvas(grid: Grid) -> list[Text]:
    """From the back: the band, the lines, the guides, the cursor's interval, the lines' names and the marks."""
    chart = grid.chart
    with _figure_lock:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.theme("colorless")
        figure.plot_size(grid.columns, grid.rows)
        figure.axes(False)

        def put(shares: list[tuple[float, float]], symbol: str, role: str, *, joined: bool = False) -> None:
            pixel = plotext.pixel(_CODES.get(role), style="dim" if role == "band" else None)
            signal = figure.signal(*map(list, zip(*shares, strict=True)), marker=plotext.marker(symbol, pixel=pixel))
            figure.draw(signal.lines() if joined and len(shares) > 1 else signal)

        def put_line(series: Series, symbol: str) -> None:
            # A NaN, or a point far outside the limits, aborts the process inside plotext.
            if points := series.points:
                put([(chart.x.share(x), chart.y.share(y)) for x, y in points], symbol, series.role, joined=True)

        def put_marks(marks: dict[Cell, Mark]) -> None:
            for mark in set(marks.values()):
                cells = [cell for cell, each in marks.items() if each == mark]
                put([(x / (grid.columns - 1), y / (grid.rows - 1)) for x, y in cells], mark.glyph, mark.role)

        put_marks(dict.fromkeys(grid.shading(), Mark(BAND, "band")))
        for each in sorted(chart.series, key=lambda each: each.role == "guide"):
            if each.role == "guide" and grid.ascii_only:
                put_marks(grid.ascii_guide(each))
            elif each.joined and not each.thin:
                put_line(each, _ASCII_LINES[each.role] if grid.ascii_only else "braille")
        if cursor := chart.cursor:
            (column, low), (_, high) = grid.cell(cursor.x, cursor.low), grid.cell(cursor.x, cursor.high)
            put_marks({(column, row): Mark("│", chart.series[-1].role) for row in range(low, high + 1)})
        put_marks(line_names(grid) | grid.marks())
        for name in "xy":
            figure.ruler(name).lim(0, 1)
            figure.ruler(name).ticks([])
        return [Text.from_ansi(line) for line in figure.build().string().split("\n")[: grid.rows]]


def _strip(grid: Grid, margin: int) -> Text:
    chart, columns, blocks = grid.chart, grid.columns, _ASCII_BLOCKS if grid.ascii_only else _BLOCKS
    heights, most = [0] * columns, max(rows for _, _, rows in chart.strip)
    for start, end, rows in chart.strip:
        first = min(round(chart.x.share(start) * columns), columns - 1)
        for column in range(first, max(round(chart.x.share(end) * columns), first + 1)):
            heights[column] = max(heights[column], math.ceil(rows / most * (len(blocks) - 1)))
    name = "rows" if margin > 4 else "n"
    return Text.assemble((f"{name} ".rjust(margin), "dim"), ("".join(blocks[each] for each in heights), "dim cyan"))
