"""A gate for cron and CI: every row of a batch, measured against limits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import final

from tui_calib.analyses.drift import Drift, drift
from tui_calib.analyses.gate import cautions, sufficiency
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.limits import Limit, given, held_to, refuse_misuse
from tui_calib.analyses.notices import file_notices, range_notices
from tui_calib.calibrators.calibrator import Reference
from tui_calib.data.dataset import Dataset
from tui_calib.data.losses import many_dropped
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty import change
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.mention import option
from tui_calib.notice import Notice, noted
from tui_calib.options.limits import Limits
from tui_calib.options.settings import Settings
from tui_calib.study.outcome import Outcome
from tui_calib.study.split import splits
from tui_calib.study.stages import stages
from tui_calib.study.verdict.diagnosis import LEVEL

# The periods have 5% of their own. At 5% more for the whole batch, the gate's false alarms passed 8% in simulation.
_LEVEL_BESIDE_PERIODS = 0.01


@final
@dataclass(frozen=True)
class Shift:
    """The batch against the calibrator's reference. The p-values allow for their number."""

    psi: float
    p_values: Mapping[str, float]
    level: float
    unweighted: bool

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
    notices: list[Notice]

    @property
    def warnings(self) -> list[str]:
        return [notice.text for notice in self.notices]

    @property
    def changed(self) -> bool:
        """In a period or in the batch as a whole, where a shift shows that small periods would hide."""
        return bool((self.drift and self.drift.changed) or (self.shift and self.shift.changes))

    @property
    def passed(self) -> bool:
        broken = any(limit.broken for limit in self.limits)
        return not (broken or self.insufficient or (self.fail_on_change and self.changed))


def check(batch: Batch, settings: Settings, asked: Limits) -> Check:
    limits, dataset, saved = given(asked), batch.dataset, batch.saved
    refuse_misuse(dataset, saved, limits, asked.fail_on_change)
    metrics = ("ece", "auc", "log_loss", "brier", *["oe_ratio"] * ("max_ratio" in limits))
    (split,) = splits(dataset, settings := replace(settings, holdout=0, metrics=metrics))
    rows, outcome, noise, notices = split.every, None, None, list(dataset.notices)
    # A prevalence weights each row by its label, so a row without one has no weight.
    dated, scored = (rows, rows) if settings.prevalence else (batch.dated, batch.scored)
    if dataset.labelled:
        study = next(stages(split, saved, lambda _: None)).with_evidence()
        outcome, notices = study.outcomes[study.featured], file_notices(dataset, [study], scored)
        noise = study.evidence and study.evidence.noise.get(outcome.name)
    else:
        notices += range_notices(saved, scored)
    shift = _shift(scored, rows if dataset.labelled else None, saved.reference) if saved and saved.reference else None
    checked = [held_to(name, limit, outcome, shift and shift.psi) for name, limit in limits.items()]
    wider = dated if len(dated) > len(rows) else None
    periods = drift(rows, settings, saved, labelled=dataset.labelled, scored=wider) if rows.periods else None
    insufficient = list(sufficiency.lacks(batch, asked, (rows, dated, scored), outcome))
    found = Check(
        dataset,
        settings.prevalence,
        outcome,
        noise,
        checked,
        shift,
        periods,
        asked.fail_on_change,
        scored.rows,
        insufficient,
        notices,
    )
    return replace(found, notices=_notices(found, batch, settings, rows))


def _notices(found: Check, batch: Batch, settings: Settings, rows: Predictions) -> list[Notice]:
    notices, outcome, limits = found.notices, found.outcome, {each.name: each.limit for each in found.limits}
    if batch.unlabelled_rows:
        # Rows that lack only a label are not dropped here, and have a notice of their own.
        others = [each for each in notices if each.kind != "dropped_rows"]
        notices = [*many_dropped(batch.dataset.loss, ["missing or invalid values"]), *others]
    notices += noted("missing_labels", cautions.of_labels(batch, settings, fail_on_change=found.fail_on_change))
    if "min_auc" in limits and outcome and not outcome.probabilities and not found.insufficient:
        way = f"With {option('calibrator')}, its direction is used."
        notices.append(Notice("direction", f"Higher scores are taken to mean the event. {way}"))
    if found.shift and found.shift.unweighted:
        cause = (
            "The batch's weights move it from the calibrator's reference, which has none, so they are left out there."
        )
        notices.append(Notice("weights", f"{cause} To watch the weighted rows, fit with {option('weight')}."))
    weak = [*cautions.of_periods(found.drift)] if found.fail_on_change and found.drift else []
    weak += cautions.of_ece(found.limits, rows, found.noise, found.drift)
    if outcome and outcome.forecast and rows.model.event:
        weak += cautions.of_rare_event(limits, outcome.forecast)
    return notices + noted("weak_limit", weak)


def _shift(scored: Predictions, labelled: Predictions | None, reference: Reference) -> Shift:
    psi, p_values, unweighted = change.against(reference, scored, labelled)
    return Shift(psi, p_values, _LEVEL_BESIDE_PERIODS if scored.periods else LEVEL, unweighted)
