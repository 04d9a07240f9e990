"""A multiclass model's classes, each against the rest."""

from tui_calib.analyses.analysis import Analysis, Json
from tui_calib.data.predictions import Model
from tui_calib.errors import CalibrationError
from tui_calib.study.study import Study


def worst_first(study: Study, method: str) -> list[int]:
    """The classes' positions, by how far each one's ECE lies above its noise floor."""
    if not len(study.rows.test):
        raise CalibrationError("The classes are measured on test rows. Lower the holdout below 1.")
    classes = study.outcomes[method].classes
    return sorted(range(len(classes)), key=lambda at: classes[at].floor - classes[at].ece)


def _method_document(study: Study, method: str) -> Json:
    outcome = study.outcomes[method]
    if not (outcome.probabilities and outcome.classes):
        return {}
    classes = [
        {
            "name": each.name,
            "rows": each.rows,
            "true_share": each.true_share,
            "predicted_share": each.predicted_share,
            "ece": each.ece,
            "auc": each.auc,
            "noise_floor": each.floor,
        }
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
    asked=lambda study, _: len(study.rows.test),
    method_document=_method_document,
    refusal=_refusal,
)
