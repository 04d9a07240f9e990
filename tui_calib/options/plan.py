"""Every choice of one run, checked together."""

from dataclasses import dataclass, replace

from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.option import as_flags
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings

WAYS = ("test", "split", "folds", "split_by_time")
"""The options that each say which rows test. Without any, a random holdout does."""


@dataclass(frozen=True)
class Plan:
    """How to read, and how to split, fit and measure. Options that conflict are refused here, for every face.

    A face makes one from what it was given, before any row is read. A study's has the guessed columns too.
    """

    reading: Reading
    settings: Settings

    @property
    def _ways(self) -> list[str]:
        return [name for name in WAYS if getattr(self.reading, name, None) or getattr(self.settings, name, None)]

    @property
    def way(self) -> str:
        """The one of `WAYS` that was given, or "holdout"."""
        return next(iter(self._ways), "holdout")

    @property
    def by_design(self) -> bool:
        """Whether the user chose the test rows, so that they may differ from the others by more than chance."""
        return self.way not in ("holdout", "folds")

    @property
    def leaves_split_open(self) -> bool:
        """Whether rows are to be held out, and no option says which. The file's own split or its times may then."""
        return not self._ways and 0 < self.settings.holdout < 1

    @property
    def refits(self) -> bool:
        """Whether an export is fitted on all rows, unless told: not on test rows that the user set aside."""
        return self.way not in ("test", "split")

    @property
    def flags(self) -> list[str]:
        return [*as_flags(self.reading.typed), *as_flags(self.settings)]

    def without(self, *names: str) -> "Plan":
        """With these options as if they had not been given."""
        reading, settings = (
            {name: getattr(group, name) for name in names if hasattr(group, name)} for group in (Reading, Settings)
        )
        return Plan(replace(self.reading, **reading), replace(self.settings, **settings))

    def __post_init__(self) -> None:
        reading, settings, ways = self.reading, self.settings, self._ways
        if self.way in ("test", "folds") and settings.holdout != Settings.holdout:
            ways.append("holdout")
        if len(ways) > 1:
            raise CalibrationError(f"{option(ways[0])} and {option(ways[1])} are two ways to split. Give one.")
        if settings.split_by_time and reading.time is None:
            raise CalibrationError(f"{option('split_by_time')} needs {option('time', 'COLUMN')}.")
        if settings.folds and settings.coverage is not None:
            raise CalibrationError(
                f"{option('coverage')} needs rows that no fit sees, and with {option('folds')} the calibrator is "
                "fitted on all rows. Leave one of them out."
            )
