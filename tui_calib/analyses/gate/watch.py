"""What a calibrator's saved threshold and grades do on a batch, beside what they did at the fit."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

import numpy as np

from tui_calib.analyses.acting.counts import Counts, intervals_of, rate_interval, unknown_rates
from tui_calib.analyses.acting.grades import Graded, grade_document, in_grades
from tui_calib.analyses.analysis import Json
from tui_calib.analyses.gate.part import Part
from tui_calib.calibrators.actions import DECISION, GRADE, Level, deciding, grading
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.memo import remembered
from tui_calib.numerics import Mask

RATES = ("share", "precision", "recall")


@dataclass(frozen=True)
class Decided:
    """The share is of all rows. The `counts`, the precision and the recall are of the labelled ones."""

    counts: Counts | None
    rates: Mapping[str, float | None]
    intervals: Mapping[str, Interval | None]


@dataclass(frozen=True)
class InGrade(Graded):
    """`rates` are of the labelled rows, and `now` of all, for the share and the mean probability."""

    now: Level
    at_fit: Level | None


def acted_on(saved: Calibrator, events: Predictions) -> tuple[Predictions, Mask]:
    """The rows as the threshold sees them, and those that it acts on."""
    assert saved.threshold is not None
    seen = saved.decided_on(events)
    return seen, np.asarray(deciding(saved.threshold).levels(seen.scores) > 0)


@remembered
def decided(part: Part) -> Decided | None:
    if part.saved is None or part.saved.threshold is None:
        return None
    (every, acts), counts, intervals = acted_on(part.saved, part.forecasts), None, dict.fromkeys(RATES)
    if part.scored:
        labelled = acted_on(part.saved, part.events)
        counts, intervals = Counts.of(*labelled), intervals_of(*labelled)
    rates = (counts.rates if counts else dict.fromkeys(RATES)) | {"share": float(np.average(acts, weights=every.mass))}
    if beyond := part.beyond_labels:
        unknown = unknown_rates(acted_on(part.saved, beyond.as_events(part.saved.for_rows(beyond)))[1])
        rates, intervals = rates | unknown, intervals | unknown
    return Decided(counts, rates, intervals | {"share": rate_interval(every, np.ones_like(acts), acts)})


def decided_at_fit(saved: Calibrator) -> dict[str, float | None] | None:
    """None for a calibrator from before format version 3."""
    if DECISION not in saved.at_fit:
        return None
    missed, caught = (each.share * (each.observed or 0) for each in saved.at_fit[DECISION])
    acted, events = (
        saved.at_fit[DECISION][1],
        (missed + caught) * all(each.observed is not None or not each.share for each in saved.at_fit[DECISION]),
    )
    return {"share": acted.share, "precision": acted.observed, "recall": caught / events if events else None}


def graded(part: Part) -> list[InGrade]:
    if not (part.saved and (grades := part.saved.grades)):
        return []
    lower = (None, *(each.up_to for each in grades))
    bare = [Graded(each.name, above, each.up_to, None, 0.0) for each, above in zip(grades, lower, strict=False)]
    found = in_grades(part.scored.forecast, grades) if part.scored else bare
    now, before = grading(grades).summary(part.forecasts), part.saved.at_fit.get(GRADE)
    return [
        InGrade(**vars(each), now=now[at]._replace(observed=None), at_fit=before[at] if before else None)
        for at, each in enumerate(found)
    ]


def decision_document(found: Decided, saved: Calibrator) -> Json:
    counts = asdict(found.counts) if found.counts else dict.fromkeys(each.name for each in fields(Counts))
    name, value = saved.goal or (None, None)
    chosen = {"method": "saved", "target": name, "value": value, "threshold": saved.threshold}
    return chosen | counts | {**found.rates, "intervals": dict(found.intervals), "at_fit": decided_at_fit(saved)}


def grades_document(grades: list[InGrade]) -> Json:
    def one(grade: InGrade) -> Json:
        unlabelled = {} if grade.rates else {"predicted": grade.now.predicted}
        at_fit = grade.at_fit and grade.at_fit._asdict()
        return grade_document(grade) | unlabelled | {"share": grade.now.share, "at_fit": at_fit}

    return {"method": "saved", "grades": [*map(one, grades)]}
