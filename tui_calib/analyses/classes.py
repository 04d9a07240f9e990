"""A multiclass model's classes, each against the rest."""

from collections.abc import Sequence
from dataclasses import replace

from tui_calib.analyses.analysis import Analysis, Json, entries
from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.measures.bins import Bins, log_odds_edges
from tui_calib.measures.forecast import Forecast
from tui_calib.mention import option
from tui_calib.numerics import in_parallel
from tui_calib.study.study import Study


def worst_first(study: Study, method: str) -> list[int]:
    """The classes' positions, by how far each one's ECE lies above its noise floor."""
    if not len(study.split.test):
        raise CalibrationError(f"The classes are measured on test rows. Set {option('holdout')} below 1.")
    classes = study.outcomes[method].classes
    return sorted(range(len(classes)), key=lambda at: classes[at].floor - classes[at].ece)


def class_bins(study: Study, method: str, labels: Sequence[int], *, log_odds: bool) -> list[Bins]:
    """The bins of these classes' diagrams: as the settings ask, or equally wide in each class's log-odds."""
    outcome, settings, rows = study.outcomes[method], study.settings, study.split.test
    if not labels or (settings.binning == "uniform" and not log_odds):
        return [outcome.classes[label].bins for label in labels]
    p, events = outcome.row_probabilities(), study.evaluator.as_events(outcome)
    assert p is not None

    def one(label: int) -> Bins:
        is_member = (rows.labels == label).astype(events.labels.dtype)
        forecast = Forecast.of_rows(replace(events, scores=p[:, label].copy(), labels=is_member))
        if log_odds:
            return Bins.between(forecast, log_odds_edges(forecast, settings.bins))
        return Bins.of(forecast, settings.bins, settings.binning)

    return in_parallel(one, labels)


def _method_document(study: Study, method: str) -> Json:
    outcome = study.outcomes[method]
    if not (outcome.probabilities and outcome.classes):
        return {}
    classes = [
        entries(each, "name", "rows", "true_share", "predicted_share", "ece", "auc") | {"noise_floor": each.floor}
        for each in outcome.classes
    ]
    return {"changed_rows": study.changed_rows(method), "classes": classes}


def _refusal(model: Model) -> str:
    if model.multiclass:
        return ""
    return "The list of classes is for models with a score column for each of three or more classes."


CLASSES = Analysis(
    "classes",
    worst_first,
    asked=lambda study, _: len(study.split.test),
    method_document=_method_document,
    refusal=_refusal,
    comes_unasked=True,
)
