"""The table of grades."""

from dataclasses import replace

from tui_calib.analyses.acting.grades import Graded
from tui_calib.text import percent, percent_column
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.sections.bands import disagreement, outcome_cells, size_cells, size_titles
from tui_calib.views.sections.context import Context


def _range(grade: Graded) -> str:
    return f"over {100 * (grade.above or 0):g}%" if grade.up_to is None else f"to {100 * grade.up_to:g}%"


def section(grades: list[Graded], context: Context) -> Section:
    filled = [grade.rates for grade in grades if grade.rates]
    rate = percent_column(share for each in filled for share in (each.predicted, each.observed))
    rows = [
        [grade.name, _range(grade), *size_cells(replace(each, share=grade.share), context), *outcome_cells(each, rate)]
        if (each := grade.rates)
        else [grade.name, _range(grade), "0", percent(grade.share, 1) if grade.share else "0", "", "", ""]
        for grade in grades
    ]
    header = ["grade", "probability", *size_titles(context), "predicted", "happened", "95% interval"]
    marked = frozenset(at for at, grade in enumerate(grades) if grade.rates and grade.rates.disagrees)
    blocks: list[Block] = [disagreement(filled, "grade"), Table(header, rows, marked)]
    blocks += [Note(context.task.on_events)] if context.task.on_events else []
    return Section(f"Grades under {context.method}", blocks)
