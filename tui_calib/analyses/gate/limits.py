"""The limits that a batch is held to, and those that cannot apply to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tui_calib.analyses.acting.counts import intervals_of, rate_interval
from tui_calib.analyses.gate.part import Part
from tui_calib.analyses.gate.watch import acted_on, decided
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.errors import CalibrationError
from tui_calib.measures.forecast import likelihoods, log_losses
from tui_calib.measures.metrics.ratios import expected_rate
from tui_calib.measures.uncertainty.reference import Shift
from tui_calib.mention import option
from tui_calib.options.limits import Limits
from tui_calib.study.verdict.classes import testable

LIMITS = {
    "max_ece": "ece",
    "max_log_loss": "log_loss",
    "min_auc": "auc",
    "max_psi": "psi",
    "max_ratio": "oe_ratio",
    "min_precision": "precision",
    "min_recall": "recall",
}
_ON_DECISION = ("min_precision", "min_recall")
_PROMISES = {"precision": "min_precision", "accuracy": "min_precision", "recall": "min_recall"}
_PROMISE_SHARE, _PROMISE_SLACK = 1 / 3, 1.1
"""Of the gate's level; and a factor on the odds, as 89% for 90%. One promise in twenty falls a little short from the
start, and millions of rows would show that."""


@dataclass(frozen=True)
class Limit:
    """`name` is a key of `LIMITS`. A value that is NaN is within no limit.

    Where chance is allowed for, it is broken only if all that the rows leave `possible` is beyond it.
    """

    name: str
    limit: float
    value: float
    possible: tuple[float, float] | None = None

    @property
    def broken(self) -> bool:
        low, high = self.possible or (self.value, self.value)
        if self.name == "max_ratio":
            return not (high >= 1 / self.limit and low <= self.limit)
        return not (high >= self.limit if self.name.startswith("min") else low <= self.limit)


def given(asked: Limits) -> dict[str, float]:
    return {name: limit for name in LIMITS if (limit := getattr(asked, name)) is not None}


def needs_labels(asked: Limits) -> bool:
    """Whether a limit that was given cannot be checked without them."""
    return bool(given(asked).keys() - {"max_psi"})


def values_of(part: Part, shift: Shift | None) -> dict[str, float | None]:
    """By the values of `LIMITS`, and more."""
    metrics, decision = part.outcome.metrics if part.outcome else {}, decided(part)
    return {**metrics, **(decision.rates if decision else {}), "psi": shift.psi if shift else None}


def held_to(name: str, limit: float, part: Part, values: Mapping[str, float | None]) -> Limit:
    """The whole batch, as it is."""
    value = values.get(LIMITS[name])
    if value is None and (name in _ON_DECISION or (name == "max_ratio" and part.has_probabilities)):
        value = math.nan  # No event was expected, or seen, or no row was acted on.
    if value is None:
        cause = "the batch holds one class" if name == "min_auc" else "the scores are not probabilities"
        raise CalibrationError(f"{option(name)} cannot be checked: {cause}.")
    return Limit(name, limit, value)


def possible(name: str, value: float, part: Part, miss: float) -> tuple[float, float] | None:
    """The true values that the labelled rows allow, but for a chance to `miss` on each side. Not for the PSI."""
    rows, scored = part.labelled, part.scored
    assert rows
    if name == "min_auc":
        # Birnbaum and Klose's bound on the variance, A (1 - A) over the smaller class, in a score interval.
        pull = NormalDist().inv_cdf(miss) ** 2 * rows.clustering.effect / max(np.sort(rows.class_worth)[-2], 1e-9)
        return 0.0, (value + pull / 2 + math.sqrt(pull * value * (1 - value) + pull**2 / 4)) / (1 + pull)
    assert scored
    if name == "max_ece":
        assert part.noise
        # The gaps are the true ones plus noise, whose ECE has about a normal tail beyond its 95th percentile.
        reach = (part.noise.ceiling - part.noise.floor) * NormalDist().inv_cdf(miss) / NormalDist().inv_cdf(0.05)
        return value - part.noise.floor - reach, 1.0
    if name == "max_log_loss":
        return rows.design.mean_interval(log_losses(likelihoods(scored.row_probabilities(), rows.labels)), 2 * miss)
    if name == "max_ratio":
        bounds, mean = rate_interval(rows, rows.labels >= 0, rows.labels == 1, miss), expected_rate(scored.forecast)
        return bounds and (bounds[0] / mean, bounds[1] / mean)
    assert part.saved
    return intervals_of(*acted_on(part.saved, part.events), miss)[LIMITS[name]]


def promise(part: Part) -> Limit | None:
    """The saved promise, if there is one and the rows can tell of it."""
    goal, decision = part.saved and part.saved.goal, decided(part)
    if not (goal and decision and goal.name in _PROMISES):
        return None
    name = _PROMISES[goal.name]
    value = decision.rates[LIMITS[name]]
    if value is None or (bounds := possible(name, value, part, part.level * _PROMISE_SHARE)) is None:
        return None
    return Limit(
        name, goal.value, value, (bounds[0], _PROMISE_SLACK * bounds[1] / (1 + (_PROMISE_SLACK - 1) * bounds[1]))
    )


def blind(limits: Mapping[str, float], part: Part) -> list[str]:
    """The limits on calibration, if all of them would hold were the rarer outcome twice as frequent as predicted."""
    names = [name for name in ("max_ece", "max_log_loss", "max_ratio") if name in limits]
    if not (names and part.scored):
        return []
    p, mass, classes = part.events.scores, part.events.mass, part.scored.each_class
    rare = p if np.average(p, weights=mass) <= 0.5 else 1 - p
    doubled = np.minimum(2 * rare, 1)
    losses = doubled * log_losses(rare) + (1 - doubled) * log_losses(1 - rare)
    values = {
        "max_ece": min([np.average(rare, weights=mass), *(classes[at].predicted_share for at in testable(classes))]),
        "max_log_loss": math.inf if part.rows.model.event is None else np.average(losses, weights=mass),
        "max_ratio": math.inf,  # It says just how far the events may rise.
    }
    return names if all(values[name] <= limits[name] for name in names) else []


def refuse_misuse(
    dataset: Dataset, saved: Calibrator | None, limits: Mapping[str, float], fail_on_change: bool
) -> None:
    if len(dataset.models) > 1:
        also = f" and one {option('label')}, or its own {option('calibrator')}" * (not dataset.reading.each_file)
        raise CalibrationError(
            f"check takes one model, and there are {len(dataset.models):,}. Give one {dataset.reading.one_model}"
            f"{also}, and run it once for each."
        )
    for name in limits:
        if name == "max_psi" and not saved:
            raise CalibrationError(
                f"{option(name)} compares the scores with a calibrator's own. Add {option('calibrator', 'PATH')}."
            )
        if name in _ON_DECISION and (saved is None or saved.threshold is None):
            raise CalibrationError(
                f"{option(name)} is a limit on a saved decision. Give a {option('calibrator')} that was fitted with "
                f"a threshold, as by {option('top')} or two costs."
            )
        if name != "max_psi" and not dataset.labelled:
            raise CalibrationError(
                f"{option(name)} needs labels. Name their column with {option('label')}, "
                f"or use {option('max_psi')} without them."
            )
    if "max_ratio" in limits and dataset.models[0].model.event is None:
        raise CalibrationError(f"{option('max_ratio')} is for one event, and this model has several classes.")
    dataset.models[0].model.require_event(*limits.keys() & {"max_ratio"})
    compares = "max_psi" in limits or (fail_on_change and not dataset.models[0].periods)
    if compares and saved and not saved.reference:
        raise CalibrationError("The calibrator holds no reference to compare the batch with. Fit it again.")
    if compares and not saved:
        raise CalibrationError(
            f"{option('fail_on_change')} needs something to compare with: "
            f"{option('calibrator', 'PATH')} or {option('time', 'COL')}."
        )
