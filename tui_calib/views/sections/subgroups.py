"""Calibration within each subgroup."""

from dataclasses import replace

import numpy as np

from tui_calib.analyses.subgroups import LEAST_LISTED, MISCALIBRATED, POOLED, TOO_SMALL, Subgroup
from tui_calib.data.task import Task
from tui_calib.study.split import Split
from tui_calib.text import figure, listing, percent, percent_column, plural, quoted, shorten
from tui_calib.views.blocks import Chart, Section, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line, reliability
from tui_calib.views.sections.breakdowns import GAP_COLUMNS, GAP_KEY, Breakdown
from tui_calib.views.sections.context import Context

# In standard errors: the usual two, beyond which the mean prediction is called too low or too high.
_CLEAR = 2
_NAMED = 2
_OE_KEY = "O/E: events observed over events predicted."


def _shifted(group: Subgroup) -> bool:
    return abs(group.test.level) >= _CLEAR


def _finding(group: Subgroup) -> str:
    """Its status, with the direction of a fault that has one."""
    if group.one_group:
        return "untested"
    if group.status != MISCALIBRATED or not _shifted(group):
        return group.status
    return "too low" if group.predicted < group.base_rate else "too high"


def named_with_fault(group: Subgroup, task: Task) -> str:
    if _shifted(group):
        fault = f"predicted {percent(group.predicted, 1)}, {task.rate} {percent(group.base_rate, 1)}"
    else:
        fault = f"{percent(group.bins.ece, 1)} off on average, in both directions"
    return f"{quoted(group.name)} ({fault})"


def _summary(groups: list[Subgroup], task: Task) -> str:
    bad = [each for each in groups if each.status == MISCALIBRATED]
    tested = sum(each.status != TOO_SMALL for each in groups)
    if not tested:
        return "No subgroup has enough rows to test."
    if not bad:
        return f"No fault beyond chance in the {plural(tested, 'subgroup')} large enough to test."
    named = ", ".join(named_with_fault(each, task) for each in bad[:_NAMED])
    more = f" and {len(bad) - _NAMED:,} more" if len(bad) > _NAMED else ""
    return f"Miscalibrated: {named}{more}, of {plural(tested, 'subgroup')} tested."


def _on_small_ones(groups: list[Subgroup], rows: int) -> str:
    if hidden := rows - sum(each.rows for each in groups):
        return f" Not shown: {plural(hidden, 'row')} in subgroups of under {LEAST_LISTED} known outcomes."
    return f" Those of under {LEAST_LISTED} outcomes are pooled." if any(each.name == POOLED for each in groups) else ""


def _on_untested_ones(groups: list[Subgroup], split: Split) -> str:
    every, tested = (rows.subgroups and len(np.unique(rows.subgroups.codes)) for rows in (split.every, split.test))
    absent, alone = (every or 0) - (tested or 0), [each.name for each in groups if each.one_group]
    words = f" The test rows hold only one group of {listing(alone, _NAMED)}, which is no test." if alone else ""
    return words + (f" The test rows hold none of {plural(absent, 'other subgroup')}." if absent else "")


def _oe_ratio(group: Subgroup) -> str:
    if group.oe_interval is None:
        return f"{figure(group.oe_ratio, 2)} (one group)" if group.one_group else "-"
    low, high = (figure(bound, 2) for bound in group.oe_interval)
    return f"{figure(group.oe_ratio, 2)} ({low}-{high})"


def _chart(group: Subgroup, context: Context) -> Chart:
    method, style = context.method, context.style
    line = Line(method, "raw", RAW_GLYPH) if method == "raw" else Line(method, "chosen", CHOSEN_GLYPH)
    bins, noise = group.in_log_odds(context.study.settings) if style.log_odds else (group.bins, group.noise)
    return reliability(shorten(group.name, 30), [(line, bins)], noise, style, task=context.task)


def breakdown(
    groups: list[Subgroup], context: Context, charts: int | None = None, listed: int | None = None
) -> Breakdown:
    """With the first `charts` diagrams and `listed` rows of the table, or all."""
    column, task, split = context.dataset.reading.by or "group", context.task, context.study.split
    rate = percent_column(share for each in groups for share in (each.predicted, each.base_rate))
    gap = percent_column(share for each in groups for share in (each.bins.ece, each.noise.floor))
    rows = [
        [
            shorten(each.name, 16),
            rate(each.predicted),
            rate(each.base_rate),
            f"{each.rows:,}",
            _finding(each),
            _oe_ratio(each),
            gap(each.bins.ece),
            gap(each.noise.floor),
            *(figure(None if each.status == TOO_SMALL else value, 2) for value in (each.slope, each.intercept)),
        ]
        for each in groups[:listed]
    ]
    header = [
        shorten(column, 16),
        "predicted",
        task.rate,
        "rows",
        "finding",
        "O/E (95%)",
        *GAP_COLUMNS,
        "slope",
        "intercept",
    ]
    marked = frozenset(at for at, each in enumerate(groups) if each.status == MISCALIBRATED)
    return Breakdown(
        f"Subgroups under {context.method}",
        _summary(groups, task) + _on_small_ones(groups, split.test.rows) + _on_untested_ones(groups, split),
        Table(header, rows, marked, frozenset({header.index("finding", 1)})),
        [each.name for each in groups],
        [_chart(each, context) for each in groups[:charts]],
        f"{_OE_KEY} {GAP_KEY}",
    )


def section(groups: list[Subgroup], context: Context) -> Section:
    if context.full:
        return breakdown(groups, context, charts=12).section(rows=500)
    found = breakdown(groups, context, charts=1, listed=30)
    # The columns that fit 80 characters.
    table = found.table.only(range(found.table.header.index(GAP_COLUMNS[1])))
    return replace(found, table=table, key=f"{_OE_KEY} {GAP_KEY.split(' By')[0]}").section(rows=30)
