"""Calibration within each subgroup."""

from tui_calib.analyses.subgroups import MISCALIBRATED, TOO_SMALL, Subgroup
from tui_calib.text import figure, listing, places_for, plural, shorten
from tui_calib.views.blocks import Section, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line, reliability
from tui_calib.views.sections.breakdowns import Breakdown
from tui_calib.views.sections.context import Context
from tui_calib.views.style import Style


def breakdown(groups: list[Subgroup], context: Context) -> Breakdown:
    column, method, task = context.dataset.reading.by or "group", context.method, context.task
    digits = places_for(max(each.bins.ece for each in groups))
    rows = [
        [
            shorten(each.name, 16),
            f"{each.rows:,}",
            f"{each.base_rate:.1%}",
            *(figure(value, digits) for value in (each.bins.ece, each.noise.floor)),
            *(figure(None if each.status == TOO_SMALL else value, 2) for value in (each.slope, each.intercept)),
            each.status,
        ]
        for each in groups
    ]
    line = Line(method, "raw", RAW_GLYPH) if method == "raw" else Line(method, "chosen", CHOSEN_GLYPH)
    bad = [each.name for each in groups if each.status == MISCALIBRATED]
    tested = plural(sum(each.status != TOO_SMALL for each in groups), "subgroup")
    found = f"Miscalibrated: {listing(bad, 4)}" if bad else "No subgroup is miscalibrated beyond chance"
    header = [shorten(column, 16), "rows", task.rate, "ECE", "floor", "slope", "intercept", "finding"]
    return Breakdown(
        f"Subgroups under {method}",
        f"{found}, allowing for {tested} large enough to test.",
        Table(header, rows, frozenset(range(len(bad))), frozenset({7})),
        [each.name for each in groups],
        [reliability(shorten(each.name, 30), [(line, each.bins)], each.noise, Style(), task=task) for each in groups],
    )


def section(groups: list[Subgroup], context: Context) -> Section:
    found = breakdown(groups, context)
    return found.section(rows=500, charts=12) if context.full else found.section(rows=30, charts=1)
