"""The command, or the Python call, that gives a result again."""

import shlex
from dataclasses import replace

from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.dataset import Dataset
from tui_calib.options.option import as_flags
from tui_calib.options.reading import Reading
from tui_calib.options.settings import THRESHOLD_OPTIONS, Settings
from tui_calib.study.study import Study
from tui_calib.text import quoted


def argument_words(dataset: Dataset, reading: Reading, settings: Settings) -> list[str]:
    """The files and the flags, with every guess spelled out."""
    files = dataset.source.arguments if dataset.source else ("",)
    if reading.test is not None:
        # The test file is the split.
        reading, settings = replace(reading, split=None), replace(settings, holdout=Settings().holdout)
    return [*files, *as_flags(reading), *as_flags(settings)]


def fitting_command(dataset: Dataset, study: Study, method: str, *, refit: bool) -> str:
    """What fits this calibrator again: a `tui-calib fit` that lacks only its `-o` or, for arrays, a Python call."""
    if dataset.source is None:
        return _python_call(dataset, study, method, refit=refit)
    if len(dataset.models) > 1 and study.rows.every.rows < dataset.rows:
        # The split was drawn on rows that this model lacks, and `fit` would draw another.
        app = shlex.join(["tui-calib", *argument_words(dataset, dataset.reading, study.settings)])
        return f"{app} # then export {method} for {quoted(study.model.name)}{', refitted' if refit else ''}"
    # The app has options that `fit` lacks. They do not bear on the fit.
    reading = replace(dataset.reading, by=None)
    settings = replace(study.settings, methods=(), bands=(), current=None)
    if len(dataset.models) > 1:
        reading = replace(reading, score=study.model.columns)
    words = ["tui-calib", "fit", *argument_words(dataset, reading, settings), "--method", method]
    return shlex.join([*words, "--refit"] if refit else words)


def _python_call(dataset: Dataset, study: Study, method: str, *, refit: bool) -> str:
    """Arrays stand by the names of their arguments."""
    settings, rows = study.settings, dataset.models[0]
    options = {
        "kind": study.model.kind,
        "classes": list(study.model.classes),
        "prevalence": settings.prevalence and float(settings.prevalence),
        "coverage": settings.coverage and float(settings.coverage),
        "per_class": bool(settings.per_class),
    }
    arrays = {
        "weights": rows.weights,
        "groups": rows.groups,
        "segments": rows.features if method == SEGMENTS else None,
    }
    arguments = ", ".join(
        [
            *(f"{name}={name}" for name, array in arrays.items() if array is not None),
            *(f"{name}={value!r}" for name, value in options.items() if value),
            f"seed={settings.seed}",
        ]
    )
    given = {name: float(value) for name in THRESHOLD_OPTIONS if (value := getattr(settings, name)) is not None}
    acting = "".join(f", {name}={value!r}" for name, value in given.items())
    acting += f", grades={dict(settings.grades)!r}" if settings.grades else ""
    if settings.holdout == 1:
        return f"tui_calib.fit(scores, labels, method={method!r}, {arguments}{acting})"
    split = f"folds={settings.folds}" if settings.folds else f"holdout={settings.holdout}"
    report = f"tui_calib.evaluate(scores, labels, {split}, {arguments})"
    return f"{report}.calibrator({method!r}, refit={refit}{acting})"
