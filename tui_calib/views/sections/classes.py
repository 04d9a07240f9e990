"""Each class against the rest."""

from tui_calib.analyses.classes import class_bins
from tui_calib.study.verdict.classes import faulty_classes
from tui_calib.study.verdict.diagnosis import LEVEL
from tui_calib.text import figure, listing, percent_column, plural, shorten
from tui_calib.views.blocks import Chart, Section, Table
from tui_calib.views.diagram import lines, reliability
from tui_calib.views.sections.breakdowns import GAP_COLUMNS, GAP_KEY, Breakdown
from tui_calib.views.sections.context import Context


def _charts(labels: list[int], context: Context) -> list[Chart]:
    study, style, shown = context.study, context.style, lines(context.study, context.method)
    by_line = [class_bins(study, line.name, labels, log_odds=style.log_odds) for line in shown]
    return [
        reliability(
            f"Class {shorten(study.model.classes[label], 30)}", list(zip(shown, bins, strict=True)), None, style
        )
        for label, *bins in zip(labels, *by_line, strict=True)
    ]


def breakdown(order: list[int], context: Context, charts: int | None = None) -> Breakdown:
    study, method = context.study, context.method
    classes = [study.outcomes[method].classes[at] for at in order]
    share = percent_column(value for each in classes for value in (each.predicted_share, each.true_share))
    gap = percent_column(value for each in classes for value in (each.ece, each.floor))
    rows = [
        [
            shorten(each.name, 20),
            share(each.predicted_share),
            share(each.true_share),
            gap(each.ece),
            gap(each.floor),
            f"{each.rows:,}",
            figure(each.auc),
        ]
        for each in classes
    ]
    summary = "Each class against the rest, worst calibrated first."
    scored = study.outcomes[method].scored
    faulty = faulty_classes(scored, LEVEL) if scored and study.evidence else []
    if faulty:
        summary += f" Off beyond chance: {listing((study.model.classes[at] for at in faulty), 4)}."
    if changed := study.changed_rows(method):
        summary += f" With {method}, the top class changes in {plural(changed, 'row')}."
    marked = frozenset(place for place, at in enumerate(order) if at in faulty)
    return Breakdown(
        f"Classes under {method}",
        summary,
        Table(["class", "predicted", "happened", *GAP_COLUMNS, "rows", "AUC"], rows, marked),
        [each.name for each in classes],
        _charts(order[:charts], context),
        GAP_KEY,
    )


def section(order: list[int], context: Context) -> Section:
    rows, charts = (100, 4) if context.full else (12, 0)
    return breakdown(order, context, charts).section(rows)
