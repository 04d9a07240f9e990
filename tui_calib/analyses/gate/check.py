"""A gate for cron and CI: every row of a batch, measured against limits."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tui_calib.analyses.drift import Drift, drift
from tui_calib.analyses.gate import sufficiency
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.warnings import file_warnings, unlabelled_warnings
from tui_calib.calibrators.calibrator import Calibrator, Reference
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics.ratios import expected_rate
from tui_calib.measures.uncertainty import change
from tui_calib.measures.uncertainty.change import Counts
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.mention import option
from tui_calib.options.limits import Limits
from tui_calib.options.settings import Settings
from tui_calib.study.outcome import Outcome
from tui_calib.study.partition import partitions
from tui_calib.study.study import run
from tui_calib.study.verdict.diagnosis import LEVEL
from tui_calib.text import figure, listing, percent, places_for, plural

LIMITS = {"max_ece": "ece", "max_log_loss": "log_loss", "min_auc": "auc", "max_psi": "psi", "max_ratio": "oe_ratio"}
# The periods have 5% of their own. At 5% more for the whole batch, the gate's false alarms passed 8% in simulation.
_LEVEL_BESIDE_PERIODS = 0.01


@dataclass(frozen=True)
class Limit:
    """`name` is a key of `LIMITS`. A value that is NaN is within no limit."""

    name: str
    limit: float
    value: float

    @property
    def broken(self) -> bool:
        if self.name == "max_ratio":
            return not 1 / self.limit <= self.value <= self.limit
        return not (self.value >= self.limit if self.name.startswith("min") else self.value <= self.limit)


@final
@dataclass(frozen=True)
class Shift:
    """The batch against the calibrator's reference. The p-values allow for their number."""

    psi: float
    p_values: Mapping[str, float]
    level: float

    @property
    def changes(self) -> list[str]:
        return [aspect for aspect, p_value in self.p_values.items() if not p_value > self.level]


@dataclass(frozen=True, eq=False)
class Check:
    """`insufficient` says why the batch is too little to judge by. `scored_rows` count, labelled or not."""

    dataset: Dataset
    prevalence: float | None
    outcome: Outcome | None
    noise: NoiseFloor | None
    limits: list[Limit]
    shift: Shift | None
    drift: Drift | None
    fail_on_change: bool
    scored_rows: int
    insufficient: list[str]
    warnings: list[str]

    @property
    def changed(self) -> bool:
        """In a period or in the batch as a whole, where a shift shows that small periods would hide."""
        return bool((self.drift and self.drift.changed) or (self.shift and self.shift.changes))

    @property
    def passed(self) -> bool:
        broken = any(limit.broken for limit in self.limits)
        return not (broken or self.insufficient or (self.fail_on_change and self.changed))


def _given(asked: Limits) -> dict[str, float]:
    limits = {
        "max_ece": asked.max_ece,
        "max_log_loss": asked.max_log_loss,
        "min_auc": asked.min_auc,
        "max_psi": asked.max_psi,
        "max_ratio": asked.max_ratio,
    }
    return {name: limit for name, limit in limits.items() if limit is not None}


def needs_labels(asked: Limits) -> bool:
    return bool(_given(asked).keys() - {"max_psi"})


def check(batch: Batch, settings: Settings, asked: Limits) -> Check:
    limits, fail_on_change = _given(asked), asked.fail_on_change
    dataset, saved, reference = batch.dataset, batch.saved, batch.saved.reference if batch.saved else None
    _refuse_misuse(dataset, saved, limits, fail_on_change)
    ratio = ["oe_ratio"] if "max_ratio" in limits else []
    settings = replace(settings, holdout=0, metrics=("ece", "auc", "log_loss", "brier", *ratio))
    (partition,) = partitions(replace(dataset, calibration=None), settings)
    rows, outcome, noise = partition.every, None, None
    # A prevalence weights each row by its label, so a row without one has no weight.
    dated, scored = (rows if settings.prevalence else each.models[0] for each in (batch.dated, batch.scored))
    if dataset.labelled:
        study = run(partition, settings, saved)
        outcome, warnings = study.outcomes[study.featured], file_warnings(dataset, [study], scored)
        noise = study.evidence and study.evidence.noise.get(outcome.name)
    else:
        warnings = unlabelled_warnings(dataset, saved, scored)
    level = _LEVEL_BESIDE_PERIODS if rows.periods else LEVEL
    shift = _shift(scored, rows if dataset.labelled else None, reference, level) if reference else None
    values = {**(outcome.metrics if outcome else {}), "psi": shift and shift.psi}
    if ratio and outcome and outcome.probabilities and values["oe_ratio"] is None:
        values["oe_ratio"] = math.nan  # No event was expected.
    checked = [_limit(name, limit, values.get(LIMITS[name])) for name, limit in limits.items()]
    periods = None
    if rows.periods:
        wider = dated if len(dated) > len(rows) else None
        periods = drift(rows, settings, saved, labelled=dataset.labelled, scored=wider)

    insufficient = list(sufficiency.of_file(batch)) if limits or fail_on_change else []
    if outcome and needs_labels(asked):
        insufficient += sufficiency.of_metrics(batch, rows, outcome, limits)
    if reference and (fail_on_change or "max_psi" in limits):
        insufficient += sufficiency.of_reference(batch, scored, reference)
        insufficient += sufficiency.of_groups(scored, reference) if fail_on_change else ()
    elif fail_on_change:
        insufficient += sufficiency.of_periods(batch, dated)

    if batch.unlabelled_rows:
        use = "are left out" if settings.prevalence else "count only where the scores are compared"
        warnings.append(f"Rows without a usable label ({batch.unlabelled_rows:,} of {batch.dated.rows:,}) {use}.")
    if fail_on_change and dataset.labelled and rows.rows < min(sufficiency.LEAST_ROWS, scored.rows):
        warnings.append(f"With {plural(rows.rows, 'label')}, only a change in the scores could show.")
    if "min_auc" in limits and outcome and not outcome.probabilities and not insufficient:
        warnings.append(
            f"Higher scores are taken to mean the event. With {option('calibrator')}, its direction is used."
        )
    if fail_on_change and periods:
        warnings += _small_period_warnings(periods)
    warnings += _ece_warnings(checked, rows, noise, periods)
    if outcome and outcome.forecast and not rows.model.multiclass:
        warnings += _ratio_warnings(limits, outcome.forecast)
    found = (outcome, noise, checked, shift, periods)
    return Check(dataset, settings.prevalence, *found, fail_on_change, scored.rows, insufficient, warnings)


