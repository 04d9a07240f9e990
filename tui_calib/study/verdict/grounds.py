"""What the verdict rests on beside the test rows: the raw scores on every row, and a cross-fitted gain."""

from dataclasses import replace

from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.measures.uncertainty.signal import signal
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.evidence import Gain, measure_uncertainty
from tui_calib.study.study import Study
from tui_calib.study.verdict.crossfit import SEED, cross_fitted_gain
from tui_calib.study.verdict.diagnosis import FAULTS, diagnose, no_signal
from tui_calib.study.verdict.gain import recommended_gain

_MOST_SCORES = 200_000
"""A larger file is judged on its test rows: they nearly always settle it, and another pass would be felt."""


def with_grounds(study: Study) -> Study:
    """Test rows that the user chose may differ from the others, so then they alone are judged."""
    rows = study.split.every
    by_design = study.plan.by_design and study.split.test.rows < rows.rows
    if study.evidence is None or rows.scores.size > _MOST_SCORES or by_design:
        return study
    judged = _on_all_rows(study)
    return replace(study, all_rows=judged, cross_fitted=_cross_fitted(study, judged))


def _on_all_rows(study: Study) -> Study:
    """The raw scores were fitted on nothing, so every row can test them.

    Only raw has intervals. Temperature and Platt are fitted to these same rows, and serve only to name the fault.
    """
    rows, settings, evaluator = study.split.every, study.settings, evaluator_for(study.split.every)
    if study.raw.probabilities:
        raw = evaluator.outcome(study.raw.name, study.raw.fit, settings, ())
    else:
        raw = evaluator.ranking(study.raw.name, (), settings, ())
    evidence, outcomes = measure_uncertainty(evaluator, [raw], SEED), {raw.name: raw}
    if TEMPERATURE.name in study.outcomes:
        fitter = Fitter(rows, SEED)
        for name in [method.name for method in (TEMPERATURE, PLATT) if method.exists_for(rows.model)]:
            outcomes[name] = evaluator.outcome(name, fitter.fit(name), settings, ["log_loss"])
        evidence = replace(
            evidence, values={name: each.metrics for name, each in outcomes.items()} | {**evidence.values}
        )
    split = replace(study.split, test=rows)
    return replace(study, split=split, evaluator=evaluator, outcomes=outcomes, evidence=evidence, base_rate=None)


def _cross_fitted(study: Study, judged: Study) -> Gain | None:
    """None where it could not change the advice. It knows only the score, so it cannot judge rules."""
    method, found = study.recommended, signal(study.split.every)
    assert judged.evidence
    if not (method and study.tried) or study.saved or study.outcomes[method].fit.rules or no_signal(judged, found):
        return None
    finding, gain = diagnose(judged, judged.evidence, found).finding, recommended_gain(study)
    if finding == "reversed" or (gain and gain.beyond_doubt and finding in (*FAULTS, "unscaled")):
        return None
    return cross_fitted_gain(study.split.every, tuple(AUTO if name == SEGMENTS else name for name in study.tried))
