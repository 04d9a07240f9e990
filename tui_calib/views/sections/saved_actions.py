"""What an export says of the threshold and the grades that its calibrator holds."""

from tui_calib.calibrators.actions import DECISION
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.proof.boundaries import ranges
from tui_calib.study.study import Study
from tui_calib.text import percent, score_text
from tui_calib.views.sections.decide import confidence


def _reason(study: Study) -> str:
    settings = study.settings
    if settings.cost_fp and settings.cost_fn:
        return f", for costs of {settings.cost_fp:g} a false alarm and {settings.cost_fn:g} a miss"
    if settings.goal is None:
        return ""
    return _for_goal(*settings.goal) + f", with {confidence(study)}" * (settings.goal[0] != "top")


def _for_goal(name: str, value: float) -> str:
    return f", for the top {100 * value:g}%" if name == "top" else f", for {100 * value:g}% {name} or more"


def _raw_side(calibrator: Calibrator) -> str:
    if calibrator.two_sided or not calibrator.follows_score:
        return ""
    found = ranges(calibrator, calibrator.actions[0])
    if not found.starts:
        return f" Warning: {'every' if found.values[0] else 'no'} score gives such a probability."
    score = "the second logit minus the first" if calibrator.model.logit_pair else "the raw score"
    return (
        f" That is where {score} is {'below' if found.values[0] else 'above'} about {score_text(found.starts[0], 6)}."
    )


def threshold_line(calibrator: Calibrator, reason: str | None = None) -> str:
    """It follows "a threshold". Without a `reason`, that is its saved goal."""
    if reason is None:
        reason = _for_goal(*calibrator.goal) if calibrator.goal else ""
    answer = " There the answer is the likelier class." * calibrator.two_sided
    return f"{reason}: decision is 1 where {calibrator.decision_rule}.{_raw_side(calibrator)}{answer}"


def saved_lines(calibrator: Calibrator, study: Study) -> list[str]:
    lines, probability = [], calibrator.model.task.probability
    if calibrator.threshold is not None:
        lines.append(f"Saved a threshold{threshold_line(calibrator, _reason(study))}")
        for acted in calibrator.at_fit.get(DECISION, ())[1:]:
            # Without a reason it is an earlier calibrator's threshold, and its share is of other rows.
            if _reason(study):
                lines.append(f"It acts on {percent(acted.share)} of these rows.")
            if study.split.beyond_labels and acted.observed is None:
                lines.append("It acts on scores that have no labels, so its precision is not known.")
    if calibrator.grades:
        *bounded, last = calibrator.grades
        scale = ", ".join(f"{grade.name} up to {grade.up_to:.10g}" for grade in bounded)
        lines.append(f"Saved grades by the {probability}: {scale}, {last.name} above.")
    return lines
