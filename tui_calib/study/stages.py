"""One model through the whole job: fit on the calibration rows, choose there, measure on the test rows."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.fitter import Fitter, Selection
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW, raw_chain
from tui_calib.calibrators.methods.registry import METHODS, method_names
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures.metrics import HEADLINE, METRICS, metric_names
from tui_calib.mention import option
from tui_calib.options.settings import Settings
from tui_calib.study.evaluator import evaluator_for
from tui_calib.study.outcome import BASE_RATE, SAVED, Outcome
from tui_calib.study.split import Split
from tui_calib.study.study import Study, listed
from tui_calib.study.verdict.grounds import on_all_rows, with_grounds
from tui_calib.text import quoted

Progress = Callable[[str], None]
"""Told what begins next. It may raise to stop the work."""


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


class _Measurer:
    """Measures a fit on the test rows or, under folds, the fits that stand for it, each on its own fold."""

    def __init__(self, split: Split, progress: Progress, *, brief: bool) -> None:
        self.settings, self._folds, self._progress = split.plan.settings, split.folds, progress
        self.evaluator = evaluator_for(split.test)
        names = metric_names(split.every.model, self.settings.metrics)
        self.metrics = tuple(each for each in names if each in HEADLINE or self.settings.metrics or not brief)

    @cached_property
    def _fitters(self) -> list[Fitter]:
        """So `auto` chooses its blend without the fold, too."""
        return [Fitter(rest, self.settings.seed) for rest in self._folds.rests()] if self._folds else []

    def given(self, name: str, fit: Fit) -> Outcome:
        """A fit that saw none of these rows."""
        return self.evaluator.outcome(name, fit, self.settings, self.metrics)

    def fitted(self, name: str, fit: Fit, raw: Outcome) -> Outcome:
        if self._folds is None:
            return self.given(name, fit)
        fits = []
        for fold, fitter in enumerate(self._fitters, 1):
            self._progress(f"Fitting {name}, fold {fold} of {len(self._fitters)}")
            fits.append(fitter.fit(name))
        p, measure = self._folds.probabilities(fits), self.evaluator.outcome_of_probabilities
        outcome = replace(measure(name, p, fit, self.settings, self.metrics), fold_fits=tuple(fits))
        of_order = [each for each in self.metrics if METRICS[each].of_order]
        if not of_order or raw.scored is None:
            return outcome
        scaled = self._folds.on_one_scale(p, raw.scored.row_probabilities())
        ranked = measure(name, scaled, fit, self.settings, of_order)
        return replace(outcome, metrics={**outcome.metrics, **ranked.metrics}, ranked=ranked.scored)

    def base_rate(self, fit: Fit) -> Outcome:
        """A constant has no slope and no order, under folds too: their rates differ only by chance."""
        constant = self.given(BASE_RATE, fit)
        if self._folds is None:
            return constant
        p = self._folds.probabilities([Fit(fitter.baseline) for fitter in self._fitters])
        defined = [name for name, value in constant.metrics.items() if value is not None and not METRICS[name].of_order]
        outcome = self.evaluator.outcome_of_probabilities(BASE_RATE, p, fit, self.settings, defined)
        return replace(outcome, metrics={**constant.metrics, **outcome.metrics}, ranked=constant.scored)


def stages(
    split: Split, saved: Calibrator | None, progress: Progress, *, fit_first: bool = False, brief: bool = False
) -> Iterator[Study]:
    """The study as it grows: raw, each method, the recommendation, then the intervals and the verdict's grounds.

    With `fit_first` the methods come late, but the sorted calibration rows are let go before any is measured.
    `brief` leaves out the methods and metrics that the plain report does not show. No word of the verdict needs them.
    """
    model, settings, measurer = split.every.model, split.plan.settings, _Measurer(split, progress, brief=brief)
    names, off = _methods(split.every, settings)
    names = listed(names, model, settings) if brief else names
    fitting = split.calibration_rows > 0 or (settings.holdout > 0 and len(split.every) < 2)
    names, off = (names, off) if fitting else ([], {})
    progress("Sorting the scores")
    with ThreadPoolExecutor(1) as beside:
        beside.submit(measurer.evaluator.prepare)
        fitter = Fitter(split.fitting, settings.seed) if fitting else None
    base_rate = None
    if model.kind == "score":
        raw = measurer.evaluator.ranking(RAW.name, fitter.head if fitter else (), settings, measurer.metrics)
        base_rate = measurer.base_rate(Fit(fitter.baseline)) if fitter else None
    else:
        raw = measurer.given(RAW.name, Fit(raw_chain(model)))
    outcomes = {RAW.name: raw}
    if saved:
        outcomes[SAVED] = measurer.given(SAVED, saved.as_fit)
    yield (study := Study(split, measurer.evaluator, measurer.metrics, outcomes, tuple(names), off, saved, base_rate))

    found: Iterable[Fit | Selection] = _fits(fitter, names, settings, progress) if fitter else ()
    del fitter
    with ThreadPoolExecutor(1) as beside:
        overall = beside.submit(on_all_rows, study).result if fit_first else partial(on_all_rows, study)
        found = list(found) if fit_first else found
        for each in found:
            if isinstance(each, Selection):
                study = replace(study, selection=each)
                continue
            name, pending = study.pending[0], study.pending[1:]
            outcomes = {**study.outcomes, name: measurer.fitted(name, each, raw)}
            yield (study := replace(study, outcomes=outcomes, pending=pending))
        progress("Resampling for the intervals")
        yield replace(with_grounds(study.with_evidence(), overall()), done=True)


def completed(study: Study) -> Study:
    """The last stage, which is all that new bins need again."""
    return replace(with_grounds(study.with_evidence(), on_all_rows(study)), done=True)


def run(
    split: Split, saved: Calibrator | None = None, progress: Progress = lambda _: None, *, brief: bool = False
) -> Study:
    *_, study = stages(split, saved, progress, fit_first=True, brief=brief)
    return study
