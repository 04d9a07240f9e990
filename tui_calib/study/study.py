"""One model through the whole job: fit on the calibration rows, choose there, measure on the test rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.fitter import Fitter, Selection
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW, raw_chain
from tui_calib.calibrators.methods.registry import METHODS, method_names
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.predictions import Model, Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures.metrics import METRICS, metric_names
from tui_calib.memo import remembered
from tui_calib.mention import option
from tui_calib.numerics import dot, in_parallel
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import Evaluator, evaluator_for
from tui_calib.study.evidence import Evidence, measure_uncertainty
from tui_calib.study.folds import CrossFitter
from tui_calib.study.outcome import BASE_RATE, SAVED, Outcome
from tui_calib.study.partition import Partition
from tui_calib.text import quoted

Progress = Callable[[str], None]
"""Told what begins next. It may raise to stop the work."""


@dataclass(frozen=True, eq=False)
class Study:
    """`outcomes` begins with raw. `pending` methods are still to come, and `off` says why others will not."""

    settings: Settings
    rows: Partition
    evaluator: Evaluator
    metrics: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    pending: tuple[str, ...] = ()
    off: Mapping[str, str] = field(default_factory=dict)
    saved: Calibrator | None = None
    base_rate: Outcome | None = None
    selection: Selection | None = None
    evidence: Evidence | None = None
    done: bool = False

    @property
    def model(self) -> Model:
        return self.rows.every.model

    @property
    def raw(self) -> Outcome:
        return self.outcomes[RAW.name]

    @property
    def baseline(self) -> Outcome:
        """What gains are measured against."""
        return self.base_rate or self.raw

    @property
    def recommended(self) -> str | None:
        """None until that method has been measured, which can be some stages after it was chosen."""
        return self.selection.recommended if self.selection and self.selection.recommended in self.outcomes else None

    @property
    def featured(self) -> str:
        """The method to show when the user has named none."""
        fitted = [name for name in self.outcomes if name != RAW.name]
        return self.recommended or (SAVED if self.saved else fitted[0] if fitted else RAW.name)

    def best(self, metric: str) -> list[str]:
        """The methods nearest to the metric's ideal on the test rows, unless all are."""
        ideal = METRICS[metric].ideal
        if ideal is None:
            return []
        gaps = {n: abs(v - ideal) for n, each in self.outcomes.items() if (v := each.metrics.get(metric)) is not None}
        best = [name for name, gap in gaps.items() if gap <= min(gaps.values()) + 1e-12]
        return best if len(best) < len(gaps) else []

    @remembered
    def changed_rows(self, method: str) -> int | None:
        """How many test rows of a multiclass model get another class than raw gave them."""
        ours, raw = (each.scored.top_classes if each.scored else None for each in (self.outcomes[method], self.raw))
        return None if ours is None or raw is None else round(dot(self.rows.test.copies, ours != raw))

    def maps_scores(self, method: str) -> bool:
        """Whether the method's calibrator is its `fit.chain` on the score alone, even if folds measured it."""
        outcome = self.outcomes[method]
        return not outcome.fit.rules and (self.rows.folds is not None or self.evaluator.is_chain_of_scores(outcome))

    def with_evidence(self) -> "Study":
        if self.settings.no_intervals or not len(self.rows.test):
            return self
        outcomes = [*self.outcomes.values(), *filter(None, [self.base_rate])]
        return replace(
            self, evidence=measure_uncertainty(self.evaluator, outcomes, self.settings.seed, self.rows.stratum)
        )

    def remeasured(self, settings: Settings) -> "Study":
        """Under settings that leave the split and the fits alone. New bins drop the evidence until `with_evidence`."""
        if (settings.bins, settings.binning) == (self.settings.bins, self.settings.binning):
            return replace(self, settings=settings)
        outcomes = in_parallel(lambda outcome: outcome.rebinned(settings), self.outcomes.values())
        base_rate = self.base_rate and self.base_rate.rebinned(settings)
        by_name = {outcome.name: outcome for outcome in outcomes}
        return replace(self, settings=settings, outcomes=by_name, base_rate=base_rate, evidence=None)


