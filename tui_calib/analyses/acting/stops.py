"""Other thresholds on the test rows, worked out together, so that moving among them takes no pass over the rows."""

from dataclasses import dataclass

import numpy as np

from tui_calib.analyses.acting.counts import Counts
from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.measures.forecast import Forecast
from tui_calib.study.study import Study

_SHARES = 1 / (1 + np.exp(-np.arange(-120, 121) / 10))
"""Even steps in the log-odds of the share acted on: 2.5 points in the middle, and a tenth of the share where rare."""


@dataclass(frozen=True)
class Stop:
    """`raw_score` lies between the test rows on either side of the threshold, where the raw score orders them."""

    threshold: float
    raw_score: float | None
    counts: Counts


def stops_of(study: Study, method: str, other: Forecast | None = None) -> list[Stop]:
    """In rising order of the threshold, which is on the method's forecast or on an `other` one."""
    outcome = study.outcomes[method]
    forecast = other or outcome.forecast
    assert forecast
    cuts, scores = Cuts.of(forecast), forecast.tally.scores
    ordered = not other and outcome.fit.follows_score(study.model) and study.evaluator.is_chain_of_scores(outcome)
    if not len(cuts.usable):
        return []
    acted = (cuts.pos + cuts.neg)[cuts.usable]
    wanted = np.unique(np.minimum(np.searchsorted(acted, _SHARES * cuts.total), len(acted) - 1))

    def stop(cut: int) -> Stop:
        between = ordered and cut < len(scores)
        raw_score = float(study.model.scale.shown(scores[-cut] / 2 + scores[-cut - 1] / 2)) if between else None
        return Stop(cuts.threshold(cut), raw_score, Counts.at(cuts, cut, study.split.test.rows))

    return [stop(int(cuts.usable[at])) for at in wanted][::-1]
