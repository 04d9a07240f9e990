"""The rows that a run works on, with what is known of where they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tui_calib.data.predictions import Predictions
from tui_calib.data.source import Source
from tui_calib.numerics import Mask
from tui_calib.options.reading import Reading

DROPPED = ("missing", "invalid", "weightless")
"""The reasons in `left_out` that count as dropped. The others, `filtered` and `train`, were asked for."""


@dataclass(frozen=True)
class Unmatched:
    """Where labels come from another table: the `rows` that found no label, and the `labels` that found no row."""

    rows: int = 0
    labels: int = 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """Models that share their rows. Where there are several, one that lacks a row's score has NaN there.

    `reading` has its guesses filled in. `calibration` marks the calibration rows of the file's own split.
    Without `labelled`, every label is 0 and means nothing. `columns` are all that the table has.
    A row that is `unmatched` lacks its label like any other, so `left_out` counts it as missing.
    """

    models: tuple[Predictions, ...]
    source: Source | None = None
    reading: Reading = field(default_factory=Reading)
    calibration: Mask | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    labelled: bool = True
    columns: tuple[str, ...] = ()
    unmatched: Unmatched = Unmatched()

    @property
    def rows(self) -> int:
        return self.models[0].rows

    @property
    def dropped(self) -> int:
        return sum(self.left_out.get(reason, 0) for reason in DROPPED)

    @property
    def reasons(self) -> dict[str, int]:
        """`left_out` as the user sees it: with every reason, and with unmatched rows apart from the missing."""
        found = {reason: self.left_out.get(reason, 0) for reason in (*DROPPED, "filtered", "train")}
        if self.reading.labels or self.reading.test_labels:
            found["missing"] -= self.unmatched.rows
            found |= {"unmatched": self.unmatched.rows, "unmatched_labels": self.unmatched.labels}
        return found
