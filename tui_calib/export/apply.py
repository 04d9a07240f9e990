"""`apply`: a table's rows with their calibrated probabilities, a batch at a time."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tui_calib.calibrators.actions import DECISION
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.features import Features
from tui_calib.data.scales import absent_choices, missing_rows
from tui_calib.errors import Answer, CalibrationError, InvalidRowsError
from tui_calib.export.csv_lines import CsvLines, csv_cell, joined, own_cells
from tui_calib.export.misfit import Misfit
from tui_calib.files import atomic
from tui_calib.mention import option
from tui_calib.numerics import Floats
from tui_calib.reading.nested.names import check_whole_list
from tui_calib.reading.query.arrow import floats, texts
from tui_calib.reading.query.table import Table
from tui_calib.reading.segments.features import FeatureBatches
from tui_calib.text import plural, printable, quoted, shorten

_BATCH_BYTES = 4_000_000
"""About this much output at a time keeps memory flat, and makes slight the millisecond that starting a batch takes."""
_ADDED_CELL_BYTES = 20
_OFF_SCALE_SHARE = 0.25
"""With more of the scores out of range, the scale is wrong and not a few rows, so dropping them is not offered."""


class Scoring:
    """Making one checks every row, so that a bad one stops the run before anything is written."""

    def __init__(
        self,
        calibrator: Calibrator,
        table: Table,
        columns: list[int],
        name: str,
        *,
        drop_invalid: bool,
        force: bool,
        progress: Callable[[str], object],
    ) -> None:
        self._calibrator, self._table, self._columns, self._progress = calibrator, table, columns, progress
        model = calibrator.model
        self._scale = model.scale
        if not (model.top_label or model.against_rest):
            check_whole_list([table.names[column] for column in columns], len(model.classes), table.names)
        self._added = model.output_names(name)
        self._added += [f"{name}_set"] if calibrator.sets else []
        self._types = ["float64"] * len(model.output_names(name)) + (["string"] if calibrator.sets else [])
        own, renamed = {each.lower() for each in [*table.names, *self._added]}, []
        for action in calibrator.actions:
            self._added.append(f"{name}_{action.name}" if action.name in own else action.name)
            self._types.append("int32" if action.name == DECISION else "string")
            if action.name in own:
                renamed.append(f"The name {quoted(action.name)} is taken, so that column is {quoted(self._added[-1])}.")
        for taken in set(self._added) & set(table.names):
            raise CalibrationError(
                f"{table.source.name} already has a column {quoted(taken)}. Give another with {option('name')}."
            )
        self._numbers = [table.number(column, percent=model.scale.in_percent) for column in columns]
        self._features = FeatureBatches(table, calibrator.rule_columns)
        self.rows = table.count_whole_rows()
        self.warnings = self._check(drop_invalid=drop_invalid, force=force) + renamed

    @cached_property
    def _batch_rows(self) -> int:
        """Going by the length of the first rows."""
        head = self._table.head
        own_bytes = sum(len(cell or "") + 1 for column in head for cell in column) // max(len(head[0]), 1)
        return max(_BATCH_BYTES // (own_bytes + _ADDED_CELL_BYTES * len(self._added)), 1)

    def _batches(self, others: list[str], doing: str) -> Iterator[tuple[Floats, Features, list[Any]]]:
        """The scores, the columns that rules test, and `others` in Arrow's form: one query, so that rows stay whole."""
        width, done = len(self._numbers), 0
        inputs = self._numbers + self._features.expressions
        for batch in self._table.batches(inputs + others, self._batch_rows):
            # None for the first batch, which `| head` may be printing on the same line.
            self._progress(f"{doing} rows, {done / self.rows:.0%}" if done else "")
            columns = batch.columns
            scores = np.column_stack([*map(floats, columns[:width])]) if width > 1 else floats(columns[0])
            done += len(scores)
            if absent_choices(scores).any():
                self._calibrator.refuse_absent()
            features = self._features.features(columns[width : len(inputs)])
            yield self._scale.with_absent_filled(scores), features, columns[len(inputs) :]

    def _check(self, *, drop_invalid: bool, force: bool) -> list[str]:
        """One pass over the scores, which raises or gives the warnings."""
        calibrator, (ragged, first) = self._calibrator, self._table.ragged_rows()
        seen = invalid = missing = off_scale = unreadable = 0
        feature_fault, fit = None, Misfit(calibrator)
        for scores, features, _ in self._batches([], "Checking"):
            bad, gaps = self._scale.invalid_rows(scores), missing_rows(scores)
            if bad.any() and not (first or invalid):
                row = int(np.argmax(bad))
                fault = seen + row, np.atleast_1d(scores[row])
            if (no_number := self._features.invalid(features, len(scores)) & ~bad & ~gaps).any():
                feature_fault = feature_fault or (features, int(no_number.argmax()), seen)
                unreadable += int(no_number.sum())
            good = scores[~bad & ~gaps]
            if calibrator.takes_absent:
                # An absent choice is no score, and so is never outside those that were fitted.
                good = np.where(good > self._scale.impossible, good, good.max(axis=1, keepdims=True))
            fit.add(good, features)
            off_scale += int(np.count_nonzero(np.isfinite(scores[bad]).reshape(-1, len(self._columns)).all(axis=1)))
            seen, invalid, missing = seen + len(scores), invalid + int(bad.sum()), missing + int((gaps & ~bad).sum())
        if invalid and not first:
            first = self._fault(*fault)
        if feature_fault and not first:
            first = self._features.fault(*feature_fault)
        if off_scale > max(_OFF_SCALE_SHARE * (seen - missing), 1):
            raise CalibrationError(
                f"{first} These look like logits or another scale, and the calibrator was fitted on the kind "
                f"`{calibrator.kind}`. Give it scores of that kind, or fit it on these."
            )
        if (invalid or ragged or unreadable) and not drop_invalid:
            raise InvalidRowsError(first, invalid + ragged + unreadable)
        if (faults := fit.faults()) and not force:
            raise CalibrationError(" ".join(faults), [Answer("To apply it all the same", {"force": True})])
        warnings = faults or fit.warnings
        if isinstance(where := calibrator.origin.get("where"), str):
            warnings.append(
                f"The calibrator was fitted only on rows where {shorten(where, 200)}. It may not hold for others."
            )
        fates = {"with no score": missing, "with an invalid score": invalid, "with an invalid number": unreadable}
        for fate, count in fates.items():
            warnings.append(f"{plural(count, 'row')} {fate}: {quoted(self._added[0])} is empty there." if count else "")
        warnings.append(f"{plural(ragged, 'row')} with the wrong number of cells left out." if ragged else "")
        return list(filter(None, warnings))

    def _fault(self, row: int, scores: Floats) -> str:
        place = self._table.place(row, self._columns[self._scale.faulty_column(scores)])
        return f"{place} {self._scale.fault(scores)}."

    def _sets(self, scores: Floats) -> NDArray[np.object_]:
        """Each row's prediction set as a JSON list, or None where it has no score."""
        classes = np.array(self._calibrator.classes)
        patterns, pattern = np.unique(self._calibrator.predict_sets(scores), axis=0, return_inverse=True)
        texts = [json.dumps(classes[each].tolist(), ensure_ascii=False) for each in patterns]
        return np.array([*texts, None], dtype=object)[np.where(missing_rows(scores), -1, pattern.ravel())]

    def _results(self, own: list[str]) -> Iterator[tuple[list[Any], Floats, list[NDArray[np.object_]]]]:
        """For each batch: the columns that `own` selects, (n, K) probabilities, and any sets, decisions and grades."""
        calibrator = self._calibrator
        for scores, features, cells in self._batches(own, "Writing"):
            scores[self._scale.invalid_rows(scores) | self._features.invalid(features, len(scores))] = np.nan
            probabilities = calibrator.with_rules(calibrator.overall(scores), features)
            named = [self._sets(scores)] if calibrator.sets else []
            named += calibrator.action_columns(probabilities).values()
            yield cells, probabilities.reshape(len(scores), -1), named

    def _check_written(self, rows: int) -> None:
        source = self._table.source
        if source.changed_while_read():
            raise CalibrationError(
                f"{source.name} changed while it was being read. Run this again, or pipe the file to -."
            )
        if rows != self.rows:
            raise CalibrationError(
                f"{source.name} has {plural(self.rows, 'row')}, but {rows:,} could be written, so the output does not "
                "hold. Save the file again, as CSV in UTF-8 or as Parquet."
            )

    def write_csv(self, stream: IO[str]) -> None:
        table, added, terminal, written = self._table, CsvLines(), stream.isatty(), 0
        table.require_exact_cells()
        header = [*table.header, *self._added]
        stream.write(",".join(csv_cell(printable(name) if terminal else name) for name in header) + "\n")
        for (own,), probabilities, named in self._results([own_cells(table)]):
            lines = joined([texts(own), added.numbers(probabilities), *map(added.names, named)])
            stream.write("".join(f"{printable(line[:-1])}\n" for line in lines) if terminal else lines.whole())
            written += len(lines.lengths)
        self._check_written(written)

    def _write_parquet(self, path: Path) -> None:
        from tui_calib.export.parquet_rows import write_parquet

        def batches(own: list[str]) -> Iterator[tuple[list[Any], list[NDArray[Any]]]]:
            return ((cells, [*probabilities.T, *named]) for cells, probabilities, named in self._results(own))

        self._check_written(write_parquet(path, self._table, dict(zip(self._added, self._types, strict=True)), batches))

    def write(self, path: Path) -> None:
        with atomic(path) as draft:
            if path.suffix.lower() == ".parquet":
                self._write_parquet(draft)
            else:
                with draft.open("w", encoding="utf-8", newline="") as stream:
                    self.write_csv(stream)
