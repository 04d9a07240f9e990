"""The censored rows, kept beside the known outcomes, so that a range of scores has a Kaplan-Meier estimate of its own.

Weights serve sums over all rows. In a range that is narrower than their strata, the few rows that reach the horizon
would decide its rate, which could then lie below the share of events that were seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from tui_calib.data.features import Features, Pick
from tui_calib.data.follow_up import FollowUp
from tui_calib.numerics import Floats, Ints, Mask, dot, sums_by, weighted_quantiles

Calibration = Callable[[Floats, Features], Floats]
"""From rows' scores and features to their probabilities."""
_NEAREST = 0.2
"""Of the rows that were followed longer, the share that carries a range's curve on: some 20 of a small cohort's."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """Rows as they were followed, censored or not. `events` are by the horizon, and `weights` ignore the censoring."""

    scores: Floats
    events: Mask
    follow_up: FollowUp
    weights: Floats
    copies: Floats

    def __getitem__(self, rows: Ints) -> "Cohort":
        return Cohort(self.scores[rows], self.events[rows], self.follow_up[rows], self.weights[rows], self.copies[rows])

    @cached_property
    def mass(self) -> Floats:
        return self.weights * self.copies

    @property
    def mean_score(self) -> float:
        return float(np.average(self.scores, weights=self.mass))

    def risk(self, among: "Cohort") -> tuple[float, float]:
        """Aalen and Johansen's (1978) risk F of the event by the horizon, and how many plain rows it is worth.

        Without competing events, F is one less Kaplan and Meier's estimate. The worth is F(1 - F) over the variance,
        which sums each row's squared influence and so is Greenwood's: Wilson's interval on it is Rothman's (1978).
        It is at most Kish's number, or one event of little weight would pass for a precise rate.
        If the last row is censored, the rows `among` that are nearest in score and were followed longer carry on.
        """
        follow_up, mass = self.follow_up, self.mass
        ends, slot = np.unique(np.minimum(follow_up.times, follow_up.horizon), return_inverse=True)
        leaving, known, events = (sums_by(slot, mass * each, len(ends)) for each in (1, follow_up.known, self.events))
        at_risk = np.cumsum(leaving[::-1])[::-1]
        staying = np.maximum(1 - known / at_risk, 0)
        free = np.cumprod(np.append(1.0, staying))
        each_mass, left = free[:-1] / at_risk, float(free[-1])
        beyond = among.risk_after(float(ends[-1]), self.mean_score) if left > 1e-12 else 0.0
        # For a row that is at risk at each time, the chance of the event by the horizon.
        ahead = np.cumsum(np.append(each_mass * events, left * beyond)[::-1])[::-1] / np.maximum(free, 1e-300)
        passed = np.append(0.0, np.cumsum(each_mass * np.diff(ahead)))
        outcome = np.where(follow_up.known, self.events, ahead[slot + 1])
        influence = passed[slot] + each_mass[slot] * (outcome - ahead[slot])
        squares, risk = mass * self.weights, float(np.clip(ahead[0], 0, 1))
        variance = dot(squares, influence**2) + left**2 * beyond * (1 - beyond)
        if 1e-12 < risk < 1 - 1e-12:
            return risk, min(risk * (1 - risk) / variance, mass.sum() ** 2 / squares.sum())
        # All known outcomes are alike: Kish's number, under the range's own weights.
        return round(risk), 1 / (dot(squares * follow_up.known, each_mass[slot] ** 2) + left**2)

    def risk_after(self, time: float, score: float) -> float:
        """Of the rows near this `score` that were free of any event at `time`."""
        later = np.flatnonzero(self.follow_up.times > time)
        if not len(later):
            return 0.0
        distance = np.abs(self.scores[later] - score)
        order = np.argsort(distance)
        (furthest,) = weighted_quantiles(distance[order], self.mass[later][order], np.array([_NEAREST]))
        return self[later[distance <= furthest]].risk(self)[0]


@dataclass(frozen=True, eq=False)
class Followed:
    """A column of rows whose outcomes are known. Each takes the censored rows nearest in score wherever it goes.

    So a side of a split, a fold or a period is a whole cohort too. Row i is the `hosts[i]`-th of those that were read.
    It and its censored rows are the run of `everyone` that begins at that one of the `starts`. `per_copy` has each
    host's run in rows, over its own copies. Unless `scored`, a run has its host's score. `features` and the codes of
    the `subgroups` are everyone's own: a part that they choose needs `within`.
    """

    hosts: Ints
    everyone: Cohort
    starts: Ints
    per_copy: Floats
    features: Features
    subgroups: Ints | None
    scored: bool = True

    @classmethod
    def of(
        cls, everyone: Cohort, parts: Sequence[Ints], features: Features | None = None, subgroups: Ints | None = None
    ) -> "Followed":
        """A censored row's host is in the same part, by the first partition in which that has a known outcome.

        To leave it out instead would select on the outcome. The last partition does leave it out.
        """
        known, places = everyone.follow_up.known, np.full(len(everyone.scores), -1)
        ranks = np.unique(everyone.scores, return_inverse=True)[1]
        for part in parts:
            # Parts lie further apart than any two ranks.
            nearest = nearest_known(part * 3.0 * len(ranks) + ranks, known, everyone.copies)
            places = np.where((places < 0) & (part[nearest] == part), nearest, places)
        carried = np.flatnonzero(places >= 0)
        order = carried[np.lexsort((~known[carried], places[carried]))]
        starts = np.flatnonzero(np.append(known[order], True))
        ordered = everyone[order]
        per_copy = np.add.reduceat(ordered.copies, starts[:-1]) / ordered.copies[starts[:-1]]
        own = {name: each.picked(itemgetter(order)) for name, each in (features or {}).items()}
        codes = None if subgroups is None else subgroups[order]
        return cls(np.arange(len(per_copy)), ordered, starts, per_copy, own, codes)

    def picked(self, pick: Pick) -> "Followed":
        return replace(self, hosts=pick(self.hosts))

    def mapped(self, mapping: Calibration | None) -> "Followed":
        """For hosts that got new scores, by this `mapping` if there is one."""
        if mapping is None:
            return replace(self, scored=False)
        return replace(self, everyone=replace(self.everyone, scores=mapping(self.everyone.scores, self.features)))

    def rows(self, copies: Floats) -> int:
        return round(dot(copies, self.per_copy[self.hosts]))

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        """For each row of these hosts' runs, its place in `everyone`, and which of them is its host."""
        first = self.starts[self.hosts]
        sizes = self.starts[self.hosts + 1] - first
        host = np.repeat(np.arange(len(first)), sizes)
        return np.arange(len(host)) + (first - np.cumsum(sizes) + sizes)[host], host

    def cohort(self, scores: Floats, labels: Ints, copies: Floats) -> Cohort:
        """Of hosts with these columns. One that kept only some of its copies has that share of its run."""
        places, host = self._runs
        found = self.everyone[places]
        return replace(
            found,
            scores=found.scores if self.scored else scores[host],
            events=(labels[host] == 1) & found.follow_up.known,
            copies=found.copies * (copies / self.everyone.copies[self.starts[self.hosts]])[host],
        )

    def within(self, cohort: Cohort, inside: Mask) -> "Followed":
        """For the hosts of this `cohort` that `inside` marks among everyone, with the censored rows that it marks."""
        own = cohort[np.flatnonzero(inside[self._runs[0]])]
        return Followed.of(own, [np.zeros(len(own.scores), np.intp)])


def nearest_known(scores: Floats, known: Mask, copies: Floats) -> Ints:
    """For each row, the known one that is nearest in score. Those that tie share the others by their copies."""
    places, hosts, lost = np.arange(len(scores)), np.flatnonzero(known), np.flatnonzero(~known)
    if not len(hosts):
        return np.full(len(scores), -1)
    hosts = hosts[np.argsort(scores[hosts], kind="stable")]
    values, first = np.unique(scores[hosts], return_index=True)
    tie = np.searchsorted(values[:-1] / 2 + values[1:] / 2, scores[lost])
    below, ends = np.append(0.0, np.cumsum(copies[hosts])), np.append(first, len(hosts))
    # Multiples of the golden ratio fall evenly over a tie, in whatever order its rows come.
    spread = (np.arange(len(lost)) + 0.5) * (5**0.5 - 1) / 2 % 1
    low, high = below[ends[tie]], below[ends[tie + 1]]
    places[lost] = hosts[np.searchsorted(below, low + spread * (high - low), side="right") - 1]
    return places
