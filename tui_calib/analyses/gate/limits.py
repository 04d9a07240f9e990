"""The limits that a batch is held to, and those that cannot apply to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.limits import Limits
from tui_calib.study.outcome import Outcome

LIMITS = {"max_ece": "ece", "max_log_loss": "log_loss", "min_auc": "auc", "max_psi": "psi", "max_ratio": "oe_ratio"}


@dataclass(frozen=True)
class Limit:
    """`name` is a key of `LIMITS`. A value that is NaN is within no limit."""

    name: str
    limit: float
    value: float

    @property
    def broken(self) -> bool:
        if self.name == "max_ratio":
            return not 1 / self.limit <= self.value <= self.limit
        return not (self.value >= self.limit if self.name.startswith("min") else self.value <= self.limit)


def given(asked: Limits) -> dict[str, float]:
    return {name: limit for name in LIMITS if (limit := getattr(asked, name)) is not None}


def needs_labels(asked: Limits) -> bool:
    return bool(given(asked).keys() - {"max_psi"})


def held_to(name: str, limit: float, outcome: Outcome | None, psi: float | None) -> Limit:
    value = psi if name == "max_psi" else outcome.metrics[LIMITS[name]] if outcome else None
    if value is None and name == "max_ratio" and outcome and outcome.probabilities:
        value = math.nan  # No event was expected.
    if value is None:
        cause = "the batch holds one class" if name == "min_auc" else "the scores are not probabilities"
        raise CalibrationError(f"{option(name)} cannot be checked: {cause}.")
    return Limit(name, limit, value)


def refuse_misuse(
    dataset: Dataset, saved: Calibrator | None, limits: Mapping[str, float], fail_on_change: bool
) -> None:
    if len(dataset.models) > 1:
        naming = option("classes" if dataset.reading.classes else "score")
        raise CalibrationError(
            f"check takes one model, and there are {len(dataset.models):,}. Give one {naming} and one "
            f"{option('label')}, or its own {option('calibrator')}, and run it once for each."
        )
    for name in limits:
        if name == "max_psi" and not saved:
            raise CalibrationError(
                f"{option(name)} compares the scores with a calibrator's own. Add {option('calibrator', 'PATH')}."
            )
        if name != "max_psi" and not dataset.labelled:
            raise CalibrationError(
                f"{option(name)} needs labels. Name their column with {option('label')}, "
                f"or use {option('max_psi')} without them."
            )
    if "max_ratio" in limits and dataset.models[0].model.event is None:
        raise CalibrationError(f"{option('max_ratio')} is for one event, and this model has several classes.")
    dataset.models[0].model.require_event(*limits.keys() & {"max_ratio"})
    compares = "max_psi" in limits or (fail_on_change and not dataset.models[0].periods)
    if compares and saved and not saved.reference:
        raise CalibrationError("The calibrator holds no reference to compare the batch with. Fit it again.")
    if compares and not saved:
        raise CalibrationError(
            f"{option('fail_on_change')} needs something to compare with: "
            f"{option('calibrator', 'PATH')} or {option('time', 'COL')}."
        )
