"""The bootstrap of binary rows, for methods that share no order: out-of-fold, per-segment or other models' ones."""

from dataclasses import dataclass

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.data.replicates import REPLICATES, Replicates
from tui_calib.data.tally import Tally
from tui_calib.measures.uncertainty import bootstrap
from tui_calib.measures.uncertainty.bootstrap import CellReplicates
from tui_calib.numerics import Floats, Ints


@dataclass(frozen=True, eq=False)
class UnsortedReplicates:
    """The same bootstrap as `CellReplicates`, but with weights that belong to rows, so any two methods are paired.

    The last three arrays are indexed by outcome, then by replicate. The prior's row of that outcome has
    `prior_weight`, and the probabilities of row `prior_row`. `scale` is the allowance for a stratified split.
    """

    labels: Ints
    rows: Replicates
    widening: float
    prior_row: Ints
    prior_weight: Floats
    scale: Floats

    @classmethod
    def of(cls, rows: Predictions, tally: Tally, rng: np.random.Generator) -> "UnsortedReplicates":
        """`tally` is of `rows`."""
        replicates, order = rows.design.resample(rng), np.argsort(rows.scores, kind="stable")
        shape = (2, REPLICATES + 1)
        prior_row, prior_weight, scale = np.zeros(shape, np.intp), np.zeros(shape), np.ones(shape)
        sides = zip(
            (1, 0), tally.squares, bootstrap.prior_places(rows.mass[order] / tally.total, tally.auc), strict=True
        )
        for outcome, squares, chances in sides:
            mass = tally.events if outcome else tally.non_events
            prior_row[outcome, 1:] = order[rng.choice(len(rows), REPLICATES, p=chances)]
            prior_weight[outcome, 1:] = bootstrap.prior_weights(rng, rows, mass, squares)
            drawn = replicates.sums(1.0 * (rows.labels == outcome))[:, 0] + prior_weight[outcome]
            scale[outcome, 1:] = bootstrap.stratified_scale(drawn[1:], mass, rows.design)
        return cls(rows.labels, replicates, bootstrap.binary_widening(rows.design), prior_row, prior_weight, scale)

    def sums(self, outcome: int, values: Floats, slot: Ints | None = None, slots: int = 1) -> Floats:
        """(replicates, slots): the weighted sum of `values` over the rows with this outcome."""
        sums, prior = self.rows.sums(values * (self.labels == outcome), slot, slots), self.prior_row[outcome]
        sums[np.arange(len(sums)), 0 if slot is None else slot[prior]] += self.prior_weight[outcome] * values[prior]
        return np.asarray(sums * self.scale[outcome][:, None])

    def in_cells(self, scores: Floats, tally: Tally) -> CellReplicates:
        """The weights pooled into cells of any scores of these rows, of which `tally` is the tally."""
        starts = tally.cell_starts(bootstrap.CELLS)
        cell, ones = tally.cell_of(starts, scores), np.ones(len(scores))
        pos, neg = (self.sums(outcome, ones, cell, len(starts)) for outcome in (1, 0))
        return CellReplicates(starts, pos, neg, self.widening)
