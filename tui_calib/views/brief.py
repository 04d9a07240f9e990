"""The plain report: one screen that says what is wrong and what to type next."""

from dataclasses import dataclass, replace

from tui_calib.analyses.notices import all_notices
from tui_calib.analyses.results import Findings, Results
from tui_calib.data.targets import dataset_of
from tui_calib.measures.metrics import HEADLINE
from tui_calib.mention import option
from tui_calib.study.curves import is_rare
from tui_calib.text import plural, quoted
from tui_calib.views import report
from tui_calib.views.blocks import Block, Note, Section
from tui_calib.views.diagram import diagram
from tui_calib.views.sections.context import Context, view_of
from tui_calib.views.sections.overview import tables
from tui_calib.views.sections.overview.next_step import next_step
from tui_calib.views.style import Style

_MOST_WARNINGS = 3


@dataclass(frozen=True)
class Brief:
    """`screen` and `last` together fit one screen. Between them stand the sections that options `added`."""

    screen: list[Section]
    added: list[Section]
    last: list[Section]


def brief(results: Results) -> Brief:
    """Of several models, the best has the screen and the others their verdicts; of several targets, the worst."""
    if report.is_summary(results):
        return Brief(report.summary_alone(results), [], [])
    leader = results.targets[0] if results.targets else results.comparison and results.comparison.best
    shown = next(each for each in results.models if not leader or each.study.model.name == leader.name)
    study, reading = shown.study, report.reading_section(results, shown.study)
    said: list[Block] = [
        *(shown.verdict.sentences if shown.verdict else ()),
        *report.noticed_blocks(results.dataset, results.noticed),
        *_warnings(results),
    ]
    chart = diagram(study, shown.method, Style(log_odds=is_rare(study)))
    screen = [
        reading,
        *([Section("", said)] if said else []),
        Section("" if isinstance(chart, str) else chart.title, [chart]),
        *([_table(shown)] if len(study.split.test) else []),
    ]
    others = [each for each in results.models if each is not shown]
    added = [*report.between_models(results), *map(_verdict_alone, others)]
    added += [section for each in results.models for section in _requested(results, each)]
    return Brief(screen, added, [next_step(results.dataset, shown)])


def _warnings(results: Results) -> list[Block]:
    found = all_notices(
        results.dataset, results.studies, {each.study: each.method for each in results.models}, brief=True
    )
    lines: list[Block] = [f"Warning: {each.text}" for each in found]
    if len(lines) <= _MOST_WARNINGS:
        return lines
    return [*lines[:_MOST_WARNINGS], f"{option('full')} has {plural(len(lines) - _MOST_WARNINGS, 'more warning')}."]


def _table(findings: Findings) -> Section:
    study = findings.study
    metrics = study.metrics if study.settings.metrics else [each for each in HEADLINE if each in study.metrics]
    table = tables.metrics_table(study.only(study.headline(study.outcomes)), metrics, findings.method)
    doubted = findings.verdict and findings.verdict.advice == "unclear" and study.evidence
    picked = [
        [f"{name} (pick)" if name == study.recommended and not doubted else name, *cells] for name, *cells in table.rows
    ]
    table = replace(table, header=[f"On {plural(study.split.test.rows, 'test row')}", *table.header[1:]], rows=picked)
    marks = f"{tables.BEST} best" + f", {tables.TIED} tied with it" * bool(study.evidence)
    key = Note(f"{marks}. ECE is the mean gap between predicted and happened.")
    return Section("", [table, key, *tables.overall_lines(study)])


def _verdict_alone(findings: Findings) -> Section:
    return Section(quoted(findings.study.model.name), findings.verdict.sentences if findings.verdict else [])


def _requested(results: Results, findings: Findings) -> list[Section]:
    study, dataset = findings.study, dataset_of(results.dataset, findings.study.model)
    context = Context(dataset, study, findings.method, style=Style(log_odds=is_rare(study)), brief=True)
    sections = [view_of(name).section(found, context) for name, found in findings.requested.items()]
    if len(results.models) == 1:
        return sections
    return [replace(each, title=f"{quoted(study.model.name)}: {each.title}") for each in sections]
