"""Prediction sets: their coverage, their sizes and each class's threshold."""

from tui_calib.analyses.sets import Conformal
from tui_calib.mention import option
from tui_calib.text import figure, percent, plural, quoted, shorten
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.sections.context import Context


def section(sets: Conformal, context: Context) -> Section:
    rule = sets.rule
    scope = " of each class" if rule.per_class else ""
    title = f"Prediction sets under {sets.method}, for {percent(rule.coverage)} coverage{scope}"
    blocks: list[Block] = [sets.note] if sets.note else []
    if sets.coverage is not None and sets.sizes is not None:
        blocks.append(
            f"The set holds the true class in {sets.coverage:.1%} of the test rows. "
            f"On average it holds {figure(sets.mean_size, 2)} classes."
        )
        shares = (sets.sizes[0], sets.sizes[1], sets.sizes[2:].sum())
        blocks.append(
            Table(["sets", "empty", "one class", "several"], [["share", *(percent(share, 1) for share in shares)]])
        )
    classes = sorted(
        zip(context.study.model.classes, sets.class_coverage, rule.thresholds, strict=True),
        key=lambda each: 2 if each[1] is None else each[1],
    )
    rows = [
        [shorten(name, 30), "-" if covered is None else f"{covered:.1%}", percent(limit[0], 1) if limit else "always"]
        for name, covered, limit in classes[:20]
    ]
    name, least, _ = classes[0]
    if not rule.per_class and least is not None and least < rule.coverage - 0.15:
        blocks.append(
            f"That is an average: class {quoted(name)} is covered {least:.0%} of the time. "
            f"To cover every class, set {option('per_class')}."
        )
    blocks.append(
        Table(["class" if len(classes) <= 20 else "least covered classes", "covered", "probability needed"], rows)
    )
    blocks.append(
        Note(f"The thresholds come from {plural(rule.rows, 'calibration row')} that no fit or selection saw.")
    )
    return Section(title, blocks)
