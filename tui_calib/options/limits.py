"""The options of `check`: what a batch must keep to."""

import math
from dataclasses import dataclass

from tui_calib.options.option import NUMBER, SHARE, SWITCH, Options, Rule, declare

_UP_TO_ONE = Rule("is a number from 0 to 1", lambda limit: 0 <= limit <= 1)
_ANY_SIZE = Rule("is a number of 0 or more", lambda limit: 0 <= limit < math.inf)
_ABOVE_ONE = Rule("is a number above 1", lambda limit: 1 < limit < math.inf)


@dataclass(frozen=True)
class Limits(Options):
    max_ece: float | None = declare(None, NUMBER, "X", "Fail above this ECE.", _UP_TO_ONE)
    max_log_loss: float | None = declare(None, NUMBER, "X", "Fail above this log loss.", _ANY_SIZE)
    min_auc: float | None = declare(None, NUMBER, "X", "Fail below this AUC.", _UP_TO_ONE)
    max_psi: float | None = declare(
        None, NUMBER, "X", "Fail above this stability index. It needs no labels.", _ANY_SIZE
    )
    fail_on_change: bool = declare(False, SWITCH, "", "Fail on any change beyond chance.")
    max_ratio: float | None = declare(
        None, NUMBER, "R", "Fail if events observed over expected are above R or below 1/R.", _ABOVE_ONE
    )
    min_precision: float | None = declare(
        None, SHARE, "P", "Fail if the saved threshold's precision is below this.", _UP_TO_ONE
    )
    min_recall: float | None = declare(None, SHARE, "R", "Fail if its recall is below this.", _UP_TO_ONE)
