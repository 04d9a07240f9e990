"""Whether two sets of rows differ, judged from their counts in bands of the raw score."""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.calibrator import Reference
from tui_calib.calibrators.fitting.newton import logistic_terms, minimise
from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.calibrators.steps import evaluate
from tui_calib.data.choices import MultipleChoice
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.design_effect import clustering
from tui_calib.numerics import Floats, sums_by, weighted_quantiles

ASPECTS = ("scores", "base rate", "calibration")
_SHARES = np.array([0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
# Most real changes of calibration are a shift or a tilt, so the test for those keeps most of the level.
_GENERAL_SHARE = 0.2


def as_ranked(rows: Predictions) -> Predictions:
    """Rows with one score and a yes-or-no outcome: a multiclass model's raw confidence, and whether it is right."""
    if not rows.model.multiclass:
        return rows
    return rows.as_events(evaluate(raw_chain(rows.model), rows.scores))


def band_edges(ranked: Predictions) -> Floats:
    thinned = slice(None, None, max(1, len(ranked) // 200_000))
    order = np.argsort(ranked.scores[thinned])
    scores = ranked.scores[thinned][order]
    edges = np.unique(weighted_quantiles(scores, ranked.mass[thinned][order], _SHARES))
    return np.compress(edges < scores[-1], edges)


@dataclass(frozen=True, eq=False)
class Counts:
    """Rows and events by band, scaled to the number of independent rows that would tell as much."""

    rows: Floats
    events: Floats

    @classmethod
    def of(cls, ranked: Predictions, edges: Floats) -> "Counts":
        band, mass = np.searchsorted(edges, ranked.scores), ranked.mass
        rows, events = (sums_by(band, each, len(edges) + 1) for each in (mass, mass * ranked.labels))
        scale = float(mass.sum()) / float(mass @ ranked.importance)
        if ranked.groups is not None:
            centred = [values - np.average(values, weights=mass) for values in (band, ranked.labels)]
            within = ranked.labels - (events / np.maximum(rows, 1e-300))[band]
            scale /= max(clustering(ranked, residuals) for residuals in (*centred, within))
        return cls(rows * scale, np.minimum(events, rows) * scale)

    @classmethod
    def stored(cls, reference: Reference) -> "Counts":
        return cls(np.array(reference.rows), np.array(reference.events))


def reference_of(rows: Predictions) -> Reference:
    ranked = as_ranked(rows)
    edges = band_edges(ranked)
    counts = Counts.of(ranked, edges)
    lists = (tuple(each.tolist()) for each in (edges, counts.rows, counts.events))
    present = rows.scores > rows.model.scale.impossible if isinstance(rows.model, MultipleChoice) else True
    lowest = rows.scores.min(where=present, initial=rows.scores.max())
    return Reference(float(lowest), float(rows.scores.max()), *lists)


def _chi_square_tail(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, max(statistic, 0.0))) if freedom > 0 else 1.0


def _homogeneity(table: Floats) -> float:
    return _chi_square_tail(*_g_statistic(table))


def _g_statistic(table: Floats) -> tuple[float, int]:
    """G, with Williams' correction, and its degrees of freedom, for the test that two rows have the same shares."""
    table = table[:, table.sum(axis=0) > 0]
    sides, bands, total = table.sum(axis=1), table.sum(axis=0), float(table.sum())
    if len(bands) < 2 or not sides.all():
        return 0.0, 0
    held = table > 0
    statistic = 2 * float(table[held] @ np.log(table[held] / (np.outer(sides, bands) / total)[held]))
    correction = 1 + (total * (1 / sides).sum() - 1) * (total * (1 / bands).sum() - 1) / (6 * total * (len(bands) - 1))
    return statistic / correction, len(bands) - 1


def _same_rates(ours: Counts, theirs: Counts) -> float:
    """The test that like scores have like outcomes: a weighted Bonferroni union of a pointed test and a general one."""
    pointed = _no_shift_or_tilt(ours, theirs) / (1 - _GENERAL_SHARE)
    return min(pointed, _same_in_each_band(ours, theirs) / _GENERAL_SHARE, 1.0)


def _same_in_each_band(ours: Counts, theirs: Counts) -> float:
    """The sum of each band's G-test of equal rates. It sees what keeps the level and the slope, such as a U-shape."""
    tables = np.array([[each.events, each.rows - each.events] for each in (ours, theirs)])
    statistics, freedoms = zip(*map(_g_statistic, np.moveaxis(tables, 2, 0)), strict=True)
    return _chi_square_tail(sum(statistics), sum(freedoms))


def _no_shift_or_tilt(ours: Counts, theirs: Counts) -> float:
    """The likelihood-ratio test that like scores have like outcomes, against a shift and a tilt of the log-odds."""
    events, rows = ours.events + theirs.events, ours.rows + theirs.rows
    usable = np.flatnonzero((ours.rows > 0) & (theirs.rows > 0) & (events > 0) & (events < rows))
    if not len(usable):
        return 1.0
    pooled, size = np.log(events[usable] / (rows - events)[usable]), len(usable)
    added = [np.ones(size), pooled - pooled.mean()][: 1 + (np.ptp(pooled) > 1e-6)]
    design = np.vstack([np.tile(np.eye(size), 2), *(np.concatenate([row, np.zeros(size)]) for row in added)])
    hits = np.concatenate([ours.events[usable], theirs.events[usable]])
    misses = np.concatenate([ours.rows[usable], theirs.rows[usable]]) - hits

    def objective(theta: Floats) -> Floats:
        return logistic_terms(design, theta @ design, hits, misses)

    start = np.concatenate([pooled, np.zeros(len(added))])
    gain = objective(start)[0] - objective(minimise(objective, start))[0]
    # Bartlett's correction, roughly: with a handful of events the statistic runs high.
    rarer = min(float(ours.events.sum()), float((ours.rows - ours.events).sum()))
    return _chi_square_tail(2 * gain / (1 + 1 / (2 + 2 * rarer)), len(added))


def p_value(aspect: str, ours: Counts, theirs: Counts) -> float:
    if aspect == "scores":
        return _homogeneity(np.array([ours.rows, theirs.rows]))
    if aspect == "base rate":
        return _homogeneity(np.array([[each.events.sum(), (each.rows - each.events).sum()] for each in (ours, theirs)]))
    return _same_rates(ours, theirs)


def stability_index(ours: Counts, theirs: Counts) -> float:
    """The population stability index (PSI) of the scores, with half a row added to each band."""
    a, b = ((each.rows + 0.5) / (each.rows + 0.5).sum() for each in (ours, theirs))
    return math.fsum((a - b) * np.log(a / b))
