"""Sections that take the rows apart: by class, by subgroup and by period."""

from collections.abc import Sequence
from dataclasses import dataclass

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.subgroups import MISCALIBRATED, TOO_SMALL, Subgroup
from tui_calib.study.study import Study
from tui_calib.text import figure, listing, places_for, plural, shorten
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Axis, Block, Chart, Note, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line, lines, reliability
from tui_calib.views.style import Style


@dataclass(frozen=True)
class Breakdown:
    """A table, worst first, with the full name and the diagram of each of its rows."""

    title: str
    summary: str
    table: Table
    names: Sequence[str]
    charts: Sequence[Chart]

    def section(self, rows: int, charts: int) -> Section:
        rest = [f"And {len(self.names) - rows:,} more, in the JSON and in the app."] if len(self.names) > rows else []
        table = Table(self.table.header, self.table.rows[:rows], self.table.marked, self.table.text)
        return Section(self.title, [self.summary, table, *rest, *self.charts[:charts]])


def classes_breakdown(study: Study, method: str) -> Breakdown:
    classes, shown = study.outcomes[method].classes, lines(study, method)
    order = sorted(range(len(classes)), key=lambda at: classes[at].floor - classes[at].ece)
    digits, places = places_for(max(each.ece for each in classes)), 1 if len(classes) < 30 else 2
    rows = [
        [
            shorten(each.name, 20),
            f"{each.rows:,}",
            *(f"{share:.{places}%}" for share in (each.true_share, each.predicted_share)),
            *(figure(value, digits) for value in (each.ece, each.floor)),
            figure(each.auc),
        ]
        for each in (classes[at] for at in order)
    ]
    charts = [
        reliability(
            f"Class {shorten(classes[at].name, 30)}",
            [(line, study.outcomes[line.name].classes[at].bins) for line in shown],
            None,
            Style(),
        )
        for at in order
    ]
    changed = (
        f" {method} changes the predicted class of {plural(study.changed_rows(method) or 0, 'row')}."
        if len(shown) > 1
        else ""
    )
    return Breakdown(
        f"Classes under {method}",
        f"Each class against the rest, worst calibrated first.{changed}",
        Table(["class", "rows", "true share", "predicted", "ECE", "floor", "AUC"], rows),
        [classes[at].name for at in order],
        charts,
    )


def subgroups_breakdown(groups: list[Subgroup], column: str, method: str, *, top: bool) -> Breakdown:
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
    header = [shorten(column, 16), "rows", "right" if top else "rate", "ECE", "floor", "slope", "intercept", "finding"]
    return Breakdown(
        f"Subgroups under {method}",
        f"{found}, allowing for {tested} large enough to test.",
        Table(header, rows, frozenset(range(len(bad))), frozenset({7})),
        [each.name for each in groups],
        [reliability(shorten(each.name, 30), [(line, each.bins)], each.noise, Style(), top=top) for each in groups],
    )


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


def drift_section(drift: Drift, *, top: bool = False) -> Section:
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
        "right" if top else "rate",
        "mean score",
        *(["ECE ", "floor"] if measured else []),
        "changed",
    ]
    table = Table(
        header, rows, frozenset(at for at, each in enumerate(periods) if each.changes), frozenset({len(header) - 1})
    )
    key = [Note("* miscalibrated beyond chance")] if measured else []
    return Section(f"Drift of {drift.method}, on all rows", [*blocks, _drift_chart(drift), table, *key])
