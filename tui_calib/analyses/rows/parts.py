"""The rows that a bin, a line of a table or a count stands for, with the probabilities that it was measured by."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tui_calib.analyses.acting.point import acted_on, decided_rows
from tui_calib.analyses.analysis import require_test_probabilities
from tui_calib.analyses.bands import Band
from tui_calib.analyses.rows.listing import Listing
from tui_calib.analyses.rows.whole import of_study, places_of
from tui_calib.analyses.segments import find_segments
from tui_calib.analyses.subgroups import pooled
from tui_calib.calibrators.actions import grading
from tui_calib.data.dataset import Dataset
from tui_calib.data.edges import bin_of, reach
from tui_calib.data.features import matches
from tui_calib.measures.bins import Bins
from tui_calib.measures.scored import Scored
from tui_calib.numerics import Floats, Mask
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.text import percent, quoted, shorten


class Parts:
    """Each method gives one listing. Names are those of the table that was opened."""

    def __init__(self, dataset: Dataset, study: Study, method: str) -> None:
        self._dataset, self._study, self._method = dataset, study, method

    @cached_property
    def _scored(self) -> Scored:
        return require_test_probabilities(self._study, self._method, "These rows need")

    def _tested(self, inside: Mask, subject: str, remark: str = "") -> Listing:
        split, scored = self._study.split, self._scored
        places = places_of(self._dataset, self._study.model)[split.test_places][inside]
        found = Listing.of(split.test.take(inside), places, self._method, scored.row_probabilities()[inside])
        if (top := scored.top_classes) is not None:
            # Where classes tie, the diagram has decided which is predicted.
            found = replace(found, predicted=top[inside])
        return replace(found, subject=subject, tested=split.test.rows < split.every.rows, remark=remark)

    def bin(self, bins: Bins, at: int) -> Listing:
        inside = bin_of(self._scored.as_events().scores, bins.edges) == bins.index[at]
        return self._tested(inside, f"predicted at {100 * bins.lower[at]:.4g}% to {100 * bins.upper[at]:.4g}%")

    def band(self, band: Band) -> Listing:
        scale = self._study.model.scale
        low, high = (edge if edge is None else scale.held(reach(edge)) for edge in (band.above, band.up_to))
        inside = _within(self._study.split.test.scores, low, high)
        sides = [
            f"{word} {edge:g}" for word, edge in (("above", band.above), ("up to", band.up_to)) if edge is not None
        ]
        return self._tested(inside, f"with a raw score {' and '.join(sides)}" if sides else "")

    def grade(self, at: int) -> Listing:
        grades = self._study.settings.grades or ()
        inside = grading(grades).levels(self._scored.as_events().scores) == at
        return self._tested(inside, f"of grade {quoted(grades[at].name)}")

    def subgroup(self, name: str) -> Listing:
        rows = self._study.split.test
        assert rows.subgroups
        levels = pooled(rows, rows.subgroups)
        return self._tested(levels.codes == levels.names.index(name), f"of {shorten(levels.column, 30)} {quoted(name)}")

    def of_class(self, name: str) -> Listing:
        label = self._study.model.classes.index(name)
        own = self._scored.each_class[label]
        shares = (
            f"The class is predicted at {percent(own.predicted_share, 1)} of all, and is {percent(own.true_share, 1)}."
        )
        return self._tested(self._study.split.test.labels == label, f"whose true class is {quoted(name)}", shares)

    def count(self, policy: str, threshold: float | None, *, acted: bool, happened: bool, subject: str) -> Listing:
        """One of a policy's four counts: see `acted_on`."""
        events = decided_rows(self._study, self._method)
        inside = (acted_on(self._study, self._method, policy, threshold) == acted) & (events.labels == happened)
        weighed = f", where they weigh {events.rows * (events.mass @ inside) / events.mass.sum():,.0f}"
        return self._tested(inside, subject + weighed * events.design.weighted)

    def period(self, name: str) -> Listing:
        """Of all rows, under what is in use."""
        study, levels = self._study, self._study.split.every.periods
        assert levels
        method = SAVED if study.saved else study.raw.name if study.raw.probabilities else self._method
        inside = levels.codes == levels.names.index(name)
        return of_study(self._dataset, study, method).take(inside, f"of {shorten(levels.column, 30)} {quoted(name)}")

    def segment(self, where: str) -> Listing:
        """Of all rows, under the calibration that leaves it wrong."""
        study, segments = self._study, find_segments(self._study)
        assert study.split.every.features
        found = next(each for each in segments.found if each.where == where)
        listing = of_study(self._dataset, study, segments.method if segments.method in study.outcomes else self._method)
        tested = f"predicted {percent(found.predicted, 1)}, {study.model.task.rate} {percent(found.observed, 1)}"
        remark = f"In the {found.tested.rows:,} that confirmed it: {tested}."
        return replace(
            listing.take(matches(found.condition, study.split.every.features), f"where {where}"), remark=remark
        )


def _within(values: Floats, low: float | None, high: float | None) -> Mask:
    return (values > (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