def _methods(rows: Predictions, settings: Settings) -> tuple[list[str], dict[str, str]]:
    names = method_names(rows, settings.methods)
    off = {name: reason for name in names if name in METHODS and (reason := METHODS[name].too_large(rows.model))}
    for name in off.keys() & settings.methods:
        raise CalibrationError(f"The method {quoted(name)} is {off[name]}. Use vector.")
    if SEGMENTS in names and settings.coverage is not None:
        off[SEGMENTS] = "off with prediction sets, which need a method that maps the scores alone"
        if SEGMENTS in settings.methods:
            raise CalibrationError(f"The method {quoted(SEGMENTS)} is {off[SEGMENTS]}. Leave out {option('coverage')}.")
    return [name for name in names if name not in off], off


def _out_of_fold_base_rate(
    constant: Outcome, evaluator: Evaluator, crossed: CrossFitter, settings: Settings
) -> Outcome:
    """What a constant lacks, such as a slope, stays undefined: the folds' rates differ only by how rows fell."""
    defined = [name for name, value in constant.metrics.items() if value is not None]
    outcome = evaluator.outcome_of_probabilities(BASE_RATE, crossed.baseline(), constant.fit, settings, defined)
    return replace(outcome, metrics={**constant.metrics, **outcome.metrics})


def _fits(fitter: Fitter, names: list[str], settings: Settings, progress: Progress) -> Iterator[Fit | Selection]:
    """Each method's fit in turn, and the selection as late as it can come."""
    selecting = next((name for name in names if name in (AUTO, SEGMENTS)), None)

    def select() -> Selection:
        return fitter.select(names, lambda share: progress(f"Cross-validating, {share:.0%}"))

    for name in names:
        if name == selecting:
            yield select()
        progress(f"Fitting {name}")
        yield fitter.fit(name)
    if names and not selecting and not settings.no_intervals:
        yield select()


def stages(
    rows: Partition, settings: Settings, saved: Calibrator | None, progress: Progress, *, fit_first: bool = False
) -> Iterator[Study]:
    """The study as it grows: raw, each method, the recommendation, then the intervals.

    With `fit_first` the methods come late, but the sorted calibration rows are let go before any is measured.
    """
    model, evaluator = rows.every.model, evaluator_for(rows.test)
    metrics = tuple(metric_names(model, settings.metrics))
    names, off = _methods(rows.every, settings)
    fitting = rows.calibration_rows > 0 or (settings.holdout > 0 and len(rows.every) < 2)
    names, off = (names, off) if fitting else ([], {})

    def measured(name: str, fit: Fit) -> Outcome:
        return evaluator.outcome(name, fit, settings, metrics)

    progress("Sorting the scores")
    with ThreadPoolExecutor(1) as beside:
        beside.submit(evaluator.prepare)
        fitter = Fitter(rows.fitting, settings.seed) if fitting else None
    crossed = None if rows.folds is None else CrossFitter(rows.test, rows.folds, settings.seed)

    def fitted(name: str, fit: Fit) -> Outcome:
        if crossed is None:
            return measured(name, fit)
        return evaluator.outcome_of_probabilities(name, crossed.probabilities(name, progress), fit, settings, metrics)

    base_rate = None
    if model.kind == "score":
        raw = evaluator.ranking(RAW.name, fitter.head if fitter else (), settings, metrics)
        base_rate = measured(BASE_RATE, Fit(fitter.baseline)) if fitter else None
        if base_rate and crossed:
            base_rate = _out_of_fold_base_rate(base_rate, evaluator, crossed, settings)
    else:
        raw = measured(RAW.name, Fit(raw_chain(model)))
    outcomes = {RAW.name: raw} | (
        {SAVED: measured(SAVED, Fit(saved.chain, saved.parameters, rules=saved.rules))} if saved else {}
    )
    study = Study(settings, rows, evaluator, metrics, outcomes, tuple(names), off, saved, base_rate)
    yield study

    found: Iterable[Fit | Selection] = _fits(fitter, names, settings, progress) if fitter else ()
    del fitter
    for each in list(found) if fit_first else found:
        if isinstance(each, Selection):
            study = replace(study, selection=each)
            continue
        name, pending = study.pending[0], study.pending[1:]
        yield (study := replace(study, outcomes={**study.outcomes, name: fitted(name, each)}, pending=pending))
    progress("Resampling for the intervals")
    yield replace(study.with_evidence(), done=True)


def run(
    rows: Partition, settings: Settings, saved: Calibrator | None = None, progress: Progress = lambda _: None
) -> Study:
    *_, study = stages(rows, settings, saved, progress, fit_first=True)
    return study
