"""From one reading's columns to its dataset: every column in its role, every row used or accounted for."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tui_calib.data.dataset import Dataset, Unmatched, fates_of
from tui_calib.data.drawing import sorted_out
from tui_calib.data.follow_up import FollowUp
from tui_calib.data.losses import Loss, count_loss, many_dropped
from tui_calib.data.names import name_of
from tui_calib.data.predictions import EMPTY, Levels, Predictions
from tui_calib.data.scales import missing_rows
from tui_calib.errors import Answer, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.notice import Notice, noted
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.reading import periods
from tui_calib.reading.guessing.design import Clue
from tui_calib.reading.guessing.sides import CALIBRATION, TRAIN, side_of
from tui_calib.reading.joins import unmatched
from tui_calib.reading.models import Models
from tui_calib.reading.query.cells import to_number
from tui_calib.reading.role_columns import RoleColumns
from tui_calib.reading.segments.others import other_columns
from tui_calib.reading.unlike_parts import spelling_warnings

_LARGEST = {"weight": 1e100, "count": 1e13, "follow_up": 1e100}
"""Squares of such weights still sum in a double, and hundreds of such counts still sum exactly."""
_INVALID_FOR_ALL = "A row that is invalid for one model is left out for all. Open a model alone to keep its rows."


def _known(counts: Floats) -> Floats:
    """The counts, with NaN for those out of range."""
    return np.where((counts >= 0) & (counts <= _LARGEST["count"]), counts, np.nan)


class RowReader:
    """`dataset` may be asked for once. Then `clues` has the columns that may be weights, counts or groups."""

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
        ends = self._amounts("follow_up") if labelled else None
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
            others=other_columns(roles.table, roles.taken, roles.at["label"]) if labelled else None,
            table=roles.table,
            scored_sides=None if side is None else side[used | waiting] == CALIBRATION,
            follow_up=None
            if ends is None or found.censored is None
            else FollowUp(ends, found.censored, roles.reading.horizon or 0)[used],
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
            advice *= "train" in left_out
            advice += "".join(f" The column of {option(role)} is empty." for role in dict.fromkeys(roles.empty))
            kept = {"split": None, "ignore": (*roles.reading.ignore, roles.reading.split)}
            raise UnclearColumnsError(
                f"No row of {roles.table.source.name} is left to use ({reasons}).{advice}",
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
