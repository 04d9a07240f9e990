"""Scores from which no calibrator should be made unasked: those that run backwards, or that say nothing."""

from tui_calib.errors import Answer, CalibrationError
from tui_calib.measures.uncertainty.signal import signal
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import REVERSAL_MARGIN, unproven_signal, without_signal
from tui_calib.text import percent, quoted

_LEAST_ROWS, _FLAT_AUC = 30, 0.57
"""Few rows cannot rule a signal out. But if they show none and rank no better than this, the fit is all but flat.
Noise on 300 rows stays below it 98 times in 100."""


def refuse_senseless(study: Study, method: str) -> None:
    """Judged on all rows. Rules take their gain from other columns, so they need no signal in the score."""
    model, found = study.model, signal(study.split.every)
    if found is None or method == SAVED:
        return
    answers = [Answer("To export it all the same", {"force": True})]
    if found.kind == "trend" and found.auc < 0.5 - REVERSAL_MARGIN and study.raw.probabilities:
        # Of two class columns, naming the other class takes the other column too.
        if not (model.of_top_label or study.plan.reading.classes):
            answers[:0] = [
                Answer(f"If they are the probability of {quoted(model.classes[0])}", {"positive": model.classes[0]}),
                Answer(f"If low scores mean {quoted(model.classes[1])}", {"kind": "score"}),
            ]
        raise CalibrationError(
            f"The scores run the wrong way, and rank only {percent(found.auc)} of pairs right.",
            answers,
        )
    flat = found.rows >= _LEAST_ROWS and found.auc < _FLAT_AUC
    sentence = without_signal(model.task, found) or (unproven_signal(found) if flat else "")
    if sentence and not study.outcomes[method].fit.rules:
        raise CalibrationError(
            f"{sentence} A calibrator would give every row about {model.task.constant_forecast}. "
            "Check the columns, and that each score is beside its own label.",
            answers,
        )
