"""What a model's scores are, and what they are the scores of."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tui_calib.data.names import folded
from tui_calib.data.scales import SCALES, Scale
from tui_calib.data.task import BINARY, MULTICLASS, TOP_LABEL, Task
from tui_calib.errors import Answer, CalibrationError, UnclearColumnsError
from tui_calib.mention import option
from tui_calib.numerics import LARGEST, Floats
from tui_calib.text import quoted


@dataclass(frozen=True)
class Model:
    """What a model's scores are and where they stand in a table.

    `classes` holds the labels' text: negative then positive for a binary model, else one per column.
    A binary model has one column, or two columns of logits whose difference is its score.
    In a `top_label` model the score is the confidence that the predicted class is the true one.
    """

    name: str
    kind: str
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    top_label: bool = False
    event_by_place: Literal["", "file", "array"] = field(default="", compare=False)
    """Where its two class columns came from, if only coming second makes one of them the event. It is not saved."""

    def require_event(self, *needed_by: str) -> None:
        """Ask which class is the event, if that is open and these options would treat it unlike the other."""
        if self.event_by_place and needed_by:
            doubt = f"{option(needed_by[0])} treats the two classes differently, and nothing says which is the event."
            if self.event_by_place == "array":
                raise CalibrationError(f"{doubt} Pass its column alone, and name it last in {option('classes')}.")
            raise UnclearColumnsError(
                f"{doubt} Name it with {option('positive')}.",
                [Answer(f"If it is {quoted(each)}", {"positive": each}) for each in self.classes],
            )

    @property
    def multiclass(self) -> bool:
        return len(self.classes) > 2

    @property
    def task(self) -> Task:
        return MULTICLASS if self.multiclass else TOP_LABEL if self.top_label else BINARY

    @property
    def event(self) -> str | None:
        """The class that its one probability is of. None if it has a probability for each."""
        return None if self.multiclass else self.classes[1]

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of the probabilities that one row gets."""
        return (len(self.classes),) if self.multiclass else ()

    def scores_of(self, columns: Floats) -> Floats:
        """From the values in its columns to its scores. `Calibrator.steps` begins with the same."""
        if self.scale.in_percent or self.scale.logarithmic:
            return self.scale.held(columns)
        if not self.logit_pair:
            return columns
        bounded = np.clip(columns, -LARGEST, LARGEST)
        return bounded[:, 1] - bounded[:, 0]

    @property
    def scale(self) -> Scale:
        return SCALES[self.kind]

    @property
    def logit_pair(self) -> bool:
        """Whether it is binary with a logit for each class."""
        return len(self.columns) == 2

    @property
    def against_rest(self) -> bool:
        """Whether it is one of several classes, against all the others."""
        return self.name.endswith(f"P({self.classes[1]})") and self.classes[0] == f"not {self.classes[1]}"

    @property
    def row_shape(self) -> tuple[int, ...]:
        """The shape of the values that one row has in `columns`."""
        return (len(self.columns),) if len(self.columns) > 1 else ()

    def output_names(self, name: str) -> list[str]:
        """A column name for each probability that it gives: the event's alone, or every class's."""
        return [f"{name}_{label}" for label in self.classes] if self.multiclass else [name]

    def opposes(self, other: "Model") -> bool:
        """Whether it is binary, and the other's event is its own negative class."""
        return not self.multiclass and folded(other.classes[1]) == folded(self.classes[0])

    @property
    def of_top_label(self) -> bool:
        """Whether its diagram and its ECE are of the confidence in the predicted class."""
        return self.task is not BINARY


class MultipleChoice(Model):
    """A multiclass model whose rows may lack a class: -inf in a file. Only methods that keep it at 0 may fit it."""
