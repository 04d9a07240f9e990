"""Rows as text: which they are, a table that fits a width, and one of them whole."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size

from tui_calib.analyses.rows.listing import Listing
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.data.task import BINARY
from tui_calib.options.reading import FILE_NAME
from tui_calib.text import figure, percent, plural, printable, score_text, shorten
from tui_calib.views.blocks import Block, Note, Section, Table

LONGEST_CELL = 300
"""More of a cell than any terminal shows on its line."""
LONGEST_WHOLE = 20_000
"""Of a cell in a row that is opened whole: some ten screens."""
_GAP, _NARROWEST, _WIDEST_ADDED, _SHORT_CELL = 2, 12, 14, 36
_SCIENTIFIC = r"\s*[-+]?[\d.,]+([eE][-+]?\d+)\s*"
ORDER_WORDS = {
    "surprise": ("most surprising first", "least surprising first"),
    "score": ("highest raw score first", "lowest raw score first"),
    "change": ("most changed first", "least changed first"),
    "line": ("in the file's order", "last line first"),
}
"""For each sort, and for its reverse."""


@dataclass(frozen=True)
class Fetched:
    """What the file says of one row. `line` is 0 where it cannot be told."""

    line: int
    file: str
    cells: tuple[str, ...]


def heading(listing: Listing, where: str | None) -> str:
    """How many rows, and which, with the count that was opened. `where` is the filter of the whole run."""
    count = plural(listing.rows, "test row" if listing.tested else "row")
    count += f" on {plural(len(listing), 'line')}" * (listing.rows != len(listing))
    count += " with a known outcome" * listing.known_only
    if not listing.tested:
        count = f"{count}, test or not," if listing.subject else f"All {count}"
    return " ".join(filter(None, [count, listing.subject, where and f"where {where}"]))


def rates_lines(listing: Listing) -> list[str]:
    (predicted, happened), model, unknown = listing.rates, listing.model, int((listing.labels < 0).sum())
    if predicted is None:
        return ["There are none."]
    if listing.known_only:
        return [
            "Censored rows are not listed. They count in the rates of bins and bands.",
            *filter(None, [listing.remark]),
        ]
    said = [] if model.kind == "score" else [f"{percent(listing.mean(listing.raw) or 0, 1)} raw"]
    said += [] if listing.method == RAW.name else [f"{percent(predicted, 1)} by {listing.method}"]
    line = f"{'Confidence' if model.of_top_label else 'Predicted'} {', '.join(said)}"
    line += "; no labels" if happened is None else f"; {model.task.rate} {percent(happened, 1)}"
    line += " (weighted)" * (listing.weights is not None)
    line += f" (of the {len(listing) - unknown:,} with labels)" * (0 < unknown < len(listing))
    return [f"{line}.", *filter(None, [listing.remark])]


def _chance(p: float) -> str:
    """Only certainty reads as 0 or 100%."""
    if p in (0, 1):
        return f"{p:.0%}"
    return "<0.0001%" if p < 1e-6 else ">99.9999%" if p > 1 - 1e-6 else percent(p, 1 if 0.01 < p < 0.99 else 0)


def added_cells(listing: Listing, fetched: Sequence[Fetched]) -> dict[str, list[str]]:
    """The columns that stand before the file's own."""
    model, labels = listing.model, listing.labels.tolist()
    found = {"line": [f"{each.line}" if each.line else "-" for each in fetched]}
    if any(each.file for each in fetched):
        found = {FILE_NAME: [each.file for each in fetched], **found}
    raw = [score_text(each, 6) if model.kind == "score" else _chance(each) for each in listing.raw.tolist()]
    found |= {"raw": raw, "calibrated": [*map(_chance, listing.calibrated.tolist())]}
    if listing.method == RAW.name:
        del found["calibrated"]
    if listing.predicted is not None and listing.of_truth is not None:
        found["predicted"] = [model.classes[at] for at in listing.predicted]
        found["true"] = [model.classes[at] if at >= 0 else "" for at in labels]
        found["p(true)"] = [_chance(p) if at >= 0 else "" for at, p in zip(labels, listing.of_truth, strict=True)]
    else:
        names = model.classes if model.task is BINARY else ("wrong", "right")
        found["happened"] = [names[at] if at >= 0 else "" for at in labels]
    if listing.counts is not None:
        found["cases"] = [f"{count:,}" for count in listing.counts]
    return {title: cells for title, cells in found.items() if any(cells)}


def _cut(cell: str, size: int) -> str:
    """A number keeps its exponent, without which 1.8e-09 would read as 1.8."""
    if cell_len(cell) <= size:
        return cell
    end = f"…{found[1] if (found := re.fullmatch(_SCIENTIFIC, cell)) and len(found[1]) < size - 1 else ''}"
    return set_cell_size(cell, size - len(end)) + end


def table(
    listing: Listing, fetched: Sequence[Fetched], names: Sequence[str], width: int, first: int = 0
) -> tuple[Table, int]:
    """The added columns, then the file's own from `first` on; and how many of those fit.

    Further right, only the row's place stays. Each column gets a narrow share, and the longer ones share the rest.
    """
    added = {
        title: [shorten(each, _WIDEST_ADDED * (1 + (title == FILE_NAME))) for each in cells]
        for title, cells in added_cells(listing, fetched).items()
        if not first or title in (FILE_NAME, "line")
    }
    columns = [[title, *cells] for title, cells in added.items()]
    room = width - sum(max(map(cell_len, each)) + _GAP for each in columns)
    own, needs, widths = list[list[str]](), list[int](), list[int]()
    for at in range(first, len(names)):
        cells = [printable(each) for each in (names[at], *(row.cells[at] for row in fetched))]
        needed = max(map(cell_len, cells))
        if own and room < min(needed, _NARROWEST):
            break
        own.append(cells)
        needs.append(needed)
        widths.append(max(min(needed, max(width // 5, _NARROWEST), room), 3))
        room -= widths[-1] + _GAP
    for _ in range(room + _GAP):
        if cut := [at for at, needed in enumerate(needs) if widths[at] < needed]:
            widths[min(cut, key=widths.__getitem__)] += 1
    for cells, size in zip(own, widths, strict=True):
        columns.append([_cut(each, size) for each in cells])
    header, *rows = zip(*columns, strict=True)
    words = {at for at, title in enumerate(added) if title in ("predicted", "true", "happened")}
    return Table(header, rows, text=frozenset({*words, *range(len(added), len(columns))})), len(own)


def whole_row(row: Listing, fetched: Fetched, names: Sequence[str]) -> Section:
    """Short cells in a table, and then each long one under its name, with its own line breaks."""
    short = [[title, cell] for title, (cell,) in added_cells(row, [fetched]).items()]
    short += [["surprise", figure(surprise, 2)] for surprise in row.surprise.tolist() if not math.isnan(surprise)]
    texts: list[Block] = []
    for name, cell in zip(names, fetched.cells, strict=True):
        if cell_len(printable(cell)) <= _SHORT_CELL and "\n" not in cell:
            short.append([shorten(name, 30), printable(cell)])
            continue
        lines = re.split(r"\r\n?|\n", cell[:LONGEST_WHOLE].expandtabs(4))
        texts += [Table([shorten(name, 60)], []), *lines]
        if len(cell) > LONGEST_WHOLE:
            texts.append(Note(f"Cut at {LONGEST_WHOLE:,} characters. Saved rows hold all of it."))
    return Section("", [Table(short[0], short[1:], text=frozenset({1})), *texts])
