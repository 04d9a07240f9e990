"""From a table to a dataset: every column in its role, every row used or accounted for."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from tui_calib.data.dataset import Dataset, Unmatched, fates_of
from tui_calib.data.drawing import sorted_out
from tui_calib.data.losses import Loss, count_loss, many_dropped
from tui_calib.data.names import folded, name_of
from tui_calib.data.predictions import EMPTY, Levels, Predictions
from tui_calib.data.scales import missing_rows
from tui_calib.data.targets import Targets
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.notice import Notice, noted
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.options.reading import Reading
from tui_calib.reading import periods
from tui_calib.reading.guessing.design import Clue, shown_roles
from tui_calib.reading.guessing.sides import CALIBRATION, TRAIN, SideColumn, side_column, side_of
from tui_calib.reading.joins import complete_joined, label_columns, unmatched
from tui_calib.reading.models import Models
from tui_calib.reading.query.cells import to_number
from tui_calib.reading.query.table import Table
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.reading.segments.features import FeatureTypes
from tui_calib.reading.targets import targets
from tui_calib.reading.unlike_parts import spelling_warnings
from tui_calib.text import quoted

_LARGEST = {"weight": 1e100, "count": 1e13}
"""Squares of such weights still sum in a double, and hundreds of such counts still sum exactly."""
_INVALID_FOR_ALL = "A row that is invalid for one model is left out for all. Open a model alone to keep its rows."
_USED = {
    "split": "Split by {}, leaving out any training rows. To undo: {}.",
    "train": "Training rows by {} are left out. To undo: {}.",
    "weight": "{} weights the rows. To undo: {}.",
    "count": "Each row stands for {} cases. To undo: {}.",
    "group": "Grouped by {} (shared errors). To undo: {}.",
}
_MOST_DOUBTED = 8
"""To ask whether other columns fit better, each target looks at them all: half a second for eight, 16 for forty."""


def read(
    table: Table,
    reading: Reading,
    *,
    needs_labels: bool = True,
    types: FeatureTypes | None = None,
    splits: bool = False,
) -> Dataset:
    """The table's rows. Unless it `needs_labels`, none is guessed, and scores for which none has arrived will do.

    The columns in `types` are among the features, as that says, whatever they look like. A column of sides keeps the
    training rows out and, if the caller `splits` and has no other way to, is the split.
    """
    if reading.classes and (reading.score or reading.predicted):
        raise CalibrationError(
            f"{option('classes')} names the columns of one model, "
            f"so it cannot go with {option('score')} or {option('predicted')}."
        )
    if not len(table.head[0]) and not table.ragged_rows()[0]:
        raise CalibrationError(f"{table.source.name} has a header but no rows.")
    for name in (each for each in reading.ignore if folded(each) not in map(folded, table.names)):
        table.find(name, option("ignore"))
    table.source.begin_hashing()
    dataset = _as_shown(partial(_dataset, table, needs_labels, types), reading, side_column(table, reading), splits)
    if table.source.changed_while_read():
        still = Table(table.source.copied(), reading)
        return read(still, reading, needs_labels=needs_labels, types=types, splits=splits)
    return replace(dataset, notices=tuple(dict.fromkeys([*noted("file", table.warnings), *dataset.notices])))


def _as_shown(
    read_as: Callable[[Reading], tuple[Dataset, dict[str, str]]], given: Reading, sides: SideColumn | None, splits: bool
) -> Dataset:
    """The rows, with the roles that the file shows. They are read again only if they show one that was not foreseen."""
    unsplit = sides.without_training(given) if sides else given
    if sides and {*sides.sides.values()} == {TRAIN}:
        raise sides.refusal(given, "there are no others. Score rows that it has not seen")
    dataset, shown = read_as(
        reading := replace(given, split=sides.name) if sides and splits and sides.splits else unsplit
    )
    calibration = _each(dataset)[0].calibration
    if sides and reading != given and calibration is not None and not np.ptp(calibration.view(np.int8)):
        if given.test:
            raise sides.refusal(given, "one of the two files has no others")
        dataset, shown = read_as(reading := unsplit)
    if shown:
        del dataset
        dataset, _ = read_as(replace(reading, **cast(dict[str, Any], shown)))
    if sides and reading != given:
        shown = {"split" if reading.split else "train": sides.name} | shown
    said = tuple(_USED[role].format(quoted(name), option("ignore", name)) for role, name in shown.items())
    # The filter stays the user's own, so that setting the column aside brings its rows back.
    own = [
        replace(each, reading=replace(each.reading, where=given.where), assumed=said)
        for each in (dataset, *_each(dataset))
    ]
    return replace(own[0], alone=tuple(own[1:])) if isinstance(own[0], Targets) else own[0]


def _each(dataset: Dataset) -> tuple[Dataset, ...]:
    return dataset.alone if isinstance(dataset, Targets) else (dataset,)


def _dataset(
    table: Table, needs_labels: bool, types: FeatureTypes | None, reading: Reading
) -> tuple[Dataset, dict[str, str]]:
    """With the further roles that its rows show."""
    named = targets(table.names, reading, label_columns(table))
    readings = [complete_joined(table, each, needs_labels=needs_labels) for each in named]
    if len(readings) == 1:
        reader = _Reader(RoleColumns(table, readings[0], types=types))
        dataset = reader.dataset(needs_labels=needs_labels)
        return dataset, shown_roles(dataset, reader.clues)
    readers = [*map(_Reader, RoleColumns.read_together(table, readings, types))]
    alone = [_target(each, doubted=len(readings) <= _MOST_DOUBTED) for each in readers]
    return Targets.of(alone, reading), shown_roles(alone[0], readers[0].clues)


def _target(reader: "_Reader", *, doubted: bool) -> Dataset:
    """One of several, which a message must tell from the others."""
    try:
        return reader.dataset(doubted=doubted)
    except UnclearColumnsError as error:
        roles = reader.roles
        score, label = roles.table.names[roles.scores[0]], roles.table.names[roles.at["label"]]
        raise UnclearColumnsError(f"{quoted(score)} against {quoted(label)}: {error.message}", error.answers) from error


def _known(counts: Floats) -> Floats:
    """The counts, with NaN for those out of range."""
    return np.where((counts >= 0) & (counts <= _LARGEST["count"]), counts, np.nan)


class _Reader:
    def __init__(self, roles: RoleColumns) -> None:
        self.roles = roles
        self.warnings: list[str] = []
        self.clues: list[Clue] = []

    def dataset(self, *, doubted: bool = True, needs_labels: bool = True) -> Dataset:
        roles, columns = self.roles, self.roles.columns
        filtered = len(columns.kept) - int(np.count_nonzero(columns.kept))
        side, train = self._sides()
        found = Models(roles, doubted=doubted)
        labelled = "label" in roles.at and (needs_labels or bool((columns.kept & ~roles.missing).any()))
        if not labelled:
            roles.missing = roles.unscored.copy()
        roles.lack("score", np.logical_and.reduce([missing_rows(values) for _, values in found.scored]))
        weights, counts = self._amounts("weight"), self._amounts("count")
        groups, subgroups, times = self._groups(), self._subgroups(), self._periods()
        features, skipped = roles.features.take(columns)
        used, waiting, left_out = self._fates({"filtered": filtered, "train": train}, [weights, counts])
        for role, name, naming, key in roles.clues:
            self.clues.append(Clue(role, name, naming, columns.take(key) if used.all() else columns.take(key)[used]))
        whole = None if counts is None else np.nan_to_num(_known(counts)).astype(np.int64)
        # Each model brings its own scores, so none are copied here.
        bare, first = np.empty((len(used), 0)), found.labels[0]
        shared = Predictions(found.scored[0][0], bare, first, weights, whole, groups, subgroups, times, features)

        def each_model(rows: Predictions, mask: Mask) -> Iterator[Predictions]:
            for (model, values), labels in zip(found.scored, found.labels, strict=True):
                scores = model.scores_of(values if len(rows) == len(mask) else values[mask])
                own = rows.labels if labels is first else labels[mask]
                yield replace(rows, model=model, scores=scores, labels=own if mask is used else np.zeros_like(own))

        models, waits = (
            tuple(each_model(*each)) for each in zip(sorted_out(shared, used, waiting), (used, waiting), strict=True)
        )
        models, on_features = roles.features.vetted(models, skipped)
        alone, on_join = unmatched(roles) if labelled else (Unmatched(), [])
        notices = [
            *self._many_dropped(left_out, alone.rows, used, counts),
            *noted("reading", [*found.warnings, *self.warnings]),
            *on_features,
            *noted("join", on_join),
            *noted("spelling", spelling_warnings(roles)),
            *noted("invalid_rows", [_INVALID_FOR_ALL] if len(found.scored) > 1 and "invalid" in left_out else []),
        ]
        return Dataset(
            models,
            roles.table.source,
            roles.reading if labelled else replace(roles.reading, label=None, predicted=None),
            None if side is None else side[used] == CALIBRATION,
            left_out,
            tuple(notices),
            labelled,
            roles.table.names,
            alone,
            waits if waiting.any() else (),
            fates_of(used, waiting),
            self._loss(weights, counts, times) if left_out else Loss(),
        )

    def _fates(self, asked: dict[str, int], amounts: list[Floats | None]) -> tuple[Mask, Mask, dict[str, int]]:
        """The rows that are used, those that wait for a label or a time, and how many are left out for each reason."""
        roles, columns = self.roles, self.roles.columns
        left_out = asked | {"invalid": columns.settle(drop_invalid=roles.reading.drop_invalid)}
        used, scored = columns.kept & ~columns.invalid, columns.kept & ~columns.spoiled & ~roles.unscored
        left_out["missing"] = int(np.count_nonzero(used & roles.missing))
        used &= ~roles.missing
        before = np.count_nonzero(used)
        for each in amounts:
            scored &= each is None or each != 0
        used &= scored
        left_out["weightless"] = int(before - np.count_nonzero(used))
        left_out = {reason: rows for reason, rows in left_out.items() if rows}
        if not used.any():
            reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in left_out.items())
            advice = " Scores of the training rows flatter a model: score rows that it has not seen."
            kept = {"split": None, "ignore": (*roles.reading.ignore, roles.reading.split)}
            raise UnclearColumnsError(
                f"No row of {roles.table.source.name} is left to use ({reasons}).{advice * ('train' in left_out)}",
                [Answer("If the model was not in fact trained on these rows", kept)] * ("train" in left_out),
            )
        return used, scored & ~used, left_out

    def _loss(self, weights: Floats | None, counts: Floats | None, times: Levels | None) -> Loss:
        columns, counts = self.roles.columns, None if counts is None else _known(counts)
        lost = columns.kept & (self.roles.unscored | columns.invalid)
        if not (lost.any() or columns.ragged):
            return Loss()
        loss = count_loss(lost, columns.kept, counts, times)
        lines = Loss(int(lost.sum()) + columns.ragged, int(columns.kept.sum()) + columns.ragged)
        if weights is None:
            return replace(loss, lines=lines)
        known = columns.kept & (weights >= 0) & (weights <= _LARGEST["weight"])
        mass = np.where(known, weights, 0) * (1 if counts is None else np.nan_to_num(counts, nan=1.0))
        return replace(loss, lines=lines, share_of_weight=float(mass[lost].sum() / max(mass.sum(), 1e-300)))

    def _many_dropped(
        self, left_out: dict[str, int], no_partner: int, usable: Mask, counts: Floats | None
    ) -> list[Notice]:
        """By copies, or else by lines. Rows of weight 0 are no loss: the user says that they stand for nothing.

        `no_partner` of the missing rows are so because their key is not among the labels.
        """
        columns = self.roles.columns
        lost_to = {
            "unmatched keys": no_partner,
            "missing values": left_out.get("missing", 0) - no_partner,
            "invalid values": left_out.get("invalid", 0),
        }
        lines, reasons = sum(lost_to.values()), [reason for reason, rows in lost_to.items() if rows]
        by_lines = many_dropped(Loss(lines, lines + int(np.count_nonzero(usable))), reasons)
        if counts is None or not lines:
            return by_lines
        lost = columns.kept & (columns.invalid | self.roles.missing)
        return many_dropped(count_loss(lost, lost | usable, _known(counts)), reasons) or by_lines

    def _sides(self) -> tuple[Ints | None, int]:
        if "split" not in self.roles.at:
            return None, 0
        levels = self.roles.levels("split")
        codes = [side_of(name) for name in levels.names]
        side = self.roles.recode(levels, "split", codes, "is not test, train or calibration (also cal, val, valid)")
        train = self.roles.columns.kept & (side == TRAIN)
        self.roles.columns.kept &= ~train
        return side, int(np.count_nonzero(train))

    def _amounts(self, role: str) -> Floats | None:
        if role not in self.roles.at:
            return None
        values: Floats = self.roles.columns.take(self.roles.keys[role])
        self.roles.lack(role, np.isnan(values))
        bad = (values < 0) | (values > _LARGEST[role])
        rule = "a number, 0 or more"
        if role == "count":
            bad |= np.floor(values) < values
            rule = f"a whole number from 0 to 1e13 (for shares, use {option('weight')})"
        self.roles.columns.reject(bad, self.roles.at[role], f"is not {rule}")
        return values

    def _groups(self) -> Ints | None:
        if "group" not in self.roles.at:
            return None
        hashes: Ints = self.roles.columns.take(self.roles.keys["group"])
        self.roles.lack("group", hashes == 0)
        return hashes

    def _subgroups(self) -> Levels | None:
        if "by" not in self.roles.at:
            return None
        # NA may be North America, so only an empty cell is missing here, and its rows are a subgroup too.
        levels = self.roles.columns.levels(self.roles.keys["by"], spell=name_of, missing=lambda text: not text.strip())
        codes = np.where(levels.codes < 0, len(levels.names), levels.codes)
        return Levels(levels.column, (*levels.names, EMPTY), codes)

    def _periods(self) -> Levels | None:
        if "time" not in self.roles.at:
            return None
        profile, key = self.roles.columns.profile(self.roles.at["time"]), self.roles.keys["time"]
        if self.roles.columns.has_levels(key):
            levels = self.roles.levels("time", name_of)
            if not profile.numeric:
                return periods.from_names(levels)
            values = np.array([*map(to_number, levels.names), np.nan])
            if np.isfinite(values[:-1]).all() and periods.are_numerals(levels.names):
                ordered, doubt = periods.from_numerals(levels)
                self.warnings += filter(None, [doubt])
                return ordered
            times = values[levels.codes]
        else:
            times = self.roles.columns.take(key)
        self.roles.lack("time", np.isnan(times))
        self.roles.columns.reject(
            np.isinf(times), profile.index, "is not a time like the others in its column", spoils=False
        )
        times = np.where(self.roles.columns.kept, times, np.nan)
        return (periods.from_numbers if profile.numeric else periods.from_seconds)(profile.name, times)
