"""Every analysis, in the order of the report. A new one is a file here, one in views/sections/ and a line below."""

from typing import Any

from tui_calib.analyses import bands, classes, drift, segments, sets, subgroups
from tui_calib.analyses.acting import costs, grades, point
from tui_calib.analyses.analysis import Analysis

_ALL: tuple[Analysis[Any], ...] = (
    classes.CLASSES,
    costs.COSTS,
    point.DECIDE,
    bands.BANDS,
    grades.GRADES,
    subgroups.SUBGROUPS,
    segments.SEGMENTS,
    sets.SETS,
    drift.DRIFT,
)
ANALYSES = {analysis.name: analysis for analysis in _ALL}
