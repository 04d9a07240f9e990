"""Every metric, in the order in which they are shown. A new metric is a file here and a line in `METRICS`."""

from collections.abc import Sequence

from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.measures.metrics import auc, binned, corp, distances, losses, precision, ratios, regression, smooth
from tui_calib.measures.metrics.metric import Metric
from tui_calib.measures.scored import Scored
from tui_calib.text import quoted

__all__ = ["HEADLINE", "METRICS", "Metric", "Scored", "metric_names"]

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        binned.ECE,
        auc.AUC,
        losses.LOG_LOSS,
        losses.BRIER,
        losses.ACCURACY,
        binned.MCE,
        binned.CLASSWISE_ECE,
        binned.ADAPTIVE_ECE,
        smooth.SMOOTH_ECE,
        regression.SLOPE,
        regression.INTERCEPT,
        corp.MISCALIBRATION,
        corp.DISCRIMINATION,
        corp.UNCERTAINTY,
        ratios.OE_RATIO,
        distances.ICI,
        distances.E50,
        distances.E90,
        ratios.SCALED_BRIER,
        precision.AVERAGE_PRECISION,
    )
}
HEADLINE = ("ece", "log_loss", "brier", "auc", "accuracy")
"""Those of the plain report."""


def metric_names(model: Model, wanted: Sequence[str]) -> list[str]:
    available = [name for name, metric in METRICS.items() if metric.applies_to(model)]
    for name in wanted:
        if name not in (*available, "all"):
            fault = "is not a metric"
            if name in METRICS:
                fault = f"does not apply to a {model.task.name} model"
            raise CalibrationError(f"{quoted(name)} {fault}. Choose from: {', '.join(available)}.")
    return available if not wanted or "all" in wanted else [name for name in available if name in wanted]
