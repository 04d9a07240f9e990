"""What an export says of the threshold and the grades that its calibrator holds."""

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.proof.boundaries import ranges
from tui_calib.study.study import Study
from tui_calib.text import score_text
from tui_calib.views.sections.decide import confidence


def _reason(study: Study) -> str:
    settings = study.settings
    if settings.cost_fp and settings.cost_fn:
        return f", for costs of {settings.cost_fp:g} a false alarm and {settings.cost_fn:g} a miss"
    if settings.goal is None:
        return ""
    name, share = settings.goal[0], f"{100 * settings.goal[1]:g}%"
    return f", for the top {share}" if name == "top" else f", for {share} {name} or more, with {confidence(study)}"


def _raw_side(calibrator: Calibrator) -> str:
    if not calibrator.follows_score:
        return ""
    found = ranges(calibrator, calibrator.actions[0])
    if not found.starts:
        return f" Warning: {'every' if found.values[0] else 'no'} score gives such a probability."
    score = "the second logit minus the first" if calibrator.model.logit_pair else "the raw score"
    return (
        f" That is where {score} is {'below' if found.values[0] else 'above'} about {score_text(found.starts[0], 6)}."
    )


def saved_lines(calibrator: Calibrator, study: Study) -> list[str]:
    lines, probability = [], calibrator.model.task.probability
    if calibrator.threshold is not None:
        rule = f"decision is 1 where the {probability} is above {calibrator.threshold:.10g}"
        lines.append(f"Saved a threshold{_reason(study)}: {rule}.{_raw_side(calibrator)}")
    if calibrator.grades:
        *bounded, last = calibrator.grades
        scale = ", ".join(f"{grade.name} up to {grade.up_to:.10g}" for grade in bounded)
        lines.append(f"Saved grades by the {probability}: {scale}, {last.name} above.")
    return lines
