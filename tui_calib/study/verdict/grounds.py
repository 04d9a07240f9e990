"""What the verdict rests on beside the test rows: the raw scores on every row, and a cross-fitted gain."""

from dataclasses import replace

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.measures.metrics import metric_names
from tui_calib.measures.uncertainty.signal import signal
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.evidence import WORTHWHILE, Gain, measure_uncertainty
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.verdict.crossfit import SEED, cross_fitted_gain
from tui_calib.study.verdict.diagnosis import FAULTS, diagnose, no_signal
from tui_calib.study.verdict.gain import least_likelihood, recommended_gain

_MOST_SCORES = 200_000
"""A larger file is judged on its test rows: they nearly always settle it, and the fits to all rows would be felt."""
_SETTLING_NATS = 50
"""A gain in log likelihood of five standard errors. The calibration rows must show it before the test rows' gain is
quoted: were that quoted whenever it came out large, it would be too large."""
OVERALL = ("oe_ratio", "intercept", "slope", "auc", "brier")
"""What a validation of a published model reports."""


def with_grounds(study: Study, overall: Study | None) -> Study:
    """Test rows that the user chose may differ from the others, so then they alone are judged."""
    rows = study.split.every
    by_design = study.plan.by_design and study.split.test.rows < rows.rows
    if overall is None or by_design or rows.scores.size > _MOST_SCORES:
        return replace(study, overall=overall)
    assert overall.evidence
    judged = _with_saved(overall, study.saved) if study.saved else overall
    finding = diagnose(judged, overall.evidence, signal(rows)).finding
    study = replace(study, overall=overall, all_rows=judged)
    if not _can_cross_fit(study, finding):
        return study
    gain = None if _is_settled(study, finding) and not study.saved else _cross_fitted(study, RAW.name)
    if study.selection and study.recommended == RAW.name and gain and warrants_calibrating(gain, finding in FAULTS):
        # The calibration rows alone fell short of showing what all rows show.
        nearest = AUTO if AUTO in study.tried else min(study.tried, key=study.selection.losses.__getitem__)
        study = replace(study, selection=replace(study.selection, recommended=nearest))
    return replace(study, cross_fitted=gain, over_saved=study.saved and _cross_fitted(study, SAVED))


def warrants_calibrating(gain: Gain, faulty: bool) -> bool:
    """Whether a cross-fitted gain is worthwhile, and either a proven fault or its own interval rules out chance.

    The interval alone would ask for a fault of about four standard errors, where the test of raw needs about 2.5.
    """
    return gain.proven or (faulty and gain.value >= WORTHWHILE)


def on_all_rows(study: Study) -> Study | None:
    """The raw scores were fitted on nothing, so every row can test them. It needs only the study's first stage."""
    rows, settings = study.split.every, study.settings
    if (
        settings.no_intervals
        or not len(study.split.test)
        or (rows.scores.size > _MOST_SCORES and rows.model.event is None)
    ):
        return None
    evaluator = study.evaluator if study.evaluator.rows is rows else evaluator_for(rows)
    metrics = [name for name in OVERALL if name in metric_names(rows.model, ())]
    if study.raw.probabilities:
        raw = evaluator.outcome(RAW.name, study.raw.fit, settings, metrics)
    else:
        raw = evaluator.ranking(RAW.name, (), settings, metrics)
    # Where nothing is held out the tables are of these same rows, and their intervals must agree.
    seed = SEED if study.split.calibration_rows else settings.seed
    evidence, split = measure_uncertainty(evaluator, [raw], seed), replace(study.split, fitting=rows, test=rows)
    return Study(split, evaluator, tuple(metrics), {RAW.name: raw}, evidence=evidence)


def _with_saved(overall: Study, saved: Calibrator) -> Study:
    """It was not fitted here either."""
    outcome = overall.evaluator.outcome(SAVED, saved.as_fit, overall.settings, ())
    return replace(overall, outcomes={**overall.outcomes, SAVED: outcome})


def _can_cross_fit(study: Study, finding: str) -> bool:
    """A cross-fit knows only the score, so it cannot judge rules."""
    method = study.recommended
    if not (method and study.selection and study.tried) or study.outcomes[method].fit.rules:
        return False
    return finding != "reversed" and not no_signal(study.judged, signal(study.split.every))


def _is_settled(study: Study, finding: str) -> bool:
    """Whether the split shows a gain that a cross-fit could not overturn."""
    assert study.selection and study.recommended
    losses, gain = study.selection.losses, recommended_gain(study)
    foreseen = (losses[RAW.name] - losses[study.recommended]) * study.split.fitting.independent_rows
    return foreseen >= _SETTLING_NATS and bool(gain and gain.beyond_doubt) and finding in (*FAULTS, "unscaled")


def _cross_fitted(study: Study, over: str) -> Gain | None:
    """The gain of a fresh fit over raw or the saved calibrator."""
    rows, since = study.split.every, study.judged.outcomes[over]
    least = least_likelihood(rows, floored=bool(since.probabilities and since.scored and since.scored.floored_rows))
    names = tuple(AUTO if name == SEGMENTS else name for name in study.tried)
    if over == RAW.name:
        return cross_fitted_gain(rows, names, least)
    names = (RAW.name,) if study.recommended == RAW.name else names
    return cross_fitted_gain(rows, names, least, since.row_probabilities())
