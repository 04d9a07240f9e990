"""The options that say how to read a table."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.option import FILE, NAMES, NUMBER, SWITCH, TEXT, Options, Rule, Values, declarations, declare

KINDS = ("probability", "percent", "logprob", "logit", "score")
NEXT_MODEL = "|"
"""The entry of `classes` that stands between two models' columns."""
ALL_COLUMNS = "all"
"""The value of `segments` that leaves the choice of columns to the reader."""
SIDE = "(side)"
"""The column that says `calibration` or `test`, by the file that a row came from."""
EVENT = "(event)"
"""The column of 1, 0 or nothing that the condition `event` gives."""
FILE_NAME = "(file)"
"""The column that says which file a row came from. It is there if an option names it."""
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
_outcome = partial(declare, None, key="O")
_POSITIVE = Rule("is a time above 0", lambda time: 0 < time < math.inf)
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
    event: str | None = _outcome(
        Values("a SQL condition, as in days_late >= 90", str),
        "EXPR",
        "The outcome as a SQL condition.",
        label="The event is where",
    )
    follow_up: str | None = _outcome(
        TEXT, "COL", "The time to the event, or to the end of follow-up.", label="Column of follow-up"
    )
    horizon: float | None = _outcome(
        NUMBER, "H", "The score is the risk by this time.", _POSITIVE, "Horizon, in its unit"
    )
    censored: str | None = _outcome(
        TEXT, "VALUE", "The label for an end of follow-up.  [default: 0]", label="Label if censored"
    )
    each_file: bool = declare(
        False, SWITCH, "", "Each file is a model of its own.", key="F", label="A model in each file"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.follow_up is None) != (self.horizon is None) or (self.censored is not None and not self.follow_up):
            raise CalibrationError(f"Follow-up needs both {option('follow_up', 'COL')} and {option('horizon', 'H')}.")
        if self.event and not (self.label or EVENT).endswith(EVENT):
            raise CalibrationError(f"{option('event')} gives the outcome, in place of {option('label')}. Give one.")

    @property
    def typed(self) -> "Reading":
        """As a user would give it."""
        return replace(self, label=None) if self.event else self

    def column(self, role: str) -> str | None:
        """The column that has this single role. A test file makes the split."""
        return SIDE if role == "split" and self.test else getattr(self, role)

    def filtered(self, condition: str) -> str:
        """A value of `where` that keeps, of its own rows, those that meet this too."""
        return f"({self.where}) and {condition}" if self.where else condition

    @property
    def one_model(self) -> str:
        """What to give one of, for one of several models."""
        return (
            f"file, without {option('each_file')}" if self.each_file else option("classes" if self.classes else "score")
        )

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
