"""Grades: predictions beside outcomes for named ranges of the calibrated probability."""

from dataclasses import dataclass, replace

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, require_test_probabilities
from tui_calib.analyses.bands import Rates, rates_document, tested_rates
from tui_calib.calibrators.actions import grading
from tui_calib.errors import CalibrationError
from tui_calib.measures.forecast import Forecast
from tui_calib.mention import option
from tui_calib.options.grades import Grades
from tui_calib.study.study import Study


@dataclass(frozen=True)
class Graded:
    """The test rows whose probability is above `above` and up to `up_to`; None is open. No rows give no `rates`."""

    name: str
    above: float | None
    up_to: float | None
    rates: Rates | None
    share: float
    """Of all rows that have a score."""


def graded(study: Study, method: str, grades: Grades | None) -> list[Graded]:
    """Each grade is tested as a score band is. For several classes, an event is a top class that is right."""
    if not grades:
        raise CalibrationError(f"Name the grades, as in {option('grades', 'A=0.01,B=0.05,C')}.")
    found = in_grades(require_test_probabilities(study, method, "Grades need").forecast, grades)
    if (rows := study.split.population) is None:
        return found
    levels = grading(grades).summary(study.outcomes[method].fit.events(rows))
    return [replace(each, share=level.share) for each, level in zip(found, levels, strict=True)]


def in_grades(forecast: Forecast, grades: Grades) -> list[Graded]:
    edges = [grade.up_to for grade in grades if grade.up_to is not None]
    filled, cells = forecast.ranges(np.array([0.0, *edges, 1.0]))
    by_grade, lower = dict(zip(filled.tolist(), tested_rates(cells), strict=True)), (None, *edges)
    return [
        Graded(grade.name, lower[at], grade.up_to, by_grade.get(at), by_grade[at].share if at in by_grade else 0.0)
        for at, grade in enumerate(grades)
    ]


def grade_document(grade: Graded) -> Json:
    return {
        "name": grade.name,
        "above": grade.above,
        "up_to": grade.up_to,
        **rates_document(grade.rates),
        "share": grade.share,
    }


GRADES: Analysis[list[Graded]] = Analysis(
    "grades",
    lambda study, method: graded(study, method, study.settings.grades),
    asked=lambda study, _: study.settings.grades,
    document=lambda found, method: {"grades": {"method": method, "grades": [grade_document(each) for each in found]}},
    settings={"grades": None},
    needs="grades",
)
