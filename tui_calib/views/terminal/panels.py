"""A chart's lines, each in a small panel of its own, on shared axes."""

import math
from collections.abc import Mapping
from dataclasses import replace

from rich.text import Text

from tui_calib.views.blocks import Chart
from tui_calib.views.terminal.marks import Grid
from tui_calib.views.terminal.plot import flowed, legend, margin_of, meanings, plotted, rows_for, stacked

_AROUND = 3
"""The lines of a panel beside its canvas: its name, its axis and the axis's labels."""
_GAP = 3


def draw_panels(
    chart: Chart, chosen: str, notes: Mapping[str, str], width: int, height: int, *, ascii_only: bool
) -> Text:
    """Each under a rule with its name and, where that fits, its note."""
    guides = [each for each in chart.series if each.role == "guide"]
    alone = [replace(chart, series=[*guides, each], band=(), strip=()) for each in chart.series if each.role != "guide"]
    margin = margin_of(chart)

    def canvas(across: int) -> tuple[int, int]:
        rows = rows_for(chart, (height - 1) // math.ceil(len(alone) / across) - _AROUND)
        return min((width - margin + _GAP + 1) // across - _GAP - 1, 3 * rows), rows

    across = max(range(1, len(alone) + 1), key=lambda count: min(canvas(count)[0], 2.5 * canvas(count)[1]))
    columns, rows = canvas(across)
    if columns < 6 or rows < 3:
        return Text("Too small to draw.")
    grids = [Grid(each, columns, rows, ascii_only) for each in alone]
    lines = []
    for first in range(0, len(grids), across):
        panels = [_panel(grid, chosen, notes) for grid in grids[first : first + across]]
        # Only the first of a row keeps the labels of its y axis.
        lines += [
            Text(" " * _GAP).join([pieces[0], *(piece[margin - 1 :] for piece in pieces[1:])])
            for pieces in zip(*panels, strict=True)
        ]
    entries = legend(replace(grids[0], chart=replace(alone[0], series=guides)))
    entries += meanings(mark for grid in grids for mark in grid.marks().values())
    titles = Text(f"↑ {chart.y.title}  {chart.x.title} →", "dim")
    return stacked([*lines, *flowed([titles, *entries], width)[:1]])


def _panel(grid: Grid, chosen: str, notes: Mapping[str, str]) -> list[Text]:
    name, margin = grid.chart.series[-1].name, margin_of(grid.chart)
    title = Text.assemble(" " * (margin - 1), (f"[{name}]", "bold reverse") if name == chosen else (name, "bold"), " ")
    if title.cell_len + len(notes.get(name, "")) < margin + grid.columns:
        title.append(notes.get(name, "") + " " * (name in notes))
    title.append("━" * (margin + grid.columns - title.cell_len), "dim")
    title.rstrip()
    lines = [title, *plotted(grid)]
    for line in lines:
        line.truncate(margin + grid.columns, overflow="ellipsis", pad=True)
    return lines
