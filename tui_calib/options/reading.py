"""The options that say how to read a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from tui_calib.options.option import FILE, NAMES, SWITCH, TEXT, Options, Values, declarations, declare

KINDS = ("probability", "percent", "logit", "score")
NEXT_MODEL = "|"
"""The entry of `classes` that stands between two models' columns."""
ALL_COLUMNS = "all"
"""The value of `segments` that leaves the choice of columns to the reader."""
SIDE = "(side)"
"""The column that says `calibration` or `test`, by the file that a row came from."""
_CONDITION = Values("a SQL condition, as in region = 'EU'", str)


def joined_groups(models: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """Several models' class columns as one value of `classes`."""
    return tuple(entry for model in models for entry in (NEXT_MODEL, *model))[1:]


def is_named_label(name: str, label: str | None) -> bool:
    """Whether `label`, which may be a list with commas and may hold patterns, names this column."""
    entries = (entry.casefold().partition("*") for entry in (label, *NAMES.parse(label))) if label else ()
    return any(
        re.fullmatch(re.escape(start) + ".*" * len(star) + re.escape(end), name.casefold(), re.DOTALL)
        for start, star, end in entries
    )


_further = partial(declare, None, key="F")
_column = partial(declare, None, TEXT, "COL", key="c")


@dataclass(frozen=True)
class Reading(Options):
    """What is left out is guessed."""

    score: tuple[str, ...] = declare(
        (), TEXT, "COL", "A binary model's scores. Repeat, or p_*, for several.", repeats=True, key="c"
    )
    classes: tuple[str, ...] = declare((), NAMES, "A,B,C", "A column per class; COL=LABEL or p_*. Repeatable.", key="c")
    label: str | None = _column("The outcome. Repeat, or y_*, for one per score.")
    positive: str | None = declare(None, TEXT, "VALUE", "The label that is the event.", key="c")
    predicted: str | None = _column("The predicted class, where the score is the confidence in it.")
    kind: str | None = declare(None, TEXT, "", "The scores' scale; score is any other.", choices=KINDS, key="c")
    weight: str | None = _column("Importance weights.")
    count: str | None = _column("How many identical rows a row stands for.")
    group: str | None = _column("Keep each group on one side of the split.")
    split: str | None = _column("The file's own split: calibration, test, train.")
    test: str | None = _further(
        FILE, "FILE", "Test on this file, pattern or folder; calibrate on FILE.", label="File to test on"
    )
    by: str | None = _column("Measure each subgroup.", key="3")
    time: str | None = _column("Look for drift, period by period.", key="4")
    where: str | None = declare(
        None, _CONDITION, "EXPR", "Keep the rows that meet this SQL condition.", key="/", label="Keep the rows where"
    )
    drop_invalid: bool = declare(False, SWITCH, "", "Go on without rows that hold bad values.")
    encoding: str | None = declare(None, TEXT, "NAME", "The text encoding.  [default: utf-8]")
    sheet: str | None = _further(TEXT, "NAME", "The sheet of a workbook that has several tables.", label="Sheet")
    labels: str | None = _further(FILE, "FILE", "The outcomes, if they are in another file.", label="File of labels")
    test_labels: str | None = _further(FILE, "FILE", "The outcomes of the test file.", label="Test file's labels")
    on: str | None = _further(
        TEXT, "COL", "The key of scores and labels.  [default: by position]", label="Pair them on the column"
    )
    ignore: tuple[str, ...] = declare(
        (), TEXT, "COL", "Guess nothing from this column. Repeatable.", repeats=True, key="c"
    )
    segments: tuple[str, ...] = declare(
        (), NAMES, "A,B|all", "Find faulty segments in these columns.", key="7", label="Columns, or all"
    )

    def column(self, role: str) -> str | None:
        """The column that has this single role. A test file makes the split."""
        return SIDE if role == "split" and self.test else getattr(self, role)

    def filtered(self, condition: str) -> str:
        """A value of `where` that keeps, of its own rows, those that meet this too."""
        return f"({self.where}) and {condition}" if self.where else condition

    def ignoring(self, name: str) -> dict[str, tuple[str, ...]]:
        """The options of an answer that sets this column aside too."""
        return {"ignore": (*self.ignore, name)}

    @property
    def all_segments(self) -> bool:
        return self.segments == (ALL_COLUMNS,)

    @property
    def named_segments(self) -> tuple[str, ...]:
        """The columns that the user named, which alone may be in a calibrator's rules."""
        return () if self.all_segments else self.segments

    @property
    def files(self) -> list[str]:
        """The further inputs: the values of the options that are declared as a `FILE`."""
        named = (getattr(self, name) for name, declared in declarations(self).items() if declared.values is FILE)
        return list(filter(None, named))
