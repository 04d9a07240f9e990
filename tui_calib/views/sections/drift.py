"""Change and calibration, period by period."""

from dataclasses import replace

import numpy as np

from tui_calib.analyses.drift import Drift, Period
from tui_calib.analyses.subgroups import MISCALIBRATED, TOO_SMALL
from tui_calib.data.task import Task
from tui_calib.mention import option
from tui_calib.text import figure, listing, percent, percent_column, places_for, plural, quoted, shorten
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Axis, Chart, Note, Role, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH
from tui_calib.views.sections.breakdowns import GAP_COLUMNS, GAP_KEY, Breakdown
from tui_calib.views.sections.context import Context
from tui_calib.views.sections.subgroups import named_with_fault

# More periods than this are drawn as a line without marks.
_MARKED_PERIODS = 30
_BRIEF_PERIODS = 12


def _predicted(period: Period) -> float | None:
    return period.calibration.predicted if period.calibration else None


def _line(name: str, values: list[float | None], role: Role, glyph: str) -> Series:
    known = {at: value for at, value in enumerate(values) if value is not None}
    return Series(name, list(known), list(known.values()), role, glyph, dense=len(known) > _MARKED_PERIODS)


def trend(drift: Drift, task: Task, labels: int) -> Chart:
    """What happened beside what was predicted or, without labels, the mean score. `labels` periods are named."""
    periods, last = drift.periods, len(drift.periods) - 1
    named = sorted({round(last * n / (labels - 1)) for n in range(labels)})
    ticks = [(at, shorten(periods[at].name.removeprefix("week of "), 10)) for at in named]
    series = [
        _line("predicted", [*map(_predicted, periods)], "raw", RAW_GLYPH),
        _line(task.rate, [each.base_rate for each in periods], "chosen", CHOSEN_GLYPH),
    ]
    if series := [each for each in series if each.y]:
        y = linear_axis(" and ".join(each.name for each in series), [0, *(rate for each in series for rate in each.y)])
        y = replace(y, ticks=[(tick, f"{100 * tick:.4g}%") for tick, _ in y.ticks])
    else:
        series = [_line("mean score", [each.mean_score for each in periods], "chosen", CHOSEN_GLYPH)]
        y = linear_axis("mean score", series[0].y)
    if changed := {at: value for at, value in zip(series[-1].x, series[-1].y, strict=True) if periods[int(at)].changes}:
        series.append(Series("changed", list(changed), list(changed.values()), "chosen", "!", joined=False))
    return Chart(
        f"{y.title.capitalize()} by period", Axis(shorten(drift.column, 20), 0, max(last, 1), ticks), y, series
    )


def _first_change(drift: Drift, period: Period, task: Task) -> str:
    """Which way the period differs, and by how much."""
    if "base rate" in period.changes and period.base_rate is not None and drift.usual_rate is not None:
        later = drift.periods[drift.periods.index(period) :]
        usual = "before" if all("base rate" in each.changes for each in later) else "in the steady periods"
        usual = "at the fit" if drift.against_reference else usual
        return f"{percent(period.base_rate, 1)} {task.rate}, {percent(drift.usual_rate, 1)} {usual}"
    if "scores" in period.changes:
        return (
            f"the scores have shifted, to a mean of {figure(period.mean_score, places_for(period.mean_score / 10, 1))}"
        )
    return (
        "it predicts another mix of classes" if "classes" in period.changes else "the same scores have other outcomes"
    )


def change_line(drift: Drift, task: Task) -> str:
    changed, periods = drift.changed, plural(len(drift.periods), "period")
    if not changed:
        others = "the rows of the fit" if drift.against_reference else "the others"
        return f"Change: none of {periods} differs from {others} beyond chance."
    rest = f" Also {listing((each.name for each in changed[1:]), 3)}." if changed[1:] else ""
    return f"Change in {quoted(changed[0].name)}: {_first_change(drift, changed[0], task)}.{rest}"


def _miscalibration(drift: Drift, task: Task) -> list[str]:
    measured = [each.calibration for each in drift.periods if each.calibration]
    if not measured:
        return []
    bad, small = ([each for each in measured if each.status == status] for status in (MISCALIBRATED, TOO_SMALL))
    if len(small) == len(measured):
        return ["Miscalibration: every period is too small to test."]
    untested = f" ({len(small)} too small to test)" if small else ""
    if not bad:
        return [f"Miscalibration: none detected in any period{untested}."]
    worst = named_with_fault(max(bad, key=lambda each: each.bins.ece - each.noise.floor), task)
    return [f"Miscalibration: {len(bad)} of {plural(len(drift.periods), 'period')}{untested}, worst in {worst}."]


def period_table(drift: Drift, task: Task, *, gaps: bool = True) -> Table:
    """Without `gaps`, it has only what was predicted and what happened."""
    periods = drift.periods
    own = [each.calibration for each in periods]
    predicted, happened = [*map(_predicted, periods)], [each.base_rate for each in periods]
    own = own if gaps else [None] * len(own)
    eces = [each.bins.ece if each else None for each in own]
    floors = [each.noise.floor if each else None for each in own]
    rate, gap = percent_column(predicted + happened), percent_column(eces + floors)
    marks = ["" if each is None else "*" if each.status == MISCALIBRATED else " " for each in own]
    places = places_for(max(abs(each.mean_score) for each in periods) / 10, 1)
    columns = {
        "predicted": [*map(rate, predicted)],
        task.rate: [*map(rate, happened)],
        "rows": [f"{each.rows:,}" for each in periods],
        "changed": [", ".join(each.changes) for each in periods],
        GAP_COLUMNS[0]: [gap(value) + mark for value, mark in zip(eces, marks, strict=True)],
        GAP_COLUMNS[1]: [*map(gap, floors)],
        "mean score": [figure(each.mean_score, places) for each in periods],
    }
    if (not gaps and any(predicted)) or np.allclose(
        [each.mean_score for each in periods], np.array(predicted, float), atol=0
    ):
        del columns["mean score"]
    shown = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    rows = [[shorten(each.name, 18), *cells] for each, *cells in zip(periods, *shown.values(), strict=True)]
    marked = frozenset(at for at, each in enumerate(periods) if each.changes)
    text = frozenset(at for at, title in enumerate(shown, 1) if title == "changed")
    return Table([shorten(drift.column, 12), *shown], rows, marked, text)


def _title(drift: Drift) -> str:
    return f"Drift of {drift.method}, on all rows"


def section(drift: Drift, context: Context) -> Section:
    task, hidden = context.task, len(drift.periods) - _BRIEF_PERIODS
    faults, table = _miscalibration(drift, task), period_table(drift, task)
    notes = [Note(f"{GAP_KEY} * Beyond chance.")] if faults else []
    if context.brief and hidden > 0:
        table = replace(table, rows=table.rows[hidden:], marked=frozenset(at - hidden for at in table.marked))
        notes.append(Note(f"{option('full')} lists {plural(hidden, 'earlier period')} too."))
    return Section(_title(drift), [change_line(drift, task), *faults, trend(drift, task, labels=5), table, *notes])


def breakdown(drift: Drift, context: Context) -> Breakdown:
    """Every period's chart is the trend, with a line through that period."""
    task, names = context.task, [each.name for each in drift.periods]
    whole = trend(drift, task, labels=3)
    charts = [
        replace(whole, series=[Series("", [at, at], [whole.y.low, whole.y.high], "guide"), *whole.series])
        for at in range(len(names))
    ]
    summary = " ".join([change_line(drift, task), *_miscalibration(drift, task)])
    return Breakdown(_title(drift), summary, period_table(drift, task), names, charts)
