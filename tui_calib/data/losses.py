"""How much of a table is lost to missing and invalid values. A line counts as its copies, or as one if unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tui_calib.data.predictions import Levels
from tui_calib.notice import Notice
from tui_calib.numerics import Floats, Mask
from tui_calib.text import percent

_MANY = 0.1
"""The usual mark beyond which missing data may bias a result."""


@dataclass(frozen=True)
class Loss:
    """`lost` of `rows`, in all and in each of the `periods`. With weights, the lost ones had `share_of_weight`.

    A line whose count is lost may stand for any number of rows, so the `lines` are counted too.
    """

    lost: int = 0
    rows: int = 0
    periods: dict[str, "Loss"] = field(default_factory=dict)
    share_of_weight: float = 0.0
    lines: "Loss | None" = None

    def exceeds(self, share: float) -> bool:
        return self.lost > share * self.rows


def count_loss(lost: Mask, kept: Mask, counts: Floats | None, periods: Levels | None = None) -> Loss:
    """The `lost` rows among those `kept`. `counts` are NaN where they are unknown."""
    copies = kept * (1.0 if counts is None else np.nan_to_num(counts, nan=1.0))
    each = {}
    if periods:
        # The first bin takes the rows that have no time.
        bins, size = periods.codes.astype(np.int64) + 1, len(periods.names) + 1
        gone, rows = (np.bincount(bins, amounts, size)[1:] for amounts in (copies * lost, copies))
        each = {name: Loss(int(gone[at]), int(rows[at])) for at, name in enumerate(periods.names)}
    return Loss(int(copies[lost].sum()), int(copies.sum()), each)


def many_dropped(loss: Loss, reasons: Sequence[str]) -> list[Notice]:
    if not loss.exceeds(_MANY):
        return []
    text = f"{percent(loss.lost / loss.rows)} of the rows ({loss.lost:,}) are dropped for {' or '.join(reasons)}."
    return [Notice("dropped_rows", f"{text} If they differ from the others, these results do not hold for them.")]