def _shift(scored: Predictions, labelled: Predictions | None, reference: Reference, level: float) -> Shift:
    theirs, edges = Counts.stored(reference), np.array(reference.edges)
    ours = {"scores": Counts.of(change.as_ranked(scored), edges)}
    if labelled is not None:
        counts = ours["scores"] if labelled is scored else Counts.of(change.as_ranked(labelled), edges)
        ours |= dict.fromkeys(change.ASPECTS[1:], counts)
    p_values = {aspect: min(change.p_value(aspect, each, theirs) * len(ours), 1.0) for aspect, each in ours.items()}
    # The index describes the scores and tests nothing, so the groups have no say in it.
    plain = (
        ours["scores"] if scored.groups is None else Counts.of(change.as_ranked(replace(scored, groups=None)), edges)
    )
    return Shift(change.stability_index(plain, theirs), p_values, level)


def _limit(name: str, limit: float, value: float | None) -> Limit:
    if value is None:
        cause = "the batch holds one class" if name == "min_auc" else "the scores are not probabilities"
        raise CalibrationError(f"{option(name)} cannot be checked: {cause}.")
    return Limit(name, limit, value)


def _small_period_warnings(periods: Drift) -> Iterator[str]:
    if small := [each.name for each in periods.periods if each.rows < sufficiency.LEAST_ROWS]:
        yield f"Only a gross change can show in a period of under {sufficiency.LEAST_ROWS} rows: {listing(small, 6)}."


def _ece_warnings(
    limits: list[Limit], rows: Predictions, noise: NoiseFloor | None, periods: Drift | None
) -> Iterator[str]:
    most = next((each.limit for each in limits if each.name == "max_ece"), math.inf)
    if noise and noise.ceiling > most:
        yield (
            f"The batch is too small for {option('max_ece', most)} to mean anything: on "
            f"{plural(rows.rows, 'row')}, a perfect model exceeds "
            f"{figure(noise.ceiling, places_for(noise.ceiling))} one time in twenty."
        )
    measured = [each.calibration for each in periods.periods if each.calibration] if periods else []
    beyond = [each.name for each in measured if each.bins.ece > max(most, each.noise.ceiling)]
    if beyond and not any(limit.broken for limit in limits):
        yield f"The limits apply to all rows together. On their own, {listing(beyond, 6)} exceed {option('max_ece')}."


def _ratio_warnings(limits: Mapping[str, float], forecast: Forecast) -> Iterator[str]:
    """Were every rate to double, the ECE would be the mean probability."""
    expected = expected_rate(forecast)
    if "max_ratio" not in limits and expected <= limits.get("max_ece", -1) and expected < 0.5:
        yield (
            f"{option('max_ece', limits['max_ece'])} is too loose for an event predicted at {percent(expected)}: "
            f"it could double and pass. Add {option('max_ratio', 1.5)}."
        )


def _refuse_misuse(
    dataset: Dataset, saved: Calibrator | None, limits: Mapping[str, float], fail_on_change: bool
) -> None:
    if len(dataset.models) > 1:
        naming = option("classes" if dataset.reading.classes else "score")
        raise CalibrationError(
            f"check takes one model, and there are {len(dataset.models):,}. Give one {naming} and one "
            f"{option('label')}, or its own {option('calibrator')}, and run it once for each."
        )
    for name in limits:
        if name == "max_psi" and not saved:
            raise CalibrationError(
                f"{option(name)} compares the scores with a calibrator's own. Add {option('calibrator', 'PATH')}."
            )
        if name != "max_psi" and not dataset.labelled:
            raise CalibrationError(
                f"{option(name)} needs labels. Name their column with {option('label')}, "
                f"or use {option('max_psi')} without them."
            )
    if "max_ratio" in limits and dataset.models[0].model.multiclass:
        raise CalibrationError(f"{option('max_ratio')} is for one event, and this model has several classes.")
    compares = "max_psi" in limits or (fail_on_change and not dataset.models[0].periods)
    if compares and saved and not saved.reference:
        raise CalibrationError("The calibrator holds no reference to compare the batch with. Fit it again.")
    if compares and not saved:
        raise CalibrationError(
            f"{option('fail_on_change')} needs something to compare with: "
            f"{option('calibrator', 'PATH')} or {option('time', 'COL')}."
        )
