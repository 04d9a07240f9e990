"""From a study to a calibrator that knows where it came from, and can tell when scores are unlike its own."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tui_calib import __version__
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.origin import (
    AMOUNTS,
    BESIDE,
    CLASS_COLUMNS,
    IGNORED,
    NO_CLASSES,
    OUTCOME,
    RUNS,
    SEEN,
    TWO_COLUMNS,
    mark,
)
from tui_calib.calibrators.rules import Rule
from tui_calib.calibrators.sets import set_rule
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Categories, Features
from tui_calib.data.model import Model, MultipleChoice
from tui_calib.data.predictions import Predictions
from tui_calib.data.runs import run_marks
from tui_calib.data.targets import dataset_of
from tui_calib.errors import Answer, CalibrationError
from tui_calib.measures.uncertainty.reference import reference_of
from tui_calib.memo import remembered
from tui_calib.numerics import Floats
from tui_calib.reading.guessing.families import named_like_classes
from tui_calib.study.outcome import SAVED, Outcome
from tui_calib.study.provenance import fitting_command
from tui_calib.study.study import Study
from tui_calib.text import listing, percent, quoted


def _exportable(study: Study, method: str) -> Outcome:
    outcome = study.outcomes[method]
    if not outcome.probabilities:
        raise CalibrationError("Raw scores of this kind are not probabilities. Choose a fitted method.")
    return outcome


def check_has_input(dataset: Dataset, model: Model) -> None:
    """Refuse to export a calibrator whose input was worked out while the file was read, so that no file has it."""
    if dataset.source and not set(model.columns) <= set(dataset.columns):
        event = model.classes[1]
        raise CalibrationError(
            f"A calibrator for {quoted(event)} against the rest would read {quoted(model.columns[0])}, the softmax of "
            "the logits, which the file lacks. Save the classes' probabilities and fit on those, or fit all classes.",
            [
                Answer(f"To fit all classes, and then use {quoted(f'calibrated_{event}')}", {"positive": None}),
                Answer("If you will work out that column yourself", {"force": True}),
            ],
        )


def rules_of(study: Study, method: str) -> tuple[Rule, ...]:
    return study.saved.rules if method == SAVED and study.saved else study.outcomes[method].fit.rules


def sketch(study: Study, method: str, fit: Fit | None = None) -> Calibrator:
    """The mapping alone, without its origin: of the method as it was measured, or of this `fit` of it."""
    fit = fit or _exportable(study, method).fit
    if method == SAVED and study.saved:
        return replace(study.saved, origin={})
    return Calibrator(method, dict(fit.parameters), study.model, fit.chain, rules=fit.rules)


def _fitted_on(study: Study, *, refit: bool) -> str:
    if folds := study.settings.folds:
        return f"all rows, and the test metrics come from {folds} folds, each measured by a fit on the others"
    return "all rows, but the test metrics come from a fit on the split" if refit else "the calibration rows"


@dataclass(frozen=True, eq=False)
class FinalFit:
    """The fit that is exported, and the rows that it was fitted to."""

    fit: Fit
    rows: Predictions
    refit: bool


@remembered
def final_fit(study: Study, method: str, refit: bool) -> FinalFit:
    """With `refit`, the method is fitted again on every row but those reserved for prediction sets.

    The metrics stay those of the split. Under folds it is fitted on every row already.
    """
    outcome, rows = _exportable(study, method), study.split
    if not (refit and method != SAVED and rows.has_holdout and len(rows.fitting)):
        return FinalFit(outcome.fit, rows.fitting, refit=False)
    every = rows.for_refit()
    return FinalFit(outcome.fit if method == RAW.name else Fitter(every, study.settings.seed).fit(method), every, True)


def calibrator_from(dataset: Dataset, study: Study, method: str, final: FinalFit) -> Calibrator:
    """Without the threshold and the grades, which analyses/acting/saving.py adds."""
    outcome, rows, settings = study.outcomes[method], study.split, study.settings
    if method == SAVED and study.saved:
        return study.saved
    at, dataset = [each.model for each in dataset.models].index(study.model), dataset_of(dataset, study.model)
    if dataset.reading.each_file and dataset.source:
        (own := dataset.source.parts[at]).begin_hashing()
        reading = replace(dataset.reading, each_file=False, on=dataset.reading.labels and dataset.reading.on)
        dataset = replace(dataset, source=own, reading=reading, models=(rows.every,))
    if dataset.reading.classes and len(dataset.models) > 1:
        # The split was drawn for them all, so the command that fits this one again names them all.
        dataset = replace(dataset, models=(rows.every,))
    fit, fitted, refit = final.fit, final.rows, final.refit
    origin: dict[str, Any] = {
        "tool": f"tui-calib {__version__}",
        "file": dataset.source and dataset.source.name,
        "sha256": dataset.source and dataset.source.sha256,
        # An array's name is that of a column only if the caller said so, with `use_names`.
        "label": dataset.reading.typed.label if dataset.source or dataset.reading.score else None,
        "predicted": dataset.reading.predicted,
        "where": dataset.reading.where,
        "command": fitting_command(dataset, study, method, refit=refit),
        "fitted_rows": fitted.rows,
        "test_rows": rows.test.rows,
        "fitted_on": _fitted_on(study, refit=refit),
        "seed": int(settings.seed),
        "prevalence": settings.prevalence and float(settings.prevalence),
        "test_metrics": {name: value for name, value in outcome.metrics.items() if value is not None},
        "raw_test_metrics": {name: value for name, value in study.raw.metrics.items() if value is not None},
    }
    if dataset.source:
        origin |= {role: name for role in AMOUNTS if (name := getattr(dataset.reading, role))}
    origin |= {name: value for name in OUTCOME if (value := getattr(dataset.reading, name)) is not None}
    if dataset.reading.ignore:
        origin[IGNORED] = list(dataset.reading.ignore)
    if dataset.reading.classes and len(study.model.columns) == 1:
        if not dataset.source:
            origin[TWO_COLUMNS] = True
        elif study.model.against_rest:
            origin[CLASS_COLUMNS] = list(dataset.reading.classes)
    if alike := named_like_classes(dataset.columns, study.model)[1]:
        origin[NO_CLASSES] = alike
    if beside := {*dataset.columns} - {*study.model.columns, dataset.reading.label}:
        origin[BESIDE] = sorted(map(mark, beside))
    if marks := run_marks(fitted if study.plan.by_design else rows.every):
        origin[RUNS] = marks
    reference = replace(reference_of(rows.every, rows.population), fitted=fitted.rows / rows.every.rows)
    sets = None
    if rows.reserved is not None and settings.coverage is not None:
        sets = set_rule(fit.chain, rows.reserved, settings.coverage, per_class=settings.per_class)
    made = Calibrator(method, dict(fit.parameters), study.model, fit.chain, origin, reference, sets, fit.rules)
    texts = {name: each for name, each in (fitted.features or {}).items() if isinstance(each, Categories)}
    seen = {mark(name, value) for name in made.rule_values for value in texts[name].names}
    return replace(made, origin={**origin, SEEN: sorted(seen)}) if seen else made


@dataclass(frozen=True, eq=False)
class Examples:
    """Scores as the model's columns hold them, and the features of the same rows."""

    scores: Floats
    features: Features


