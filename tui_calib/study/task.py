"""What a model's probabilities are of: an event, a prediction being right, or each of several classes."""

from dataclasses import dataclass

from tui_calib.data.predictions import Model


@dataclass(frozen=True)
class Task:
    """What the verdict and the views say differently for each kind of model."""

    hit: str
    """What a row is when the outcome that the diagram counts has happened."""
    rate: str
    """The heading of a column with the share of such rows."""
    axes: tuple[str, str]
    """The titles of the reliability diagram's axes, across and up."""
    constant_forecast: str
    """What every row is given when the scores carry no signal."""
    no_signal: str
    scores: str = "score"
    mapped: str = "score"
    """What the fitted mapping is drawn against."""
    tests: int = 1
    """How many tests of miscalibration share the level of significance."""


_CLASSES_ALIKE = "the scores do not tell the classes apart"
_CONFIDENCE_AXES = ("confidence", "share right")

BINARY = Task("positive", "happened", ("predicted", "happened"), "the overall rate", _CLASSES_ALIKE)
TOP_LABEL = Task(
    "right",
    "right",
    _CONFIDENCE_AXES,
    "the overall accuracy",
    "the confidence does not tell right predictions from wrong ones",
)
# Two tests: of the top label's confidence, and of the classes' shares.
MULTICLASS = Task(
    "right",
    "right",
    _CONFIDENCE_AXES,
    "the classes' shares",
    _CLASSES_ALIKE,
    scores="scores",
    mapped="raw confidence",
    tests=2,
)


def task_of(model: Model) -> Task:
    return MULTICLASS if model.multiclass else TOP_LABEL if model.top_label else BINARY
