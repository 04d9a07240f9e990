"""The whole of `check`, as sections."""

from dataclasses import replace

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.gate.check import Check
from tui_calib.analyses.gate.limits import LIMITS, Limit
from tui_calib.data.task import Task
from tui_calib.mention import option
from tui_calib.text import figure, p_value, percent, places_for, plural
from tui_calib.views.blocks import Block, Section, Table
from tui_calib.views.sections.drift import drift_section
from tui_calib.views.sections.overview import summary


def _drift_sections(drift: Drift, task: Task) -> list[Section]:
    """Periods whose labels have not arrived stand apart from the others, since less was tested in them."""
    labelled = [each for each in drift.periods if each.labelled_rows]
    waiting = [each for each in drift.periods if not each.labelled_rows]
    if not (labelled and waiting):
        return [drift_section(drift, task)]
    first, second = (drift_section(replace(drift, periods=each), task) for each in (labelled, waiting))
    return [replace(first, title="Drift in periods with labels"), replace(second, title="Drift in periods without")]


def _bounds(limit: Limit) -> str:
    return f"{1 / limit.limit:.3g} to {limit.limit:g}" if limit.name == "max_ratio" else f"{limit.limit:g}"


def check_sections(check: Check) -> list[Section]:
    dataset, rows = check.dataset, check.dataset.models[0]
    broken = [option(each.name, each.limit) for each in check.limits if each.broken]
    broken += [option("fail_on_change")] if check.fail_on_change and check.changed else []
    broken += ["too little to judge by"] if check.insufficient else []
    passed = "PASS" if check.limits or check.fail_on_change else "No limit was given"
    title = f"FAIL: {', '.join(broken)}" if broken else passed
    weights = f", weighted to {percent(check.prevalence)}" if check.prevalence else ""
    blocks: list[Block] = [
        *check.insufficient,
        summary.reading_line(dataset, rows),
        f"{plural(rows.rows, 'row')}, {summary.left_out_line(dataset)}{weights}",
        *dataset.assumed,
    ]
    values = {**(check.outcome.metrics if check.outcome else {}), **({"psi": check.shift.psi} if check.shift else {})}
    limits = {LIMITS[each.name]: each for each in check.limits}
    within = "unsure" if check.insufficient else "ok"
    measured = [
        [
            name,
            figure(value, places_for((value or 0) / 10, 4)),
            *([_bounds(limits[name]), "broken" if limits[name].broken else within] if name in limits else ["", ""]),
        ]
        for name, value in values.items()
    ]
    if measured:
        blocks.append(Table([check.outcome.name if check.outcome else "scores", "value", "limit", ""], measured))
    if noise := check.noise:
        floor = figure(noise.floor, places_for(noise.floor))
        blocks.append(f"Noise floor: a perfect model shows an ECE near {floor} on these rows ({p_value(noise.p_ece)}).")
    if check.shift:
        changes = ", ".join(f"{name} ({p_value(check.shift.p_values[name])})" for name in check.shift.changes)
        blocks.append(f"Changed since the fit: {changes or 'nothing beyond chance'}.")
    sections = [Section(title, blocks)]
    if check.drift:
        sections += _drift_sections(check.drift, rows.model.task)
    return [*sections, Section("Warnings", check.warnings)] if check.warnings else sections
