"""From a table to a dataset: every column in its role, every row used or accounted for."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.data import periods, roles
from tui_calib.data.arrays import missing_rows, to_scores
from tui_calib.data.cells import folded, spelling
from tui_calib.data.columns import Columns
from tui_calib.data.dataset import Dataset
from tui_calib.data.kinds import guess_class_kind, guess_kind
from tui_calib.data.labels import binary_classes, class_index, name_classes
from tui_calib.data.predictions import Levels, Model, Predictions
from tui_calib.data.scores import check_scores
from tui_calib.data.table import Table
from tui_calib.errors import CalibrationError, UnclearColumnsError
from tui_calib.numerics import Floats, Ints, Mask, look_up
from tui_calib.options import Reading
from tui_calib.text import listing, quoted

MAX_CLASSES = 2000
_SIDES = {"test": 0, "train": 2, "training": 2} | dict.fromkeys(("calibration", "cal", "val", "valid", "validation"), 1)
_KIND_HINT = " (for other scales, add --kind logit or --kind score)"

Scored = tuple[Model, Floats]


def read(table: Table, reading: Reading, *, labelled: bool = True) -> Dataset:
    if reading.classes and (reading.score or reading.predicted):
        raise CalibrationError("--classes names the columns of one model, so it cannot go with --score or --predicted.")
    if not len(table.head[0]) and not table.ragged_rows()[0]:
        raise CalibrationError(f"{table.source.name} has a header but no rows.")
    return _Reader(table, roles.complete(table, reading) if labelled else reading).dataset()


class _Reader:
    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.columns = columns = Columns(table, reading.where)
        self.warnings: list[str] = []
        self.classes = roles.class_columns(table, reading.classes)
        self.scores = [index for index, _ in self.classes] or [table.find(name, "--score") for name in reading.score]
        self.at = {
            role: table.find(name, f"--{role}") for role in roles.SINGLE if (name := getattr(reading, role)) is not None
        }
        used = Counter([*self.scores, *(self.at[role] for role in ("label", "predicted") if role in self.at)])
        if (repeated := used.most_common(1)[0])[1] > 1:
            raise UnclearColumnsError(f"{quoted(table.names[repeated[0]])} is named twice among the scores and labels.")
        self.score_keys = [columns.want_numbers(index, percent=reading.kind == "percent") for index in self.scores]
        self.keys = {role: self._want(role, column) for role, column in self.at.items()}
        columns.read()
        self.missing: Mask = np.zeros(len(columns.kept), np.bool_)

    def _want(self, role: str, column: int) -> int:
        columns, profile = self.columns, self.columns.profile(column)
        if role in ("weight", "count") or (role == "time" and profile.numeric):
            return columns.want_numbers(column)
        if role == "time" and profile.dates:
            return columns.want_seconds(column)
        return columns.want_identities(column) if role == "group" else columns.want_levels(column)

    def dataset(self) -> Dataset:
        columns = self.columns
        filtered = len(columns.kept) - int(np.count_nonzero(columns.kept))
        side, train = self._sides()
        scored, labels = self._multiclass() if self.classes else self._binary()
        self.missing |= np.logical_and.reduce([missing_rows(values) for _, values in scored])
        weights, counts = self._amounts("weight"), self._amounts("count")
        groups, subgroups, times = self._groups(), self._subgroups(), self._periods()
        left_out = {"filtered": filtered, "train": train}
        left_out["invalid"] = columns.settle(drop_invalid=self.reading.drop_invalid)
        usable = columns.kept & ~columns.invalid
        empty = [amounts == 0 for amounts in (weights, counts) if amounts is not None]
        for reason, masks in (("missing", [self.missing]), ("weightless", empty)):
            before = np.count_nonzero(usable)
            for mask in masks:
                usable &= ~mask
            left_out[reason] = int(before - np.count_nonzero(usable))
        left_out = {reason: rows for reason, rows in left_out.items() if rows}
        if not usable.any():
            reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in left_out.items())
            raise UnclearColumnsError(f"No row of {self.table.source.name} is left to use ({reasons}).")

        def keep(values: NDArray[Any]) -> NDArray[Any]:
            return values[usable] if left_out else values

        shared = Predictions(
            scored[0][0],
            np.empty(0),
            keep(labels),
            None if weights is None else keep(weights),
            None if counts is None else keep(counts).astype(np.int64),
            None if groups is None else _dense(keep(groups)),
            subgroups and replace(subgroups, codes=keep(subgroups.codes)),
            times and replace(times, codes=keep(times.codes)),
        )
        models = tuple(replace(shared, model=model, scores=to_scores(model, keep(values))) for model, values in scored)
        calibration = None if side is None else keep(side) == 1
        warnings = (*self.warnings, *self._unused_columns())
        source, labelled = self.table.source, "label" in self.at
        return Dataset(models, source, self.reading, calibration, left_out, warnings, labelled, self.table.names)

    def _levels(self, role: str) -> Levels:
        levels = self.columns.levels(self.keys[role])
        self.missing |= levels.codes < 0
        return levels

    def _recode(self, levels: Levels, role: str, codes: list[int | None], fault: str) -> Ints:
        """Each row's code. A value that has none makes its rows invalid."""
        table = np.array([-1 if code is None else code for code in codes] + [0])
        recoded = look_up(table.astype(np.int8) if table.max() < 127 else table.astype(np.int16), levels.codes)
        if None in codes:
            self.columns.reject(recoded < 0, self.at[role], fault)
        return recoded

    def _sides(self) -> tuple[Ints | None, int]:
        if "split" not in self.at:
            return None, 0
        levels = self._levels("split")
        codes = [_SIDES.get(folded(name)) for name in levels.names]
        side = self._recode(levels, "split", codes, "is not test, train or calibration (also cal, val, valid)")
        train = self.columns.kept & (side == 2)
        self.columns.kept &= ~train
        return side, int(np.count_nonzero(train))

    def _label_rows(self, levels: Levels) -> Counter[str]:
        codes = levels.codes if self.columns.kept.all() else levels.codes[self.columns.kept]
        few = len(levels.names) <= 4
        rows = [np.count_nonzero(codes == at) for at in range(4)] if few else np.bincount(codes + 1)[1:]
        return Counter({name: int(count) for name, count in zip(levels.names, rows, strict=False) if count})

    def _binary(self) -> tuple[list[Scored], Ints]:
        names = [self.table.names[index] for index in self.scores]
        classes, labels = self._top_label() if "predicted" in self.at else self._two_labels(names)
        scored = []
        for name, index, key in zip(names, self.scores, self.score_keys, strict=True):
            values, kind = self.columns.take(key), self.reading.kind
            if kind is None and any("%" in cell for cell in self.table.head[index] if cell):
                kind = "probability"
            elif kind is None:
                kind, warning = guess_kind(name, values if self.columns.kept.all() else values[self.columns.kept])
                self.warnings += [warning] if warning else []
            check_scores(self.columns, [index], values, kind, "" if self.reading.kind else _KIND_HINT)
            scored.append((Model(name, kind, (name,), classes, "predicted" in self.at), values))
        return scored, labels

    def _no_labels(self) -> Ints:
        return np.zeros(len(self.missing), np.int8)

    def _two_labels(self, scores: list[str]) -> tuple[tuple[str, str], Ints]:
        levels = self._levels("label") if "label" in self.at else None
        if levels is None or not (rows := self._label_rows(levels)):
            return ("0", "1"), self._no_labels()
        classes = binary_classes(levels.column, rows, self.reading.positive, scores)
        fault = f"is neither {quoted(classes[0])} nor {quoted(classes[1])}"
        return classes, self._recode(levels, "label", class_index(classes, levels.names), fault)

    def _top_label(self) -> tuple[tuple[str, str], Ints]:
        if self.reading.positive is not None:
            raise CalibrationError("--positive does not apply with --predicted: the event is a right prediction.")
        truth, predicted = self._levels("label"), self._levels("predicted")
        codes = class_index(truth.names, predicted.names)
        if truth.names and not set(codes) - {None}:
            raise UnclearColumnsError(
                f"{quoted(predicted.column)} ({listing(predicted.names, 3)}) shares no value with "
                f"{quoted(truth.column)} ({listing(truth.names, 3)}). Spell the classes alike in both."
            )
        recoded = np.array([-1 if code is None else code for code in codes] + [-1])[predicted.codes]
        return ("wrong", "right"), (recoded == truth.codes).view(np.int8)

    def _multiclass(self) -> tuple[list[Scored], Ints]:
        if not 2 <= len(self.scores) <= MAX_CLASSES:
            raise UnclearColumnsError(f"--classes takes 2 to {MAX_CLASSES:,} columns; got {len(self.scores):,}.")
        if self.reading.kind == "score":
            raise CalibrationError("--kind score is for one column. Class columns hold probabilities or logits.")
        names = [self.table.names[index] for index in self.scores]
        levels = self._levels("label") if "label" in self.at else None
        classes = self._class_labels(names, list(self._label_rows(levels)) if levels else [])
        values = self.columns.matrix(self.score_keys)
        kind = self.reading.kind or guess_class_kind(values)
        check_scores(
            self.columns, self.scores, values, kind, "" if self.reading.kind else " (logits need --kind logit)"
        )
        if self._first_is_positive(classes):
            names, classes, values = names[::-1], classes[::-1], values[:, ::-1]
        labels = self._no_labels()
        if levels:
            fault = f"has no score column; the classes are {listing(classes, 8)} (match them with --classes COL=LABEL)"
            labels = self._recode(levels, "label", class_index(classes, levels.names), fault)
        if len(names) == 2 and kind != "logit":
            return [(Model(names[1], kind, (names[1],), tuple(classes)), values[:, 1].copy())], labels
        title = ",".join(names) if len(names) <= 4 else f"{names[0]}..{names[-1]}"
        return [(Model(title, kind, tuple(names), tuple(classes)), values)], labels

    def _class_labels(self, names: list[str], labels: list[str]) -> list[str]:
        given = [label for _, label in self.classes]
        classes = [
            name if label is None else spelling(label)
            for name, label in zip(name_classes(names, labels), given, strict=True)
        ]
        positions = [str(at) for at in range(len(names))]
        unmatched = not any(given) and not set(class_index(classes, labels)) - {None}
        if unmatched and "0" in labels and set(labels) <= set(positions):
            self.warnings.append(f"The labels are taken as positions in --classes: 0 is {quoted(names[0])}, and so on.")
            return positions
        if len(set(classes)) < len(classes):
            raise UnclearColumnsError("Two class columns stand for the same label. Write each as --classes COL=LABEL.")
        return classes

    def _first_is_positive(self, classes: list[str]) -> bool:
        positive = self.reading.positive
        if positive is None:
            return False
        (index,) = class_index(classes, [positive])
        if len(classes) > 2 or index is None:
            raise UnclearColumnsError(f"--positive picks one of two classes; these are {listing(classes, 8)}.")
        return index == 0

    def _amounts(self, role: str) -> Floats | None:
        if role not in self.at:
            return None
        values: Floats = self.columns.take(self.keys[role])
        self.missing |= np.isnan(values)
        bad = (values < 0) | (values > (1e100 if role == "weight" else 1e13))
        if role == "count":
            bad |= np.floor(values) < values
        rule = "a whole number from 0 to 1e13 (for shares, use --weight)" if role == "count" else "a number, 0 or more"
        self.columns.reject(bad, self.at[role], f"is not {rule}")
        return values

    def _groups(self) -> Ints | None:
        if "group" not in self.at:
            return None
        hashes: Ints = self.columns.take(self.keys["group"])
        self.missing |= hashes == 0
        return hashes

    def _subgroups(self) -> Levels | None:
        if "by" not in self.at:
            return None
        # NA may be North America, so only an empty cell is missing here, and its rows are a subgroup too.
        levels = self.columns.levels(self.keys["by"], missing=lambda text: not text.strip())
        codes = np.where(levels.codes < 0, len(levels.names), levels.codes)
        return Levels(levels.column, (*levels.names, "(empty)"), codes)

    def _periods(self) -> Levels | None:
        if "time" not in self.at:
            return None
        profile = self.columns.profile(self.at["time"])
        if not (profile.numeric or profile.dates):
            return periods.from_names(self._levels("time"))
        times = self.columns.take(self.keys["time"])
        self.missing |= np.isnan(times)
        self.columns.reject(np.isinf(times), profile.index, "is not a time like the others in its column")
        times = np.where(self.columns.kept, times, np.nan)
        return (periods.from_numbers if profile.numeric else periods.from_seconds)(profile.name, times)

    def _unused_columns(self) -> list[str]:
        """Columns whose names say that leaving them out changes the result."""
        flags = {"split": "split", "weight": "weight", "sample_weight": "weight", "count": "count"}
        return [
            f"The column {quoted(name)} is not used. To use it, add --{flags[folded(name)]} {quoted(name)}."
            for index, name in enumerate(self.table.names)
            if folded(name) in flags and flags[folded(name)] not in self.at and index not in self.at.values()
        ]


def _dense(hashes: Ints) -> Ints:
    """Codes in order of first appearance, so that the split does not depend on the hash function."""
    _, first, codes = np.unique(hashes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]
