"""The Python API. docs/reference/python.md shows it in use."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from tui_calib.analyses.acting.saving import acting_calibrator
from tui_calib.analyses.diff.diff import diff as compared
from tui_calib.analyses.diff.diff import diff_document
from tui_calib.analyses.document import strict
from tui_calib.analyses.gate import check as gate
from tui_calib.analyses.gate.array_batch import batch_of
from tui_calib.analyses.results import analyse, fit_one
from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.data.selection import MISSING_LABELS
from tui_calib.errors import CalibrationError
from tui_calib.mention import as_argument, worded
from tui_calib.notice import Notice
from tui_calib.options.grades import GivenGrades, as_grades
from tui_calib.options.limits import Limits
from tui_calib.options.option import declarations
from tui_calib.options.settings import Settings
from tui_calib.reading.memory.arrays import Arrays, from_arrays
from tui_calib.reading.memory.series import check_pairing
from tui_calib.reports import CheckResult
from tui_calib.reports import Report as Report


def fit(
    scores: ArrayLike,
    labels: ArrayLike,
    method: str = "auto",
    *,
    kind: str = "probability",
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    censored: object = None,
    segments: Any = None,
    prevalence: float | None = None,
    coverage: float | None = None,
    per_class: bool = False,
    seed: int = 42,
    use_names: bool = False,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    top: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
    accuracy: float | None = None,
    grades: GivenGrades = None,
    force: bool = False,
) -> Calibrator:
    """Fit a calibrator on all these rows, which the model must not have been trained on.

    `scores` is (n,) for a binary model or (n, K) for K classes. `classes` names the label of each column or,
    for (n,), the negative and then the positive label; labels 0 to K-1, and pairs such as no/yes, need none.
    Its exports read the column `score` or, with `use_names`, the name that the scores have in pandas or Polars.

    `segments` is a data frame, or a mapping of columns, for the method `segments` to put rules on. With it, "auto"
    stands for that method.

    The two costs, or one of `top`, `precision`, `recall` and `accuracy`, give it a threshold for `decide`.
    `grades`, such as {"A": 0.01, "B": 0.05, "C": None} or "A=0.01,B=0.05,C", are for `grade`.

    With `follow_up` and `horizon`, the scores are risks by that time and the labels a status. A missing label is one
    that is not known.

    Scores that run the wrong way, or that say nothing of the labels, are refused unless there is `force`.
    """
    arguments = dict(locals())
    if segments is not None:
        if method not in ("auto", "segments"):
            raise CalibrationError(f"The method {method!r} has no use for segments. Leave out one or the other.")
        method = "segments"
    dataset, settings = _dataset(arguments), _settings(arguments, holdout=1, methods=(method,), no_intervals=True)
    for notice in (each for each in dataset.notices if each.kind == MISSING_LABELS):
        warnings.warn(notice.text, stacklevel=2)
    return acting_calibrator(dataset, fit_one(dataset, settings), method, force=force)


def evaluate(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    kind: str = "probability",
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    censored: object = None,
    by: ArrayLike | None = None,
    times: ArrayLike | None = None,
    segments: Any = None,
    test: tuple[ArrayLike, ArrayLike] | Arrays | None = None,
    split_by_time: bool | None = None,
    holdout: float = 0.5,
    folds: int | None = None,
    methods: Sequence[str] = (),
    metrics: Sequence[str] = (),
    bins: int = 10,
    binning: str = "uniform",
    intervals: bool = True,
    prevalence: float | None = None,
    coverage: float | None = None,
    per_class: bool = False,
    seed: int = 42,
    use_names: bool = False,
    top: float | None = None,
    precision: float | None = None,
    recall: float | None = None,
    accuracy: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    current: float | None = None,
    grades: GivenGrades = None,
) -> Report:
    """Fit on a holdout and measure on the other rows, as `tui-calib report` does. The arrays are as for `fit`.

    With `folds`, every row is measured by a fit to the other folds, and the calibrators are fitted on all rows.
    With `test`, all these rows calibrate, and its own are measured.
    One of `top`, `precision`, `recall` and `accuracy`, or the two costs, sets the threshold of `operating_point`.
    """
    arguments = dict(locals())
    dataset = _dataset(arguments, None if test is None else _test_arrays(test))
    settings = _settings(arguments, methods=_names(methods), metrics=_names(metrics), no_intervals=not intervals)
    return Report(analyse(dataset, settings))


def check(
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    calibrator: Calibrator | None = None,
    max_ece: float | None = None,
    max_ratio: float | None = None,
    max_log_loss: float | None = None,
    min_auc: float | None = None,
    max_psi: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    fail_on_change: bool = False,
    kind: str | None = None,
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    censored: object = None,
    times: ArrayLike | None = None,
    features: Any = None,
    bins: int = 10,
    binning: str = "uniform",
    prevalence: float | None = None,
    seed: int = 42,
) -> CheckResult:
    """The gate, as `tui-calib check`. With no limit, it fails where the probabilities are wrong and that matters.

    `scores` are raw. A `calibrator` is applied to them, and gives `kind` and `classes`. Labels may be missing.
    One with rules needs `features`, as its `predict` does.
    """
    arguments = dict(locals())
    limits = Limits.of(arguments)
    if not isinstance(calibrator, Calibrator | None):
        raise CalibrationError("calibrator must be a Calibrator, as from tui_calib.load(path).")
    batch = batch_of(_arrays(arguments), kind, classes, calibrator, horizon, censored)
    return CheckResult(gate.check(batch, _settings(arguments), limits))


def diff(
    old: Calibrator,
    new: Calibrator,
    scores: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    follow_up: ArrayLike | None = None,
    horizon: float | None = None,
    censored: object = None,
    features: Any = None,
    prevalence: float | None = None,
    seed: int = 42,
) -> dict[str, Any]:
    """What would change on these raw scores if `new` replaced `old`, with the keys of `tui-calib diff --json`."""
    arguments = dict(locals())
    if not (isinstance(old, Calibrator) and isinstance(new, Calibrator)):
        raise CalibrationError("old and new must each be a Calibrator, as from tui_calib.load(path).")
    theirs, ours = (batch_of(_arrays(arguments), new.kind, classes, each, horizon, censored) for each in (old, new))
    return worded(strict(diff_document(compared(theirs, ours, _settings(arguments)))), as_argument)


def _settings(arguments: Mapping[str, Any], **own: Any) -> Settings:
    """A function's arguments have the options' names, so they make a plan as a command's flags do."""
    given = {name: value for name, value in arguments.items() if name in declarations(Settings)}
    given["grades"] = as_grades(given.get("grades")) or None
    return Settings(**given | own)


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _arrays(arguments: Mapping[str, Any]) -> Arrays:
    others = ("labels", "weights", "counts", "groups", "by", "times", "follow_up", "segments", "features")
    return {"scores": arguments["scores"]} | {
        name: arguments[name] for name in others if arguments.get(name) is not None
    }


