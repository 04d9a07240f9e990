"""Which of several models of one label is best after calibration, on the test rows that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from tui_calib.analyses.analysis import Json
from tui_calib.measures.classes import add_auc
from tui_calib.measures.forecast import likelihoods, log_losses
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.mention import option
from tui_calib.numerics import Floats, Mask
from tui_calib.study.evidence import NEGLIGIBLE
from tui_calib.study.outcome import Outcome
from tui_calib.study.split import at_prevalence
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import LEVEL

LOSSES = ("log_loss", "brier")


@dataclass(frozen=True)
class Difference:
    """A model's mean `loss` or its AUC, and by what `value` that exceeds the best model's."""

    loss: float
    value: float
    interval: Interval | None

    @property
    def clear(self) -> bool:
        if self.interval is None or abs(self.value) <= NEGLIGIBLE * self.loss:
            return False
        return self.interval[0] > 0 or self.interval[1] < 0


@dataclass(frozen=True)
class Standing:
    """One model, by loss. `raw` is empty unless its raw scores and the best model's are probabilities."""

    name: str
    method: str
    calibrated: Mapping[str, Difference]
    raw: Mapping[str, Difference]
    auc: Difference | None
    """Of the raw scores, less that of the best model. None where the shared rows have one class."""


@dataclass(frozen=True)
class Comparison:
    """`standings` rise in calibrated log loss. `tested` is whether intervals were asked for."""

    rows: int
    standings: Sequence[Standing]
    tested: bool

    @property
    def best(self) -> Standing:
        return self.standings[0]

    @property
    def tied(self) -> list[str] | None:
        """The other models that cannot be told from the best."""
        others = self.standings[1:]
        return [each.name for each in others if not each.calibrated["log_loss"].clear] if self.tested else None


def _shared(studies: Sequence[Study]) -> list[Mask]:
    """For each model, which of its test rows every model has a score for."""
    marks = [study.split.has_score for study in studies]
    partial = [each for each in marks if each is not None]
    common = np.logical_and.reduce(partial) if partial else np.ones(len(studies[0].split.test), np.bool_)
    return [common if each is None else common[each] for each in marks]


def _same_outcomes(studies: Sequence[Study], shared: Sequence[Mask]) -> bool:
    """By the classes' names, since two models may hold their columns in different orders."""
    classes, labels = studies[0].model.classes, studies[0].split.test.labels[shared[0]]
    for study, mask in zip(studies, shared, strict=True):
        if set(study.model.classes) != set(classes):
            return False
        recoded = np.array([classes.index(name) for name in study.model.classes])
        if not np.array_equal(recoded[study.split.test.labels[mask]], labels):
            return False
    return True


def obstacle(studies: Sequence[Study]) -> str:
    """Why these models cannot be compared; empty if they can."""
    if len(studies) < 2:
        return f"There is one model. To compare several, repeat {option('score')}."
    if not all(study.outcomes[study.featured].forecast for study in studies):
        return f"To compare models, each needs probabilities and test rows: set {option('holdout')} between 0 and 1."
    shared = _shared(studies)
    if not shared[0].any():
        return "No test row has a score from every model, so they cannot be compared."
    if not _same_outcomes(studies, shared):
        return "The models predict different outcomes, so none can be called better."
    if studies[0].settings.prevalence and np.ptp(studies[0].split.test.labels[shared[0]]) == 0:
        return f"The test rows that the models share hold one class, and {option('prevalence')} needs both."
    return ""


def _row_losses(outcome: Outcome, shared: Mask) -> dict[str, Floats]:
    """Each shared row's losses; none for scores that are not probabilities."""
    scored = outcome.scored
    if scored is None or not outcome.probabilities:
        return {}
    if scored.classes:
        return {name: scored.classes.per_row[name][shared] for name in LOSSES}
    p, y = scored.row_probabilities()[shared], scored.rows.labels[shared]
    return {"log_loss": log_losses(likelihoods(p, y)), "brier": (p - y) ** 2}


def _row_aucs(study: Study, shared: Mask, mass: Floats) -> Floats | None:
    """Values whose weighted mean is the raw AUC, and varies as it does (DeLong 1988). Multiclass: the macro mean."""
    rows, scored = study.split.test.take(shared), study.raw.scored
    assert scored
    if scored.classes:
        columns = dict(enumerate(scored.row_probabilities()[shared].T))
    else:
        columns = {1: -rows.scores if scored.forecast.descending else rows.scores}
    influence = np.zeros(len(rows))
    found = (
        add_auc(column, np.flatnonzero(rows.labels == label), mass, influence, exact=not scored.classes)
        for label, column in columns.items()
    )
    areas = [area for area in found if area is not None]
    return (influence + sum(areas)) / len(areas) if areas else None


def compare(studies: Sequence[Study]) -> Comparison | None:
    """Each model under its recommended method, against the one of least log loss. None if there is an `obstacle`.

    The best is picked on the rows that also measure it. So the intervals of a loss hold together for all
    M(M - 1)/2 pairs of models, and therefore for whichever model comes first.
    """
    if obstacle(studies):
        return None
    settings, shared = studies[0].settings, _shared(studies)
    rows, pairs = studies[0].split.test.take(shared[0]), comb(len(studies), 2)
    if settings.prevalence and any(study.split.has_score is not None for study in studies):
        rows = at_prevalence(rows, settings.prevalence)  # Each model was weighted to it on rows of its own.
    design = replace(rows.design, freedom=studies[0].split.every.freedom)
    calibrated = [_row_losses(each.outcomes[each.featured], mask) for each, mask in zip(studies, shared, strict=True)]
    raw = [_row_losses(each.raw, mask) for each, mask in zip(studies, shared, strict=True)]

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=rows.mass))

    def difference(ours: Floats, best: Floats) -> Difference:
        bounds = None
        if not (settings.no_intervals or ours is best):
            bounds = design.mean_interval(ours - best, LEVEL / pairs)
        return Difference(mean(ours), mean(ours - best), bounds)

    order = sorted(range(len(studies)), key=lambda at: mean(calibrated[at]["log_loss"]))

    def differences(losses: list[dict[str, Floats]], at: int) -> dict[str, Difference]:
        ours, best = losses[at], losses[order[0]]
        return {name: difference(ours[name], best[name]) for name in LOSSES} if ours and best else {}

    aucs = [_row_aucs(each, mask, rows.mass) for each, mask in zip(studies, shared, strict=True)]

    def standing(at: int) -> Standing:
        study, ours, best = studies[at], aucs[at], aucs[order[0]]
        auc = None if ours is None or best is None else difference(ours, best)
        return Standing(study.model.name, study.featured, differences(calibrated, at), differences(raw, at), auc)

    return Comparison(rows.rows, [*map(standing, order)], not settings.no_intervals)


def comparison_document(found: Comparison) -> Json:
    def losses(of: Mapping[str, Difference]) -> Json | None:
        return {name: each.loss for name, each in of.items()} or None

    def differences(of: Mapping[str, Difference]) -> Json | None:
        return {name: {"value": each.value, "interval": each.interval} for name, each in of.items()} or None

    return {
        "best": found.best.name,
        "tied": found.tied,
        "rows": found.rows,
        "models": [
            {"name": each.name, "method": each.method, "calibrated": losses(each.calibrated)}
            for each in found.standings
        ],
        "differences": [
            {"name": each.name, "calibrated": differences(each.calibrated), "raw": differences(each.raw)}
            | {"auc": each.auc and {"value": each.auc.value, "interval": each.auc.interval}}
            for each in found.standings[1:]
        ],
    }
