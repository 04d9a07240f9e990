"""Several scores in one file, each with a label of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.options.reading import Reading


@dataclass(frozen=True, eq=False)
class Targets(Dataset):
    """Models that do not share their rows. `alone` has each one's dataset, as if no other had been named.

    `reading` names them all. The counts of rows are those of the target that keeps the most.
    """

    alone: tuple[Dataset, ...] = ()

    @classmethod
    def of(cls, alone: Sequence[Dataset], reading: Reading) -> "Targets":
        fullest = max(alone, key=lambda each: each.rows)
        shared = {each.name: getattr(fullest, each.name) for each in fields(Dataset)}
        models = tuple(each.models[0] for each in alone)
        whole: dict[str, Any] = {"models": models, "reading": reading, "calibration": None, "notices": ()}
        return cls(**(shared | whole), alone=tuple(alone))

    @property
    def rows(self) -> int:
        return max(each.rows for each in self.alone)


def dataset_of(dataset: Dataset, model: Model) -> Dataset:
    """The dataset that holds this model's own label, dropped rows and notices."""
    if not isinstance(dataset, Targets):
        return dataset
    return next(each for each in dataset.alone if each.models[0].model == model)
