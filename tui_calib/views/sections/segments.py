"""The segments where the model is wrong, and the rules that repair them."""

import math
from dataclasses import replace

import numpy as np

from tui_calib.analyses.segments import Segment, Segments
from tui_calib.measures.bins import Bins, log_odds_edges
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.noise_floor import noise_floor
from tui_calib.mention import option
from tui_calib.reading.query.where import condition_text
from tui_calib.study.study import Study
from tui_calib.text import figure, listing, p_value, percent, percent_column, percents_apart, plural, shorten
from tui_calib.views.blocks import Block, Chart, Note, Section, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, Line, reliability
from tui_calib.views.sections.breakdowns import Breakdown
from tui_calib.views.sections.context import Context

# A band that is only drawn: ten draws lie beyond each of its edges.
_BAND_DRAWS = 399
# What leaves room for the figures in 80 columns. A longer condition is written out under the table.
_WHERE_WIDTH = 44


def _summary(segments: Segments, context: Context) -> str:
    if not segments.columns:
        return "The file has no column to search besides the scores and the label."
    columns, missable = listing(segments.columns, 6), segments.missable
    if segments.found:
        return f"{plural(len(segments.found), 'faulty segment')}, after a search of {columns}."
    if missable is None:
        return f"No faulty segment found in {columns}, but the rows are too few to rule out even a gross one."
    predicted, observed = percents_apart(missable.predicted, missable.observed)
    return (
        f"No faulty segment found in {columns}. In {percent(missable.share)} of the rows, a fault of up to about "
        f"predicted {predicted}, {context.task.rate} {observed} could have been missed; in fewer rows, a larger one."
    )


def _key(segments: Segments) -> str:
    searched, tested = ("half of the rows", "other half") if segments.halved else ("the calibration rows", "test rows")
    if not segments.leads:
        return ""
    if not segments.found:
        return f"Searched on {searched}, with {plural(segments.leads, 'lead')} tried on the {tested}."
    return (
        f"Found on {searched}. The rates and p are from the {tested}, and p allows for "
        f"{plural(segments.leads, 'lead')}. Each condition can be given to {option('where')}."
    )


def _chart(segment: Segment, context: Context, method: str) -> Chart:
    settings, style = context.study.settings, context.style
    forecast = Forecast.of_rows(segment.tested)
    if style.log_odds:
        bins = Bins.between(forecast, log_odds_edges(forecast, settings.bins))
    else:
        bins = Bins.of(forecast, settings.bins, settings.binning)
    rng = np.random.default_rng([settings.seed, 6])
    noise = noise_floor(forecast, bins, rng, _BAND_DRAWS)
    line = Line(method, "chosen", CHOSEN_GLYPH)
    return reliability(shorten(segment.where, 60), [(line, bins)], noise, style, task=context.task)


def breakdown(segments: Segments, context: Context) -> Breakdown:
    """For the app, whose page does not list the warnings: its summary says which columns were skipped."""
    listed = _listed(segments, context, charts=None)
    skipped = [notice.text for notice in context.dataset.notices if notice.kind == "skipped_columns"]
    rates = [f"Rates: {'half the' if segments.halved else 'test'} rows."] if segments.found else []
    return replace(listed, summary=" ".join([listed.summary, *rates, *(shorten(each, 160) for each in skipped)]))


def _listed(segments: Segments, context: Context, charts: int | None) -> Breakdown:
    found = segments.found
    rate = percent_column(share for each in found for share in (each.predicted, each.observed))
    rows = [
        [
            each.where,
            f"{each.rows:,}",
            rate(each.predicted),
            rate(each.observed),
            p_value(each.p_value).removeprefix("p ").replace("= ", "").replace(" ", ""),
        ]
        for each in found
    ]
    return Breakdown(
        f"Segments still wrong after {segments.method}",
        _summary(segments, context),
        Table(["where", "rows", "predicted", context.task.rate, "p"], rows),
        [each.where for each in found],
        [_chart(each, context, segments.method) for each in found[:charts]],
        _key(segments),
    )


def _fitted(table: Table) -> list[Block]:
    """The table within 80 columns, and then in full the conditions that had to be cut."""
    rows, in_full = [], list[str]()
    for where, *figures in table.rows:
        if len(where) > _WHERE_WIDTH:
            mark = f"[{len(in_full) + 1}]"
            in_full.append(f"{mark} {where}")
            rows.append([f"{shorten(where, _WHERE_WIDTH - len(mark) - 1)} {mark}", *figures])
        else:
            rows.append([where, *figures])
    return [replace(table, rows=rows), *in_full]


def rule_blocks(study: Study, *, full: bool = False) -> list[Block]:
    """A table for each method that has rules."""
    blocks: list[Block] = []
    every = study.split.every
    for name, rules in ((name, each.fit.rules) for name, each in study.outcomes.items() if each.fit.rules):
        assert every.features
        rows = [
            [
                condition_text(rule.condition),
                f"{every.meeting(rule.condition).rows:,}",
                figure(rule.shift, 2, signed=True),
                figure(math.exp(rule.shift), 2),
            ]
            for rule in rules
        ]
        table = Table(["where", "rows", "shift", "odds times"], rows)
        blocks += [
            f"The method {name} has {plural(len(rules), 'rule')}. Rules change the ranking of the rows.",
            *([table] if full else _fitted(table)),
            Note("A row's calibrated log-odds move by the shift of every rule that it meets."),
        ]
    return blocks


def section(segments: Segments, context: Context) -> Section:
    listed = _listed(segments, context, charts=None if context.full else 1)
    table = [] if not segments.found else [listed.table] if context.full else _fitted(listed.table)
    key = [Note(listed.key)] if listed.key else []
    rules = rule_blocks(context.study, full=context.full)
    return Section(listed.title, [listed.summary, *table, *key, *listed.charts, *rules])
