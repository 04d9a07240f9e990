"""The rows on which an export's rules are tried."""

from itertools import product

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.features import Between, Categories, Features, Numbers, OneOf, Test
from tui_calib.numerics import Floats

Cell = str | float | None
Cells = dict[str, list[Cell]]
"""By column, as a caller's program or database would hold them. None is missing."""

_MOST_VALUES = 50
"""Of a rule's set of values, this many are crossed with its other test. The rest meet that test's first cell only."""


def _around(test: Test, *, numeric: bool) -> list[Cell]:
    """Cells on both sides of the test, one that passes first: edges and their neighbours, look-alikes, no value."""
    if isinstance(test, OneOf):
        first = test.values[0]
        return [first, None, "", f" {first} ", first.swapcase(), f"{first} unseen", *test.values[1:]]
    if isinstance(test, Between):
        edges = [edge for edge in (test.up_to, test.above) if edge is not None] or [0.0]
        near = [float(np.nextafter(edge, side)) for edge in edges for side in (np.inf, -np.inf)]
        return [*([] if test.up_to is None else [test.up_to]), *near, *edges, None, -1e30, 1e30]
    return [None, 0.0] if numeric else [None, "", " ", "unseen"]


def _cells_of(column: Numbers | Categories) -> list[Cell]:
    if isinstance(column, Numbers):
        return [value if np.isfinite(value) else None for value in column.values.tolist()]
    names: list[Cell] = [*column.names, None]
    return [names[code] for code in column.codes]


def rule_probes(calibrator: Calibrator, scores: Floats, own: Features | None) -> tuple[Floats, Cells]:
    """Rows at every rule's edges, after a row for each of `scores`. The first of those have the user's `own` cells."""
    numeric, rng = calibrator.rule_columns, np.random.default_rng(0)
    if not numeric:
        return scores, {}
    edge_rows: list[dict[str, Cell]] = []
    for rule in calibrator.rules:
        columns = [test.column for test in rule.condition]
        choices = [_around(test, numeric=numeric[test.column]) for test in rule.condition]
        rows = list(product(*(cells[:_MOST_VALUES] for cells in choices)))
        for at, cells in enumerate(choices):
            rows += product(*(cells[_MOST_VALUES:] if index == at else each[:1] for index, each in enumerate(choices)))
        edge_rows += [dict(zip(columns, row, strict=True)) for row in rows]
    found: Cells = {}
    for name in numeric:
        # Where a row leaves a column free, it takes another row's cell, so that rules overlap.
        pool = [row[name] for row in edge_rows if name in row]
        cells = [pool[at] for at in rng.integers(len(pool), size=len(scores) + len(edge_rows))]
        theirs = _cells_of(own[name])[: len(scores)] if own and name in own else []
        edges = [row.get(name, cell) for row, cell in zip(edge_rows, cells[len(scores) :], strict=True)]
        found[name] = theirs + cells[len(theirs) : len(scores)] + edges
    # A shift shows best where the probability is far from 0 and 1.
    overall = calibrator.overall(scores)
    scores = np.concatenate([scores, scores[[np.abs(overall - 0.5).argmin()] * len(edge_rows)]])
    # A rule may test the column of the score itself, which is then one column in a table.
    for name, values in zip(calibrator.model.columns, scores.reshape(len(scores), -1).T, strict=True):
        if numeric.get(name):
            found[name] = values.tolist()
    return scores, found
