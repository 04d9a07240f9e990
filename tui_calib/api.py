"""The Python API. docs/python.md shows it in use."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from tui_calib.analyses.bands import band_document, bands
from tui_calib.analyses.costs import decide, decision_document
from tui_calib.analyses.document import report_document, strict
from tui_calib.analyses.results import Results, analyse, fit_one
from tui_calib.analyses.sets import conformal, conformal_document
from tui_calib.analyses.subgroups import subgroup_document, subgroups
from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.errors import CalibrationError
from tui_calib.mention import worded
from tui_calib.options.faces import as_argument
from tui_calib.options.settings import Settings
from tui_calib.reading.arrays import from_arrays
from tui_calib.study.calibrator import calibrator_of
from tui_calib.text import quoted


def fit(
    scores: ArrayLike,
    labels: ArrayLike,
    method: str = "auto",
    *,
    kind: str = "probability",
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    prevalence: float | None = None,
    coverage: float | None = None,
    per_class: bool = False,
    seed: int = 42,
) -> Calibrator:
    """Fit a calibrator on all these rows, which the model must not have been trained on.

    `scores` is (n,) for a binary model or (n, K) for K classes. `classes` names the label of each column or,
    for (n,), the negative and then the positive label; labels 0 to K-1, and pairs such as no/yes, need none.
    """
    dataset = from_arrays(scores, labels, kind=kind, classes=classes, weights=weights, groups=groups)
    settings = Settings(
        1, seed, methods=(method,), no_intervals=True, prevalence=prevalence, coverage=coverage, per_class=per_class
    )
    return calibrator_of(dataset, fit_one(dataset, settings), method)


def evaluate(
    scores: ArrayLike,
    labels: ArrayLike,
    *,
    kind: str = "probability",
    classes: Sequence[object] | None = None,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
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
) -> "Report":
    """Fit on a holdout and measure on the other rows, as `tui-calib report` does. The arrays are as for `fit`.

    With `folds`, every row is measured by a fit to the other folds, and the calibrators are fitted on all rows.
    """
    dataset = from_arrays(scores, labels, kind=kind, classes=classes, weights=weights, groups=groups, by=by)
    wanted = [(names,) if isinstance(names, str) else tuple(names) for names in (methods, metrics)]
    settings = Settings(
        holdout, seed, False, wanted[0], wanted[1], bins, binning, not intervals, prevalence, coverage, per_class
    )
    return Report(analyse(dataset, replace(settings, folds=folds)))


class Report:
    """What `evaluate` found. A `method` of None is the recommended one. Dictionaries have the keys of the JSON."""

    def __init__(self, results: Results) -> None:
        self._results, self._study = results, results.models[0].study

    @property
    def recommended(self) -> str | None:
        return self._study.recommended

    @property
    def verdict(self) -> str | None:
        found = self._results.models[0].verdict
        return worded(found.text, as_argument) if found else None

    @property
    def warnings(self) -> list[str]:
        return worded(self._results.warnings, as_argument)

    def _method(self, method: str | None) -> str:
        if method is not None and method not in self._study.outcomes:
            raise CalibrationError(
                f"{quoted(method)} is not in this report, which has {', '.join(self._study.outcomes)}."
            )
        return method or self._study.featured

    def metrics(self, method: str | None = None) -> dict[str, float | None]:
        return dict(self._study.outcomes[self._method(method)].metrics)

    def calibrator(self, method: str | None = None, *, refit: bool = False) -> Calibrator:
        return calibrator_of(self._results.dataset, self._study, self._method(method), refit=refit)

    def decision(self, cost_fp: float, cost_fn: float, method: str | None = None) -> dict[str, Any]:
        replace(self._study.settings, cost_fp=cost_fp, cost_fn=cost_fn)
        decision = decide(self._study, self._method(method), cost_fp, cost_fn)
        document: dict[str, Any] = strict(decision_document(decision))
        return document

    def bands(self, edges: Sequence[float] = (), method: str | None = None) -> list[dict[str, Any]]:
        checked = replace(self._study.settings, bands=tuple(map(float, edges))).bands
        return [band_document(band) for band in bands(self._study, self._method(method), checked)]

    def subgroups(self, method: str | None = None) -> list[dict[str, Any]]:
        return [subgroup_document(each) for each in subgroups(self._study, self._method(method))]

    def conformal(self, method: str | None = None) -> dict[str, Any]:
        return conformal_document(conformal(self._study, self._method(method)))

    def to_dict(self) -> dict[str, Any]:
        return worded(report_document(self._results), as_argument)

    def to_html(self) -> str:
        from tui_calib.views.html.page import page

        return page(self._results)


def load(path: str | os.PathLike[str]) -> Calibrator:
    """Read and validate a calibrator that was saved as `.json`."""
    return saved.load(Path(path))


def save(
    calibrator: Calibrator, path: str | os.PathLike[str], *, dialect: str = "standard", table: str = "scores"
) -> None:
    """Write the format that the extension names, atomically, once it is proven to give what `predict` gives."""
    from tui_calib.export.formats import write
    from tui_calib.options.exporting import Exporting

    write(calibrator, [Path(path)], Exporting(dialect, table))
