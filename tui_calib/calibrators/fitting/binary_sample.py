"""A binary model's calibration rows, prepared once for every method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tui_calib.calibrators.fitting.newton import Objective, logistic_terms, minimise
from tui_calib.calibrators.steps import Affine, Chain, LogOdds, Piecewise, Sigmoid, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import Floats, dot, sigmoid, sum_chunks, sums_by

_COARSE_CELLS = 2048
"""Enough for a fit to the cells to be within a Newton step or two of the fit to every row."""
_FOLD_CELLS = 512
"""Cross-validation fits every candidate up to 15 times, only to weigh them, so it takes fewer cells.
docs/reference/benchmarks.md gives the error of pooling."""
_FEW_EVENTS = 8
"""Where Firth's rows and Platt's targets count equally. Set on simulated rare events and nearly separable scores."""
_FIRTH_STEPS, _FIRTH_TOLERANCE = 50, 1e-4
"""Only the leverages are wanted, so a line within a hundredth of a standard error is close enough."""
_TINY = 1e-300
"""Near the least normal float, with room to halve it or to divide by it."""

Pool = Callable[[Floats], Floats]
Basis = Callable[[Floats], Floats]
"""Log-odds (n,) to a design matrix (d, n)."""


def log_odds_rule(tally: Tally) -> LogOdds:
    """Exact 0s and 1s count as halfway to the nearest other score, so they pull no harder than it does.

    Rounded scores and vote shares can be 0 or 1 later even if none is now: there, one step away is the nearest.
    """
    ascending, step = tally.scores, _grid_step(tally)
    first, last = int(np.searchsorted(ascending, 0.0, side="right")), int(np.searchsorted(ascending, 1.0)) - 1
    low = float(ascending[min(first, len(ascending) - 1)]) if first > 0 else step
    high = 1 - float(ascending[max(last, 0)]) if ascending[-1] == 1 else step
    return LogOdds(min(max(low, _TINY), 0.5), min(max(high, 2.0**-53), 0.5))


def _grid_step(tally: Tally) -> float:
    """The step of which every score is a multiple, up to 0.01; 0 if they lie on no grid.

    Fewer than 10 distinct scores may fall on a grid by chance, and one finer than 1e-5 is taken as no rounding.
    """
    if not 10 <= len(tally) <= 100_000 or (step := float(np.diff(tally.scores).min())) < 1e-5:
        return 0.0
    steps = tally.scores * round(1 / step)
    return min(1 / round(1 / step), 0.01) if np.abs(steps - steps.round()).max() < 1e-3 else 0.0


def standardiser(tally: Tally) -> Affine:
    """Mean 0 and spread 1, turned so that higher means more likely positive."""
    centre, spread = moments(tally.scores, tally.mass)
    sign = -1.0 if tally.auc is not None and tally.auc < 0.5 else 1.0
    return Affine(sign / spread, -sign * centre / spread)


def moments(values: Floats, mass: Floats) -> tuple[float, float]:
    """The weighted mean and standard deviation, at any magnitude. Equal values get a spread of 1."""
    size = float(np.abs(values).max())
    if size < _TINY or values.min() == values.max():
        return float(values[0]), 1.0
    share, scaled = mass / mass.sum(), values / size
    mean = dot(share, scaled)
    return mean * size, max(dot(share, (scaled - mean) ** 2) ** 0.5 * size, _TINY)


@dataclass(frozen=True, eq=False)
class BinarySample:
    """`head` standardises a score of no known scale; the tally, and every method, come after it.

    `to_logit` leads from the tally's scores to log-odds. `soft` says that the tally's labels are probabilities, or
    smoothed already, so that they are not smoothed again.
    """

    tally: Tally
    kind: str
    head: Chain
    to_logit: Chain
    soft: bool = False

    @classmethod
    def of(cls, predictions: Predictions) -> "BinarySample":
        """Rows that only repeat each other count once, so that they cannot outweigh a fit's priors."""
        tally, kind = Tally.of(predictions).divided(predictions.clustering.redundancy), predictions.model.kind
        if kind == "logit":
            return cls(tally, kind, (), ())
        if kind != "score":
            return cls(tally, kind, (), (log_odds_rule(tally),))
        step = standardiser(tally)
        turned = tally.reversed if step.scale < 0 else tally
        return cls(replace(turned, scores=step(turned.scores)).without_ties(), kind, (step,), ())

    @property
    def to_probability(self) -> Chain:
        return () if self.to_logit else (Sigmoid(),)

    @property
    def baseline(self) -> Chain:
        """What calibration has to beat: the scores as they are or, if they have no known scale, the base rate."""
        if self.kind == "score":
            return (Piecewise((0.0,), (float(sigmoid(np.array(self.base_logit))),)),)
        return self.to_probability

    @cached_property
    def z(self) -> Floats:
        return evaluate(self.to_logit, self.tally.scores)

    @cached_property
    def coarse(self) -> "BinarySample":
        """At most about 2,000 cells. Fits start here, and then need a pass or two over every row."""
        if len(self.tally) <= _COARSE_CELLS:
            return self
        return replace(self, tally=self.tally.coarse(self.tally.cell_starts(_COARSE_CELLS)))

    @cached_property
    def z_moments(self) -> tuple[float, float]:
        return moments(self.coarse.z, self.coarse.tally.mass)

    @cached_property
    def firth(self) -> "BinarySample":
        """The cells, with the made-up rows of Firth's penalty for a line in z (Firth 1993), at the same base rate.

        A cell of leverage h gains h / 2 events and h / 2 others: one of each in all, placed where the line is least
        sure. Platt's targets spread as much over every row, which holds nearly separable scores far from 0 and 1.
        Each class is then scaled back to its own total, or one rare event too many would be predicted.

        A handful of events can look separable by chance, so the fewer they are, the more Platt's targets take over.
        """
        if self.soft:
            return self
        cells, (centre, spread) = self.coarse, self.z_moments
        tally, design = cells.tally, np.stack([(cells.z - centre) / spread, np.ones_like(cells.z)])
        theta = cells.logistic(lambda _: design, [[0.0, self.base_logit]], None, smoothed=True)
        for _ in range(_FIRTH_STEPS):
            p = sigmoid(theta @ design)
            information = design * (tally.mass * p * (1 - p))
            inverse = np.linalg.pinv(information @ design.T, hermitian=True)
            half = np.clip((information * (inverse @ design)).sum(axis=0), 0, 1) / 2
            score = design @ (tally.pos + half - (tally.mass + 2 * half) * p)
            step = np.linalg.pinv((design * ((tally.mass + 2 * half) * p * (1 - p))) @ design.T, hermitian=True) @ score
            theta = theta + step
            if not score @ step > _FIRTH_TOLERANCE:
                break
        pos, neg = ((own + half) * max(own.sum(), 0.5) / (own + half).sum() for own in (tally.pos, tally.neg))
        hits, misses = cells.outcomes(tally.pos, tally.neg, smoothed=True)
        share = 1 / (1 + (min(tally.events, tally.non_events) / _FEW_EVENTS) ** 2)
        mixed = Tally.counted(tally.scores, pos + share * (hits - pos), neg + share * (misses - neg))
        return replace(cells, tally=mixed, soft=True)

    def outcomes(self, pos: Floats, neg: Floats, *, smoothed: bool) -> tuple[Floats, Floats]:
        """The weight of hits and of misses; `smoothed` gives Platt's soft labels (Platt 1999, section 2.2).

        With N+ events and N- others, an event counts as (N+ + 1) / (N+ + 2) of a hit, and the others as 1 / (N- + 2).
        """
        if self.soft or not smoothed:
            return pos, neg
        moved = pos / (self.tally.events + 2) - neg / (self.tally.non_events + 2)
        return pos - moved, neg + moved

    def objective(self, basis: Basis, *, smoothed: bool) -> Objective:
        """The log loss of sigmoid(theta . basis(z))."""
        tally = self.tally
        if self.coarse is self:
            design, outcomes = basis(self.z), self.outcomes(tally.pos, tally.neg, smoothed=smoothed)
            return lambda theta: logistic_terms(design, theta @ design, *outcomes)

        def terms(theta: Floats, z: Floats, pos: Floats, neg: Floats) -> Floats:
            design = basis(z)
            fitted = np.einsum("i,in", theta, design)
            return logistic_terms(design, fitted, *self.outcomes(pos, neg, smoothed=smoothed))

        return lambda theta: sum_chunks(lambda *chunk: terms(theta, *chunk), self.z, tally.pos, tally.neg)

    def logistic(self, basis: Basis, starts: list[list[float]], lower: Floats | None, *, smoothed: bool) -> Floats:
        """The coefficients of least log loss on every row, searched for from the best of `starts`."""
        objective = self.coarse.objective(basis, smoothed=smoothed)
        with np.errstate(over="ignore", invalid="ignore"):
            start = min(map(np.array, starts), key=lambda theta: np.nan_to_num(objective(theta)[0], nan=np.inf))
        theta = minimise(objective, start, lower)
        return theta if self.coarse is self else minimise(self.objective(basis, smoothed=smoothed), theta, lower)

    @property
    def base_logit(self) -> float:
        """The log-odds of the base rate, with one row added to each class to keep it finite."""
        return float(np.log((self.tally.events + 1) / (self.tally.non_events + 1)))

    @staticmethod
    def fold_plan(predictions: Predictions) -> tuple[int, int]:
        """Folds and repeats.

        Five folds train on 80% of the rows, near enough to the final fit. With few rows the loss depends on how
        they fell into folds, which repeats average out; with many, repeats only cost time.
        """
        rows = predictions.known_rows / predictions.clustering.redundancy
        return 5, (3 if rows <= 1500 else 2 if rows <= 5000 else 1)

    def as_counts(self, predictions: Predictions) -> "tuple[BinarySample, Predictions]":
        """This sample and its plain rows, with a line and a count for each cell and outcome. Folds are then cheap."""
        cells = self.tally.coarse(self.tally.cell_starts(_FOLD_CELLS))
        labels, counts = np.repeat([1, 0], len(cells)), np.append(cells.pos, cells.neg).round().astype(np.int64)
        rows = Predictions(predictions.model, np.tile(cells.scores, 2), labels, counts=counts)
        return replace(self, tally=cells, head=()), rows.take(counts > 0)

    def pooling(
        self, predictions: Predictions, cells: int = _FOLD_CELLS
    ) -> "tuple[Pool, Callable[[Floats], BinarySample]]":
        """For the rows that this sample was made of: their masses summed by cell and outcome, and those as a sample."""
        starts = self.tally.cell_starts(cells)
        scores = self.tally.coarse(starts).scores
        slots = 2 * self.tally.cell_of(starts, evaluate(self.head, predictions.scores)) + predictions.labels

        def sample(mass: Floats) -> BinarySample:
            neg, pos = mass.reshape(-1, 2).T
            filled = pos + neg > 0
            return replace(self, tally=Tally.counted(scores[filled], pos[filled], neg[filled]))

        return lambda mass: sums_by(slots, mass, 2 * len(scores)), sample

    @property
    def outcome_mass(self) -> Floats:
        return np.concatenate([self.tally.pos, self.tally.neg])

    def likelihoods(self, chain: Chain) -> Floats:
        """The probability that `chain` gives to each outcome, in the order of `outcome_mass`."""
        p = evaluate(chain, self.tally.scores)
        return np.concatenate([p, 1 - p])
