"""Split conformal prediction sets (Vovk et al. 2005), from rows that no fit and no selection saw."""

from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries
from tui_calib.calibrators.sets import SetRule, row_evidence, set_rule, shortage
from tui_calib.errors import CalibrationError
from tui_calib.memo import remembered
from tui_calib.mention import option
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


@remembered
def _rule(study: Study, method: str) -> SetRule:
    outcome, reserved, level = study.outcomes[method], study.split.reserved, study.settings.coverage
    if reserved is None or level is None:
        raise CalibrationError(f"Give the level of the prediction sets with {option('coverage')}.")
    if not outcome.probabilities:
        raise CalibrationError("Prediction sets need probabilities: choose a fitted method.")
    if not study.evaluator.is_chain_of_scores(outcome):
        raise CalibrationError(f"Prediction sets need a method that maps the scores alone, and {method} does not.")
    return set_rule(outcome.fit.chain, reserved, level, per_class=study.settings.per_class)


def conformal(study: Study, method: str) -> Conformal:
    """A set holds each class whose probability reaches the rule's threshold (Sadinle et al. 2019)."""
    outcome, test, rule = study.outcomes[method], study.split.test, _rule(study, method)
    note = shortage(rule, study.model.classes)
    if not len(test):
        return Conformal(method, rule, None, [None] * len(rule.thresholds), None, note)
    members = rule.members(*row_evidence(outcome.fit.chain, test))
    covered, total = members[np.arange(len(test)), test.labels] * test.mass, float(test.mass.sum())
    by_class = zip(test.design.per_class(covered), test.design.per_class(test.mass), strict=True)
    return Conformal(
        method,
        rule,
        float(covered.sum()) / total,
        [float(hits / mass) if mass else None for hits, mass in by_class],
        np.bincount(members.sum(axis=1), test.mass, members.shape[1] + 1) / total,
        note,
    )


def conformal_document(sets: Conformal) -> Json:
    sizes = sets.sizes
    return {
        "method": sets.method,
        "level": sets.rule.coverage,
        **entries(sets.rule, "per_class", "rows"),
        "enough_rows": not sets.note,
        **entries(sets, "coverage", "class_coverage", "mean_size"),
        "empty": None if sizes is None else float(sizes[0]),
        "ambiguous": None if sizes is None else float(sizes[2:].sum()),
    }


def _warnings(study: Study, method: str) -> list[str]:
    if not study.outcomes[method].probabilities:
        return []
    note = shortage(_rule(study, method), study.model.classes)
    return [note] if note else []


SETS: Analysis[Conformal] = Analysis(
    "sets",
    conformal,
    asked=lambda study, _: study.settings.coverage,
    document=lambda found, _: {"conformal": conformal_document(found)},
    warnings=_warnings,
    settings={"coverage": 0.9, "per_class": False},
    needs="coverage",
    shows_warnings=True,
)
