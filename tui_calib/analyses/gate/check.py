"""A gate for cron and CI: a batch, and each of its periods, against limits or the default rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import final

from tui_calib.analyses.drift import Drift, drift
from tui_calib.analyses.gate import cautions, limits, sufficiency, watch
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.default_rule import Finding, judge
from tui_calib.analyses.gate.expected import Expected, errors_of, expected
from tui_calib.analyses.gate.limits import LIMITS, Limit
from tui_calib.analyses.gate.part import LEVEL, Part
from tui_calib.measures.uncertainty.reference import against
from tui_calib.notice import Notice
from tui_calib.options.limits import Limits
from tui_calib.options.settings import Settings
from tui_calib.study.split import at_prevalence

CALIBRATION, PROMISE, CHANGE = "calibration", "promise", "fail_on_change"
"""What can fail, beside a limit."""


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
class Judged:
    """The batch or a period. `finding` and `promise` are the default rule's, where that applies."""

    part: Part
    decided: watch.Decided | None
    grades: list[watch.InGrade]
    limits: list[Limit]
    finding: Finding | None = None
    promise: Limit | None = None
    changed: bool = False
    expected: Expected | None = None

    @property
    def failures(self) -> list[str]:
        failed = {
            CALIBRATION: self.finding and self.finding.fault,
            PROMISE: self.promise and self.promise.broken,
            **{each.name: each.broken for each in self.limits},
            CHANGE: self.changed,
        }
        return [name for name in failed if failed[name]]


@dataclass(frozen=True, eq=False)
class Check:
    """`insufficient` says why the batch is too little to judge by. The default rule stood in for `blind` limits."""

    batch: Batch
    asked: Limits
    whole: Judged
    periods: list[Judged]
    shift: Shift | None
    drift: Drift | None
    blind: list[str]
    insufficient: list[str]
    notices: list[Notice]

    @property
    def warnings(self) -> list[str]:
        return [notice.text for notice in self.notices]

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(name for each in (self.whole, *self.periods) for name in each.failures))

    @property
    def passed(self) -> bool:
        return not (self.failures or self.insufficient)

    def status(self, period: Judged) -> str:
        if period.failures:
            return "failed"
        if period.part.labelled is None and (self.batch.dataset.labelled or self.batch.immature):
            return "immature" if period.part.name in self.batch.immature else "no labels"
        if not sufficiency.is_large(period.part):
            return "too small"
        return "no labels" if period.part.labelled is None and self.insufficient else "passed"


def check(batch: Batch, settings: Settings, asked: Limits) -> Check:
    given, dataset, saved = limits.given(asked), batch.dataset, batch.saved
    limits.refuse_misuse(dataset, saved, given, asked.fail_on_change)
    settings = replace(settings, metrics=("ece", "auc", "log_loss", "brier", *["oe_ratio"] * ("max_ratio" in given)))
    rows, dated, scored = batch.labelled, batch.dated, batch.scored
    if settings.prevalence:
        # It weights each row by its label, so a row without one has no weight.
        scored.model.require_event("prevalence")
        rows = dated = scored = at_prevalence(rows or scored, settings.prevalence)
    beyond = None if dataset.beyond_labels is None else batch.scored.take(dataset.beyond_labels)
    whole = Part("", scored, rows, saved, settings, LEVEL / 2 if scored.periods else LEVEL, beyond)
    blind = limits.blind(given, whole)
    by_default = bool(blind) or asked == Limits()
    shift, decided = _shift(whole), watch.decided(whole)
    held = [
        limits.held_to(*each, whole, limits.values_of(whole, decided, shift and shift.psi)) for each in given.items()
    ]
    found = Judged(
        whole, decided, watch.graded(whole), held, changed=bool(asked.fail_on_change and shift and shift.changes)
    )
    found, periods, trend = _with_default_rule(found) if by_default else found, [], None
    if dated.periods:
        wider = dated if rows and len(dated) > len(rows) else None
        trend = drift(rows or dated, settings, saved, labelled=bool(rows), scored=wider, level=LEVEL - whole.level)
        changed = {each.name for each in trend.changed if asked.fail_on_change}
        periods = [*_periods(replace(whole, rows=dated), given, changed, by_default=by_default)]
    blind = blind or next((limits.blind(given, each.part) for each in periods if each.finding), [])
    waiting = replace(whole, rows=batch.pending, labelled=None)
    if (rows is None or waiting.rows.rows >= sufficiency.LEAST_ROWS) and not settings.prevalence:
        history = [errors_of(each.part) for each in periods if each.part.scored and sufficiency.is_large(each.part)]
        found = replace(found, expected=expected(waiting, history))
        for at, each in enumerate(periods):
            if each.part.name in batch.immature or not rows:
                periods[at] = replace(each, expected=expected(each.part, history))
    insufficient = list(sufficiency.lacks(batch, asked, whole, dated, by_default=by_default))
    notices = cautions.notices(batch, asked, whole, trend, unweighted=bool(shift and shift.unweighted))
    if (
        not (by_default or any(each.failures for each in (found, *periods)))
        and (unasked := judge(whole))
        and unasked.fault
    ):
        notices.insert(
            0, Notice("weak_limit", f"The limits hold, but without them the gate would fail. {unasked.fault}")
        )
    return Check(batch, asked, found, periods, shift, trend, blind, insufficient, notices)


def _with_default_rule(found: Judged) -> Judged:
    return replace(found, finding=judge(found.part), promise=limits.promise(found.part, found.decided))


def _periods(whole: Part, given: Mapping[str, float], changed: set[str], *, by_default: bool) -> Iterator[Judged]:
    """Each that is large enough is judged as the batch is, but breaks a limit only beyond chance."""
    every, known = (
        dict(rows.by_level(rows.periods, features=True)) if rows and rows.periods else {}
        for rows in (whole.rows, whole.labelled)
    )
    for name, rows in every.items():
        labelled = known.get(name)
        part = replace(whole, name=name, rows=rows, labelled=labelled, level=(LEVEL - whole.level) / len(every))
        found = Judged(part, watch.decided(part), watch.graded(part), [], changed=name in changed)
        if sufficiency.is_large(part):
            found = replace(found, limits=[*_beyond_chance(found, given)])
            found = _with_default_rule(found) if by_default or limits.blind(given, part) else found
        yield found


def _beyond_chance(found: Judged, given: Mapping[str, float]) -> Iterator[Limit]:
    part = found.part
    shift = _shift(replace(part, labelled=None)) if "max_psi" in given else None
    values = limits.values_of(part, found.decided, shift and shift.psi) if given else {}
    for name, limit in given.items():
        if (value := values.get(LIMITS[name])) is None:
            continue
        if shift and name == "max_psi":
            yield Limit(name, limit, value, (value if shift.changes else 0.0, value))
        elif bounds := limits.possible(name, value, part, part.level):
            yield Limit(name, limit, value, bounds)


def _shift(part: Part) -> Shift | None:
    if part.saved is None or part.saved.reference is None:
        return None
    psi, p_values, unweighted = against(part.saved.reference, part.rows, part.labelled, part.level)
    return Shift(psi, p_values, part.level, unweighted)
