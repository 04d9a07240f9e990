"""Which row of the labels belongs to each row of the scores: by a key, or by position."""

import math
from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np

from tui_calib.data.names import folded, words
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Ints
from tui_calib.reading.combined.wrapper import ragged_in
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.delimited import Delimited
from tui_calib.reading.guessing import hints
from tui_calib.reading.query.cells import missing_sql, to_number
from tui_calib.text import listing, plural, quoted


def _loosely(key: str) -> str:
    """SQL for a key without what reading it as a number, or changing its case, would lose."""
    return rf"regexp_replace(ltrim(lower({key}), '0'), '\.0*$', '')"


def _key_sql(text: str) -> str:
    """NULL, which matches nothing, for a missing key. Python writes one as None, and pandas a missing time as NaT."""
    return f"CASE WHEN NOT ({missing_sql(text)} OR trim({text}) IN ('None', 'NaT')) THEN trim({text}) END"


class Partners:
    """In SQL the scores are `s` and the labels `l`. Each has `n`, its row's position from 0, and `key`.

    `of_rows` is each score row's position among the labels, or -1. `labels` is how many of those there are.
    `near_miss` is a sentence on two keys that differ only in their spelling, if some row is unmatched for that.
    """

    def __init__(self, whole: Adapter, at: int, on: str | None, files: Sequence[str]) -> None:
        """The scores are the first table of `whole`, and the labels its table `at`. `files` name all its tables."""
        self._whole, self.on = whole, on
        self._tables, self.names = (whole.inner[0], whole.inner[at]), (files[0], files[at])
        self.keys = [] if on is None else [_key(self._tables[side], on, self.names[side]) for side in (0, 1)]
        self.near_miss = ""
        if on is None:
            self.of_rows: Ints = np.arange(self._common_length())
            self.labels = len(self.of_rows)
            return
        self._refuse_repeats()
        found = self._run("SELECT coalesce(l.n, -1) AS n FROM {joined} ORDER BY s.n").fetchnumpy()
        self.of_rows = np.asarray(found["n"], dtype=np.int64)
        self.labels = self.rows("SELECT count(*) FROM {l}")[0][0]
        if (self.of_rows < 0).any():
            self.near_miss = self._near_miss()

    def side(self, at: int, alias: str = "") -> str:
        key = _key_sql(f"__{self.keys[at]}::VARCHAR") if self.keys else "n"
        numbered = f"SELECT *, row_number() OVER () - 1 AS n FROM {self._tables[at].scan}"
        return f"(SELECT *, {key} AS key FROM ({numbered})) AS {alias or 'sl'[at]}"

    @property
    def joined(self) -> str:
        """Every row of the scores beside its partner, in no order."""
        return f"{self.side(0)} LEFT JOIN {self.side(1)} ON s.key = l.key"

    def _run(self, query: str) -> duckdb.DuckDBPyConnection:
        return self._whole.query(
            lambda database: database.execute(query.format(s=self.side(0), l=self.side(1), joined=self.joined))
        )

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """The result of a query in which {s}, {l} and {joined} stand for those tables."""
        return self._run(query).fetchall()

    def where(self, side: int, row: int) -> str:
        return self._tables[side].locate(row, self.keys[side] if self.keys else 0)[0]

    def _refuse_repeats(self) -> None:
        repeats = "SELECT key, min(n), max(n) FROM {l} WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1"
        for key, first, last in self.rows(f"{repeats} ORDER BY 2 LIMIT 1"):
            raise CalibrationError(
                f"The key {quoted(key)} is repeated: {self.where(1, first)} and "
                f"{self.where(1, last)}. Keep one row for each {quoted(self.on or '')}."
            )

    def _near_miss(self) -> str:
        alone = "(FROM {s} ANTI JOIN {l} USING (key)) a, (FROM {l} ANTI JOIN {s} USING (key)) b"
        alike = f"{_loosely('a.key')} = {_loosely('b.key')}"
        for ours, theirs in self.rows(f"SELECT a.key, b.key FROM {alone} WHERE {alike} ORDER BY a.n, 2 LIMIT 1"):
            return (
                f"Keys are compared as text, so {quoted(ours)} in {self.names[0]} is not {quoted(theirs)} in "
                f"{self.names[1]}. If they are the same, save them alike."
            )
        return ""

    def _common_length(self) -> int:
        """The rows of the scores, if the labels have as many. Blank rows at the end of either do not count."""
        lengths, filled = [], []
        for side, adapter in zip(("{s}", "{l}"), self._tables, strict=True):
            # Only in a table of one column is a blank line a row.
            last = "max(n + 1) FILTER (__0 IS NOT NULL)" if len(adapter.names) == 1 else "count(*)"
            ((length, used),) = self.rows(f"SELECT count(*), coalesce({last}, 0) FROM {side}")
            if ragged := ragged_in([adapter])[1]:
                raise CalibrationError(f"{ragged} Fix that line: without it, rows cannot be paired by position.")
            lengths.append(int(length))
            filled.append(used)
        labels = self._tables[1]
        if isinstance(labels, Delimited) and len(labels.names) == 1 and abs(filled[1] - lengths[0]) == 1:
            self._refuse_doubtful_header(labels.names[0], short=filled[1] < lengths[0])
        if max(filled) > min(lengths):
            longer = int(lengths[1] > lengths[0])
            raise CalibrationError(
                f"{self.names[0]} has {plural(lengths[0], 'row')} and {self.names[1]} has {lengths[1]:,}, so "
                f"{self.where(longer, min(lengths))} has no partner. Rows are paired by position, unless "
                f"{option('on', 'COL')} names a key that both have."
            )
        return lengths[0]

    def _refuse_doubtful_header(self, name: str, *, short: bool) -> None:
        """For labels that are one too few or too many. A blank last line would hide the shift of all."""
        texts = {text for (text,) in self.rows("SELECT DISTINCT trim(__0) FROM {l} WHERE __0 IS NOT NULL")}
        if name == "column1":
            doubtful = not short and all(math.isinf(to_number(text)) for text in texts)
        else:
            doubtful = short and (name in texts or not words(name) & (hints.TRUTH | hints.OUTCOME))
        if doubtful:
            raise CalibrationError(
                f"{self.names[1]} has a label for each row of {self.names[0]} only if its first line is "
                f"{'a label and no header' if short else 'a header and no label'}. If so, begin the file with the "
                "header `label`."
            )


def _key(side: Adapter, on: str, file: str) -> int:
    exact = [at for at, name in enumerate(side.names) if name == on]
    found = exact or [at for at, name in enumerate(side.names) if folded(name) == folded(on)]
    if len(found) != 1:
        has = f"{len(found)} columns named" if found else "no column"
        raise CalibrationError(f"{option('on')}: {file} has {has} {quoted(on)}. Its columns are {listing(side.names)}.")
    return found[0]
