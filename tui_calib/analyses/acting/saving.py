"""A calibrator that holds the threshold and the grades that the settings ask for."""

import math
from dataclasses import replace

from tui_calib.analyses.acting.threshold import Chooser, chooser_for, threshold_for
from tui_calib.calibrators.actions import DECISION, GRADE, Action, Goal, Level, deciding, grading
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.method import Fit
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.study.calibrator import calibrator_from, final_fit
from tui_calib.study.outcome import SAVED
from tui_calib.study.split import Split
from tui_calib.study.study import Study
from tui_calib.study.verdict.senseless import refuse_senseless
from tui_calib.text import plural


def acting_calibrator(
    dataset: Dataset, study: Study, method: str, *, refit: bool | None = None, force: bool = False
) -> Calibrator:
    """A saved calibrator keeps its own threshold and grades, unless the settings have others."""
    if not force:
        refuse_senseless(study, method)
    fitted = final_fit(study, method, study.plan.refits if refit is None else bool(refit))
    calibrator = calibrator_from(dataset, study, method, fitted)
    changed = with_actions(calibrator, study, method, fitted.rows, fitted.fit)
    at_fit = dict(changed.at_fit)
    if changed.threshold is not None and (changed.threshold, changed.goal) != (calibrator.threshold, calibrator.goal):
        at_fit[DECISION] = _levels(changed, deciding(changed.threshold), study.split)
    if changed.grades != calibrator.grades:
        at_fit[GRADE] = _levels(changed, grading(changed.grades), study.split)
    changed = replace(changed, at_fit=at_fit)
    if method == SAVED and changed != calibrator:
        # Its command does not make this threshold or these grades.
        return replace(changed, origin={**changed.origin, "command": None})
    return changed


def _levels(calibrator: Calibrator, action: Action, split: Split) -> tuple[Level, ...]:
    """The shares are of all rows that have a score. A level that reaches into a range without labels has no rate."""

    def summary(rows: Predictions) -> tuple[Level, ...]:
        events = calibrator.as_fit.events(rows)
        if action.name == DECISION:
            # Its rates are compared with a precision and a recall, which come from the weights.
            events = calibrator.decided_on(replace(events, followed=None))
        return action.summary(events)

    if not split.population:
        return summary(split.every)
    beyond = summary(split.beyond_labels) if split.beyond_labels else None
    return tuple(
        everyone._replace(observed=None) if beyond and beyond[at].share else known._replace(share=everyone.share)
        for at, (known, everyone) in enumerate(zip(summary(split.every), summary(split.population), strict=True))
    )


def with_actions(
    calibrator: Calibrator, study: Study, method: str, rows: Predictions | None = None, fit: Fit | None = None
) -> Calibrator:
    """`rows` and `fit` are those of a refit. A goal that cannot be had is refused."""
    threshold, goal = threshold_for(study, method, rows=rows, fit=fit), study.settings.goal
    if threshold is None and goal:
        raise CalibrationError(_refusal(chooser_for(study, method, rows, fit), *goal))
    return replace(
        calibrator,
        threshold=calibrator.threshold if threshold is None else float(threshold),
        goal=calibrator.goal if threshold is None else goal and Goal(*goal),
        grades=study.settings.grades or calibrator.grades,
    )


def _refusal(chooser: Chooser, goal: str, value: float) -> str:
    why = "more rows than that share the highest probability"
    if goal != "top" and chooser.unlabelled:
        why = "the labelled rows do not show it, and no promise is made of scores that have no labels"
    elif goal != "top":
        why = f"the {plural(chooser.rows.rows, 'row')} that were fitted do not show it with 95% confidence"
    refusal = f"No calibrator is made, because {option(goal, value)} cannot be had: {why}."
    nearest = chooser.nearest(goal, value)
    # A share is rounded up, so that it takes those rows in.
    if nearest and (offer := math.ceil(nearest[0] * 1e6) / 1e6 if goal == "top" else nearest[0]) < 1:
        return f"{refusal} The nearest that can is {option(goal, offer)}."
    return f"{refusal} Fit on more rows, or set the threshold in another way."
