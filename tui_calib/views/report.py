"""The whole of `report`, as sections."""

from tui_calib.analyses.results import Findings, Results
from tui_calib.study.curves import is_rare
from tui_calib.study.verdict.advice import TERMS
from tui_calib.views.blocks import Block, Note, Section
from tui_calib.views.diagram import diagram
from tui_calib.views.sections import comparison, summary, tables
from tui_calib.views.sections.bins import bin_table
from tui_calib.views.sections.context import Context, view_of
from tui_calib.views.style import Style


def report_sections(results: Results, *, full: bool = False) -> list[Section]:
    """`full` adds what only a page has room for."""
    sections = [comparison.section(results.studies, results.comparison)] if len(results.models) > 1 else []
    for findings in results.models:
        sections += _model_sections(results, findings, full)
    warnings = results.warnings
    return [*sections, Section("Warnings", warnings)] if warnings else sections


def _model_sections(results: Results, findings: Findings, full: bool) -> list[Section]:
    study, method, dataset = findings.study, findings.method, results.dataset
    tested, style = len(study.rows.test) > 0, Style(log_odds=is_rare(study))
    name = dataset.source.name if dataset.source else "Predictions"
    sections = [Section(name, [summary.reading_line(dataset, study.rows.every), summary.split_line(dataset, study)])]
    if findings.verdict:
        sections.append(Section("Verdict", [*findings.verdict.sentences, *([Note(TERMS)] if study.evidence else [])]))
    chart, scored = diagram(study, method, style), study.outcomes[method].scored
    blocks: list[Block] = [chart]
    if full and scored and not isinstance(chart, str):
        blocks += [
            diagram(study, method, Style(view, style.log_odds)) for view in ("mapping", "gaps", "bin-free", "smooth")
        ]
        blocks.append(bin_table(study, method, style, width=120))
    sections.append(Section("Diagram" if isinstance(chart, str) or full else chart.title, blocks))
    sections += [tables.metrics_section(study, method)] if tested else []
    sections += [tables.methods_section(study)] if len(study.outcomes) > 1 else []
    context = Context(dataset, study, method, full, style)
    return sections + [view_of(analysis).section(found, context) for analysis, found in findings.analyses.items()]
