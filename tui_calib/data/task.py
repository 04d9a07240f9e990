"""What a model's probabilities are of: an event, a prediction being right, or each of several classes."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Task:
    """What differs between the kinds of model, in what applies to them and in words. The defaults are binary."""

    name: str = "binary"
    decisions: tuple[str, ...] = ("top", "precision", "recall", "cost_fp", "cost_fn", "current", "accuracy")
    """The options that can set its threshold, or compare with one."""
    takes_rules: bool = True
    tests: int = 1
    """How many tests of miscalibration share the level of significance."""
    probability: str = "probability"
    """What a threshold and the grades are on."""
    hit: str = "positive"
    """What a row is when the outcome that the diagram counts has happened."""
    rate: str = "happened"
    """The heading of a column with the share of such rows."""
    axes: tuple[str, str] = ("predicted", "happened")
    """The titles of the reliability diagram's axes, across and up."""
    constant_forecast: str = "the overall rate"
    """What every row is given when the scores carry no signal."""
    no_signal: str = "the scores do not tell the classes apart"
    scores: str = "score"
    mapped: str = "score"
    """What the fitted mapping is drawn against."""
    on_events: str = ""
    """What a table of events must explain."""


BINARY = Task()
TOP_LABEL = Task(
    decisions=("accuracy", *BINARY.decisions[:-1]),
    hit="right",
    rate="right",
    axes=("confidence", "share right"),
    constant_forecast="the overall accuracy",
    no_signal="the confidence does not tell right predictions from wrong ones",
)
MULTICLASS = replace(
    TOP_LABEL,
    name="multiclass",
    decisions=("accuracy", "top"),
    takes_rules=False,
    tests=2,  # Of the top label's confidence, and of each class against the rest.
    probability="top probability",
    constant_forecast="the classes' shares",
    no_signal=BINARY.no_signal,
    scores="scores",
    mapped="raw confidence",
    on_events="The probability is the top class's, and an event is a row on which that class is right.",
)
