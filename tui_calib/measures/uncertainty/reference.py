"""A calibrator's reference: making it from the fitted rows, and comparing later rows with it."""

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tui_calib.calibrators.calibrator import Reference
from tui_calib.data.model import MultipleChoice
from tui_calib.data.predictions import Predictions
from tui_calib.measures.ties import as_ranked
from tui_calib.measures.uncertainty.change import ASPECTS, CHANGED, Counts, band_edges, p_value, stability_index
from tui_calib.numerics import Floats

_UNEXPLAINED = 0.2
"""The most that bands and labels leave of the variance of sampling weights' logarithms."""
_CLASS_ROWS = 50
"""Classes are pooled until each side expects this many rows of each pool. Chance then adds under 0.04 to the PSI."""


def reference_of(rows: Predictions, population: Predictions | None = None) -> Reference:
    """Of labelled rows, and of the `population` that they are no plain sample of."""
    ranked = as_ranked(rows)
    every = as_ranked(population) if population else ranked
    edges = band_edges(every)
    counts = Counts.of(ranked, edges)
    scored = tuple(Counts.of(replace(every, labels=every.labels * 0), edges).rows.tolist()) if population else ()
    cuts, sizes, events = (tuple(each.tolist()) for each in (edges, counts.rows, counts.events))
    present = rows.scores > rows.model.scale.impossible if isinstance(rows.model, MultipleChoice) else True
    lowest = rows.scores.min(where=present, initial=rows.scores.max())
    variances = () if counts.variances is None else tuple(map(tuple, counts.variances.tolist()))
    mix = tuple(_class_counts(population or rows, every, CHANGED).rows.tolist()) if rows.model.multiclass else ()
    return Reference(float(lowest), float(rows.scores.max()), cuts, sizes, events, variances, mix, scored=scored)


def _class_counts(rows: Predictions, ranked: Predictions, level: float) -> Counts:
    """By the class that has the highest raw score."""
    return Counts.in_bands(ranked, rows.scores.argmax(axis=1), len(rows.model.classes), level)


def _class_mixes(reference: Reference, ours: Counts) -> tuple[Counts, Counts]:
    """Ours and the reference's, with neighbouring classes pooled where rows are few."""
    theirs = Counts(np.array(reference.classes), np.zeros(len(reference.classes)))
    expected = theirs.rows * min(ours.rows.sum() / theirs.rows.sum(), 1)
    pool = np.unique((np.cumsum(expected) - expected / 2) // _CLASS_ROWS, return_inverse=True)[1]
    return ours.merged(pool), theirs.merged(pool)


@final
@dataclass(frozen=True)
class Shift:
    """The p-value of each aspect, times their number. `unweighted` says that the rows' weights were set aside."""

    psi: float
    p_values: dict[str, float]
    level: float
    unweighted: bool = False

    @property
    def changes(self) -> list[str]:
        return [aspect for aspect, p_value in self.p_values.items() if not p_value > self.level]


def against(reference: Reference, scored: Predictions, labelled: Predictions | None, level: float) -> Shift:
    """Rows against a calibrator's reference. `scored` holds the `labelled` rows, and any others.

    Where only these rows have weights, those may undo a sampling, or be amounts that the reference never saw. Weights
    that follow from the score and the label are the first. Others are set aside if they make a change by themselves.
    """
    found = _against(reference, scored, labelled, level)
    if reference.variances or not scored.design.weighted or min(found.p_values.values()) > CHANGED:
        return found
    if not scored.freedom or _undo_a_sampling(as_ranked(labelled or scored), np.array(reference.edges)):
        return found
    plain = _against(reference, unweighted(scored), labelled and unweighted(labelled), level)
    return max(found, replace(plain, unweighted=True), key=lambda each: (min(each.p_values.values()), -each.psi))


def _undo_a_sampling(ranked: Predictions, edges: Floats) -> bool:
    cell, logs = 2 * np.searchsorted(edges, ranked.scores) + ranked.labels, np.log(ranked.design.importance)
    means = np.bincount(cell, logs * ranked.copies) / np.maximum(np.bincount(cell, ranked.copies), 1)
    within, total = (
        ranked.copies @ (logs - each) ** 2 for each in (means[cell], np.average(logs, weights=ranked.copies))
    )
    return bool(within <= _UNEXPLAINED * total)


def unweighted(rows: Predictions) -> Predictions:
    return replace(rows, weights=None)


def _against(reference: Reference, scored: Predictions, labelled: Predictions | None, level: float) -> Shift:
    """Of several classes, the index is the larger of that of the top confidence and that of the mix of classes."""
    theirs, edges, ranked = Counts.stored(reference), np.array(reference.edges), as_ranked(scored)

    def of_scores(ranked: Predictions) -> dict[str, tuple[Counts, Counts]]:
        mixes = {"classes": _class_mixes(reference, _class_counts(scored, ranked, level))} if reference.classes else {}
        return {"scores": (Counts.of(ranked, edges, level), Counts.stored(reference, "scores")), **mixes}

    pairs = of_scores(ranked)
    # The index describes the scores and tests nothing, so the groups have no say in it.
    described = pairs if ranked.design.unit == "row" else of_scores(replace(ranked, groups=None))
    psi = max(stability_index(*pair) for pair in described.values())
    if labelled is not None:
        counts = pairs["scores"][0] if len(labelled) == len(scored) else Counts.of(as_ranked(labelled), edges, level)
        pairs |= dict.fromkeys(ASPECTS[1:], (counts, theirs))
    return Shift(psi, {aspect: min(p_value(aspect, *pair) * len(pairs), 1.0) for aspect, pair in pairs.items()}, level)
