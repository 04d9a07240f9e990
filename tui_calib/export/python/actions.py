"""`decide` and `grade` in a `.py` export. The grades' names stand only in string literals, escaped to ASCII."""

from tui_calib.calibrators.actions import ANSWER, DECISION, GRADE, Action
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.proof.boundaries import ranges

FUNCTIONS = {DECISION: "decide", ANSWER: "answer", GRADE: "grade"}


def function(calibrator: Calibrator, action: Action) -> str:
    """It calls `calibrate`, which checks the score."""
    arguments = "score, features" if calibrator.rules else "score"
    meaning = f"The name of the grade that holds the {calibrator.model.task.probability}."
    if action.name != GRADE:
        meaning = f"1 if {calibrator.decision_rule}, else 0." if action.name == DECISION else "A class, or 'abstain'."
    if calibrator.follows_score:
        found = ranges(calibrator, action)
        score = "_finite(float(score[1])) - _finite(float(score[0]))" if calibrator.model.logit_pair else "float(score)"
        lookup = f"""    # The raw scores at which it changes. Rounding cannot move a row across these.
    starts = {list(found.starts)!r}
    return {list(found.values)!a}[bisect.bisect_right(starts, {score})]"""
    else:
        lookup = f"""    edges = {list(action.edges)!r}
    return {list(action.values)!a}[bisect.bisect_left(edges, {"max(p)" if calibrator.model.output_shape else "p"})]"""
    return f'''def {FUNCTIONS[action.name]}({arguments}):
    """{meaning} A missing score gives None."""
    p = calibrate({arguments})
    if p is None or p != p:
        return None
{lookup}'''
