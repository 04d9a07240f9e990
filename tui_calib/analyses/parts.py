"""The options that narrow a run to one subgroup, period or class."""

from dataclasses import replace
from typing import Any

from tui_calib.analyses.analysis import Analysis
from tui_calib.data.dataset import Dataset
from tui_calib.data.predictions import Levels
from tui_calib.data.targets import dataset_of
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.where import level_condition
from tui_calib.study.study import Study


def part_options(dataset: Dataset, study: Study, analysis: Analysis[Any], name: str) -> tuple[Reading, Settings]:
    """For the row `name` of an analysis's list. A list that is not of a column's values is of the classes.

    Of several targets, the part is of this study's alone.
    """
    dataset = dataset_of(dataset, study.model)
    rows, reading, settings = study.rows.every, dataset.reading, study.settings
    if not analysis.column:
        return replace(reading, positive=name), replace(settings, methods=(), metrics=())
    levels: Levels | None = rows.subgroups if analysis.column == "by" else rows.periods
    assert levels
    code = levels.names.index(name)
    where = level_condition(levels, code)
    # A part's own values could suggest another scale than the whole's.
    kind = study.model.kind if len({each.model.kind for each in dataset.models}) == 1 else None
    reading = replace(reading, where=f"({reading.where}) and {where}" if reading.where else where, kind=kind)
    if settings.prevalence is not None and 0 < (share := float(rows.take(levels.codes == code).class_shares[1])) < 1:
        # The part's prevalence in production is its share of events under the whole's weights.
        settings = replace(settings, prevalence=float(f"{share:.6g}"))
    if analysis.column == "by":
        return replace(reading, by=None), settings
    return replace(reading, time=None), replace(settings, split_by_time=False)