def example_scores(study: Study, count: int = 2000) -> Examples:
    """Some of the user's rows, from all over the file."""
    every, model = study.split.every, study.model
    rows = every.at(np.arange(0, len(every), max(1, len(every) // count)))
    some = rows.scores
    if model.scale.bounded:
        some = np.minimum(model.scale.shown(some), model.scale.span[1])
    elif len(model.columns) == 2:
        some = np.stack([np.zeros(len(some)), some], axis=1)
    return Examples(some, rows.features or {})


def range_warning(calibrator: Calibrator, rows: Predictions) -> str:
    """A warning if scores lie well outside those that were fitted, or the rules' values are nowhere to be seen."""
    reference, warnings = calibrator.reference, []
    if reference and len(rows):
        warnings.append(outside_warning(calibrator, _rows_beyond(rows, reference.lowest, reference.highest), len(rows)))
    if rows.features and rows.features.keys() >= calibrator.rule_columns.keys():
        warnings.append(unmet_warning(calibrator, calibrator.columns_met(rows.features), len(rows)))
    return " ".join(filter(None, warnings))


def unmet_warning(calibrator: Calibrator, met: Collection[str], rows: int) -> str:
    """A warning if a column holds none of its rules' values, as when it is spelled anew. A few rows may by chance."""
    unmet = {name: values for name, values in calibrator.rule_values.items() if name not in met}
    if not unmet or rows < 100:
        return ""
    columns = "; ".join(f"{listing(values)} in {quoted(name)}" for name, values in unmet.items())
    return f"No row has a value that the rules name ({columns}), so those rules do nothing. Check the spelling."


def count_outside(calibrator: Calibrator, scores: Floats) -> int:
    reference = calibrator.reference
    return 0 if reference is None else _count_beyond(scores, reference.lowest, reference.highest)


@remembered
def _rows_beyond(rows: Predictions, low: float, high: float) -> int:
    scores = rows.scores
    if isinstance(rows.model, MultipleChoice):
        scores = np.where(scores > rows.model.scale.impossible, scores, high)
    return _count_beyond(scores, low, high)


def _count_beyond(scores: Floats, low: float, high: float) -> int:
    """The rows beyond the range by more than a tenth of it: a new sample's extremes often pass it by a little."""
    margin = high / 10 - low / 10
    outside = (scores < low - margin) | (scores > high + margin)
    return int(np.count_nonzero(outside.any(axis=1) if outside.ndim == 2 else outside))


def outside_warning(calibrator: Calibrator, outside: int, rows: int) -> str:
    """Up to one row in a thousand passes in silence, since any large file has a few strays."""
    reference = calibrator.reference
    if reference is None or outside <= rows / 1000:
        return ""
    low, high = map(calibrator.model.scale.shown, (reference.lowest, reference.highest))
    return (
        f"{percent(outside / rows)} of the rows ({outside:,}) have scores well outside those that were fitted, "
        f"{low:.4g} to {high:.4g}. Their probabilities are extrapolated."
    )
