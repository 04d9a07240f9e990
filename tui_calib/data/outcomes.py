"""From the labels as they were read to rows that stand for all: outcomes may be late, censored or selective.

Rows whose outcome is not known join those that wait. The others get weights, so that every measure and fit follows.
"""

from contextlib import suppress

from tui_calib.data.censoring import with_censoring
from tui_calib.data.dataset import Dataset
from tui_calib.data.maturity import without_late
from tui_calib.data.predictions import Levels
from tui_calib.data.selection import with_selection
from tui_calib.errors import CalibrationError


def standing_for_all(dataset: Dataset, *, needs_labels: bool = True) -> Dataset:
    """Unless it `needs_labels`, none may be left."""
    if not dataset.labelled or not (dataset.waiting or dataset.follow_up):
        return dataset
    if dataset.waiting:
        times = _times(dataset)
        dataset = without_late(dataset, times, needs_labels)
        dataset = with_selection(dataset, times) if dataset.labelled else dataset
    return with_censoring(dataset, needs_labels) if dataset.labelled and dataset.follow_up else dataset


def _times(dataset: Dataset) -> list[Levels]:
    """The scored rows' periods or, if none were named, by each column that is plainly a time."""
    if periods := dataset.scored().periods:
        return [periods]
    if not dataset.others or dataset.fates is None:
        return []
    with suppress(CalibrationError):
        return dataset.others.times(dataset.scored_places(), dataset.table_rows)
    return []
