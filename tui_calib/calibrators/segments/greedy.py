"""Rules added one at a time, each the best that the search finds in what the others leave."""

import numpy as np

from tui_calib.calibrators.segments.columns import Binned
from tui_calib.calibrators.segments.search import RIDGE, Family, Found, Search
from tui_calib.data.features import Condition
from tui_calib.numerics import Floats, dot, sigmoid, softplus

MOST_RULES = 40
_SELECTION = 4.0
"""A rule picked for its score statistic s looks stronger than it is, so its shift shrinks by about s / (s + this)."""
_LEAST_SLOPE = 0.05
"""The score keeps its direction, even where the rules know nearly all that it does."""
_FULL_SEARCH_EVERY = 8
"""In between, a family is searched again only if its last score was high: a new rule seldom raises the others'."""
_HALVINGS = 8


def log_losses(log_odds: Floats, labels: Floats) -> Floats:
    return softplus(log_odds) - labels * log_odds


class GreedyFit:
    """The log-odds z + a + b z + sum_j shift_j [condition j], fitted to the rows with `mass`.

    `coefficients` are a, b and the shifts. They minimise the log loss plus a ridge penalty on each, by a Newton step
    for each new rule. `change` is what they add to z, also in rows without mass. `offset` is added while fitting.
    """

    def __init__(
        self, columns: list[Binned], z: Floats, offset: float, labels: Floats, mass: Floats, copies: Floats
    ) -> None:
        self._start, self._labels, self._mass = z + offset, labels, mass
        self._search = Search(columns, copies)
        self._design = np.empty((MOST_RULES + 2, len(z)), np.float32)
        self._design[0], self._design[1] = 1, z
        self._penalties = [RIDGE, RIDGE]
        self._scores: dict[Family, float] = {}
        self.conditions: list[Condition] = []
        self.coefficients, self.change = np.zeros(2), np.zeros(len(z))
        self._loss = dot(mass, log_losses(self._start, labels))
        self._differentiate()

    def grow(self) -> bool:
        """Add a rule and refit them all, unless no condition is worth the price of its search."""
        found = self._next()
        if found is None:
            return False
        inside = found.holds()
        residual, curvature = dot(self._residuals, inside), dot(self._curvature, inside)
        information = curvature * max(1 - curvature / float(self._curvature.sum()), 0.0)
        statistic = max(residual**2 / (information + RIDGE), found.score)
        self._design[len(self.coefficients)] = inside
        self._penalties.append(RIDGE + information * _SELECTION / statistic)
        self.coefficients = np.append(self.coefficients, 0.0)
        self.conditions.append(found.condition)
        self.refit()
        return True

    def _next(self) -> Found | None:
        """Lazy greedy selection (Minoux 1978): families by their last scores, until none could beat the best."""
        self._search.aim(self._residuals, self._curvature, 1.0)
        if len(self.conditions) % _FULL_SEARCH_EVERY == 0:
            self._scores = dict.fromkeys(self._search.families(), np.inf)
        best, to_beat = None, 0.0
        for family in sorted(self._scores, key=lambda family: -self._scores[family]):
            if best and self._scores[family] <= to_beat:
                break
            found = self._search.best(family)
            self._scores[family] = found.score
            if found.score > to_beat and found.condition not in self.conditions:
                best, to_beat = found, found.score
        return best

    def refit(self) -> None:
        """One Newton step, halved until it lowers the penalised loss."""
        design, penalties = self._design[: len(self.coefficients)], np.array(self._penalties)
        scaled = design * np.sqrt(self._curvature, dtype=np.float32)
        gradient = design @ self._residuals.astype(np.float32) - penalties * self.coefficients
        step = np.linalg.solve(scaled @ scaled.T + np.diag(penalties), gradient)
        for halving in range(_HALVINGS):
            trial = self.coefficients + step / 2**halving
            trial[1] = max(trial[1], _LEAST_SLOPE - 1)
            change = (trial.astype(np.float32) @ design).astype(np.float64)
            loss = dot(self._mass, log_losses(self._start + change, self._labels)) + dot(penalties, trial**2) / 2
            if loss < self._loss:
                self.coefficients, self.change, self._loss = trial, change, loss
                self._differentiate()
                return

    def _differentiate(self) -> None:
        p = sigmoid(self._start + self.change)
        self._residuals, self._curvature = self._mass * (self._labels - p), self._mass * p * (1 - p)
