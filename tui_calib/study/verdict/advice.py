"""The verdict: what is wrong, what to use, and what that gains."""

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.data.predictions import Model, Predictions
from tui_calib.measures.uncertainty.intervals import interval
from tui_calib.measures.uncertainty.signal import Signal, signal
from tui_calib.mention import option
from tui_calib.numerics import EPSILON
from tui_calib.study.evidence import Evidence
from tui_calib.study.memo import remembered
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.task import task_of
from tui_calib.study.verdict.diagnosis import FAULTS, Diagnosis, diagnose, no_signal, unproven_signal
from tui_calib.text import percent

_WORTHWHILE = 0.002
"""A gain below this share of the log loss is called little, however sure it is."""
TERMS = (
    "The prediction error is the test rows' log loss. A gain is the share of it saved; 'likely' is a 95% interval. "
    "How far off predictions are on average is the ECE, in percentage points."
)
"""The verdict's plain words in a statistician's, for the small print."""


@final
@dataclass(frozen=True)
class Verdict:
    """`advice` is calibrate, leave, unclear, refit or keep. `tied` cannot be told from the recommended method."""

    finding: str | None
    advice: str
    sentences: tuple[str, ...]
    tied: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@remembered
def _signal(rows: Predictions) -> Signal | None:
    """Kept by the rows, which every stage of a study shares."""
    return signal(rows)


@remembered
def verdict(study: Study) -> Verdict | None:
    """None until there is a recommendation or evidence to base one on."""
    evidence, method = study.evidence, study.recommended
    if evidence is None and (method is None or not study.done):
        return None
    found = _signal(study.rows.every)
    if diagnosis := no_signal(study, found):
        return Verdict(diagnosis.finding, "unclear", (diagnosis.sentence, _without_signal(study.model)))
    if evidence is None:
        lacking = "No intervals were asked for" if len(study.rows.test) else "No rows are left to test on"
        favours = "leaving it as it is" if method == RAW.name else method
        return Verdict(None, "unclear", (f"The calibration rows favour {favours}. {lacking}, so that is not tested.",))
    diagnosis = diagnose(study, evidence, found)
    tested = _tested(study, evidence, diagnosis)
    if diagnosis.finding not in ("too_few", "reversed") and (doubt := unproven_signal(found)):
        if tested.advice == "calibrate":
            return Verdict(tested.finding, "unclear", (doubt, diagnosis.sentence, _without_signal(study.model)))
        return replace(tested, sentences=(doubt, *tested.sentences))
    return tested


def _without_signal(model: Model) -> str:
    return (
        f"Calibration can do little more than give every row {task_of(model).constant_forecast}. "
        "Check that these are the right columns, and that each score is beside its own label."
    )


def _tested(study: Study, evidence: Evidence, diagnosis: Diagnosis) -> Verdict:
    method = study.recommended
    if diagnosis.finding == "reversed":
        return Verdict(diagnosis.finding, "unclear", (diagnosis.sentence, "Settle that before calibrating."))
    if method is None:
        lacking = "name a method" if study.rows.calibration_rows else f"hold out rows with {option('holdout')}"
        fix = f"Nothing was fitted: {lacking} to see what calibration gains."
        needed = diagnosis.finding in (*FAULTS, "unscaled")
        sentences = (diagnosis.sentence, fix) if needed and not study.saved else (diagnosis.sentence,)
        return Verdict(diagnosis.finding, "leave" if diagnosis.finding == "none" else "unclear", sentences)
    advice, sentence = _advice(study, evidence, diagnosis, method)
    others = [name for name in study.outcomes if name not in (method, RAW.name, SAVED)]
    tied = tuple(name for name in others if evidence.tied(name, method, "log_loss"))
    gaps = {name: evidence.change(name, method, "log_loss") for name in others if name not in tied}
    better = [name for name, gap in gaps.items() if gap and gap.value < 0]
    rivals = [name for name in others if name in (*tied, *better)]
    names = "every other method" if len(rivals) == len(others) > 2 else ", ".join(rivals)
    last = f"About as good{', or better' if better else ''}: {names}."
    if study.saved:
        advice, last = _against_saved(evidence, method)
    elif AUTO not in study.outcomes and diagnosis.finding in FAULTS and (method == RAW.name or not others):
        tried = [name for name in study.outcomes if name != RAW.name]
        last = f"Only {', '.join(tried)} {'was' if len(tried) == 1 else 'were'} tried; auto may do better."
    elif not rivals or advice != "calibrate":
        return Verdict(diagnosis.finding, advice, (diagnosis.sentence, sentence), tied)
    return Verdict(diagnosis.finding, advice, (diagnosis.sentence, sentence, last), tied)


def _gain(evidence: Evidence, method: str, since: str) -> str:
    """The share of `since`'s log loss that `method` saves, with that share's 95% interval over paired draws."""
    ours, theirs = (max(evidence.values[name]["log_loss"] or 0.0, EPSILON) for name in (method, since))
    our_draws, their_draws = (np.maximum(evidence.draws[name]["log_loss"], EPSILON) for name in (method, since))
    bounds = interval(1 - our_draws / their_draws)
    likely = f" (likely {_share(bounds[0])} to {_share(bounds[1])})" if bounds else ""
    return _share(1 - ours / theirs) + likely


def _share(gain: float) -> str:
    """To a hundredth of a percent at finest. A loss has no bound, so a vast one is cut short."""
    if gain < -9.99:
        return "below -999%"
    return f"{round(100 * gain, 2) + 0.0:g}%" if abs(gain) < 0.01 else percent(gain)


def _advice(study: Study, evidence: Evidence, diagnosis: Diagnosis, method: str) -> tuple[str, str]:
    """Calibrate if the 95% interval of the paired change in test log loss is below 0 and the gain is worthwhile."""
    faulty, baseline = diagnosis.finding in FAULTS, study.baseline.name
    if method == RAW.name:
        if faulty:
            more = ": it may take more rows" if AUTO in study.outcomes else ""
            return "unclear", f"Yet no method clearly improves on it{more}."
        if diagnosis.finding == "too_few":
            return "unclear", "No method clearly improves on it, so leave it as it is for now."
        return "leave", "Leave it as it is: calibrating would gain little or nothing."
    change, before = evidence.change(method, baseline, "log_loss"), evidence.values[baseline]["log_loss"] or 0.0
    if change is None:
        return "unclear", f"{method} looks best, but the test rows hold too few groups to check that."
    gain = _gain(evidence, method, baseline)
    if change.high < 0 and -change.value >= _WORTHWHILE * before:
        against = ", against giving every row the overall rate" if study.base_rate else ""
        return "calibrate", f"Use {method}: it cuts the prediction error by {gain}{against}."
    if change.low > 0:
        return "unclear", f"Hold off: {method} looked best, but on the test rows it loses. The gain is {gain}."
    if study.base_rate or (diagnosis.finding != "none" and -change.low >= _WORTHWHILE * before * 2):
        return "unclear", f"Not proven: the gain with {method} is {gain}."
    return "leave", f"Leave it as it is: the gain with {method} is {gain}."


def _against_saved(evidence: Evidence, method: str) -> tuple[str, str]:
    change = evidence.change(method, SAVED, "log_loss")
    if change and change.high < 0 and -change.value >= _WORTHWHILE * (evidence.values[SAVED]["log_loss"] or 0.0):
        return "refit", f"Time to replace the saved calibrator: {method} gains {_gain(evidence, method, SAVED)}."
    return "keep", f"Keep the saved calibrator: {method} is not clearly better."
