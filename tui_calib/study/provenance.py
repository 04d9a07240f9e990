"""The command, or the Python call, that gives a result again."""

import shlex
from dataclasses import replace
from itertools import pairwise, takewhile

from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.dataset import Dataset
from tui_calib.data.listing import without_folders
from tui_calib.options.option import FILE, declarations, flag
from tui_calib.options.plan import Plan
from tui_calib.options.reading import Reading
from tui_calib.options.settings import THRESHOLD_OPTIONS
from tui_calib.study.study import Study
from tui_calib.text import printable


def fitting_command(dataset: Dataset, study: Study, method: str, *, refit: bool) -> str:
    """What fits this calibrator again: a `tui-calib fit` that lacks only its `-o` or, for arrays, a Python call.

    Files are named without their folders.
    """
    if dataset.source is None:
        return _python_call(dataset, study, method, refit=refit)
    return shareable(_command(dataset, dataset.source.arguments, study, method, refit=refit), with_values=True)


def _command(dataset: Dataset, files: tuple[str, ...], study: Study, method: str, *, refit: bool) -> str:
    plan = Plan(dataset.reading, study.settings)
    if len(dataset.models) > 1 and study.split.every.rows < dataset.rows:
        # The split was drawn on rows that this model lacks, and `fit` would draw another.
        app = shlex.join(["tui-calib", *files, *plan.flags])
        name = shlex.quote(printable(study.model.name))
        return f"{app} # then export {method} for {name}{'' if refit else ' without the refit'}"
    if len(dataset.models) > 1:
        plan = replace(plan, reading=replace(plan.reading, score=study.model.columns))
    # The app has options that `fit` lacks. They do not bear on the fit.
    flags = plan.without("by", "methods", "bands", "current").flags
    flags += ["--method", method, *[flag("refit", refit)] * study.split.has_holdout]
    return shlex.join(["tui-calib", "fit", *files, *flags])


def _python_call(dataset: Dataset, study: Study, method: str, *, refit: bool) -> str:
    """Arrays stand by the names of their arguments."""
    settings, rows = study.settings, dataset.models[0]
    options = {
        "kind": study.model.kind,
        "classes": list(study.model.classes),
        "prevalence": settings.prevalence and float(settings.prevalence),
        "coverage": settings.coverage and float(settings.coverage),
        "per_class": bool(settings.per_class),
        "split_by_time": bool(settings.split_by_time),
        "horizon": dataset.reading.horizon,
        "censored": dataset.reading.censored,
        "use_names": bool(dataset.reading.score),
    }
    arrays = {
        "weights": dataset.reading.weight,
        "follow_up": dataset.reading.follow_up,
        "counts": rows.counts,
        "groups": rows.groups,
        "times": rows.periods if settings.split_by_time else None,
        "test": dataset.calibration,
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
    if settings.holdout == 1 and study.plan.way == "holdout":
        return f"tui_calib.fit(scores, labels, method={method!r}, {arguments}{acting})"
    split = {"folds": f"folds={settings.folds}, ", "test": ""}.get(study.plan.way, f"holdout={settings.holdout}, ")
    report = f"tui_calib.evaluate(scores, labels, {split}{arguments})"
    return f"{report}.calibrator({method!r}, refit={refit}{acting})"


def shareable(command: str, *, with_values: bool = False) -> str:
    """A recorded command without the folders of its files and, unless `with_values`, without its row filter."""
    try:
        words = shlex.split(command)
    except ValueError:  # It was edited by hand.
        return ""
    if words[:1] != ["tui-calib"]:
        return command
    of_files = {flag(name) for name, declared in declarations(Reading).items() if declared.values is FILE} | {
        "--calibrator"
    }
    files = len(list(takewhile(lambda word: not word.startswith("--"), words)))
    paths = {at: word for at, (before, word) in enumerate(pairwise(words), 1) if at < files or before in of_files}
    for at, path in paths.items():
        words[at] = without_folders(path, {*paths.values()} - {path})
    if "--where" in words[:-1] and not with_values:
        words[words.index("--where") + 1] = "..."
    # An app's command ends in a comment, which must stay one.
    end = words.index("#") if "#" in words else len(words)
    return shlex.join(words[:end]) + (f" # {shlex.join(words[end + 1 :])}" if words[end:] else "")
