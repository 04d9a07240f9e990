"""The reliability diagram, as it is drawn."""

import numpy as np
import pytest

from tui_calib.measures.bins import Bins
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line, reliability
from tui_calib.views.html.svg import svg
from tui_calib.views.style import Style
from tui_calib.views.terminal.plot import draw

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
