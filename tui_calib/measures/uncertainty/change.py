"""Whether two sets of rows differ, judged from their counts in bands of the raw score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tui_calib.calibrators.calibrator import Reference
from tui_calib.calibrators.fitting.newton import logistic_terms, minimise
from tui_calib.data.edges import reaches
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, sums_by, weighted_quantiles

ASPECTS = ("scores", "base rate", "calibration")
_SHARES = np.array([0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
# Most real changes of calibration are a shift or a tilt, so the test for those keeps most of the level.
_GENERAL_SHARE = 0.2
CHANGED = 0.05
"""The usual level of a change."""
_LARGE_TIE, _TIED_ROWS, _TIE_WIDTH = 0.05, 10, 1e-5
"""At most 20 scores have such a share of the rows. The width is relative, and far above 32-bit rounding."""
_PRIOR_ROWS = 3
"""In simulation, none gave 17% false alarms on 300 rows of log-normal weights, and 10 gave 9% where weights follow the
score. With 3, both are under 7%."""


def band_edges(ranked: Predictions) -> Floats:
    thinned = slice(None, None, max(1, len(ranked) // 200_000))
    order = np.argsort(ranked.scores[thinned])
    scores = ranked.scores[thinned][order]
    edges = np.unique(weighted_quantiles(scores, ranked.mass[thinned][order], _SHARES))
    # Tied scores could move far and stay within their band, so each large tie gets a narrow band to itself.
    values, slot = np.unique(scores, return_inverse=True)
    large = np.bincount(slot, ranked.mass[thinned][order]) >= _LARGE_TIE * ranked.mass[thinned].sum()
    ties = values[large & (np.bincount(slot, ranked.copies[thinned][order]) >= _TIED_ROWS)]
    below = (ties - _TIE_WIDTH * np.abs(ties))[ties != 0]
    return np.unique([*np.compress(edges < scores[-1], edges), *ties, *below])


@dataclass(frozen=True, eq=False)
class Counts:
    """Rows and events by band, scaled to the number of independent rows that would tell as much.

    With weights, one scale cannot suit every cell: where the non-events were downsampled, the events are known far
    better than their scaled count says. So `variances` holds those of the `cells`. Without it, each is its count.
    """

    rows: Floats
    events: Floats
    variances: Floats | None = None

    @classmethod
    def of(cls, ranked: Predictions, edges: Floats, level: float = CHANGED) -> "Counts":
        """For tests at this `level`."""
        return cls.in_bands(ranked, np.searchsorted(reaches(edges), ranked.scores), len(edges) + 1, level)

    @classmethod
    def in_bands(cls, ranked: Predictions, band: Ints, bands: int, level: float, *, given: bool = False) -> "Counts":
        """Where the bands are `given`, and only the outcomes in them are tested, groups may differ in their scores."""
        mass, design = ranked.mass, ranked.design
        rows, events = (sums_by(band, each, bands) for each in (mass, mass * ranked.labels))
        scale = kish = design.effective_rows / float(mass.sum())
        if design.unit != "row":
            centred = [] if given else [each - np.average(each, weights=mass) for each in (band, ranked.labels)]
            within = ranked.labels - (events / np.maximum(rows, 1e-300))[band]
            # About four two-sided tests share a level.
            scale /= max(design.effect(each, level / 8) for each in (*centred, within))
        variances = None
        if design.weighted:
            squares = design.squares * kish * scale
            variances = np.array([sums_by(band, squares * (ranked.labels == y), len(rows)) for y in (1, 0)])
        return cls(rows * scale, np.minimum(events, rows) * scale, variances)

    @classmethod
    def stored(cls, reference: Reference, aspect: str = "calibration") -> "Counts":
        if aspect == "scores" and reference.scored:
            return cls(np.array(reference.scored), np.zeros(len(reference.scored)))
        variances = np.array(reference.variances) if reference.variances else None
        return cls(np.array(reference.rows), np.array(reference.events), variances)

    @classmethod
    def pooled(cls, subsets: Sequence["Counts"]) -> "Counts":
        rows, events = np.sum([(each.rows, each.events) for each in subsets], axis=0)
        weighted = subsets[0].variances is not None
        return cls(rows, events, np.sum([each.cell_variances for each in subsets], axis=0) if weighted else None)

    def merged(self, into: Ints) -> "Counts":
        """With band i added to band `into[i]`."""
        variances = None if self.variances is None else np.array([sums_by(into, each, 0) for each in self.variances])
        return Counts(sums_by(into, self.rows, 0), sums_by(into, self.events, 0), variances)

    def scaled(self, share: float) -> "Counts":
        """As a random share of the rows would have them."""
        return Counts(
            self.rows * share, self.events * share, None if self.variances is None else self.variances * share
        )

    def without(self, subset: "Counts") -> "Counts":
        rows, events = np.maximum([self.rows - subset.rows, self.events - subset.events], 0)
        return Counts(
            rows, events, None if self.variances is None else np.maximum(self.variances - subset.cell_variances, 0)
        )

    @property
    def cells(self) -> Floats:
        """(2, bands): the events, and the other rows."""
        return np.array([self.events, self.rows - self.events])

    @property
    def cell_variances(self) -> Floats:
        return self.cells if self.variances is None else self.variances

    @property
    def units(self) -> Floats:
        """Each cell's variance over its count: the weight of its typical row, as Σw² / Σw.

        A cell that drew only light rows looks both small and precise, so each gets a few rows like its whole class.
        """
        counts, variances = (each.sum(axis=1, keepdims=True) for each in (self.cells, self.cell_variances))
        usual = np.where(counts * variances > 0, variances / np.maximum(counts, 1e-100), 1.0)
        own = (self.cell_variances + _PRIOR_ROWS * usual**2) / (self.cells + _PRIOR_ROWS * usual)
        return np.asarray(own)


def _as_sampled(ours: Counts, theirs: Counts, axis: int | None = None) -> Floats:
    """The two sides' `cells`, summed over `axis`, and scaled to the plain counts that would have their noise.

    Scaling both sides of a cell alike leaves every null hypothesis here as it is. If a share s of the cell is ours,
    and a side's variance is u times its count, that share varies as in a plain count of n / ((1 - s) u_ours +
    s u_theirs). This is Rao and Scott's (1984) first-order correction, cell by cell. s is taken from all the rows.
    """
    counts = np.array([ours.cells, theirs.cells])
    if ours.variances is None and theirs.variances is None:
        return counts if axis is None else np.asarray(counts.sum(axis=axis + 1))
    units = np.array([ours.units, theirs.units])
    if axis is not None:
        # Mixed as the null hypothesis expects, and not as this side's few rows happened to fall.
        both = counts.sum(axis=0) + 1e-300
        units, counts = (units * both).sum(axis=axis + 1) / both.sum(axis=axis), counts.sum(axis=axis + 1)
    share = ours.rows.sum() / (ours.rows.sum() + theirs.rows.sum())
    return np.asarray(counts / np.maximum((1 - share) * units[0] + share * units[1], 1e-300))


def _chi_square_tail(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, max(statistic, 0.0))) if freedom > 0 else 1.0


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
    tables = _as_sampled(ours, theirs)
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
    sampled = _as_sampled(ours, theirs)
    hits, misses = (sampled[:, outcome, usable].ravel() for outcome in range(2))

    def objective(theta: Floats) -> Floats:
        return logistic_terms(design, theta @ design, hits, misses)

    null = np.log(sampled[:, 0, usable].sum(axis=0) / sampled[:, 1, usable].sum(axis=0))
    start = np.concatenate([null, np.zeros(len(added))])
    gain = objective(start)[0] - objective(minimise(objective, start))[0]
    # Bartlett's correction, roughly: with a handful of events the statistic runs high.
    rarer = float(sampled[0].sum(axis=1).min())
    return _chi_square_tail(2 * gain / (1 + 1 / (2 + 2 * rarer)), len(added))


def shift_error(ours: Counts, theirs: Counts) -> float:
    """The standard error of a shift in log-odds between the two, were the rates `theirs`."""
    rates = theirs.events / np.maximum(theirs.rows, 1e-300)
    expected = _as_sampled(replace(ours, events=ours.rows * rates), theirs) + 1e-300
    return float(np.sum(1 / np.sum(1 / expected, axis=(0, 1))) ** -0.5)


def p_value(aspect: str, ours: Counts, theirs: Counts) -> float:
    if aspect == "calibration":
        return _same_rates(ours, theirs)
    # The base rate sums over the bands; the scores and the classes sum over the outcomes.
    return _chi_square_tail(*_g_statistic(_as_sampled(ours, theirs, axis=1 if aspect == "base rate" else 0)))


def stability_index(ours: Counts, theirs: Counts) -> float:
    """The population stability index (PSI) of the scores, with half a row added to each band in use."""
    used = ours.rows + theirs.rows > 0
    a, b = ((each.rows[used] + 0.5) / (each.rows[used] + 0.5).sum() for each in (ours, theirs))
    return math.fsum((a - b) * np.log(a / b))
