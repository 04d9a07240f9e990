"""The sampling design: how rows stand for a population, through their weights, counts and groups.

It alone says what rows are worth, what the variance of a sum over them is, and how they are resampled.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.replicates import Replicates
from tui_calib.numerics import Floats, Ints, dot, student_ratio, sums_by

_GROUPS_PER_SLOT = 5
"""Under 50 groups, the scores are cut into fewer slots than ten: the mean of a slot with one group is all of it."""
_MOST_LEVERAGE = 0.9
"""A group that is nearly alone has a residual near 0, which tells nothing."""
_TESTED_AT = 2.5
"""Tests take a design effect as known, so it is widened by (t / z)² at about the z where they decide."""


class Clustering(NamedTuple):
    """What groups do to outcomes, given the scores. All are 1 without groups.

    `estimate` is the design effect of a rate, and `effect` is that widened for few groups, as tests need it.
    `redundancy` is how many rows tell as much as one about anything at all: groups with levels of their own raise
    the design effect alone, and copies of a row raise both.
    """

    effect: float = 1.0
    redundancy: float = 1.0
    estimate: float = 1.0


@dataclass(frozen=True, eq=False)
class Design:
    """A row stands for `counts` copies, each of `weights` importance. Rows of one of the `groups` share their errors.

    `freedom` is how much the classes' shares vary between samples, as a share of what independent rows would give:
    0 under a given prevalence, and after a stratified split, these rows' share of all that set the base rate.
    """

    labels: Ints
    classes: int
    weights: Floats | None = None
    counts: Ints | None = None
    groups: Ints | None = None
    freedom: float = 1.0

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @property
    def plain(self) -> bool:
        """Whether rows are independent and weigh alike, so that tests of counts are exact."""
        return self.weights is None and self.groups is None

    @cached_property
    def rows(self) -> int:
        return len(self.labels) if self.counts is None else int(self.counts.sum())

    @property
    def total_weight(self) -> float:
        """In the user's own unit, so that it compares between sets of rows."""
        return self.rows if self.weights is None else dot(self.copies, self.weights)

    @cached_property
    def class_rows(self) -> Floats:
        """The rows of each class, counting copies and ignoring weights."""
        if self.counts is None and self.classes == 2:
            events = np.count_nonzero(self.labels)
            return np.array([len(self.labels) - events, events], dtype=np.float64)
        return self.per_class(self.counts)

    @cached_property
    def class_shares(self) -> Floats:
        """Each class's share of the mass: the weighted base rates."""
        mass = self.class_rows if self.weights is None else self.per_class(self.mass)
        shares: Floats = mass / mass.sum()
        return shares

    def per_class(self, values: NDArray[Any] | None) -> Floats:
        return np.bincount(self.labels, values, self.classes).astype(np.float64)

    @cached_property
    def copies(self) -> Floats:
        return np.ones(len(self.labels)) if self.counts is None else self.counts.astype(np.float64)

    @cached_property
    def importance(self) -> Floats:
        """The weight of one copy of each row, scaled so that the unit of the weights cannot matter.

        Platt's soft labels and the penalties are worth about one row. One row here is the mean row of the
        lighter class: after downsampling that is a real event, not one of the heavy rows around it.
        """
        if self.weights is None or not len(self.labels):
            return np.ones(len(self.labels))
        weights: Floats = self.weights / self.weights.max()
        if self.classes > 2:
            return weights / float(np.average(weights, weights=self.copies))
        present = self.class_rows > 0
        means = self.per_class(weights * self.copies)[present] / self.class_rows[present]
        return weights / float(means.min())

    @cached_property
    def mass(self) -> Floats:
        """Each row's weight in a fit or a metric: its copies times its importance."""
        return self.copies if self.weights is None else self.copies * self.importance

    @property
    def within_class(self) -> Floats:
        """Each weight over its class's mean. That moves all log-odds alike, and undoes any sampling by outcome."""
        return np.asarray(self.importance / self._class_weights[self.labels])

    @property
    def _class_weights(self) -> Floats:
        return self.per_class(self.mass) / np.maximum(self.class_rows, 1)

    @property
    def sampled_log_odds(self) -> float:
        """What `within_class` adds to the log-odds of the second of two classes, both of which have rows."""
        return float(np.log(self._class_weights[0] / self._class_weights[1]))

    def dispersion(self, residuals: Floats) -> float:
        """Σ w² r² / Σ w r²: the variance of a weighted log likelihood's score, over its curvature."""
        return float(np.average(self.importance, weights=self.mass * residuals**2 + 1e-300))

    @property
    def squares(self) -> Floats:
        """Each row's sum of squared weights: what it adds to a variance, were it independent."""
        return self.copies if self.weights is None else self.mass * self.importance

    @property
    def effective_rows(self) -> float:
        """The number of unweighted rows that would tell as much: Kish's (Σw)² / Σw², summed over copies."""
        return float(self.mass.sum()) ** 2 / float(self.squares.sum()) if self.weighted else float(self.rows)

    @property
    def effective_class_rows(self) -> Floats:
        return self.per_class(self.mass) ** 2 / np.maximum(self.per_class(self.squares), 1e-300)

    @property
    def spread_class_rows(self) -> Floats:
        """How many independent rows of each class would spread over the groups as its own do.

        n such rows among K groups fill k of them, both by Kish's count, where 1/k = 1/K + 1/n.
        """
        if self.groups is None:
            return self.effective_class_rows
        held = [self._by_group(self.mass * (self.labels == label)) for label in range(self.classes)]
        inverse = np.array([dot(each, each) / each.sum() ** 2 if each.any() else np.inf for each in held])
        return np.asarray(1 / np.maximum(inverse - 1 / self.effective_units, 1e-300))

    @property
    def unit(self) -> str:
        """What is drawn independently."""
        return "row" if self.groups is None else "group"

    @property
    def units(self) -> int:
        return self.rows if self.groups is None else int(np.count_nonzero(self._group_mass))

    @property
    def effective_units(self) -> float:
        """Kish's number over the units' weights. Of eight centres, two large ones may carry a sum."""
        if self.groups is None:
            return self.effective_rows
        return float(self._group_mass.sum()) ** 2 / dot(self._group_mass, self._group_mass)

    @cached_property
    def _group_mass(self) -> Floats:
        return self._by_group(self.mass)

    def _by_group(self, values: Floats) -> Floats:
        assert self.groups is not None
        return sums_by(self.groups, values, int(self.groups.max(initial=0)) + 1)

    def shared_groups(self, other: "Design") -> int:
        return 0 if self.groups is None or other.groups is None else len(np.intersect1d(self.groups, other.groups))

    def variance(self, residuals: Floats, leverage: Floats | None = None) -> float:
        """The sandwich variance of Σ w r, for residuals r that have been centred.

        With groups it is Σ u² / (1 - h), for a group's sum u: Bell and McCaffrey's (2002) CR2. h is the share of the
        group's own deviation that centring took out, by default its share of the mass.
        """
        if self.groups is None:
            return dot(self.squares, residuals**2)
        if leverage is None:
            leverage = self._group_mass / self._group_mass.sum()
        return float(np.sum(self._by_group(self.mass * residuals) ** 2 / (1 - np.minimum(leverage, _MOST_LEVERAGE))))

    def effect(self, residuals: Floats, tail: float | None = None) -> float:
        """The design effect of Σ w r: its variance over that of independent rows, widened for few groups.

        A test that decides further out than is usual gives the normal `tail` beyond that point.
        """
        if self.groups is None or self.units < 2:
            return 1.0
        z = max(-NormalDist().inv_cdf(tail), _TESTED_AT) if tail else _TESTED_AT
        return max(self._ratio(residuals) * student_ratio(self.effective_units - 1, z) ** 2, 1.0)

    def _ratio(self, residuals: Floats, leverage: Floats | None = None) -> float:
        alone = dot(self.squares, residuals**2)
        return self.variance(residuals, leverage) / alone if alone > 0 else 0.0

    def clustering(self, scores: Floats, events: NDArray[Any]) -> Clustering:
        """From the residuals of the events on the scores: a level for each decile, and one slope within them.

        So no miscalibration counts as clustering. The redundancy is the lesser design effect of a level and a slope.
        """
        if self.groups is None or self.units < 2:
            return Clustering()
        if not np.ptp(1.0 * events):
            # Nothing shows that a group tells more than one row does. With one score each, groups are copies.
            size, last = max(self.effective_rows / self.effective_units, 1.0), np.zeros(len(self._group_mass))
            last[self.groups] = scores
            return Clustering(size, size, size) if (last[self.groups] == scores).all() else Clustering(size)
        mass, slots = self.mass, min(max(self.units // _GROUPS_PER_SLOT, 1), 10)
        slot = np.searchsorted(np.quantile(scores, np.arange(1, slots) / slots, method="inverted_cdf"), scores)
        in_slot = np.maximum(sums_by(slot, mass, slots), 1e-300)
        x, y = (each - (sums_by(slot, mass * each, slots) / in_slot)[slot] for each in (scores, 1.0 * events))
        x *= np.abs(x) > 1e-9  # Tied scores leave only rounding.
        spread = max(dot(mass, x**2), 1e-300)
        residuals = y - x * dot(mass, x * y) / spread
        held = sums_by(self.groups * slots + slot, mass, len(self._group_mass) * slots).reshape(-1, slots)
        fitted = np.einsum("gs,gs,s->g", held, held, 1 / in_slot) + self._by_group(mass * x) ** 2 / spread
        leverage = fitted / np.maximum(self._group_mass, 1e-300)
        level = self._ratio(residuals, leverage)
        slope = self._ratio(residuals * (scores - np.average(scores, weights=mass))) if np.ptp(scores) else level
        degrees = self.effective_units * (1 - np.minimum(leverage, _MOST_LEVERAGE).sum() / self.units)
        widened = level * student_ratio(degrees, _TESTED_AT) ** 2
        return Clustering(*(max(each, 1.0) for each in (widened, min(level, slope), level)))

    def mean_interval(self, values: Floats, miss: float = 0.05) -> tuple[float, float] | None:
        """Student's interval for the weighted mean, on `effective_units` - 1 degrees of freedom. None below two units.

        Where the classes' shares are fixed, each value is taken from its class's mean.
        """
        from scipy.special import stdtrit

        total, units = float(self.mass.sum()), self.effective_units
        if units < 2:
            return None
        mean = dot(self.mass, values) / total
        by_class = self.per_class(self.mass * values) / np.maximum(self.per_class(self.mass), 1e-300)
        variance = self.variance(values - (mean if self.freedom else by_class[self.labels]))
        variance *= units / (units - 1) if self.groups is None else 1
        half = float(stdtrit(units - 1, 1 - miss / 2)) * variance**0.5 / total
        return mean - half, mean + half

    def resample(self, rng: np.random.Generator) -> Replicates:
        """Bayesian bootstrap weights, one for each group or row."""
        if self.groups is not None:
            return Replicates.of_groups(self.groups, self.mass, self.effective_units, rng)
        return Replicates.of_rows(self.mass, None if self.counts is None else self.squares, rng)
