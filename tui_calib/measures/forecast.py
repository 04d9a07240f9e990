"""Probabilities of a yes-or-no outcome, in rising order, beside what happened."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tui_calib.calibrators.steps import Chain, descends, evaluate, keeps_ranks
from tui_calib.data.cohort import Cohort
from tui_calib.data.edges import bin_of, reach, reaches
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import EPSILON, Floats, Ints, dot, sum_chunks, weighted_quantiles


def likelihoods(p: Floats, labels: Ints) -> Floats:
    """The probability given to what happened in each row."""
    return np.where(labels == 1, p, 1 - p) if p.ndim == 1 else p[np.arange(len(labels)), labels]


def log_losses(likelihood: Floats) -> Floats:
    """The log loss of outcomes that were given these probabilities."""
    return -np.log(np.maximum(likelihood, EPSILON))


@dataclass(frozen=True, eq=False)
class Forecast:
    """`p[i]` is the probability given to entry i of `tally`, which every method of a model shares.

    With `strict`, distinct scores have distinct ranks even where their probabilities round to one number.
    Where some rows were censored, `cohort` has all, with their probabilities for scores.
    """

    p: Floats
    tally: Tally
    strict: bool = True
    descending: bool = False
    cohort: Cohort | None = None

    @classmethod
    def of(cls, tally: Tally, chain: Chain, cohort: Cohort | None = None) -> "Forecast":
        turned = tally.reversed if descends(chain) else tally
        cohort = cohort and replace(cohort, scores=evaluate(chain, cohort.scores))
        return cls(evaluate(chain, turned.scores), turned, keeps_ranks(chain), descends(chain), cohort)

    @classmethod
    def of_rows(cls, rows: Predictions) -> "Forecast":
        """For rows whose scores are the probabilities."""
        return cls.of(Tally.of(rows), (), rows.cohort)

    @property
    def by_weights(self) -> "Forecast":
        """For ranges that are too fine for estimates of their own, and are added up again."""
        return replace(self, cohort=None)

    @cached_property
    def ranked(self) -> Tally:
        """The outcomes in this forecast's order, with its ties pooled."""
        return self.tally if self.strict else replace(self.tally, scores=self.p).without_ties()

    def expected(self, starts: Ints) -> Floats:
        """The weight of the positives that the forecast expects in each run that begins at `starts`."""
        return np.add.reduceat(self.p if self.tally.unit_mass else self.p * self.tally.mass, starts)

    def cells(self, starts: Ints) -> Tally:
        """The runs that begin at `starts`, each with its mean probability for a score."""
        pooled = self.tally.pooled(starts, self.p[starts])
        highest = self.p[np.append(starts[1:], len(self.p)) - 1]
        return replace(pooled, scores=np.clip(self.expected(starts) / pooled.mass, pooled.scores, highest))

    def ranges(self, edges: Floats) -> tuple[Ints, Tally]:
        """Which of the bins between `edges` hold any row, and their cells. A rate that is shown comes from here."""
        if self.cohort:
            return Tally.of_cohort(self.cohort, bin_of(self.cohort.scores, edges), self.tally.effect)
        starts = self.starts_above(edges)
        index = np.flatnonzero(np.diff(starts, append=len(self.p)) > 0)
        return index, self.cells(starts[index])

    def quantiles(self, shares: Floats) -> Floats:
        """For each share, the lowest probability at or below which that share of the rows' weight lies."""
        if self.cohort is None:
            return self.p[self.tally.quantile_entries(shares)]
        order = np.argsort(self.cohort.scores)
        return weighted_quantiles(self.cohort.scores[order], self.cohort.mass[order], shares)

    def own_starts(self, starts: Ints) -> Ints:
        """Where runs that begin at `starts` in the order of the raw score begin in this forecast's order."""
        return len(self.p) - np.append(starts[1:], len(self.p))[::-1] if self.descending else starts

    def starts_above(self, edges: Floats) -> Ints:
        """Where each of the bins between `edges` starts. They are closed on the right."""
        return np.concatenate([[0], np.searchsorted(self.p, reaches(edges[1:-1]), side="right")])

    @cached_property
    def log_loss(self) -> float:
        def total(p: Floats, pos: Floats, neg: Floats) -> float:
            if self.tally.unit_mass:
                return float(log_losses(np.abs(neg - p)).sum())
            return dot(pos, log_losses(p)) + dot(neg, log_losses(1 - p))

        return float(sum_chunks(total, self.p, self.tally.pos, self.tally.neg)) / self.tally.total

    @cached_property
    def brier(self) -> float:
        def total(p: Floats, pos: Floats, neg: Floats) -> float:
            return dot(pos, np.square(1 - p)) + dot(neg, np.square(p))

        return float(sum_chunks(total, self.p, self.tally.pos, self.tally.neg)) / self.tally.total

    def confusion(self, threshold: float) -> tuple[float, float, float, float]:
        """The weight of true positives, false positives, false negatives and true negatives above a threshold."""
        cut, pos, neg = int(np.searchsorted(self.p, reach(threshold), side="right")), self.tally.pos, self.tally.neg
        return float(pos[cut:].sum()), float(neg[cut:].sum()), float(pos[:cut].sum()), float(neg[:cut].sum())

    @property
    def accuracy(self) -> float:
        hits, _, _, passes = self.confusion(0.5)
        return (hits + passes) / self.tally.total

    @property
    def uncertain(self) -> slice:
        """The entries whose probability is neither 0 nor 1."""
        return slice(int(np.searchsorted(self.p, 0.0, side="right")), int(np.searchsorted(self.p, 1.0)))

    @property
    def certain_rows(self) -> int:
        inside = self.uncertain
        return round(sum(rows[: inside.start].sum() + rows[inside.stop :].sum() for rows in self.tally.rows))

    @property
    def floored_rows(self) -> int:
        """The rows whose outcome was given less than the floor of the log loss."""
        low, high = np.searchsorted(self.p, EPSILON), np.searchsorted(self.p, 1 - EPSILON, side="right")
        return round(float(self.tally.rows[0][:low].sum() + self.tally.rows[1][high:].sum()))
