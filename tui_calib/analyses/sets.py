"""Split conformal prediction sets (Vovk et al. 2005), from rows that no fit and no selection saw."""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.sets import SetRule, class_evidence
from tui_calib.calibrators.steps import Chain, descends, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats, Ints
from tui_calib.study.study import Study
from tui_calib.text import listing, percent, plural


@dataclass(frozen=True, eq=False)
class Conformal:
    """The rule, and how it does on the test rows. `sizes[k]` is the share of sets with k classes."""

    method: str
    rule: SetRule
    coverage: float | None
    class_coverage: list[float | None]
    sizes: Floats | None
    note: str

    @property
    def mean_size(self) -> float | None:
        return None if self.sizes is None else float(self.sizes @ np.arange(len(self.sizes)))


def _evidence(chain: Chain, rows: Predictions) -> tuple[Floats, Floats]:
    return class_evidence(evaluate(chain, rows.scores), rows.scores, descending=descends(chain))


def set_rule(chain: Chain, rows: Predictions, level: float, *, per_class: bool) -> SetRule:
    p, evidence = (each[np.arange(len(rows)), rows.labels] for each in _evidence(chain, rows))

    def threshold(members: Ints) -> tuple[float, float] | None:
        """The ceil((n + 1) level)-th best row. With weights, the row to come has the weight to be expected."""
        if not len(members):
            return None
        order = members[np.lexsort((-evidence[members], -p[members]))]
        reached = np.cumsum(rows.mass[order])
        coming = float(rows.mass[order] @ rows.importance[order]) / reached[-1]
        at = int(np.searchsorted(reached, level * (reached[-1] + coming) * (1 - 1e-12)))
        return (float(p[order[at]]), float(evidence[order[at]])) if at < len(order) else None

    classes = range(len(rows.model.classes))
    if per_class:
        return SetRule(level, True, rows.rows, tuple(threshold(np.flatnonzero(rows.labels == at)) for at in classes))
    return SetRule(level, False, rows.rows, (threshold(np.arange(len(rows))),) * len(classes))


def shortage(rule: SetRule, classes: tuple[str, ...]) -> str:
    """A warning if there were too few rows for the level."""
    short = [name for name, limit in zip(classes, rule.thresholds, strict=True) if limit is None]
    least = math.ceil(rule.coverage / (1 - rule.coverage) - 1e-9)
    needed = f"{percent(rule.coverage)} coverage takes {plural(least, 'row')}"
    if not short:
        return ""
    if rule.per_class:
        return f"Too few rows: {needed} of each class, so every set holds {listing(short, 6)}."
    return f"Too few rows: {needed} and {rule.rows:,} are reserved, so every set holds every class."


def conformal(study: Study, method: str) -> Conformal:
    outcome, reserved, test, level = (
        study.outcomes[method],
        study.rows.reserved,
        study.rows.test,
        study.settings.coverage,
    )
    if reserved is None or level is None:
        raise CalibrationError("Give the level of the prediction sets with --coverage.")
    if not outcome.probabilities:
        raise CalibrationError("Prediction sets need probabilities: choose a fitted method.")
    rule = set_rule(outcome.fit.chain, reserved, level, per_class=study.settings.per_class)
    note = shortage(rule, study.model.classes)
    if not len(test):
        return Conformal(method, rule, None, [None] * len(rule.thresholds), None, note)
    members = rule.members(*_evidence(outcome.fit.chain, test))
    covered, total = members[np.arange(len(test)), test.labels] * test.mass, float(test.mass.sum())
    by_class = zip(test.per_class(covered), test.per_class(test.mass), strict=True)
    return Conformal(
        method,
        rule,
        float(covered.sum()) / total,
        [float(hits / mass) if mass else None for hits, mass in by_class],
        np.bincount(members.sum(axis=1), test.mass, members.shape[1] + 1) / total,
        note,
    )
