"""What is done with a calibrated probability: the decision, and the grade."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.edges import reach, reaches
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.numerics import Floats, Ints, sums_by
from tui_calib.options.grades import Grades

DECISION, ANSWER, GRADE = "decision", "answer", "grade"
ABSTAIN = "abstain"


class Goal(NamedTuple):
    """What a threshold was chosen to reach: a share (`top`), or the promise of a precision, a recall or an accuracy."""

    name: str
    value: float


class Level(NamedTuple):
    """The rows that get one value of an action: their share of the weight, mean probability and rate of events."""

    share: float
    predicted: float | None
    observed: float | None


@dataclass(frozen=True)
class Action:
    """A column that holds `values[k]` where the probability is above k of the rising `edges`, each at its `reach`."""

    name: str
    edges: tuple[float, ...]
    values: tuple[int | str, ...]

    def levels(self, p: Floats) -> Ints:
        return np.searchsorted(self.edges, p, side="left")

    def summary(self, events: Predictions) -> tuple[Level, ...]:
        """A `Level` for each value, of rows whose scores are the calibrated probabilities."""
        level, mass, scores, happened = self.levels(events.scores), events.mass, events.scores, events.labels * 1.0
        if cohort := events.cohort:
            level, cells = Tally.of_cohort(cohort, self.levels(cohort.scores))
            mass, scores, happened = cells.mass, cells.scores, cells.pos / cells.mass
        sums = [sums_by(level, mass * each, len(self.values)).tolist() for each in (1, scores, happened)]
        total = sum(sums[0])
        return tuple(
            Level(held / total, min(predicted / held, 1.0), min(hits / held, 1.0)) if held else Level(0.0, None, None)
            for held, predicted, hits in zip(*sums, strict=True)
        )

    def column(self, probabilities: Floats) -> NDArray[np.object_]:
        """Of (n, K) probabilities, the largest counts. NaN gives None."""
        p = probabilities.max(axis=1) if probabilities.ndim == 2 else probabilities
        return np.array([*self.values, None], dtype=object)[np.where(np.isnan(p), -1, self.levels(p))]


def deciding(threshold: float) -> Action:
    return Action(DECISION, (reach(threshold),), (0, 1))


def is_two_sided(goal: tuple[str, float] | None, model: Model) -> bool:
    """Whether the threshold is on the confidence in either of two classes: see `Predictions.as_answers`."""
    return goal is not None and goal[0] == "accuracy" and not model.of_top_label


def answering(threshold: float, classes: tuple[str, ...]) -> list[Action]:
    """The decision to answer, at both ends of the probability, and the answer."""
    high = max(reach(threshold), 0.5)
    edges = (min(math.nextafter(1 - high, -1), high), high)
    return [Action(DECISION, edges, (1, 0, 1)), Action(ANSWER, edges, (classes[0], ABSTAIN, classes[1]))]


def grading(grades: Grades) -> Action:
    edges = tuple(reaches([grade.up_to for grade in grades if grade.up_to is not None]).tolist())
    return Action(GRADE, edges, tuple(grade.name for grade in grades))
