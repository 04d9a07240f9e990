"""A gate for cron and CI: every row of a batch, measured against limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tui_calib.analysis import change
from tui_calib.analysis.change import Counts
from tui_calib.analysis.diagnosis import LEVEL
from tui_calib.analysis.drift import Drift, drift
from tui_calib.analysis.outcome import Outcome
from tui_calib.analysis.partition import partitions
from tui_calib.analysis.report import shared_warnings
from tui_calib.analysis.shipping import range_warning
from tui_calib.analysis.study import run
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.errors import CalibrationError
from tui_calib.measures.noise import Noise
from tui_calib.options import Settings
from tui_calib.text import figure, listing, places_for, plural

LIMITS = {"max_ece": "ece", "max_log_loss": "log_loss", "min_auc": "auc", "max_psi": "psi"}


@dataclass(frozen=True)
class Limit:
    """`name` is a key of `LIMITS`. An undefined value breaks no limit."""

    name: str
    limit: float
    value: float | None

    @property
    def broken(self) -> bool:
        return self.value is not None and (
            self.value < self.limit if self.name.startswith("min") else self.value > self.limit
        )


@final
@dataclass(frozen=True)
class Shift:
    """The batch against the calibrator's reference. The p-values allow for their number."""

    psi: float
    p_values: Mapping[str, float]

    @property
    def changes(self) -> list[str]:
        return [aspect for aspect, p_value in self.p_values.items() if p_value <= LEVEL]


@dataclass(frozen=True, eq=False)
class Check:
    dataset: Dataset
    prevalence: float | None
    outcome: Outcome | None
    noise: Noise | None
    limits: list[Limit]
    shift: Shift | None
    drift: Drift | None
    fail_on_change: bool
    warnings: list[str]

    @property
    def changed(self) -> bool:
        return bool(self.drift.changed if self.drift else self.shift and self.shift.changes)

    @property
    def passed(self) -> bool:
        return not any(limit.broken for limit in self.limits) and not (self.fail_on_change and self.changed)


def check(
    dataset: Dataset, settings: Settings, saved: Calibrator | None, limits: Mapping[str, float], *, fail_on_change: bool
) -> Check:
    _refuse_misuse(dataset, saved, limits, fail_on_change)
    settings = replace(settings, holdout=0, metrics=("ece", "auc", "log_loss", "brier"))
    (partition,) = partitions(replace(dataset, calibration=None), settings)
    rows, outcome, noise = partition.every, None, None
    if dataset.labelled:
        study = run(partition, settings, saved)
        outcome, warnings = study.outcomes[study.featured], shared_warnings(dataset, [study])
        noise = study.evidence and study.evidence.noise.get(outcome.name)
    else:
        warnings = [*dataset.warnings, *filter(None, [saved and range_warning(saved, rows.scores)])]
    shift = None
    if saved and saved.reference:
        ours = Counts.of(change.as_ranked(rows), np.array(saved.reference.edges))
        theirs, aspects = Counts.stored(saved.reference), change.ASPECTS if dataset.labelled else change.ASPECTS[:1]
        p_values = {aspect: min(change.p_value(aspect, ours, theirs) * len(aspects), 1.0) for aspect in aspects}
        shift = Shift(change.stability_index(ours, theirs), p_values)
    values = {**(outcome.metrics if outcome else {}), "psi": shift and shift.psi}
    checked = [Limit(name, limit, values.get(LIMITS[name])) for name, limit in limits.items()]
    for limit in checked:
        if limit.value is None:
            cause = "the batch holds one class" if limit.name == "min_auc" else "the scores are not probabilities"
            raise CalibrationError(f"--{limit.name.replace('_', '-')} cannot be checked: {cause}.")
    if noise and noise.ceiling > limits.get("max_ece", math.inf):
        warnings.append(
            f"The batch is too small for --max-ece {limits['max_ece']:g} to mean anything: on "
            f"{plural(rows.rows, 'row')}, a perfect model exceeds "
            f"{figure(noise.ceiling, places_for(noise.ceiling))} one time in twenty."
        )
    periods = drift(rows, settings, saved, labelled=dataset.labelled) if rows.periods else None
    measured = [(each.name, each.calibration) for each in periods.periods if each.calibration] if periods else []
    beyond = [name for name, each in measured if each.bins.ece > max(limits.get("max_ece", 1), each.noise.ceiling)]
    if beyond and not any(limit.broken for limit in checked):
        warnings.append(f"The limits apply to all rows together. On their own, {listing(beyond, 6)} exceed --max-ece.")
    return Check(dataset, settings.prevalence, outcome, noise, checked, shift, periods, fail_on_change, warnings)


def _refuse_misuse(
    dataset: Dataset, saved: Calibrator | None, limits: Mapping[str, float], fail_on_change: bool
) -> None:
    if len(dataset.models) > 1:
        raise CalibrationError("check takes one model. Give one --score.")
    for name, limit in limits.items():
        flag, top = f"--{name.replace('_', '-')}", 1 if name in ("max_ece", "min_auc") else math.inf
        if not (math.isfinite(limit) and 0 <= limit <= top):
            raise CalibrationError(
                f"{flag} is a number {'from 0 to 1' if top == 1 else 'of 0 or more'}; got {limit:g}."
            )
        if name == "max_psi" and not (saved and saved.reference):
            raise CalibrationError(f"{flag} compares the scores with a calibrator's own. Add --calibrator PATH.")
        if name != "max_psi" and not dataset.labelled:
            raise CalibrationError(
                f"{flag} needs labels. Name their column with --label, or use --max-psi without them."
            )
    if fail_on_change and not (saved or dataset.models[0].periods):
        raise CalibrationError("--fail-on-change needs something to compare with: --calibrator PATH or --time COL.")
