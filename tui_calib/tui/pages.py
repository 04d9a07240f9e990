"""The pages behind the main screen's keys: what each shows, and what it needs to be told first."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tui_calib.analyses.bands import bands, check_bands
from tui_calib.analyses.costs import check_costs, decide
from tui_calib.analyses.drift import drift
from tui_calib.analyses.results import shared_warnings
from tui_calib.analyses.sets import conformal
from tui_calib.analyses.subgroups import subgroups
from tui_calib.data.predictions import Model
from tui_calib.errors import CalibrationError
from tui_calib.measures.metrics import METRICS
from tui_calib.study.verdict.advice import verdict
from tui_calib.study.verdict.warnings import all_method_cautions, cautions
from tui_calib.tui.actions import ACTIONS
from tui_calib.tui.state import Shown
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.diagram import bins_of
from tui_calib.views.report import comparison_section
from tui_calib.views.sections import breakdowns, decisions, summary, tables


@dataclass(frozen=True)
class Topic:
    """A page edits either some `settings`, here with their first values, or the column of one `role`."""

    build: Callable[[Shown], Section | breakdowns.Breakdown]
    edits: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    role: str = ""
    check: Callable[[Model], None] = lambda _: None
    by_method: bool = True
    is_list: bool = False


def _help(_: Shown | None) -> Section:
    keys = Table(["key", "action"], [[each.shown, each.title] for each in ACTIONS], text=frozenset({1}))
    reading = [
        "A curve below the diagonal predicts too much; above it, too little. The shaded band is where a perfect "
        "model's bins would fall by chance. The strip under the diagram shows the rows in each bin.",
        "(pick) marks the method that cross-validation inside the calibration rows recommends. * marks the best "
        "value on the test rows, and = the methods that cannot be told from it.",
        "The noise floor is the ECE that a perfect model would show on this many rows.",
    ]
    return Section("Help", [keys, *reading, Note(""), *(f"{each.title}: {each.meaning}" for each in METRICS.values())])


def _verdict(shown: Shown) -> Section:
    study, loaded, found = shown.study, shown.loaded, verdict(shown.study)
    warnings = [*cautions(study), *shared_warnings(loaded.dataset, list(loaded.studies))]
    warnings += all_method_cautions(study)
    command = summary.command_line(summary.repeating_words(loaded.dataset, study.settings, loaded.request.calibrator))
    blocks: list[Block] = [*(found.sentences if found else ["There is no verdict without intervals."]), Note("")]
    blocks += [*(f"! {warning}" for warning in warnings), *tables.methods_section(study).blocks, Note("")]
    return Section("Verdict", [*blocks, summary.split_line(loaded.dataset, study), f"To repeat this: {command}"])


def _metrics(shown: Shown) -> Section:
    section, bins = tables.metrics_section(shown.study, shown.method), bins_of(shown.study, shown.method, shown.style)
    return Section(section.title, [*section.blocks, *([tables.bin_table(bins, shown.method)] if bins else [])])


def _costs(shown: Shown) -> Section:
    settings = shown.study.settings
    assert settings.cost_fp and settings.cost_fn
    return decisions.decision_section(decide(shown.study, shown.method, settings.cost_fp, settings.cost_fn))


def _subgroups(shown: Shown) -> breakdowns.Breakdown:
    column = shown.loaded.dataset.reading.by or ""
    return breakdowns.subgroups_breakdown(
        subgroups(shown.study, shown.method), column, shown.method, top=shown.study.model.of_top_label
    )


def _classes(shown: Shown) -> breakdowns.Breakdown:
    if not len(shown.study.rows.test):
        raise CalibrationError("The classes are measured on test rows. Lower the holdout below 1.")
    return breakdowns.classes_breakdown(shown.study, shown.method)


def _needs_classes(model: Model) -> None:
    if not model.multiclass:
        raise CalibrationError(
            "The list of classes is for models with a score column for each of three or more classes."
        )


TOPICS = {
    "help": Topic(_help, by_method=False),
    "verdict": Topic(_verdict, by_method=False),
    "metrics": Topic(_metrics),
    "models": Topic(lambda shown: comparison_section(list(shown.loaded.studies)), by_method=False),
    "costs": Topic(_costs, "costs", {"cost_fp": 1.0, "cost_fn": 4.0}, check=check_costs),
    "bands": Topic(
        lambda shown: decisions.bands_section(
            bands(shown.study, shown.method, shown.study.settings.bands), shown.method
        ),
        "edges",
        {"bands": ()},
        check=check_bands,
    ),
    "sets": Topic(
        lambda shown: decisions.conformal_section(conformal(shown.study, shown.method), shown.study.model),
        "coverage",
        {"coverage": 0.9, "per_class": False},
    ),
    "subgroups": Topic(_subgroups, "column of the subgroups", role="by", is_list=True),
    "drift": Topic(
        lambda shown: breakdowns.drift_section(
            drift(shown.study.rows.every, shown.study.settings, shown.study.saved), top=shown.study.model.of_top_label
        ),
        "column of the times",
        role="time",
        by_method=False,
    ),
    "classes": Topic(_classes, check=_needs_classes, is_list=True),
}
