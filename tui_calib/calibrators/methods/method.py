"""What a method is, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.rules import Rule, shifted, total_shift
from tui_calib.calibrators.steps import Chain, evaluate
from tui_calib.data.features import Features
from tui_calib.data.model import Model, MultipleChoice
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats

Sample = BinarySample | ClassSample


def sample_of(rows: Predictions) -> Sample:
    return (ClassSample if rows.model.multiclass else BinarySample).of(rows)


@dataclass(frozen=True)
class Fit:
    """Steps from the sample's scores to probabilities, and any rules after them.

    `note` is a caveat that the user must see.
    """

    chain: Chain
    parameters: Mapping[str, float] = field(default_factory=dict)
    note: str = ""
    rules: tuple[Rule, ...] = ()

    def follows_score(self, model: Model) -> bool:
        """Whether its probability is a monotone function of one raw score."""
        return not (self.rules or model.multiclass)

    def _at(self, scores: Floats, features: Features) -> Floats:
        p = np.clip(evaluate(self.chain, scores), 0, 1)  # A blend's shares can sum to a last digit above 1.
        return shifted(p, total_shift(self.rules, features, len(scores))) if self.rules else p

    def probabilities(self, rows: Predictions) -> Floats:
        return self._at(rows.scores, rows.features or {})

    def events(self, rows: Predictions) -> Predictions:
        """The rows, and any that were censored, with these probabilities for scores."""
        return rows.as_events(self.probabilities(rows), self._at)


@dataclass(frozen=True)
class Method:
    """A way to fit a calibrator. `any_scale` says that it needs no probabilities or logits to start from.

    `keeps_absent` says that an absent choice keeps its probability of 0.
    """

    name: str
    suits: str
    binary: Callable[[BinarySample], Fit] | None = None
    multiclass: Callable[[ClassSample], Fit] | None = None
    any_scale: bool = False
    max_classes: int | None = None
    keeps_absent: bool = False

    def exists_for(self, model: Model) -> bool:
        if model.multiclass:
            return self.multiclass is not None
        return self.binary is not None and (self.any_scale or model.kind != "score")

    def too_large(self, model: Model) -> str:
        """Why the method is off for these classes, by their number or as some are absent from a row, or nothing."""
        if isinstance(model, MultipleChoice) and not self.keeps_absent:
            return "off for multiple choice: an absent choice would not keep its probability of 0"
        classes = len(model.classes)
        if self.max_classes is None or classes <= self.max_classes:
            return ""
        return f"off above {self.max_classes} classes: {classes:,} would need {classes**2 + classes:,} parameters"

    def fit(self, sample: Sample) -> Fit:
        if isinstance(sample, ClassSample):
            assert self.multiclass
            return self.multiclass(sample)
        assert self.binary
        return self.binary(sample)
