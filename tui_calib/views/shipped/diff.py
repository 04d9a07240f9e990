"""The whole of `diff`, as sections, and the line that `fit` and the app give of it."""

from dataclasses import replace

import numpy as np

from tui_calib.analyses.diff.diff import METRICS, NEW, OLD, Diff, replacing
from tui_calib.analyses.diff.moves import Moves
from tui_calib.calibrators.actions import DECISION, GRADE
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.measures.ties import as_ranked
from tui_calib.memo import remembered
from tui_calib.study.curves import run_means
from tui_calib.study.evidence import WORTHWHILE, Gain
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.text import figure, percent, percents_apart, places_for, plural
from tui_calib.views.blocks import Block, Chart, Note, Section, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH, Line
from tui_calib.views.sections.overview import summary
from tui_calib.views.sections.overview.tables import change_cells
from tui_calib.views.shipped.show import curves_chart

_DRAWN_ROWS, _RUNS = 100_000, 200


def _points(change: float) -> str:
    return figure(100 * change, places_for(100 * change, 1))


def _changed(moves: Moves, action: str) -> str:
    moved = moves.moved_rows(action)
    return f"the {action} of {plural(moved, 'row')} ({percent(moved / moves.rows.rows)})" if moved else f"no {action}"


def moves_line(moves: Moves) -> str:
    """It follows a subject such as "The new calibrator"."""
    size = f"by {_points(moves.mean_change)} points on average and {_points(moves.largest_change)} at most"
    line = f"moves these rows {size}" if moves.largest_change > 1e-9 else "gives these rows the same probabilities"
    changes = [_changed(moves, name) for name in moves.actions]
    old, new = ({each.name for each in side.actions} for side in (moves.old, moves.new))
    alone = [f" Only the {OLD if name in old else NEW} one gives a {name}." for name in sorted(old ^ new)]
    return f"{line}{', and changes ' * bool(changes)}{' and '.join(changes)}.{''.join(alone)}"


def replacement_line(dataset: Dataset, study: Study, old: Calibrator, new: Calibrator, name: str) -> str:
    moves = replacing(dataset, study.split.population or study.split.every, old, new)
    return f"Against {name}, it {moves_line(moves)}" if moves else f"It is for other scores or outcomes than {name}."


@remembered
def against_saved(study: Study, method: str) -> str:
    """For a redraw of the app: of the fit on the screen under the saved threshold and grades, on some of the rows."""
    saved, outcome, rows = study.saved, study.outcomes[method], study.split.population or study.split.every
    if saved is None or method == SAVED or not outcome.probabilities:
        return ""
    some = rows.at(np.arange(0, len(rows), max(rows.scores.size // _DRAWN_ROWS, 1)))
    moves = Moves.of(saved, replace(saved, chain=outcome.fit.chain, rules=outcome.fit.rules), some)
    shares = (f", {percent(moves.moved_rows(name) / some.rows)} change {name}" for name in moves.actions)
    return f"From saved, rows move {_points(moves.mean_change)} points{''.join(shares)}"


def _better(found: Diff) -> list[str]:
    gain, rows = found.gain, plural(found.labelled_rows, "labelled row")
    if gain is None:
        return ["Without labels, nothing shows which is better."] * (not found.labelled_rows)
    if found.better == OLD:
        return [
            f"The old one is better: on {rows}, the new adds {Gain(-gain.value, -gain.high, -gain.low)} to the error."
        ]
    if found.better == NEW:
        hardly = ", but hardly" * (gain.value < WORTHWHILE)
        return [f"The new one is better{hardly}: on {rows}, it cuts the prediction error by {gain}."]
    return [f"Neither is clearly better: on {rows}, the new one's gain is {gain}."] * (
        found.moves.largest_change > 1e-9
    )


def _curves(moves: Moves) -> Chart:
    """Means over runs of the rows, since rules and several classes give no one curve."""
    some = np.arange(0, len(moves.rows), max(len(moves.rows) // _DRAWN_ROWS, 1))
    rows = as_ranked(moves.rows.at(some))
    lines = (Line(OLD, "raw", RAW_GLYPH), Line(NEW, "chosen", CHOSEN_GLYPH))
    drawn = [
        (line, *run_means(rows.scores, p[some], rows.mass, _RUNS)) for line, p in zip(lines, moves.tops, strict=True)
    ]
    return curves_chart(moves.new.model, drawn)


def _decisions(moves: Moves) -> Section:
    (_, gained), (lost, both) = moves.actions[DECISION].table(moves.rows.copies).tolist()
    rows = [
        [name, f"{each.threshold:.4g}", f"{both + own:,}", percent((both + own) / moves.rows.rows, 1)]
        for name, each, own in ((OLD, moves.old, lost), (NEW, moves.new, gained))
    ]
    said = f"Acted on under both: {plural(both, 'row')}. The new one adds {gained:,} and drops {lost:,}."
    return Section("The decision", [said, Table(["", "threshold", "acted on", "share"], rows)])


def _grades(moves: Moves) -> Section:
    action = moves.actions[GRADE]
    table, (old, new) = action.table(moves.rows.copies), action.values
    table = np.vstack([table, table.sum(axis=0)])
    rows = [
        [str(name), *(f"{count:,}" if count else "-" for count in (*each, each.sum()))]
        for name, each in zip((*old, "all"), table, strict=True)
    ]
    edges = [Note("The grades' names or edges differ too.")] * (moves.old.grades != moves.new.grades)
    return Section("The grades", [Table(["from", *(f"to {each}" for each in new), "all"], rows), *edges])


def _metrics(found: Diff) -> list[Section]:
    if (evidence := found.evidence) is None:
        return []
    rows = []
    for name in METRICS:
        sides = (figure(evidence.values[side][name], 4) for side in (OLD, NEW))
        rows.append([name, *sides, *change_cells(evidence.change(NEW, OLD, name), 4)])
    return [Section("Against the labels", [Table(["", OLD, NEW, "change", "95% interval"], rows)])]


def diff_sections(found: Diff, title: str) -> list[Section]:
    moves, dataset, probability = found.moves, found.dataset, found.moves.new.model.task.probability
    before, after = percents_apart(*map(moves.mean, moves.tops))
    blocks: list[Block] = [
        f"The new one {moves_line(moves)}",
        *_better(found),
        f"On {plural(moves.rows.rows, 'row')}, the mean {probability} goes from {before} to {after}.",
        summary.reading_line(dataset, dataset.models[0]),
        *dataset.assumed,
        _curves(moves),
    ]
    tables = {DECISION: _decisions, GRADE: _grades}
    return [
        Section(title, blocks),
        *(tables[name](moves) for name in moves.actions if name in tables),
        *_metrics(found),
        *([Section("Warnings", found.warnings)] if found.warnings else []),
    ]
