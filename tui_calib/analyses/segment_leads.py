"""From the search's leads to the segments that rows it never saw confirm."""

import math
from dataclasses import dataclass

import numpy as np

from tui_calib.calibrators.segments.search import candidates
from tui_calib.data.features import Condition, matches
from tui_calib.data.predictions import Predictions
from tui_calib.measures.uncertainty.shifts import ShiftTest
from tui_calib.numerics import Mask, dot
from tui_calib.study.verdict.diagnosis import LEVEL

_MOST_LEADS = 20
"""Each lead raises the bar for all, but slowly: 2.8 standard errors for ten, and 3.0 for twenty."""
_PRICE_OF_A_TEST = 4.0
"""A second column must add this much to the squared statistic, as two standard errors of its own would."""
_MOST_OVERLAP = 0.5
"""A lead that shares more of their joint rows with a confirmed segment is the same finding."""
_SEARCH_ERRORS, _TEST_ERRORS = 4.5, 4.2
"""The standard errors at which a fault becomes a lead, and passes 3.0, most of the time.
Together they showed 74 faults of 100 in benchmarks/segment_finding.py."""


@dataclass(frozen=True, eq=False)
class Lead:
    """`inside` marks its test rows. `direction` is 1 if more happened than predicted in the searched rows, else -1."""

    condition: Condition
    inside: Mask
    direction: float


def confirmed_leads(
    searched: Predictions, search: ShiftTest, tested: Predictions, test: ShiftTest
) -> tuple[dict[Lead, float], int]:
    """The leads that hold, each with its p-value times the number of leads (Bonferroni), and that number.

    The strongest joins the null model before the rest are tested again, so that its parts, its supersets and its
    complement fall away. At the end each must still hold beside all the others.
    """
    assert searched.features and tested.features
    leads = [
        Lead(each, matches(each, tested.features), np.sign(dot(search.residuals, matches(each, searched.features))))
        for each in candidates(searched.features, search.residuals, search.curvature, searched.copies, _MOST_LEADS)
    ]

    def evidence(lead: Lead, null: ShiftTest) -> tuple[float, float]:
        z, p_value = null.statistic(lead.inside)
        return z**2, min(p_value * len(leads), 1.0) if z * lead.direction > 0 else 1.0

    gaps = tested.mass * (tested.labels - tested.scores)
    # A segment is shown with its plain rates, so those must point the same way.
    waiting = [lead for lead in leads if lead.direction * (gaps @ lead.inside) > 0]
    kept: dict[Lead, float] = {}
    while waiting:
        null = ShiftTest(tested, [each.inside for each in kept]) if kept else test
        passed = {lead: found for lead in waiting if (found := evidence(lead, null))[1] <= LEVEL}
        if not passed:
            break
        # A segment and its complement have one statistic. The share of the rows lets the smaller one win.
        merit = {lead: passed[lead][0] - _PRICE_OF_A_TEST * len(lead.condition) - lead.inside.mean() for lead in passed}
        best = max(merit, key=merit.__getitem__)
        kept[best] = passed[best][1]
        waiting = [lead for lead in waiting if _overlap(lead.inside, best.inside) <= _MOST_OVERLAP]
    for lead in list(kept)[:-1]:
        kept[lead] = evidence(lead, ShiftTest(tested, [other.inside for other in kept if other is not lead]))[1]
        if kept[lead] > LEVEL:
            del kept[lead]
    return kept, len(leads)


def _overlap(one: Mask, other: Mask) -> float:
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def missable_shift(search: ShiftTest, test: ShiftTest, share: float) -> float:
    """The shift in log-odds that shows about three times in four, in a segment with this share of the rows."""
    needed = max(_SEARCH_ERRORS / math.sqrt(search.information), _TEST_ERRORS / math.sqrt(test.information))
    return needed / math.sqrt(share * (1 - share))
