"""Segments where the model is still wrong after the overall calibration: sought in some rows, confirmed in others."""

from dataclasses import dataclass, replace

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries, needs_one_score
from tui_calib.analyses.segment_leads import confirmed_leads, missable_shift
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.segments.search import LEAST_ROWS
from tui_calib.data.drawing import stratified_split
from tui_calib.data.features import Condition
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures.uncertainty.shifts import ShiftTest
from tui_calib.memo import remembered
from tui_calib.mention import option
from tui_calib.reading.query.where import condition_text
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study

_LEAST_EVENTS = 10
"""With fewer rows of a class on either side, no segment of them could be confirmed."""
_EXAMPLE_SHARE = 0.05
"""The size of the segment for which the least visible fault is worked out."""


@dataclass(frozen=True, eq=False)
class Segment:
    """`rows` counts all that meet the condition. The rest is of those `tested`, whose scores are probabilities."""

    condition: Condition
    rows: int
    tested: Predictions
    p_value: float

    @property
    def where(self) -> str:
        return condition_text(self.condition)

    @property
    def predicted(self) -> float:
        return float(np.average(self.tested.scores, weights=self.tested.mass))

    @property
    def observed(self) -> float:
        return float(self.tested.class_shares[1])

    @property
    def harm(self) -> float:
        """The log loss that its gap adds: its weight times the divergence of the two rates."""
        from scipy.special import rel_entr

        rows, observed, predicted = self.tested, self.observed, self.predicted
        weight = rows.design.total_weight
        return float(weight * (rel_entr(observed, predicted) + rel_entr(1 - observed, 1 - predicted)))


@dataclass(frozen=True)
class Missable:
    """A fault that shows about three times in four: in this share of the rows, with these two rates."""

    share: float
    predicted: float
    observed: float


@dataclass(frozen=True, eq=False)
class Segments:
    """`method` is the overall calibration. `halved` says that the rows were split for this alone."""

    method: str
    halved: bool
    columns: tuple[str, ...]
    found: tuple[Segment, ...] = ()
    leads: int = 0
    missable: Missable | None = None
    """None where the rows are too few to show a fault of any size."""


def _overall_method(study: Study) -> str | None:
    """A fitted method that maps the score alone."""
    fitted = [name for name, each in study.outcomes.items() if name not in (RAW.name, SAVED) and not each.fit.rules]
    return next((name for name in (AUTO, study.recommended, *fitted) if name in fitted), None)


@remembered
def find_segments(study: Study) -> Segments:
    """Worst first. A study without two sides, as under folds, gets a split into halves and a fit of its own."""
    rows, seed = study.split, study.settings.seed
    if rows.every.features is None:
        raise CalibrationError(f"Name the columns to search with {option('segments')}.")
    halved = rows.folds is not None or not (len(rows.fitting) and len(rows.test))
    method, searched, tested = _overall_method(study), rows.fitting, rows.test
    if halved:
        halves = stratified_split(rows.every, [0.5, 0.5], np.random.default_rng([seed, 7]))
        method, (searched, tested) = None, map(rows.every.take, halves)
    result = Segments(method or AUTO, halved, tuple(rows.every.features))
    if not result.columns or min(*searched.class_rows, *tested.class_rows) < _LEAST_EVENTS:
        return result
    chain = (study.outcomes[method].fit if method else Fitter(searched, seed).fit(AUTO)).chain
    searched, tested = (Fit(chain).events(each) for each in (searched, tested))
    search, test = ShiftTest(searched), ShiftTest(tested)
    confirmed, leads = confirmed_leads(searched, search, tested, test)
    found = [
        Segment(lead.condition, rows.every.meeting(lead.condition).rows, tested.meeting(lead.condition), p_value)
        for lead, p_value in confirmed.items()
    ]
    found.sort(key=lambda each: -each.harm)
    return replace(result, found=tuple(found), leads=leads, missable=_missable(searched, search, tested, test))


def _missable(searched: Predictions, search: ShiftTest, tested: Predictions, test: ShiftTest) -> Missable | None:
    """For a segment whose scores are spread like everyone's, with its rate off toward one half."""
    share = max(_EXAMPLE_SHARE, 2 * LEAST_ROWS * searched.clustering.redundancy / searched.known_rows)
    if share > 0.5:
        return None
    predicted = float(np.average(tested.scores, weights=tested.mass))
    spread = float(np.average(tested.scores * (1 - tested.scores), weights=tested.mass))
    observed = predicted + float(np.copysign(spread * missable_shift(search, test, share), 0.5 - predicted))
    return Missable(share, predicted, observed) if 0 < observed < 1 else None


def _document(segments: Segments, _method: str) -> Json:
    found = [
        entries(each, "where", "rows")
        | {"test_rows": each.tested.rows}
        | entries(each, "predicted", "observed", "p_value")
        for each in segments.found
    ]
    missable = segments.missable and vars(segments.missable)
    return {"segments": {"method": segments.method, "columns": segments.columns, "found": found, "missable": missable}}


def _rules_document(study: Study, method: str) -> Json:
    rules = study.outcomes[method].fit.rules
    if not rules and method != SEGMENTS.name:
        return {}
    return {"rules": [{"where": condition_text(each.condition), "shift": each.shift} for each in rules]}


SEGMENTS = Analysis(
    "segments",
    lambda study, _: find_segments(study),
    asked=lambda study, _: study.split.every.features is not None,
    document=_document,
    method_document=_rules_document,
    refusal=needs_one_score("Segments need a binary model, or a confidence with its predicted class"),
    column="segments",
    needs="columns of the segments",
    by_method=False,
)
