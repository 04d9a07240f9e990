"""Change and calibration, period by period."""

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.subgroups import MISCALIBRATED, TOO_SMALL
from tui_calib.study.task import Task
from tui_calib.text import figure, listing, places_for, plural, shorten
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Axis, Block, Chart, Note, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH
from tui_calib.views.sections.context import Context


def _drift_chart(drift: Drift) -> Chart:
    periods, last = drift.periods, max(len(drift.periods) - 1, 1)
    ticks = sorted({round((len(periods) - 1) * n / 4) for n in range(5)})
    x = Axis(
        shorten(drift.column, 20),
        0,
        last,
        [(at, shorten(periods[at].name.removeprefix("week of "), 10)) for at in ticks],
    )
    measured = [each.calibration for each in periods if each.calibration]
    rates = [each.base_rate for each in periods if each.base_rate is not None]
    name = "ECE" if measured else "base rate" if rates else "mean score"
    values = [each.bins.ece for each in measured] or rates or [each.mean_score for each in periods]
    series = [Series(name, range(len(values)), values, "chosen", CHOSEN_GLYPH, dense=len(values) > 30)]
    changed = [at for at, each in enumerate(periods) if each.changes]
    series += [Series("changed", changed, [values[at] for at in changed], "raw", "!", joined=False)] if changed else []
    band = [(at, 0.0, each.noise.ceiling) for at, each in enumerate(measured)]
    return Chart(f"{name} by period", x, linear_axis(name, [0, *values] if measured else values), series, band)


def drift_section(drift: Drift, task: Task) -> Section:
    periods, changed = drift.periods, drift.changed
    others = "the calibrator's reference" if drift.against_reference else "the other periods"
    blocks: list[Block] = [f"Change: none of {plural(len(periods), 'period')} differs from {others} beyond chance."]
    if changed:
        names = listing((each.name for each in changed), 8)
        blocks = [f"Change: {len(changed)} of {plural(len(periods), 'period')}, against {others}: {names}."]
    measured = [each.calibration for each in periods if each.calibration]
    if measured:
        bad, small = (
            [each.name for each in measured if each.status == status] for status in (MISCALIBRATED, TOO_SMALL)
        )
        found = (
            f"{len(bad)} of {plural(len(periods), 'period')}: {listing(bad, 3)}"
            if bad
            else "none detected in any period"
        )
        blocks.append(f"Miscalibration: {found}{f' ({len(small)} too small to test)' if small else ''}.")
    digits, rows = places_for(max((each.bins.ece for each in measured), default=0)), []
    for each in periods:
        own = each.calibration
        ece = (
            [
                figure(own.bins.ece, digits) + ("*" if own.status == MISCALIBRATED else " "),
                figure(own.noise.floor, digits),
            ]
            if own
            else []
        )
        rate = "-" if each.base_rate is None else f"{each.base_rate:.1%}"
        rows.append(
            [shorten(each.name, 18), f"{each.rows:,}", rate, f"{each.mean_score:.3f}", *ece, ", ".join(each.changes)]
        )
    header = [
        shorten(drift.column, 12),
        "rows",
        task.rate,
        "mean score",
        *(["ECE ", "floor"] if measured else []),
        "changed",
    ]
    table = Table(
        header, rows, frozenset(at for at, each in enumerate(periods) if each.changes), frozenset({len(header) - 1})
    )
    key = [Note("* miscalibrated beyond chance")] if measured else []
    return Section(f"Drift of {drift.method}, on all rows", [*blocks, _drift_chart(drift), table, *key])


def section(drift: Drift, context: Context) -> Section:
    return drift_section(drift, context.task)
