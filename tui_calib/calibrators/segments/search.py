"""The search for conditions on one or two columns under which the residuals do not sum to zero.

With G the sum of a segment's residuals mass * (y - p), and H that of its curvature mass * p * (1 - p), the score
statistic for a shift of its log-odds is G² / H. Both sums come from histograms over the columns' bins.
"""

from dataclasses import dataclass
from itertools import combinations
from operator import itemgetter

import numpy as np

from tui_calib.calibrators.segments.columns import Binned, Part, binned
from tui_calib.data.features import Condition, Features
from tui_calib.numerics import Floats, Mask

LEAST_ROWS = 30
"""A condition has this many rows at least, and leaves as many out."""
RIDGE = 2.0
"""Added to H, as a normal prior on the shift with a spread of 0.7 would: one surprising row is no segment."""
_PRICE = 1.0
"""What a unit of a test's cost takes off the statistic. Bonferroni's bound would take 2, but the tests overlap."""
_SHARED_LEVEL = 0.9
"""Residuals sum to zero, so G has the variance H (1 - H / total). Counting only this much of that correction makes
a segment score above its complement, which would otherwise tie with it."""
_MOST_PAIRED = 24
"""Of more columns, only those that score highest alone are searched in pairs: 276 pairs."""
_MOST_ROWS = 400_000
"""Enough to show a shift of 0.2 in 1% of the rows at a rate of 20%, by five standard errors."""
_MOST_OVERLAP = 0.7
"""Two conditions that share more of their joint rows say the same thing."""
_ROUNDS = 4
"""A pair of columns gives one condition per search, so further faults on it show once the first is taken out."""

Family = tuple[int, ...]
"""One column or two, by position."""


@dataclass(frozen=True, eq=False)
class Found:
    """`score` is the score statistic less the price of the search."""

    score: float
    columns: tuple[Binned, ...]
    pieces: tuple[Part, ...]

    @property
    def condition(self) -> Condition:
        return tuple(column.test(piece) for column, piece in zip(self.columns, self.pieces, strict=True))

    def holds(self) -> Mask:
        """For each row that the columns were made of."""
        masks = [(piece.bins > 0).take(column.codes) for column, piece in zip(self.columns, self.pieces, strict=True)]
        return masks[0] if len(masks) == 1 else masks[0] & masks[1]


class Search:
    """Finds the best condition of each family. Rows without copies take no part, and must have no residual."""

    def __init__(self, columns: list[Binned], copies: Floats, price: float = _PRICE) -> None:
        self._columns, self._copies, self._rows, self._price = columns, copies, float(copies.sum()), price
        self._counts: dict[Family, Floats] = {}

    def aim(self, residuals: Floats, curvature: Floats, dispersion: float) -> None:
        """Set what to search in. `dispersion` is the variance of G over H: 1 without weights."""
        self._residuals, self._curvature, self._dispersion = residuals, curvature, dispersion
        self._total = max(float(curvature.sum()), 1e-300)

    def families(self) -> list[Family]:
        singles = [(at,) for at in range(len(self._columns))]
        paired = singles
        if len(singles) > _MOST_PAIRED:
            paired = sorted(sorted(singles, key=lambda family: -self.best(family).score)[:_MOST_PAIRED])
        return [*singles, *(first + second for first, second in combinations(paired, 2))]

    def best(self, family: Family) -> Found:
        """On two columns: the best test on one beside any simple test on the other, then each improved in turn."""
        columns, sums = tuple(self._columns[at] for at in family), self._histogram(family)
        if len(columns) == 1:
            score, piece = columns[0].best(sums[:, None], self._statistic, self._price)
            return Found(score, columns, (piece,))
        turned = len(columns[0].starts) > len(columns[1].starts)
        (first, second), sums = (columns[::-1], sums.swapaxes(1, 2)) if turned else (columns, sums)
        _, right = second.best(first.starts @ sums, self._statistic, self._price)
        _, left = first.best((sums @ right.bins)[:, None], self._statistic, self._price)
        score, right = second.best((left.bins @ sums)[:, None], self._statistic, self._price)
        score -= self._price * (left.cost + float(np.log(len(self._columns))))
        return Found(score, columns, (right, left) if turned else (left, right))

    def _histogram(self, family: Family) -> Floats:
        """(3, bins) or (3, bins, bins): the sums of the residuals, the curvature and the copies."""
        shape = [self._columns[at].size for at in family]
        cells = self._columns[family[0]].codes.astype(np.intp)
        if len(family) == 2:
            cells *= shape[1]
            cells += self._columns[family[1]].codes

        def sums(values: Floats) -> Floats:
            return np.bincount(cells, values, int(np.prod(shape))).reshape(shape).astype(np.float64, copy=False)

        if family not in self._counts:
            self._counts[family] = sums(self._copies)
        return np.array([sums(self._residuals), sums(self._curvature), self._counts[family]])

    def _statistic(self, sums: Floats) -> Floats:
        residual, curvature, rows = sums
        variance = (curvature * (1 - _SHARED_LEVEL / self._total * curvature) + RIDGE) * self._dispersion
        return np.where((rows >= LEAST_ROWS) & (rows <= self._rows - LEAST_ROWS), residual**2 / variance, -np.inf)


def sample_of(rows: int, most: int) -> Mask:
    """All the rows, or about `most` of them, the same on every run."""
    return np.ones(rows, np.bool_) if rows <= most else np.random.default_rng(0).random(rows) < most / rows


def dispersion_of(residuals: Floats, curvature: Floats, copies: Floats) -> float:
    return max(float(np.sum(residuals**2 / copies)), 1e-12) / max(float(curvature.sum()), 1e-12)


def candidates(features: Features, residuals: Floats, curvature: Floats, copies: Floats, most: int) -> list[Condition]:
    """At most `most` conditions, the strongest first, no two of which hold nearly the same rows.

    Each round searches every family, and then takes the best condition's shift out of the residuals. The conditions
    are leads, not findings: some are returned even for pure noise, so confirm them on other rows.
    """
    if not features or not len(residuals):
        return []
    some = sample_of(len(residuals), _MOST_ROWS)
    residuals, curvature, copies = residuals[some], curvature[some], copies[some]
    search = Search(
        [binned(name, column.picked(itemgetter(some)), copies) for name, column in features.items()], copies
    )
    dispersion = dispersion_of(residuals, curvature, copies)
    found: list[Found] = []
    for _ in range(_ROUNDS):
        residuals = residuals - curvature * (residuals.sum() / (curvature.sum() + 1e-12))
        search.aim(residuals, curvature, dispersion)
        leads = [lead for lead in map(search.best, search.families()) if np.isfinite(lead.score)]
        if not leads:
            break
        found += leads
        inside = max(leads, key=lambda lead: lead.score).holds()
        residuals = residuals - inside * curvature * (residuals[inside].sum() / (curvature[inside].sum() + 1e-12))
    return _diverse(sorted(found, key=lambda lead: -lead.score), most)


def _diverse(leads: list[Found], most: int) -> list[Condition]:
    kept: dict[Condition, Mask] = {}
    for lead in leads:
        if len(kept) >= most:
            break
        rows = lead.holds()
        overlaps = (np.count_nonzero(rows & other) / np.count_nonzero(rows | other) for other in kept.values())
        if all(overlap <= _MOST_OVERLAP for overlap in overlaps):
            kept[lead.condition] = rows
    return list(kept)
