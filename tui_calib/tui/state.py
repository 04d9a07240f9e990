"""What the app was asked for, and what it has so far. This loads before the first frame: no NumPy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.views.style import Style

if TYPE_CHECKING:
    from tui_calib.calibrators.calibrator import Calibrator
    from tui_calib.data.dataset import Dataset
    from tui_calib.study.study import Study


@dataclass(frozen=True)
class Request:
    source: Source | None
    reading: Reading = field(default_factory=Reading)
    settings: Settings = field(default_factory=Settings)
    calibrator: Path | None = None


@dataclass(frozen=True, eq=False)
class Loaded:
    """A request's rows, and the studies of as many of its models as have begun."""

    request: Request
    dataset: "Dataset"
    saved: "Calibrator | None"
    studies: "tuple[Study, ...]"
    best: int | None = None
    """Of several models for one outcome, once they are compared."""

    @property
    def done(self) -> bool:
        return len(self.studies) == len(self.dataset.models) and all(study.done for study in self.studies)


@dataclass(frozen=True)
class Shown:
    """One model and one method, in one style of diagram: all that a pane draws from."""

    loaded: Loaded
    study: "Study"
    method: str
    style: Style

    @property
    def listed(self) -> list[str]:
        """The methods in the list, those that are still to come or are off among them."""
        names = [*self.study.outcomes, *self.study.pending, *self.study.off]
        return names if self.style.more_methods else self.study.headline(names)

    @property
    def methods(self) -> list[str]:
        return [name for name in self.listed if name in self.study.outcomes]

    def neighbour(self, by: int) -> str:
        """The method this many places further on, going round at the ends."""
        names = self.methods
        return names[(names.index(self.method) + by) % len(names)]
