"""What labels from another table mean for a reading: where the label is looked for, and which rows found none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tui_calib.data.dataset import Unmatched
from tui_calib.data.names import folded
from tui_calib.data.source import Source
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import Mask
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.joined import Joined
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.guessing.roles import class_columns, complete
from tui_calib.reading.query.table import Table
from tui_calib.reading.query.where import tested_columns
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.text import listing, quoted


def label_columns(table: Table) -> Sequence[str]:
    """Where the label is looked for unless it is named: among the labels' columns, if they were joined."""
    joins = table.adapter.layers(Joined)
    return joins[0].outcomes if joins else table.names


def complete_joined(table: Table, reading: Reading, *, needs_labels: bool = True) -> Reading:
    """As `complete`, but a label is guessed only among the labels' columns, and a score only among the others."""
    if not (needs_labels or reading.label):
        return replace(reading, predicted=None)
    joins = table.adapter.layers(Joined)
    if not joins:
        return complete(table, reading)
    for join in joins:
        if needs_labels or join.partners.near_miss:
            _refuse_no_match(join)
    outcomes, file = joins[0].outcomes, joins[0].partners.names[1]
    try:
        guess = complete(table, reading)
        if reading.label is None and guess.label not in outcomes:
            raise UnclearColumnsError(f"Name the outcome with {option('label')}: {file} has {listing(outcomes)}.")
    except UnclearColumnsError:
        if reading.label is not None or len(outcomes) > 1:
            raise
        guess = complete(table, replace(reading, label=outcomes[0]))
    scores = [*guess.score, *(table.names[at] for at, _ in class_columns(table, guess.classes))]
    if not (reading.score or reading.classes) and (theirs := [name for name in scores if name in outcomes]):
        raise UnclearColumnsError(
            f"{quoted(theirs[0])} looks like the score, but is in {file}. Name the score with {option('score')}."
        )
    return guess


def _refuse_no_match(join: Joined) -> None:
    partners = join.partners
    if (partners.of_rows >= 0).any():
        return
    cause = f"No {quoted(partners.on or '')} of {partners.names[0]} is in {partners.names[1]}."
    if partners.near_miss:
        raise CalibrationError(f"{cause} {partners.near_miss}")
    raise UnclearColumnsError(f"{cause} Check the key, or wait for the labels to arrive.")


def unmatched(roles: RoleColumns) -> tuple[Unmatched, list[str]]:
    """Once the labels are read: how many rows and labels found no partner, and the warnings about the join."""
    joins, label = roles.table.adapter.layers(Joined), roles.reading.label
    if not joins:
        return Unmatched(), []
    rows, warnings = 0, []
    read = tested_columns(roles.reading.event) if roles.reading.event else [label or ""]
    if {*map(folded, read)} & {folded(name) for join in joins for name in join.outcomes}:
        missing = roles.missing & roles.columns.kept & ~roles.columns.invalid
        rows = int(np.count_nonzero(_without_partner(roles.table.adapter) & missing))
    elif label:
        file, outcomes = joins[0].partners.names[1], listing(joins[0].outcomes)
        warnings.append(f"The label {quoted(label)} is not from {file}, which has {outcomes}.")
    warnings += dict.fromkeys(doubt for join in joins for doubt in join.doubts)
    return Unmatched(rows, *_spare_labels(joins)), warnings


def _spare_labels(joins: list[Joined]) -> tuple[int, int]:
    """The labels that no row has, and the others. One table of them may serve the calibration and the test file."""
    spare: dict[tuple[Source, ...], Mask] = {}
    for join in joins:
        sources, taken = tuple(file.source for file in join.inner[1].files), join.partners.of_rows
        spare.setdefault(sources, np.ones(join.partners.labels, np.bool_))[taken[taken >= 0]] = False
    labels = np.concatenate(list(spare.values()))
    return int(np.count_nonzero(labels)), int(np.count_nonzero(~labels))


def _without_partner(adapter: Adapter) -> Mask:
    """Any wrapper around a join keeps the rows of its adapters, one after the other."""
    if isinstance(adapter, Joined):
        return adapter.partners.of_rows < 0
    if adapter.layers(Joined):
        return np.concatenate([_without_partner(each) for each in adapter.inner])
    with adapter.explained():
        return np.zeros(adapter.rows("count(*)")[0][0], np.bool_)
