"""Names written beside a chart's curves, which tell them apart without colour. A mark would pass for a point."""

import math
from itertools import pairwise

import numpy as np

from tui_calib.numerics import Floats
from tui_calib.text import printable
from tui_calib.views.blocks import Series
from tui_calib.views.terminal.marks import Cell, Grid, Mark

_CLEAR = 6
"""The columns from any other line at which a name plainly belongs to its own."""


def line_names(grid: Grid) -> dict[Cell, Mark]:
    """Each stands just above or below its curve and covers no line. One that finds no room is left to the legend."""
    series = grid.chart.series
    if sum(each.dense for each in series) < 2:
        return {}
    traces = [_trace(grid, each) for each in series]
    letters: dict[Cell, Mark] = {}
    for each, own in zip(series, traces, strict=True):
        if each.dense:
            name, others = printable(each.name), set(letters).union(*(trace for trace in traces if trace is not own))
            cells = _place(grid, len(name), own, others)
            letters |= {cell: Mark(letter, each.role) for cell, letter in zip(cells, name, strict=False)}
    return letters


def _trace(grid: Grid, series: Series) -> set[Cell]:
    """The cells that a line passes through."""
    corners = [grid.cell(x, y) for x, y in series.points]
    cells = set(corners)
    for start, end in pairwise(corners):
        if (steps := math.ceil(math.dist(start, end))) > 1:
            cells |= {(round(x), round(y)) for x, y in np.linspace(start, end, steps + 1).tolist()}
    return cells


def _place(grid: Grid, length: int, own: set[Cell], others: set[Cell]) -> list[Cell]:
    """Of the free places along a line, the clearest of the other lines, and then the nearest to the middle."""
    taken = own | others
    starts = {(x - back, y + up) for x, y in own for back in (0, length - 1) for up in (-1, 1)}
    free = [
        [(x + at, y) for at in range(length)]
        for x, y in sorted(starts)
        if 0 <= x <= grid.columns - length and 0 <= y < grid.rows
        if taken.isdisjoint((x + at, y) for at in range(-1, length + 1))
    ]
    obstacles = _to_scale(list(others))

    def merit(cells: list[Cell]) -> tuple[float, float]:
        clearance = np.linalg.norm(_to_scale(cells)[:, None] - obstacles, axis=2).min(initial=_CLEAR)
        return float(clearance), -abs(cells[0][0] + (length - grid.columns) / 2)

    return max(free, key=merit, default=[]) if length else []


def _to_scale(cells: list[Cell]) -> Floats:
    """A cell is twice as tall as wide."""
    return np.array([(x, 2 * y) for x, y in cells], dtype=float).reshape(-1, 2)
