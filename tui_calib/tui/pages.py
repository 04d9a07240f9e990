"""The pages behind the main screen's keys: what each shows, and what it needs to be told first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tui_calib.analyses.analysis import Analysis
from tui_calib.analyses.models.comparison import compare
from tui_calib.analyses.models.targets import summarise
from tui_calib.analyses.notices import all_notices, assumed_lines
from tui_calib.analyses.registry import ANALYSES
from tui_calib.data.model import Model
from tui_calib.data.targets import Targets, dataset_of
from tui_calib.measures.metrics import METRICS
from tui_calib.options.settings import Settings
from tui_calib.study.stages import Progress
from tui_calib.study.verdict.advice import TERMS, verdict
from tui_calib.text import command_line
from tui_calib.tui.actions import ACTIONS, DECIDE
from tui_calib.tui.state import Request, Shown
from tui_calib.tui.suggestions import as_if, with_column, with_settings
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.diagram import bins_of
from tui_calib.views.sections import segments
from tui_calib.views.sections.breakdowns import GAP_KEY, Breakdown
from tui_calib.views.sections.context import Context, view_of
from tui_calib.views.sections.decide_page import MovablePoint, movable_point
from tui_calib.views.sections.models import comparison, targets
from tui_calib.views.sections.overview import summary, tables
from tui_calib.views.sections.overview.bins import bin_table


@dataclass(frozen=True)
class Topic:
    """A page edits either some `settings`, here with their first values, or the column of one `role`."""

    build: Callable[[Shown], Section | Breakdown | MovablePoint]
    edits: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    role: str = ""
    check: Callable[[Model], None] = lambda _: None
    by_method: bool = True
    is_list: bool = False
    suffice: Callable[[Settings], bool] = lambda _: True
    """Whether the settings give it something to show, where no single one is needed."""

    def is_ready(self, request: Request) -> bool:
        """Whether it has been told all that it needs."""
        named = not self.role or getattr(request.reading, self.role)
        given = all(getattr(request.settings, each) is not None for each in self.settings)
        return bool(named and given and self.suffice(request.settings))

    def opens(self, request: Request) -> bool:
        """Whether it has something to show. Grades alone have no first value to suggest."""
        return self.is_ready(request) or None not in self.settings.values()

    def told(self, shown: Shown, progress: Progress) -> Shown:
        """With a suggestion for whatever it has not been told."""
        if self.is_ready(shown.loaded.request):
            return shown
        if self.role:
            return as_if(shown, with_column(shown, self.role), progress)
        return as_if(
            shown, with_settings(shown.loaded.request, self.settings or first_goal(shown.study.model)), progress
        )


def first_goal(model: Model) -> dict[str, Any]:
    return {"accuracy": 0.95} if model.of_top_label else {"top": 0.1}


def _help(_: Shown | None) -> Section:
    keys = Table(["key", "action"], [[each.shown, each.title] for each in ACTIONS], text=frozenset({1}))
    reading = [
        "A mark below the diagonal predicts too much; above it, too little. A small mark is a bin of few rows, and "
        "◉ is two marks in one place. In a tall window, the shaded band is where a perfect model's bins would fall "
        "by chance. The strip under the diagram shows the rows in each bin.",
        "(pick) marks the recommended method, chosen on the rows that fit. * marks the best "
        "value on the test rows, and = the methods that cannot be told from it.",
        TERMS,
        GAP_KEY,
    ]
    return Section("Help", [keys, *reading, Note(""), *(f"{each.title}: {each.meaning}" for each in METRICS.values())])


def _verdict(shown: Shown) -> Section:
    study, loaded, found = shown.study, shown.loaded, verdict(shown.study)
    warnings = all_notices(loaded.dataset, loaded.studies, {study: shown.method})
    command = command_line(summary.repeating_words(loaded.dataset, study.settings, loaded.request.calibrator))
    blocks: list[Block] = [*(found.sentences if found else ["There is no verdict without intervals."]), Note(TERMS)]
    blocks += [f"! {each.text}" for each in (*study.noticed, *warnings)]
    blocks += [*tables.overall_lines(study), *tables.methods_section(study).blocks, Note("")]
    blocks += segments.rule_blocks(study)
    split = summary.split_line(dataset_of(loaded.dataset, study.model), study)
    return Section(
        "Verdict", [*blocks, split, *assumed_lines(loaded.dataset, study.split), f"To repeat this: {command}"]
    )


def _metrics(shown: Shown) -> Section:
    section, bins = tables.metrics_section(shown.study, shown.method), bins_of(shown.study, shown.method, shown.style)
    return Section(
        section.title, [*section.blocks, *([bin_table(shown.study, shown.method, shown.style)] if bins else [])]
    )


def _rules(shown: Shown) -> Section:
    none = (
        "No rule was fitted. The method segments makes rules only of columns that you name, not of all, "
        "and only where cross-validation shows a gain. Press 7, then e, to name columns."
    )
    return Section("Rules", segments.rule_blocks(shown.study) or [none])


def _models(shown: Shown) -> Section:
    if isinstance(shown.loaded.dataset, Targets):
        return targets.section(summarise(shown.loaded.dataset, shown.loaded.studies))
    return comparison.section(shown.loaded.studies, compare(shown.loaded.studies))


def _context(shown: Shown) -> Context:
    return Context(dataset_of(shown.loaded.dataset, shown.study.model), shown.study, shown.method, style=shown.style)


def topic_of(analysis: Analysis[Any]) -> Topic:
    view = view_of(analysis.name)
    draw = view.breakdown or view.section

    def build(shown: Shown) -> Section | Breakdown:
        loaded, study, method = shown.loaded, shown.study, shown.method
        page = draw(analysis.run(study, method), _context(shown))
        if not (analysis.shows_warnings and isinstance(page, Section)):
            return page
        notices = all_notices(loaded.dataset, loaded.studies, {study: method}, brief=True)
        return Section(
            page.title, [*(f"! {each.text}" for each in notices if each.kind != analysis.name), *page.blocks]
        )

    return Topic(
        build,
        edits=analysis.needs,
        settings=dict(analysis.settings),
        role=analysis.column,
        check=analysis.check,
        by_method=analysis.by_method,
        is_list=view.breakdown is not None,
    )


TOPICS = {
    "help": Topic(_help, by_method=False),
    "verdict": Topic(_verdict, by_method=False),
    "rules": Topic(_rules, by_method=False),
    "metrics": Topic(_metrics),
    "models": Topic(_models, by_method=False),
    **{name: topic_of(analysis) for name, analysis in ANALYSES.items()},
    DECIDE: Topic(
        lambda shown: movable_point(_context(shown)), edits="threshold", suffice=lambda settings: settings.decides
    ),
}
