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
    asked = {
        DECISION: (changed.threshold, changed.goal) != (calibrator.threshold, calibrator.goal),
        GRADE: changed.grades != calibrator.grades,
    }
    if any(asked.values()):
        levels = {name: own for name, own in _levels(changed, study.split).items() if asked[name]}
        changed = replace(changed, at_fit={**changed.at_fit, **levels})
    if method == SAVED and changed != calibrator:
        # Its command does not make this threshold or these grades.
        return replace(changed, origin={**changed.origin, "command": None})
    return changed


def _levels(calibrator: Calibrator, split: Split) -> dict[str, tuple[Level, ...]]:
    """The shares are of all rows that have a score. A level that reaches into a range without labels has no rate."""

    def levels(action: Action, rows: Predictions) -> tuple[Level, ...]:
        events = Fit(calibrator.chain, rules=calibrator.rules).events(rows)
        # A decision's rates are compared with a precision and a recall, which come from the weights.
        return action.summary(
            calibrator.decided_on(replace(events, followed=None)) if action.name == DECISION else events
        )

    def mended(action: Action) -> tuple[Level, ...]:
        own = levels(action, split.every)
        every = levels(action, split.population) if split.population else own
        unknown = (
            [each.share > 0 for each in levels(action, split.beyond_labels)]
            if split.beyond_labels
            else [False] * len(own)
        )
        return tuple(
            wide._replace(observed=None) if blind else known._replace(share=wide.share)
            for known, wide, blind in zip(own, every, unknown, strict=True)
        )

    actions = [] if calibrator.threshold is None else [deciding(calibrator.threshold)]
    return {each.name: mended(each) for each in actions + ([grading(calibrator.grades)] if calibrator.grades else [])}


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
