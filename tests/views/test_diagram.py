"""The reliability diagram, as it is drawn."""

import numpy as np
import pytest

from tui_calib.measures.bins import Bins
from tui_calib.views.axes import unit_axis
from tui_calib.views.blocks import Chart, Section, Series
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line, reliability
from tui_calib.views.html.svg import svg
from tui_calib.views.style import Style
from tui_calib.views.terminal.panels import draw_panels
from tui_calib.views.terminal.plot import draw
from tui_calib.views.terminal.render import render

RAW, CHOSEN = Line("raw", "raw", RAW_GLYPH), Line("platt", "chosen", CHOSEN_GLYPH)


def one_bin(predicted, observed, rows=4000):
    count = np.array([float(rows)])
    return Bins(np.array([0.0, 1.0]), np.array([0]), count, count, count, np.array([predicted]), np.array([observed]))


@pytest.mark.parametrize(
    ("ascii_only", "strokes"), [(False, {chr(0x2801 + n) for n in range(255)}), (True, set(".-'"))]
)
def test_the_diagonal_is_named_and_crosses_every_column(ascii_only, strokes):
    chart = reliability("", [(RAW, one_bin(0.8, 0.3))], None, Style())
    text = draw(chart, 39, 15, ascii_only=ascii_only).plain
    columns = {at for line in text.splitlines()[:13] for at, char in enumerate(line) if char in strokes}
    assert columns == set(range(5, 39))
    assert "perfect" in text
    assert "perfect" in svg(chart)


@pytest.mark.parametrize(
    ("chosen", "style", "meaning"),
    [
        (one_bin(0.8, 0.3), Style(), "◉ both"),
        (one_bin(0.6, 0.5, rows=4), Style(), "• few rows"),
        (one_bin(0.1, 0), Style(log_odds=True), "↓ none did"),
    ],
)
def test_a_mark_that_could_mislead_has_a_glyph_of_its_own(chosen, style, meaning):
    text = draw(reliability("", [(RAW, one_bin(0.8, 0.3)), (CHOSEN, chosen)], None, style), 39, 15).plain
    assert meaning in text
    assert text.count(meaning[0]) == 2


@pytest.mark.parametrize("height", [15, 16])
@pytest.mark.parametrize("gap", [-0.001, 0.001])
def test_a_slight_gap_lies_on_the_zero_line(height, gap):
    bins = [(RAW, one_bin(0.8, 0.3)), (CHOSEN, one_bin(0.4, 0.4 + gap))]
    lines = draw(reliability("", bins, None, Style(view="gaps")), 60, height).plain.splitlines()
    assert CHOSEN_GLYPH in next(line for line in lines if " 0┤" in line)


@pytest.mark.parametrize("ascii_only", [False, True])
def test_a_curve_has_its_name_beside_it_and_no_marks(ascii_only):
    heights = {RAW: 0.8, CHOSEN: 0.2}
    curves = [Series(line.name, [0, 1], [y, y], line.role, line.glyph, dense=True) for line, y in heights.items()]
    chart = Chart("", unit_axis("x"), unit_axis("y"), curves)
    canvas = draw(chart, 60, 15, ascii_only=ascii_only).plain.splitlines()[1:12]
    for line, y in heights.items():
        assert [abs(row - round(10 - 10 * y)) for row, text in enumerate(canvas) if line.name in text] == [1]
        assert line.glyph not in "".join(canvas)


def test_every_legend_explains_the_marks_in_use():
    chart = reliability("", [(RAW, one_bin(0.8, 0.3, rows=4)), (CHOSEN, one_bin(0.6, 0.5, rows=4))], None, Style())
    assert "∘• few rows" in draw_panels(chart, "platt", {}, 80, 20, ascii_only=False).plain
    assert "none did" not in svg(chart)
    assert "none did" in svg(reliability("", [(CHOSEN, one_bin(0.1, 0))], None, Style(log_odds=True)))


@pytest.mark.parametrize(("section", "title"), [("Subgroups", "broker"), ("Reliability", "Reliability")])
def test_a_chart_in_a_report_is_named_once(section, title):
    chart = reliability(title, [(RAW, one_bin(0.8, 0.3))], None, Style())
    parts = render(Section(section, [chart]), 80, 15, ascii_only=False).renderables
    assert [part.plain for part in parts].count(title) == 1
