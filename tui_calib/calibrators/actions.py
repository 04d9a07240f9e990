"""What is done with a calibrated probability: the decision, and the grade."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tui_calib.data.edges import reach, reaches
from tui_calib.numerics import Floats, Ints
from tui_calib.options.grades import Grades

DECISION, GRADE = "decision", "grade"


@dataclass(frozen=True)
class Action:
    """A column that holds `values[k]` where the probability is above k of the rising `edges`, each at its `reach`."""

    name: str
    edges: tuple[float, ...]
    values: tuple[int | str, ...]

    def levels(self, p: Floats) -> Ints:
        return np.searchsorted(self.edges, p, side="left")

    def column(self, probabilities: Floats) -> NDArray[np.object_]:
        """Of (n, K) probabilities, the largest counts. NaN gives None."""
        p = probabilities.max(axis=1) if probabilities.ndim == 2 else probabilities
        return np.array([*self.values, None], dtype=object)[np.where(np.isnan(p), -1, self.levels(p))]


def deciding(threshold: float) -> Action:
    return Action(DECISION, (reach(threshold),), (0, 1))


def grading(grades: Grades) -> Action:
    edges = tuple(reaches([grade.up_to for grade in grades if grade.up_to is not None]).tolist())
    return Action(GRADE, edges, tuple(grade.name for grade in grades))
