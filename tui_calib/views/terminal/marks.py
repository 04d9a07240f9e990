"""What stands in each cell of a chart's canvas. Cells are (column, row), counted from the bottom left."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tui_calib.views.blocks import Chart, Series

Cell = tuple[int, int]
BAND = "░"
_ROOMY_ROWS = 25
"""On fewer rows, a band buries the diagonal."""


class Mark(NamedTuple):
    """`meaning` is for the legend, where the glyph is not the series' own."""

    glyph: str
    role: str
    meaning: str = ""


@dataclass(frozen=True)
class Grid:
    chart: Chart
    columns: int
    rows: int
    ascii_only: bool

    @property
    def roomy(self) -> bool:
        return self.rows >= _ROOMY_ROWS

    def cell(self, x: float, y: float) -> Cell:
        return round(self.chart.x.share(x) * (self.columns - 1)), round(self.chart.y.share(y) * (self.rows - 1))

    def marks(self) -> dict[Cell, Mark]:
        """A cell that bins of two series share says so. Within a series, a thin bin gives way to a full one."""
        found: dict[Cell, Mark] = {}
        for series in self.chart.series:
            own = dict(sorted(self._marks_of(series), key=lambda item: not item[1].meaning))
            shared = own.keys() & found.keys() if series.thin else set()
            found |= own | dict.fromkeys(shared, Mark("@" if self.ascii_only else "◉", "both", "both"))
        return found

    def _marks_of(self, series: Series) -> Iterator[tuple[Cell, Mark]]:
        if not series.glyph or series.dense:
            return
        small = ("*+" if self.ascii_only else "∘•")[series.role != "raw"]
        for at, (x, y) in enumerate(series.points):
            mark = Mark(series.glyph, series.role)
            if series.thin and (beyond := self.chart.y.beyond(y)):
                mark = Mark("↑", series.role, "all did") if beyond > 0 else Mark("↓", series.role, "none did")
            elif series.thin and series.thin[at]:
                mark = Mark(small, series.role, "few rows")
            yield self.cell(x, y), mark

    def shading(self) -> list[Cell]:
        """The cells whose middle lies within the band, or nearest to it. A small diagram of bins has none."""
        chart = self.chart
        if not chart.band or (any(each.thin for each in chart.series) and not self.roomy):
            return []
        at, lows, highs = np.array(chart.band).T
        cells = []
        for column in range(self.cell(at[0], 0)[0], self.cell(at[-1], 0)[0] + 1):
            x = chart.x.low + (chart.x.high - chart.x.low) * column / (self.columns - 1)
            low, high = (chart.y.share(np.interp(x, at, edge)) * (self.rows - 1) for edge in (lows, highs))
            rows = range(math.ceil(low), math.floor(high) + 1) or [round((low + high) / 2)]
            cells += [(column, row) for row in rows]
        return cells

    def ascii_guide(self, series: Series) -> dict[Cell, Mark]:
        """A line without braille: in each column, the character that sits at the line's height within its cell."""
        first, last = self.cell(series.x[0], 0)[0], self.cell(series.x[-1], 0)[0]
        if first == last:
            return {(first, row): Mark("|", "guide") for row in range(self.rows)}
        across = [self.chart.x.share(x) * (self.columns - 1) for x in series.x]
        up = [self.chart.y.share(y) * (self.rows - 1) + 0.5 for y in series.y]
        heights = {column: float(np.interp(column, across, up)) for column in range(first, last + 1)}
        return {(column, int(y)): Mark(".-'"[int(y % 1 * 3)], "guide") for column, y in heights.items()}
