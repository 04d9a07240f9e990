"""What acting on some of the test rows comes to: the confusion counts, their rates, and the rates' intervals."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np

from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.analyses.analysis import Json
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.measures.uncertainty.rates import rate_intervals
from tui_calib.numerics import Mask

RATES = ("share", "precision", "recall")


@dataclass(frozen=True)
class Counts:
    """Weighted rows are scaled to their number. For answering or abstaining, the event is a right answer."""

    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @classmethod
    def of(cls, events: Predictions, acts: Mask) -> "Counts":
        cells = np.bincount(2 * acts + events.labels, events.mass, 4)
        return cls(*(cells[::-1] * (events.rows / cells.sum())).tolist())

    @classmethod
    def at(cls, cuts: Cuts, cut: int, rows: int) -> "Counts":
        pos, neg = cuts.pos, cuts.neg
        sums = pos[cut], neg[cut], pos[-1] - pos[cut], neg[-1] - neg[cut]
        return cls(*(float(each) * (rows / cuts.total) for each in sums))

    @property
    def acted(self) -> float:
        return self.true_positives + self.false_positives

    @property
    def rows(self) -> float:
        return self.acted + self.false_negatives + self.true_negatives

    @property
    def rates(self) -> dict[str, float | None]:
        hits, events = self.true_positives, self.true_positives + self.false_negatives
        return {
            "share": self.acted / self.rows,
            "precision": hits / self.acted if self.acted else None,
            "recall": hits / events if events else None,
        }

    def cost(self, cost_fp: float, cost_fn: float) -> float:
        """Per case."""
        return (cost_fp * self.false_positives + cost_fn * self.false_negatives) / self.rows

    def net_benefit(self, threshold: float) -> float:
        """(TP - FP t / (1 - t)) / n."""
        harm = self.false_positives and self.false_positives * threshold / (1 - threshold)
        return (self.true_positives - harm) / self.rows


def counts_document(counts: Counts | None) -> Json:
    """The rates and the counts, all null where there are none."""
    return counts.rates | asdict(counts) if counts else dict.fromkeys([*RATES, *(each.name for each in fields(Counts))])


def unknown_rates(acts: Mask) -> dict[str, None]:
    """Those that would rest on rows in a range of scores without labels, given which of them are acted on."""
    return dict.fromkeys(["recall", *["precision"] * bool(acts.any())])


def rate_interval(events: Predictions, among: Mask, counted: Mask, miss: float | None = None) -> Interval | None:
    """Of the share that is `counted` `among` some rows, on their effective number. `miss` is as in `rate_intervals`."""
    if not among.any():
        return None
    cells = Tally.of(events.binary(among.astype(np.float64), counted))
    residuals = among * (counted - cells.pos[-1] / cells.mass[-1])
    # Where all rows agree, the residuals say nothing of the groups, and each group counts as one row.
    effect = events.design.effect(residuals if residuals.any() else among.astype(np.float64), miss)
    low, high = rate_intervals(replace(cells, effect=effect), miss)
    return float(low[-1]), float(high[-1])


def intervals_of(events: Predictions, acts: Mask, miss: float | None = None) -> dict[str, Interval | None]:
    """For each of `Counts.rates`."""
    happened = events.labels == 1
    return {
        "share": rate_interval(events, np.ones_like(acts), acts, miss),
        "precision": rate_interval(events, acts, happened, miss),
        "recall": rate_interval(events, happened, acts, miss),
    }
