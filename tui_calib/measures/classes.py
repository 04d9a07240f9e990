"""A multiclass forecast in one pass: what each row and each class contributes. The matrix is not kept."""

from dataclasses import dataclass
from typing import final

import numpy as np

from tui_calib.calibrators.steps import Chain
from tui_calib.data.edges import bin_of
from tui_calib.data.predictions import Predictions
from tui_calib.measures import ties
from tui_calib.measures.bins import Bins, uniform_edges
from tui_calib.measures.forecast import log_losses
from tui_calib.numerics import EPSILON, Floats, Ints, dot, in_parallel, sums_by

_BLOCK = 16
"""Classes to a task: their columns are copied together, two cache lines of each row."""


@final
@dataclass(frozen=True, eq=False)
class OneClass:
    """One class against the rest. `floor` is the ECE that chance alone gives, by the normal approximation."""

    name: str
    rows: int
    true_share: float
    predicted_share: float
    share_error: float
    ece: float
    floor: float
    auc: float | None
    bins: Bins


@final
@dataclass(frozen=True, eq=False)
class ClassForecast:
    """`per_row` holds, for each metric, values whose weighted mean is it, or moves as it does."""

    top: Predictions
    predicted: Ints
    classes: tuple[OneClass, ...]
    per_row: dict[str, Floats]
    floored_rows: int

    @classmethod
    def of(cls, rows: Predictions, chain: Chain, bins: int) -> "ClassForecast":
        p = ties.class_probabilities(chain, rows.scores)
        predicted = ties.top_classes(chain, rows.scores, p)
        truth, hits = p[np.arange(len(p)), rows.labels], predicted == rows.labels
        as_given = ties.is_raw_probability(chain)
        blocks = in_parallel(lambda start: _block(rows, p, start, bins, as_given), range(0, p.shape[1], _BLOCK))
        classes = tuple(each for block in blocks for each in block[0])
        ranked = max(sum(each.auc is not None for each in classes), 1)
        per_row = {
            "log_loss": log_losses(truth),
            "brier": np.einsum("nk,nk->n", p, p) - 2 * truth + 1,
            "accuracy": hits.astype(np.float64),
            "classwise_ece": np.sum([block[1] for block in blocks], axis=0) / len(classes),
            "auc": np.sum([block[2] for block in blocks], axis=0) / ranked,
        }
        top = ties.top_label(rows, chain, p, predicted)
        return cls(top, predicted, classes, per_row, round(dot(rows.copies, truth < EPSILON)))

    def mean(self, metric: str) -> float:
        return float(np.average(self.per_row[metric], weights=self.top.mass))

    @property
    def classwise_ece(self) -> float:
        return float(np.mean([each.ece for each in self.classes]))

    @property
    def auc(self) -> float | None:
        areas = [each.auc for each in self.classes if each.auc is not None]
        return float(np.mean(areas)) if areas else None


def _block(
    rows: Predictions, p: Floats, start: int, count: int, as_given: bool
) -> tuple[list[OneClass], Floats, Floats]:
    """With `as_given`, ranks come from the scores: equal ones tie even where their rows' sums differ."""
    edges, mass = uniform_edges(count), rows.mass
    squares, total = rows.design.squares * rows.clustering.effect, float(mass.sum())
    classes, by_ece, by_auc = [], np.zeros(len(p)), np.zeros(len(p))
    for label, column in enumerate(np.ascontiguousarray(p[:, start : start + _BLOCK].T), start):
        members = np.flatnonzero(rows.labels == label)
        slot = np.zeros(len(p), np.intp)
        upper = np.flatnonzero(column > edges[1])
        slot[upper] = bin_of(column[upper], edges)
        size, held, square, expected = (
            sums_by(slot, each, count) for each in (rows.copies, mass, squares, mass * column)
        )
        hits = sums_by(slot[members], mass[members], count)
        variance = np.bincount(slot, squares * column * (1 - column), count)
        at = np.flatnonzero(held)
        predicted, observed = expected[at] / held[at], hits[at] / held[at]
        bins = Bins(edges, at, size[at], held[at], held[at] ** 2 / square[at], predicted, observed)
        sign = np.sign(hits - expected)[slot]
        by_ece -= sign * column
        by_ece[members] += sign[members]
        auc = add_auc(rows.scores[:, label] if as_given else column, members, mass, by_auc, exact=as_given)
        shares = float(hits.sum()) / total, float(expected.sum()) / total, float(np.sqrt(variance.sum())) / total
        floor = float(np.sqrt(2 / np.pi * variance).sum()) / total
        name = rows.model.classes[label]
        classes.append(OneClass(name, int(rows.class_rows[label]), *shares, bins.ece, floor, auc, bins))
    return classes, by_ece, by_auc


def add_auc(column: Floats, members: Ints, mass: Floats, influence: Floats, *, exact: bool) -> float | None:
    """The AUC from each row's place among the class's own rows. Adds each row's influence (DeLong 1988).

    Unless `exact`, values that differ only by rounding tie.
    """
    if not 0 < len(members) < len(column):
        return None
    values, slot = np.unique(column[members], return_inverse=True)
    own, others = np.bincount(slot, mass[members]), mass.copy()
    lowest = highest = values
    if not exact:
        starts, error = ties.tie_starts(values), ties.rounding_error(values)
        lowest, highest = (values - error)[starts], np.maximum.reduceat(values + error, starts)
        own = np.add.reduceat(own, starts)
    others[members] = 0
    # Even places lie between two of the class's values, odd ones on a value.
    place = np.searchsorted(highest, column)
    place = 2 * place + (np.append(lowest, np.inf)[place] <= column)
    pos, neg = np.zeros(2 * len(own) + 1), np.bincount(place, others, 2 * len(own) + 1)
    pos[1::2] = own
    events, non_events = float(pos.sum()), float(neg.sum())
    beaten, beats = 1 - (np.cumsum(pos) - pos / 2) / events, (np.cumsum(neg) - neg / 2) / non_events
    auc = dot(pos, beats) / events
    effect = ((beaten - auc) * (events + non_events) / non_events)[place]
    effect[members] = (beats[place[members]] - auc) * (events + non_events) / events
    influence += effect
    return auc
