"""The options that say how to split, fit and measure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.grades import GRADES, Grade, as_grades, check_grades
from tui_calib.options.option import (
    NAMES,
    NUMBER,
    NUMBERS,
    PAIR,
    SHARE,
    SWITCH,
    TEXT,
    WHOLE,
    Options,
    Rule,
    declarations,
    declare,
)

MAX_BINS = 1000
MAX_FOLDS = 20
"""Each fit then sees 95% of the rows. More folds would add time and memory, and next to no rows."""

_SHARE = Rule("is a share from 0 to 1", lambda share: 0 <= share <= 1)
_INNER_SHARE = Rule("is a share above 0 and below 1", lambda share: 0 < share < 1)
_COST = Rule("is a finite number above 0", lambda cost: 0 < cost < 1e100)
_FINITE = Rule("is a finite raw score", math.isfinite)
_SEED = Rule("is a whole number, 0 or more", lambda seed: hasattr(seed, "__index__") and seed >= 0)
_BINS = Rule(f"runs from 1 to {MAX_BINS}", lambda bins: hasattr(bins, "__index__") and 1 <= bins <= MAX_BINS)
_FOLDS = Rule(f"runs from 2 to {MAX_FOLDS}", lambda folds: hasattr(folds, "__index__") and 2 <= folds <= MAX_FOLDS)
_EDGES = Rule(
    "takes finite edges in rising order",
    lambda edges: all(map(math.isfinite, edges)) and all(a < b for a, b in pairwise(edges)),
)
GOALS = ("top", "precision", "recall", "accuracy")
"""The options that each set the threshold, in place of the two costs."""
THRESHOLD_OPTIONS = ("cost_fp", "cost_fn", *GOALS)
_splitting = partial(declare, key="s")
_deciding = partial(declare, None, key="1", after_fit=True)


@dataclass(frozen=True)
class Settings(Options):
    """An empty `methods` or `metrics` means all that apply."""

    holdout: float = _splitting(
        0.5, SHARE, "F", "Share of rows to fit on; 0 and 1 too.", _SHARE, "Share of rows to fit on"
    )
    seed: int = _splitting(42, WHOLE, "N", "Seeds the split and the intervals.", _SEED, "Seed")
    split_by_time: bool | None = _splitting(
        None, PAIR, "", "Fit on the past of --time, test on the future.  [default: yes]", label="Fit on the past only"
    )
    methods: tuple[str, ...] = declare((), NAMES, "A,B|all", "Fit only these methods.")
    metrics: tuple[str, ...] = declare((), NAMES, "A,B", "Compute only these metrics.")
    bins: int = declare(10, WHOLE, "N", "Bins of the diagram and of ECE.", _BINS, key="+", after_fit=True)
    binning: str = declare(
        "uniform", TEXT, "", "Equal widths, or equal rows.", choices=("uniform", "quantile"), key="u", after_fit=True
    )
    no_intervals: bool = declare(False, SWITCH, "", "Point values only.")
    prevalence: float | None = _splitting(
        None, SHARE, "P", "The production share of positives.", _INNER_SHARE, "Production prevalence"
    )
    coverage: float | None = declare(
        None, SHARE, "C", "Conformal prediction sets at this level.", _INNER_SHARE, "Coverage", key="5"
    )
    per_class: bool = declare(
        False, SWITCH, "", "Reach --coverage within each class.", label="Within each class", key="5"
    )
    cost_fp: float | None = _deciding(NUMBER, "A", "What a false alarm costs.", _COST, "Cost of a false alarm")
    cost_fn: float | None = _deciding(NUMBER, "B", "What a miss costs.", _COST, "Cost of a miss")
    bands: tuple[float, ...] = declare(
        (),
        NUMBERS,
        "X,Y",
        "Edges of the score bands.  [default: deciles]",
        _EDGES,
        "Edges, in raw scores",
        key="2",
        after_fit=True,
    )
    folds: int | None = _splitting(
        None, WHOLE, "K", "Test every row, by a fit on the other folds.", _FOLDS, "Folds, to test all rows"
    )
    top: float | None = _deciding(SHARE, "F", "Act on this share of the cases.", _INNER_SHARE, "Top share to act on")
    precision: float | None = _deciding(
        SHARE, "P", "Promise that this share of alerts is real.", _INNER_SHARE, "Precision to promise"
    )
    recall: float | None = _deciding(
        SHARE, "R", "Promise to catch this share of the events.", _INNER_SHARE, "Recall to promise"
    )
    accuracy: float | None = _deciding(
        SHARE, "A", "Answer only where this share is right.", _INNER_SHARE, "Accuracy to promise"
    )
    current: float | None = _deciding(
        NUMBER, "X", "Compare with the raw cut-off in use today.", _FINITE, "Raw cut-off used today"
    )
    grades: tuple[Grade, ...] | None = declare(
        None,
        GRADES,
        "A=P,B",
        "Name ranges of the probability, up to each P.",
        label="Grades, as A=0.01,B",
        key="G",
        after_fit=True,
    )

    @property
    def goal(self) -> tuple[str, float] | None:
        """The one of `GOALS` that was given, and its value."""
        return next(((name, float(value)) for name in GOALS if (value := getattr(self, name)) is not None), None)

    @property
    def decides(self) -> bool:
        """Whether there is an operating point to show: from a goal, from costs, or the one in use today."""
        return bool(self.goal or self.cost_fp or self.current is not None)

    @property
    def one_sided(self) -> list[str]:
        """The options that were given and that treat the event unlike the other class."""
        names = ("prevalence", "top", "precision", "recall", "cost_fp", "current", "grades")
        return [name for name in names if getattr(self, name) is not None]

    def fits_as(self, other: "Settings") -> bool:
        """Whether both give the same split and the same fits."""
        deciding = [name for name, declared in declarations(self).items() if not declared.after_fit]
        return all(getattr(self, name) == getattr(other, name) for name in deciding)

    def acting(self, given: Mapping[str, Any]) -> "Settings":
        """With the grades, cut-off and way to set the threshold that these arguments give, in place of its own."""
        changes: dict[str, Any] = {"grades": as_grades(given.get("grades")) or self.grades}
        if any(given.get(name) is not None for name in THRESHOLD_OPTIONS):
            changes |= {name: given.get(name) for name in THRESHOLD_OPTIONS}
        return replace(self, **changes, current=self.current if given.get("current") is None else given["current"])

    def __post_init__(self) -> None:
        super().__post_init__()
        check_grades(self.grades)
        ways = [option(name) for name in GOALS if getattr(self, name) is not None]
        ways += ["the two costs"] if self.cost_fp or self.cost_fn else []
        if len(ways) > 1:
            raise CalibrationError(f"{ways[0]} and {ways[1]} are two ways to set the threshold. Give one.")
        if (self.cost_fp is None) != (self.cost_fn is None):
            raise CalibrationError(
                f"Give both costs: {option('cost_fp')} for a false alarm and {option('cost_fn')} for a miss."
            )
        if self.per_class and self.coverage is None:
            raise CalibrationError(
                f"{option('per_class')} is an option of the prediction sets. Add {option('coverage', 0.9)}."
            )
