"""A gate for cron and CI: a batch, and each of its periods, against limits or the default rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from tui_calib.analyses.drift import Drift, drift
from tui_calib.analyses.gate import cautions, limits, sufficiency, watch
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.default_rule import Finding, judge
from tui_calib.analyses.gate.expected import Expected, errors_of, expected
from tui_calib.analyses.gate.limits import LIMITS, Limit
from tui_calib.analyses.gate.part import LEVEL, Part
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.reference import Shift, against
from tui_calib.notice import Notice
from tui_calib.options.limits import Limits
from tui_calib.options.settings import Settings
from tui_calib.study.split import at_prevalence

CALIBRATION, PROMISE, CHANGE = "calibration", "promise", "fail_on_change"
"""What can fail, beside a limit."""


@dataclass(frozen=True, eq=False)
class Judged:
    """The batch or a period. `finding` and `promise` are the default rule's, where that applies."""

    part: Part
    limits: list[Limit]
    finding: Finding | None = None
    promise: Limit | None = None
    changed: bool = False
    expected: Expected | None = None

    @property
    def decided(self) -> watch.Decided | None:
        return watch.decided(self.part)

    @cached_property
    def grades(self) -> list[watch.InGrade]:
        return watch.graded(self.part)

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
    given = limits.given(asked)
    limits.refuse_misuse(batch.dataset, batch.saved, given, asked.fail_on_change)
    settings = replace(settings, metrics=("ece", "auc", "log_loss", "brier", *["oe_ratio"] * ("max_ratio" in given)))
    whole = _whole(batch, settings)
    dated = whole.rows if settings.prevalence else batch.dated
    blind, shift = limits.blind(given, whole), _shift(whole)
    by_default = bool(blind) or asked == Limits()

    values = limits.values_of(whole, shift)
    held = [limits.held_to(name, limit, whole, values) for name, limit in given.items()]
    found = Judged(whole, held, changed=bool(asked.fail_on_change and shift and shift.changes))
    found = _with_default_rule(found) if by_default else found

    trend = _trend(whole, dated)
    changed = {each.name for each in trend.changed} if trend and asked.fail_on_change else set()
    periods = [*_periods(replace(whole, rows=dated), given, changed, by_default=by_default)]
    blind = blind or next((limits.blind(given, each.part) for each in periods if each.finding), [])
    found, periods = _with_expected(batch, found, periods)

    insufficient = list(sufficiency.lacks(batch, asked, whole, dated, by_default=by_default))
    notices = cautions.notices(batch, asked, whole, trend, unweighted=bool(shift and shift.unweighted))
    if not (by_default or any(each.failures for each in (found, *periods))):
        notices = cautions.of_default_rule(whole) + notices
    return Check(batch, asked, found, periods, shift, trend, blind, insufficient, notices)


def _whole(batch: Batch, settings: Settings) -> Part:
    """Where there are periods, half of the level is left for them."""
    labelled, scored = batch.labelled, batch.scored
    beyond = None if batch.dataset.beyond_labels is None else scored.take(batch.dataset.beyond_labels)
    if settings.prevalence:
        # It weights each row by its label, so a row without one has no weight.
        scored.model.require_event("prevalence")
        labelled = scored = at_prevalence(labelled or scored, settings.prevalence)
    return Part("", scored, labelled, batch.saved, settings, LEVEL / 2 if scored.periods else LEVEL, beyond)


def _trend(whole: Part, dated: Predictions) -> Drift | None:
    if not dated.periods:
        return None
    rows, level = whole.labelled, LEVEL - whole.level
    wider = dated if rows and len(dated) > len(rows) else None
    return drift(rows or dated, whole.settings, whole.saved, labelled=bool(rows), scored=wider, level=level)


def _with_default_rule(found: Judged) -> Judged:
    return replace(found, finding=judge(found.part), promise=limits.promise(found.part))


def _with_expected(batch: Batch, whole: Judged, periods: list[Judged]) -> tuple[Judged, list[Judged]]:
    """For the rows that await their labels, and for each period that does."""
    waiting, unlabelled = replace(whole.part, rows=batch.pending, labelled=None), whole.part.labelled is None
    if waiting.settings.prevalence or not (unlabelled or waiting.rows.rows >= sufficiency.LEAST_ROWS):
        return whole, periods
    history = [errors_of(each.part) for each in periods if each.part.scored and sufficiency.is_large(each.part)]
    return replace(whole, expected=expected(waiting, history)), [
        replace(each, expected=expected(each.part, history)) if unlabelled or each.part.name in batch.immature else each
        for each in periods
    ]


def _periods(whole: Part, given: Mapping[str, float], changed: set[str], *, by_default: bool) -> Iterator[Judged]:
    """Each that is large enough is judged as the batch is, but breaks a limit only beyond chance."""
    every, known = (
        dict(rows.by_level(rows.periods, features=True)) if rows and rows.periods else {}
        for rows in (whole.rows, whole.labelled)
    )
    for name, rows in every.items():
        labelled = known.get(name)
        part = replace(whole, name=name, rows=rows, labelled=labelled, level=(LEVEL - whole.level) / len(every))
        found = Judged(part, [], changed=name in changed)
        if sufficiency.is_large(part):
            found = replace(found, limits=[*_beyond_chance(part, given)])
            found = _with_default_rule(found) if by_default or limits.blind(given, part) else found
        yield found


def _beyond_chance(part: Part, given: Mapping[str, float]) -> Iterator[Limit]:
    shift = _shift(replace(part, labelled=None)) if "max_psi" in given else None
    values = limits.values_of(part, shift) if given else {}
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
    return against(part.saved.reference, part.rows, part.labelled, part.level)
