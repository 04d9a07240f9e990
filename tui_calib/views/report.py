"""The whole of `report` and of `check`, as sections."""

from dataclasses import replace

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.gate.check import LIMITS, Check
from tui_calib.analyses.results import Findings, Results
from tui_calib.measures.metrics import METRICS
from tui_calib.study.curves import is_rare
from tui_calib.study.study import Study
from tui_calib.text import figure, p_value, percent, places_for, plural, shorten
from tui_calib.views.blocks import Block, Section, Table
from tui_calib.views.diagram import diagram
from tui_calib.views.sections import breakdowns, decisions, summary, tables
from tui_calib.views.style import Style


def comparison_section(studies: list[Study]) -> Section:
    metrics = [name for name in ("auc", "ece", "log_loss") if name in studies[0].metrics]
    rows = [
        [
            shorten(study.model.name, 16),
            f"{study.rows.test.rows:,}",
            *(figure(study.raw.metrics[name]) for name in metrics),
            study.featured,
            *(figure(study.outcomes[study.featured].metrics[name]) for name in metrics if name != "auc"),
        ]
        for study in studies
    ]
    titles = [METRICS[name].title for name in metrics]
    header = ["model", "rows", *titles, "with", *(title for title in titles if title != "AUC")]
    return Section(
        "Models side by side: raw, then calibrated", [Table(header, rows, text=frozenset({len(titles) + 2}))]
    )


def report_sections(results: Results, *, full: bool = False) -> list[Section]:
    """`full` adds what only a page has room for."""
    sections = [comparison_section([each.study for each in results.models])] if len(results.models) > 1 else []
    for findings in results.models:
        sections += _model_sections(results, findings, full)
    warnings = results.warnings
    return [*sections, Section("Warnings", warnings)] if warnings else sections


def _model_sections(results: Results, findings: Findings, full: bool) -> list[Section]:
    study, method, dataset = findings.study, findings.method, results.dataset
    model, tested, style = study.model, len(study.rows.test) > 0, Style(log_odds=is_rare(study))
    name = dataset.source.name if dataset.source else "Predictions"
    sections = [Section(name, [summary.reading_line(dataset, study.rows.every), summary.split_line(dataset, study)])]
    if findings.verdict:
        sections.append(Section("Verdict", list(findings.verdict.sentences)))
    chart, scored = diagram(study, method, style), study.outcomes[method].scored
    blocks: list[Block] = [chart]
    if full and scored and not isinstance(chart, str):
        blocks += [diagram(study, method, Style(view, style.log_odds)) for view in ("mapping", "gaps", "bin-free")]
        blocks.append(tables.bin_table(scored.bins, method))
    sections.append(Section("Diagram" if isinstance(chart, str) or full else chart.title, blocks))
    sections += [tables.metrics_section(study, method)] if tested else []
    sections += [tables.methods_section(study)] if len(study.outcomes) > 1 else []
    top = model.of_top_label
    if model.multiclass and tested:
        sections.append(breakdowns.classes_breakdown(study, method).section(100 if full else 12, 4 if full else 0))
    if findings.decision:
        sections.append(decisions.decision_section(findings.decision))
    if findings.bands:
        sections.append(decisions.bands_section(findings.bands, method))
    if findings.subgroups:
        groups = breakdowns.subgroups_breakdown(findings.subgroups, dataset.reading.by or "group", method, top=top)
        sections.append(groups.section(500 if full else 30, 12 if full else 1))
    if findings.conformal:
        sections.append(decisions.conformal_section(findings.conformal, model))
    if findings.drift:
        sections.append(breakdowns.drift_section(findings.drift, top=top))
    return sections


def _drift_sections(drift: Drift, *, top: bool) -> list[Section]:
    """Periods whose labels have not arrived stand apart from the others, since less was tested in them."""
    labelled = [each for each in drift.periods if each.labelled_rows]
    waiting = [each for each in drift.periods if not each.labelled_rows]
    if not (labelled and waiting):
        return [breakdowns.drift_section(drift, top=top)]
    first, second = (breakdowns.drift_section(replace(drift, periods=each), top=top) for each in (labelled, waiting))
    return [replace(first, title="Drift in periods with labels"), replace(second, title="Drift in periods without")]


def check_sections(check: Check) -> list[Section]:
    dataset, rows = check.dataset, check.dataset.models[0]
    broken = [f"--{each.name.replace('_', '-')} {each.limit:g}" for each in check.limits if each.broken]
    broken += ["--fail-on-change"] if check.fail_on_change and check.changed else []
    broken += ["too little to judge by"] if check.insufficient else []
    title = (
        f"FAIL: {', '.join(broken)}"
        if broken
        else "PASS"
        if check.limits or check.fail_on_change
        else "No limit was given"
    )
    weights = f", weighted to {percent(check.prevalence)}" if check.prevalence else ""
    blocks: list[Block] = [
        *check.insufficient,
        summary.reading_line(dataset, rows),
        f"{plural(rows.rows, 'row')}, {summary.left_out_line(dataset)}{weights}",
    ]
    values = {**(check.outcome.metrics if check.outcome else {}), **({"psi": check.shift.psi} if check.shift else {})}
    limits = {LIMITS[each.name]: each for each in check.limits}
    within = "unsure" if check.insufficient else "ok"
    measured = [
        [
            name,
            figure(value, 4),
            *([f"{limits[name].limit:g}", "broken" if limits[name].broken else within] if name in limits else ["", ""]),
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
        sections += _drift_sections(check.drift, top=rows.model.of_top_label)
    return [*sections, Section("Warnings", check.warnings)] if check.warnings else sections
