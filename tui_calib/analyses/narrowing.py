"""The options that narrow a run to one subgroup, segment, period or class."""

from dataclasses import replace
from typing import Any

import numpy as np

from tui_calib.analyses.analysis import Analysis
from tui_calib.analyses.segments import SEGMENTS, find_segments
from tui_calib.analyses.subgroups import pooled
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import matches
from tui_calib.data.predictions import Levels
from tui_calib.data.targets import dataset_of
from tui_calib.notice import Notice
from tui_calib.numerics import Mask
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.query.where import level_condition
from tui_calib.study.study import Study


def narrowed_options(dataset: Dataset, study: Study, analysis: Analysis[Any], name: str) -> tuple[Reading, Settings]:
    """For the row `name` of an analysis's list. A list that is not of a column's values is of the classes.

    Of several targets, the subset is of this study's alone.
    """
    dataset = dataset_of(dataset, study.model)
    rows, reading, settings = study.split.every, dataset.reading, study.settings
    if not analysis.column:
        return replace(reading, positive=name), replace(settings, methods=(), metrics=(), accuracy=None)
    where, inside = _rows_of_subset(study, analysis, name)
    share = float(rows.take(inside).class_shares[1]) if settings.prevalence else 0.0
    reading, settings = _within(dataset, study, where, share)
    if dataset.calibration is not None and len(dataset.calibration) == len(inside):
        reading = _split_anew(reading, dataset, dataset.calibration[inside])
    if analysis.column == "by":
        return replace(reading, by=None), settings
    if analysis is SEGMENTS:
        methods = tuple(each for each in settings.methods if each != SEGMENTS.name)
        return replace(reading, segments=()), replace(settings, methods=methods)
    return replace(reading, time=None), replace(settings, split_by_time=None)


def options_for_notice(dataset: Dataset, study: Study, notice: Notice) -> tuple[Reading, Settings]:
    """For a segment that was noticed."""
    return _within(dataset_of(dataset, study.model), study, notice.where, notice.rate)


def _within(dataset: Dataset, study: Study, where: str, share: float) -> tuple[Reading, Settings]:
    """The subset's prevalence in production is its `share` of events under the whole's weights."""
    reading, settings = dataset.reading, study.settings
    # A subset's own values could suggest another scale than the whole's.
    kind = study.model.kind if len({each.model.kind for each in dataset.models}) == 1 else None
    if settings.prevalence is not None and 0 < share < 1:
        settings = replace(settings, prevalence=float(f"{share:.6g}"))
    return replace(reading, where=reading.filtered(where), kind=kind), settings


def _split_anew(reading: Reading, dataset: Dataset, calibrating: Mask) -> Reading:
    """A subset that lies on one side of the user's split is read without it, where that leaves the same rows."""
    if reading.test is not None:
        return replace(reading, test=None, test_labels=None) if calibrating.all() else reading
    one_sided = calibrating.all() or not calibrating.any()
    return replace(reading, split=None) if one_sided and "train" not in dataset.left_out else reading


def _rows_of_subset(study: Study, analysis: Analysis[Any], name: str) -> tuple[str, Mask]:
    """Its condition, and which of all the rows meet it."""
    rows = study.split.every
    if analysis is SEGMENTS:
        assert rows.features
        segment = next(each for each in find_segments(study).found if each.where == name)
        return name, matches(segment.condition, rows.features)
    levels: Levels | None = rows.subgroups if analysis.column == "by" else rows.periods
    assert levels
    if name not in levels.names:
        assert study.split.test.subgroups
        listed = [levels.names.index(each) for each in pooled(study.split.test, study.split.test.subgroups).names[:-1]]
        either = " or ".join(level_condition(levels, code) for code in listed) or "false"
        return f"not coalesce({either}, false)", ~np.isin(levels.codes, listed)
    code = levels.names.index(name)
    return level_condition(levels, code), levels.codes == code
