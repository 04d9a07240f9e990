"""The whole of `report --full`, as sections. views/brief.py has the plain report."""

from collections.abc import Iterable

from tui_calib.analyses.commands import is_looked_at
from tui_calib.analyses.notices import assumed_lines, target_notices
from tui_calib.analyses.results import Findings, Results
from tui_calib.data.dataset import Dataset
from tui_calib.data.targets import dataset_of
from tui_calib.mention import option
from tui_calib.notice import Notice
from tui_calib.study.curves import is_rare
from tui_calib.study.study import Study
from tui_calib.study.verdict.advice import TERMS
from tui_calib.views.blocks import Block, Command, Note, Section
from tui_calib.views.diagram import diagram
from tui_calib.views.sections.context import Context, view_of
from tui_calib.views.sections.models import comparison, targets
from tui_calib.views.sections.overview import summary, tables
from tui_calib.views.sections.overview.bins import bin_table
from tui_calib.views.style import Style

_MOST_IN_FULL, _MOST_WARNINGS = 3, 10
"""A target takes about two screens of text. With more, the text is the summary and this many warnings."""


def report_sections(results: Results, *, full: bool = False) -> list[Section]:
    """`full` adds what only a page has room for."""
    if is_summary(results) and not full:
        return summary_alone(results)
    sections = between_models(results, full=full)
    for findings in results.models:
        sections += _model_sections(results, findings, full)
    warnings = results.warnings
    return [*sections, Section("Warnings", warnings)] if warnings else sections


def is_summary(results: Results) -> bool:
    return len(results.targets) > _MOST_IN_FULL


def between_models(results: Results, *, full: bool = False) -> list[Section]:
    if results.targets:
        return [targets.section(results.targets, full=full)]
    return [comparison.section(results.studies, results.comparison)] if len(results.models) > 1 else []


def summary_alone(results: Results) -> list[Section]:
    table, worst = targets.section(results.targets), results.targets[0]
    shown = {each.study: each.method for each in results.models}
    warnings = [notice.text for notice in target_notices(results.dataset, shown, brief=True)]
    one = "its columns" if results.dataset.reading.classes else option("score", worst.name)
    way = f"For one target in full, give {one} {option('label', worst.label)}. The JSON and the HTML hold them all."
    if len(warnings) > _MOST_WARNINGS:
        warnings = [*warnings[:_MOST_WARNINGS], f"The JSON holds {len(warnings) - _MOST_WARNINGS:,} more."]
    return [
        Section(table.title, [*table.blocks, *assumed_lines(results.dataset, results.studies[0].split), way]),
        *([Section("Warnings", warnings)] if warnings else []),
    ]


def reading_section(results: Results, study: Study) -> Section:
    dataset = dataset_of(results.dataset, study.model)
    lines = [summary.reading_line(dataset, study.split.every), summary.split_line(dataset, study)]
    name = dataset.source.name if dataset.source else "Predictions"
    return Section(name, [*lines, *assumed_lines(results.dataset, study.split)])


def noticed_blocks(dataset: Dataset, notices: Iterable[Notice]) -> list[Block]:
    blocks: list[Block] = []
    for each in notices:
        blocks += [f"! {each.text}", *[Command(each.command)] * (not is_looked_at(each, dataset))]
    return blocks


def _model_sections(results: Results, findings: Findings, full: bool) -> list[Section]:
    study, method, dataset = findings.study, findings.method, dataset_of(results.dataset, findings.study.model)
    tested, style = len(study.split.test) > 0, Style(log_odds=is_rare(study))
    sections = [reading_section(results, study)]
    if findings.verdict:
        terms = [Note(TERMS)] if study.evidence else []
        sections.append(
            Section("Verdict", [*findings.verdict.sentences, *terms, *noticed_blocks(results.dataset, study.noticed)])
        )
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
