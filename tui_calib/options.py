"""What the user asked for. This module loads before the first frame, so it imports no NumPy."""

import math
from dataclasses import dataclass, fields
from itertools import pairwise

from tui_calib.errors import CalibrationError

KINDS = ("probability", "percent", "logit", "score")
BINNINGS = ("uniform", "quantile")
DIALECTS = ("standard", "spark", "mysql")
MAX_BINS = 1000


@dataclass(frozen=True)
class Reading:
    """How to read a table. Each field is the flag of the same name; what is left out is guessed."""

    score: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    label: str | None = None
    positive: str | None = None
    predicted: str | None = None
    kind: str | None = None
    weight: str | None = None
    count: str | None = None
    group: str | None = None
    split: str | None = None
    by: str | None = None
    time: str | None = None
    where: str | None = None
    drop_invalid: bool = False
    encoding: str | None = None


@dataclass(frozen=True)
class Settings:
    """How to split, fit and measure. An empty `methods` or `metrics` means all that apply."""

    holdout: float = 0.5
    seed: int = 42
    split_by_time: bool = False
    methods: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    bins: int = 10
    binning: str = "uniform"
    no_intervals: bool = False
    prevalence: float | None = None
    coverage: float | None = None
    per_class: bool = False
    cost_fp: float | None = None
    cost_fn: float | None = None
    bands: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        _require(0 <= self.holdout <= 1, "--holdout is a share from 0 to 1", self.holdout)
        _require(_whole(self.seed) and self.seed >= 0, "--seed is a whole number, 0 or more", self.seed)
        _require(_whole(self.bins) and 1 <= self.bins <= MAX_BINS, f"--bins runs from 1 to {MAX_BINS}", self.bins)
        _require(self.binning in BINNINGS, "--binning is uniform or quantile", self.binning)
        for flag, share in (("--prevalence", self.prevalence), ("--coverage", self.coverage)):
            _require(share is None or 0 < share < 1, f"{flag} is a share above 0 and below 1", share)
        for flag, cost in (("--cost-fp", self.cost_fp), ("--cost-fn", self.cost_fn)):
            _require(cost is None or 0 < cost < 1e100, f"{flag} is a finite number above 0", cost)
        if (self.cost_fp is None) != (self.cost_fn is None):
            raise CalibrationError("Give both costs: --cost-fp for a false alarm and --cost-fn for a miss.")
        if self.per_class and self.coverage is None:
            raise CalibrationError("--per-class is an option of the prediction sets. Add --coverage 0.9.")
        rising = all(map(math.isfinite, self.bands)) and all(a < b for a, b in pairwise(self.bands))
        _require(rising, "--bands takes finite edges in rising order", ",".join(map(str, self.bands)))


def _whole(value: object) -> bool:
    return hasattr(value, "__index__")


def _require(holds: bool, rule: str, got: object) -> None:
    if not holds:
        raise CalibrationError(f"{rule}; got {got!r}.")


def _list_item(value: object) -> str:
    text = str(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or text.startswith('"') else text


def as_flags(options: Reading | Settings) -> list[str]:
    """The command-line words that give these options."""
    words: list[str] = []
    for field in fields(options):
        value, flag = getattr(options, field.name), "--" + field.name.replace("_", "-")
        if value == field.default:
            continue
        if value is True:
            words.append(flag)
        elif field.name == "score":
            words += [word for column in value for word in (flag, column)]
        else:
            words += [flag, ",".join(map(_list_item, value)) if isinstance(value, tuple) else str(value)]
    return words
