"""What a calibrator's saved threshold and grades do on a batch, beside what they did at the fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.acting.counts import RATES, Counts, counts_document, intervals_of, rate_interval, unknown_rates
from tui_calib.analyses.acting.grades import Graded, grade_document, in_grades
from tui_calib.analyses.analysis import Json
from tui_calib.analyses.gate.part import Part
from tui_calib.calibrators.actions import DECISION, GRADE, Level, deciding, grading
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.memo import remembered
from tui_calib.numerics import Mask


@dataclass(frozen=True)
class Decided:
    """The share is of all rows. The `counts`, the precision and the recall are of the labelled ones."""

    counts: Counts | None
    rates: Mapping[str, float | None]
    intervals: Mapping[str, Interval | None]


@dataclass(frozen=True)
class InGrade(Graded):
    """`predicted` is the mean probability of the labelled rows or, if it has none, of all."""

    predicted: float | None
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
        unknown = unknown_rates(acted_on(part.saved, part.saved.as_fit.events(beyond))[1])
        rates, intervals = rates | unknown, intervals | unknown
    return Decided(counts, rates, intervals | {"share": rate_interval(every, np.ones_like(acts), acts)})


def decided_at_fit(saved: Calibrator) -> dict[str, float | None] | None:
    """None for a calibrator from before format version 3."""
    if DECISION not in saved.at_fit:
        return None
    idle, acted = saved.at_fit[DECISION]
    missed, caught = (each.share * (each.observed or 0) for each in (idle, acted))
    known = all(each.observed is not None or not each.share for each in (idle, acted))
    recall = caught / (missed + caught) if known and missed + caught else None
    return {"share": acted.share, "precision": acted.observed, "recall": recall}


def graded(part: Part) -> list[InGrade]:
    if not (part.saved and (grades := part.saved.grades)):
        return []
    now, before = grading(grades).summary(part.forecasts), part.saved.at_fit.get(GRADE)
    return [
        InGrade(**vars(each), predicted=(each.rates or now[at]).predicted, at_fit=before[at] if before else None)
        for at, each in enumerate(in_grades(grades, part.scored.forecast if part.scored else None, now))
    ]


def decision_document(found: Decided, saved: Calibrator) -> Json:
    name, value = saved.goal or (None, None)
    chosen = {"method": "saved", "target": name, "value": value, "threshold": saved.threshold}
    measured = {**counts_document(found.counts), **found.rates}
    return chosen | measured | {"intervals": dict(found.intervals), "at_fit": decided_at_fit(saved)}


def grades_document(grades: list[InGrade]) -> Json:
    def one(grade: InGrade) -> Json:
        return grade_document(grade) | {"predicted": grade.predicted, "at_fit": grade.at_fit and grade.at_fit._asdict()}

    return {"method": "saved", "grades": [*map(one, grades)]}
