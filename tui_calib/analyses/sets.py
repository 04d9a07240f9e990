"""Split conformal prediction sets (Vovk et al. 2005), from rows that no fit and no selection saw."""

from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.sets import SetRule, row_evidence, set_rule, shortage
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats
from tui_calib.study.study import Study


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
    members = rule.members(*row_evidence(outcome.fit.chain, test))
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
