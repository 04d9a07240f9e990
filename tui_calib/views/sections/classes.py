"""Each class against the rest."""

from tui_calib.text import figure, places_for, plural, shorten
from tui_calib.views.blocks import Section, Table
from tui_calib.views.diagram import lines, reliability
from tui_calib.views.sections.breakdowns import Breakdown
from tui_calib.views.sections.context import Context
from tui_calib.views.style import Style


def breakdown(order: list[int], context: Context) -> Breakdown:
    study, method = context.study, context.method
    classes, shown = study.outcomes[method].classes, lines(study, method)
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


def section(order: list[int], context: Context) -> Section:
    found = breakdown(order, context)
    return found.section(rows=100, charts=4) if context.full else found.section(rows=12, charts=0)
