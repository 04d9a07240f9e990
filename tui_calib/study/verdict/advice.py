"""The verdict: what is wrong, what to use, and what that gains."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import final

from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.selection import unlabelled_scores
from tui_calib.measures.uncertainty.signal import signal
from tui_calib.memo import remembered
from tui_calib.mention import option
from tui_calib.study.evidence import Evidence, Gain
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import (
    FAULTS,
    Diagnosis,
    diagnose,
    joint_p_value,
    no_signal,
    unproven_signal,
)
from tui_calib.study.verdict.gain import RULED_OUT, gain_ceiling, gain_on_test_rows, recommended_gain, rows_to_settle
from tui_calib.study.verdict.grounds import warrants_calibrating

_LINE = 80
_SAVED_LEVEL = 0.01
"""Stricter than the finding's, since a replacement changes production, and milder than the gate's."""
TERMS = (
    "The prediction error is the log loss. A gain is the share of it saved; 'likely' is a 95% interval. "
    "How far off predictions are on average is the ECE: 0.05 is 5 percentage points."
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
def verdict(study: Study) -> Verdict | None:
    """None until there is a recommendation or evidence to base one on."""
    found, beyond = _verdict(study), study.split.beyond_labels
    if found is None or beyond is None:
        return found
    return replace(found, sentences=(*found.sentences[:2], unlabelled_scores(beyond), *found.sentences[2:]))


def _verdict(study: Study) -> Verdict | None:
    evidence, method = study.evidence, study.recommended
    if evidence is None and (method is None or not study.done):
        return None
    found, judged = signal(study.split.every), study.judged
    if diagnosis := no_signal(judged, found):
        return Verdict(diagnosis.finding, "unclear", (diagnosis.sentence, _without_signal(study)))
    if evidence is None:
        lacking = "No intervals were asked for" if len(study.split.test) else "No rows are left to test on"
        favours = "leaving it as it is" if method == RAW.name else method
        return Verdict(None, "unclear", (f"The calibration rows favour {favours}. {lacking}, so that is not tested.",))
    diagnosis = diagnose(judged, judged.evidence or evidence, found, noticed=bool(study.noticed))
    tested = _tested(study, evidence, diagnosis)
    if diagnosis.finding not in ("too_few", "reversed") and (doubt := unproven_signal(found)):
        if tested.advice == "calibrate":
            return Verdict(tested.finding, "unclear", (doubt, diagnosis.sentence, _without_signal(study)))
        return replace(tested, sentences=(doubt, *tested.sentences))
    return tested


def _without_signal(study: Study) -> str:
    outlook = f"Calibration can do little more than give every row {study.model.task.constant_forecast}."
    if study.recommended and study.outcomes[study.recommended].fit.rules:
        outlook = f"What {study.recommended} gains comes from its columns, not from the score."
    return f"{outlook} Check that these are the right columns, and that each score is beside its own label."


def _tested(study: Study, evidence: Evidence, diagnosis: Diagnosis) -> Verdict:
    finding, method = diagnosis.finding, study.recommended
    if finding == "reversed":
        return Verdict(finding, "unclear", (diagnosis.sentence, "Settle that before calibrating."))
    if method is None:
        return _unfitted(study, diagnosis)
    gain = recommended_gain(study)
    if study.cross_fitted:
        advice, sentence = _cross_fitted_advice(study, finding, study.cross_fitted)
    else:
        advice, sentence = _split_advice(study, finding, method, gain)
    basis = _basis(study, gain_held_out=not study.cross_fitted and bool(gain or study.saved))
    tied = tuple(name for name in study.tried if name != method and evidence.tied(name, method, "log_loss"))
    remark = _on_the_choice(study, finding)
    if study.saved:
        sentence = "The raw scores need no calibration." if advice == "leave" else sentence
        advice, remark = _against_saved(study, method)
    elif advice == "calibrate":
        remark = remark or _on_using(study, evidence, method, tied, _LINE - len(basis) - 1)
    elif advice == "unclear" and (not gain or study.cross_fitted or gain.high >= 0):
        remark = remark or _more_rows(study.judged, study.cross_fitted or gain)
    return Verdict(finding, advice, (diagnosis.sentence, sentence, f"{remark} {basis}".strip()), tied)


def _on_the_choice(study: Study, finding: str) -> str:
    """A remark if another method than the recommended one is worth a look."""
    tried, raw = study.tried, study.recommended == RAW.name
    if not {AUTO, SEGMENTS} & {*tried} and finding in FAULTS and (raw or len(tried) == 1):
        return f"Only {', '.join(tried)} {'was' if len(tried) == 1 else 'were'} tried; auto may do better."
    return ""


def _on_using(study: Study, evidence: Evidence, method: str, tied: tuple[str, ...], room: int) -> str:
    if study.cross_fitted:
        if study.cross_fitted.low <= 0:
            return "The fault is clear, if not the size of the gain."
        tested = recommended_gain(study)
        return "The test rows alone do not show it." * bool(tested and tested.value <= 0)
    if study.outcomes[method].fit.rules and AUTO not in tied:
        return "Its rules repair faulty segments."
    return _rivals(evidence, method, study.headline(study.tried), tied, room)


def _unfitted(study: Study, diagnosis: Diagnosis) -> Verdict:
    """The verdict when no method was fitted, or none was chosen."""
    finding, sentences = diagnosis.finding, [diagnosis.sentence]
    advice = "leave" if finding == "none" and _ruled_out(study.judged, None) else "unclear"
    if finding in (*FAULTS, "unscaled") and not study.saved:
        lacking = f"hold out rows with {option('holdout')}"
        if study.split.calibration_rows or study.plan.by_design:
            lacking = "name a method" if study.split.calibration_rows else "include some calibration rows"
        sentences.append(f"Nothing was fitted: {lacking} to see what calibration gains.")
    elif finding == "none" and advice == "unclear":
        sentences.append(f"A gain is not ruled out. {_more_rows(study.judged, None)}")
    if study.saved and study.evidence:
        advice, about_saved = _saved_alone(study, advice)
        sentences.append(f"That is of the raw scores. {about_saved}")
    if study.split.calibration_rows:
        sentences.append(_basis(study, gain_held_out=False))
    return Verdict(finding, advice, tuple(sentences))


def _saved_alone(study: Study, advice: str) -> tuple[str, str]:
    """The advice, and a sentence on the saved calibrator, where there is no fresh fit to set against it."""
    if study.raw.probabilities and (against_raw := _against_saved(study, RAW.name))[0] == "refit":
        return against_raw
    if _saved_is_off(study):
        return "unclear", "The saved calibrator is off beyond chance."
    return advice, "The saved calibrator shows no fault."


def _basis(study: Study, *, gain_held_out: bool) -> str:
    """Which rows the verdict rests on."""
    if study.split.test.rows < study.split.every.rows:
        if study.judged is study:
            return "Judged on the test rows."
        if gain_held_out:
            return "Finding from all rows, gain from test rows."
    return "Judged on all rows."


def _ruled_out(judged: Study, gain: Gain | None) -> bool:
    """Whether neither the method measured nor the right level and slope could gain `RULED_OUT`."""
    if not judged.raw.probabilities or judged.evidence is None:
        return False
    return max(gain.high if gain else 0.0, gain_ceiling(judged, judged.evidence)) < RULED_OUT


def _more_rows(judged: Study, gain: Gain | None) -> str:
    if not judged.raw.probabilities or judged.evidence is None:
        return ""
    rows = rows_to_settle(judged, judged.evidence, gain)
    return f"About {rows:,} {'' if judged.split.test is judged.split.every else 'test '}rows would settle it."


def _leave(study: Study, finding: str) -> str:
    if finding in FAULTS:
        return "Too small to be worth repairing"
    return "No overall fix is needed" if study.noticed else "Leave it as it is"


def _use(study: Study, gain: Gain) -> str:
    against = ", against giving every row the overall rate" if study.base_rate else ""
    if study.saved:
        # Whether to use it is said next, against the saved calibrator.
        return f"Fitted anew, {study.recommended} cuts the prediction error by {gain}{against}."
    return f"Use {study.recommended}: it cuts the prediction error by {gain}{against}."


def _cross_fitted_advice(study: Study, finding: str, gain: Gain) -> tuple[str, str]:
    if warrants_calibrating(gain, finding in FAULTS):
        return "calibrate", _use(study, gain)
    if finding != "too_few" and _ruled_out(study.judged, gain):
        return "leave", f"{_leave(study, finding)}: calibrating gains {gain}."
    if gain.high < 0:
        harm = Gain(-gain.value, -gain.high, -gain.low)
        return "unclear", f"Hold off: on this many rows a fit raises the prediction error by {harm}."
    if gain.low > 0:
        return "unclear", f"Hardly worth it: calibrating gains {gain}."
    return "unclear", f"Not settled: on this many rows, calibrating gains {gain}."


def _split_advice(study: Study, finding: str, method: str, gain: Gain | None) -> tuple[str, str]:
    """Calibrate if the gain on the test rows is worthwhile and its interval is above 0."""
    little = finding != "too_few" and _ruled_out(study.judged, gain)
    if method == RAW.name:
        if finding in FAULTS:
            return "unclear", "Yet no method clearly improves on it."
        if little:
            return "leave", f"{_leave(study, finding)}: calibrating would gain little or nothing."
        return "unclear", "No method clearly improves on it, but a gain is not ruled out."
    if gain is None:
        return "unclear", f"{method} looks best, but the test rows hold too few groups to check that."
    if gain.proven:
        return "calibrate", _use(study, gain)
    if gain.high < 0:
        return "unclear", f"Hold off: {method} looked best, but on the test rows it loses. The gain is {gain}."
    if little:
        return "leave", f"{_leave(study, finding)}: the gain with {method} is {gain}."
    if gain.low > 0:
        return "unclear", f"Hardly worth it: the gain with {method} is {gain}."
    return "unclear", f"Not proven: the gain with {method} is {gain}."


def _rivals(evidence: Evidence, method: str, tried: list[str], tied: tuple[str, ...], room: int) -> str:
    """The methods that do as well as `method` on the test rows: as many as `room` characters hold."""
    others = [name for name in tried if name != method]
    gaps = {name: evidence.change(name, method, "log_loss") for name in others if name not in tied}
    better = [name for name, gap in gaps.items() if gap and gap.value < 0]
    rivals = [name for name in others if name in (*tied, *better)]
    if not rivals:
        return ""
    opening = f"About as good{', or better' if better else ''}: "
    texts = [", ".join(rivals[:count]) + " and more" * (count < len(rivals)) for count in range(len(rivals), 0, -1)]
    return f"{opening}{next((each for each in texts if better or len(opening + each) < room), texts[-1])}."


def _saved_is_off(study: Study) -> bool:
    """Beyond chance and the noise of its own fit: that of m rows widens an error on n by √(1 + n / m)."""
    assert study.saved
    scored, fitted = study.judged.outcomes[SAVED].scored, study.saved.origin.get("fitted_rows")
    ratio = study.judged.split.test.rows / fitted if fitted and study.saved.method != RAW.name else 0
    level = 2 * NormalDist().cdf(NormalDist().inv_cdf(_SAVED_LEVEL / 2) * (1 + ratio) ** 0.5)
    return scored is not None and joint_p_value(scored) <= level


def _against_saved(study: Study, method: str) -> tuple[str, str]:
    """One that is off is never kept: the fresh fit may only be too stiff, or lack the columns, to repair it."""
    gain, off = study.over_saved or gain_on_test_rows(study, method, SAVED), _saved_is_off(study)
    if gain and warrants_calibrating(gain, off and bool(study.over_saved)):
        return "refit", f"Time to replace the saved calibrator: {method} gains {gain}."
    if off:
        return "unclear", f"The saved calibrator is off beyond chance, yet {method} is not clearly better."
    return "keep", f"Keep the saved calibrator: {method} is not clearly better."
