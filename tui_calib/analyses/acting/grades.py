"""Grades: predictions beside outcomes for named ranges of the calibrated probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries, require_test_probabilities
from tui_calib.analyses.bands import Rates, rates_document, tested_rates
from tui_calib.calibrators.actions import Level, grading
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
    forecast, rows = require_test_probabilities(study, method, "Grades need").forecast, study.split.population
    everyone = grading(grades).summary(study.outcomes[method].fit.events(rows)) if rows else ()
    return in_grades(grades, forecast, everyone)


def in_grades(grades: Grades, labelled: Forecast | None, everyone: Sequence[Level]) -> list[Graded]:
    """The rates are of the `labelled` rows. So are the shares, unless `everyone` has those of all rows."""
    edges = [grade.up_to for grade in grades if grade.up_to is not None]
    rates: dict[int, Rates] = {}
    if labelled:
        filled, cells = labelled.ranges(np.array([0.0, *edges, 1.0]))
        rates = dict(zip(filled.tolist(), tested_rates(cells), strict=True))
    shares = {at: each.share for at, each in (enumerate(everyone) if everyone else rates.items())}
    lower = (None, *edges)
    return [
        Graded(each.name, lower[at], each.up_to, rates.get(at), shares.get(at, 0.0)) for at, each in enumerate(grades)
    ]


def grade_document(grade: Graded) -> Json:
    return entries(grade, "name", "above", "up_to") | rates_document(grade.rates) | {"share": grade.share}


GRADES: Analysis[list[Graded]] = Analysis(
    "grades",
    lambda study, method: graded(study, method, study.settings.grades),
    asked=lambda study, _: study.settings.grades,
    document=lambda found, method: {"grades": {"method": method, "grades": [grade_document(each) for each in found]}},
    settings={"grades": None},
    needs="grades",
)