def _dataset(arguments: Mapping[str, Any], test: Arrays | None = None) -> Dataset:
    """`fit` has no report to hold a warning, so one about the pairing of rows is also issued as Python's."""
    if "labels" not in (given := _arrays(arguments)):
        raise CalibrationError("labels must have one value for each row; got None.")
    dataset = from_arrays(
        given, test=test, **{name: arguments[name] for name in ("kind", "classes", "use_names", "horizon", "censored")}
    )
    if mismatch := " ".join(filter(None, (check_pairing(each or {}, strict=False) for each in (given, test)))):
        warnings.warn(mismatch, stacklevel=3)
        return replace(dataset, notices=(Notice("pairing", mismatch), *dataset.notices))
    return dataset


def _test_arrays(test: tuple[ArrayLike, ArrayLike] | Arrays) -> Arrays:
    if isinstance(test, Mapping):
        return test
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise CalibrationError("test must be a pair (scores, labels), or a dictionary of such arrays.")
    return {"scores": test[0], "labels": test[1]}


def load(path: str | os.PathLike[str]) -> Calibrator:
    """Read and validate a calibrator that was saved as `.json`."""
    return saved.load(Path(path))


def save(
    calibrator: Calibrator,
    path: str | os.PathLike[str],
    *,
    dialect: str = "standard",
    table: str = "scores",
    force: bool = False,
) -> None:
    """Write the format that the extension names, atomically, once it is proven to give what `predict` gives.

    It replaces an earlier export of that format. To replace any other file, give `force=True`.
    """
    from tui_calib.export.formats import write
    from tui_calib.options.exporting import Exporting

    write(calibrator, [Path(path)], Exporting(dialect, table, force))
