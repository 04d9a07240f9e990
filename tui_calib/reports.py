"""What the Python API returns. docs/reference/python.md shows it in use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tui_calib.analyses.acting.costs import decide, decision_document
from tui_calib.analyses.acting.grades import grade_document, graded
from tui_calib.analyses.acting.point import operating_point, point_document
from tui_calib.analyses.acting.saving import acting_calibrator
from tui_calib.analyses.bands import band_document, bands
from tui_calib.analyses.document import check_document, report_document, strict
from tui_calib.analyses.drift import DRIFT, drift_document
from tui_calib.analyses.gate.check import Check
from tui_calib.analyses.notices import assumed_lines
from tui_calib.analyses.results import Results
from tui_calib.analyses.rows.whole import chosen, of_study
from tui_calib.analyses.sets import conformal, conformal_document
from tui_calib.analyses.subgroups import subgroup_document, subgroups
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.errors import CalibrationError
from tui_calib.mention import as_argument, worded
from tui_calib.options.grades import GivenGrades
from tui_calib.options.listing import PRINTED_ROWS, Showing
from tui_calib.options.settings import Settings
from tui_calib.study.curves import is_rare
from tui_calib.text import printable, quoted
from tui_calib.views.blocks import Section
from tui_calib.views.diagram import bins_of, intervals_of
from tui_calib.views.figure.file import require_matplotlib
from tui_calib.views.figure.panel import panel_of, span_of
from tui_calib.views.html.page import fragment, page, page_sections
from tui_calib.views.markdown import markdown
from tui_calib.views.sections.overview import summary
from tui_calib.views.shipped.check import check_sections, heading, reasons
from tui_calib.views.style import Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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

    def calibrator(
        self,
        method: str | None = None,
        *,
        refit: bool | None = None,
        force: bool = False,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        top: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        accuracy: float | None = None,
        grades: GivenGrades = None,
    ) -> Calibrator:
        """It is fitted on all rows, but for those given as `test`; `refit` says otherwise. `force` is as in `fit`.

        It holds the threshold and the grades that are asked for here, as in `fit`, or else in `evaluate`.
        """
        study = self._study.remeasured(self._study.settings.acting(locals()))
        return acting_calibrator(self._results.dataset, study, self._method(method), refit=refit, force=force)

    def decision(self, cost_fp: float, cost_fn: float, method: str | None = None) -> dict[str, Any]:
        self._study.model.require_event(*Settings(cost_fp=cost_fp, cost_fn=cost_fn).one_sided)
        return strict(decision_document(decide(self._study, self._method(method), cost_fp, cost_fn)))

    def operating_point(
        self,
        method: str | None = None,
        *,
        top: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        accuracy: float | None = None,
        current: float | None = None,
    ) -> dict[str, Any]:
        """For the target or the costs that `evaluate` was given. A target given here is only for this answer."""
        settings = self._study.settings.acting(locals())
        if not settings.decides:
            raise CalibrationError("An operating point needs a target, such as precision=0.9, or the two costs.")
        return strict(point_document(operating_point(self._study.remeasured(settings), self._method(method))))

    def bands(self, edges: Sequence[float] = (), method: str | None = None) -> list[dict[str, Any]]:
        checked = replace(self._study.settings, bands=tuple(map(float, edges))).bands
        return [band_document(band) for band in bands(self._study, self._method(method), checked)]

    def grades(self, grades: GivenGrades = None, method: str | None = None) -> list[dict[str, Any]]:
        """Without `grades`, those that `evaluate` was given."""
        checked = self._study.remeasured(self._study.settings.acting({"grades": grades})).settings.grades
        return [grade_document(each) for each in graded(self._study, self._method(method), checked)]

    def subgroups(self, method: str | None = None) -> list[dict[str, Any]]:
        return [subgroup_document(each) for each in subgroups(self._study, self._method(method))]

    def conformal(self, method: str | None = None) -> dict[str, Any]:
        return conformal_document(conformal(self._study, self._method(method)))

    def drift(self) -> dict[str, Any]:
        """The raw scores, period by period."""
        return strict(drift_document(DRIFT.run(self._study, self._study.raw.name)))

    def bins(self, method: str | None = None, *, log_odds: bool | None = None) -> list[dict[str, Any]]:
        """The bins of the diagram that hold any test row. `interval` is the 95% interval of `observed`, or None."""
        method = self._method(method)
        found = bins_of(self._study, method, Style(log_odds=self._log_odds(log_odds)))
        if found is None:
            raise CalibrationError(f"{quoted(method)} has no bins: they need probabilities, and test rows.")
        bounds = intervals_of(self._study, method, found)
        return [
            {
                "lower": float(found.lower[at]),
                "upper": float(found.upper[at]),
                "rows": round(found.rows[at]),
                "predicted": float(found.predicted[at]),
                "observed": float(found.observed[at]),
                "interval": bounds and [float(bound[at]) for bound in bounds],
            }
            for at in range(len(found.index))
        ]

    def rows(
        self,
        method: str | None = None,
        *,
        between: Sequence[float] | None = None,
        sort: str = "surprise",
        limit: int | None = PRINTED_ROWS,
    ) -> list[dict[str, Any]]:
        """The most surprising of all rows, under `calibrator(method)`. Each has its `position` in the given arrays.

        With `test`, its `side` says in which. A `limit` of None gives them all.
        """
        method, dataset = self._method(method), self._results.dataset
        showing = Showing.of(
            {"between": tuple(between) if isinstance(between, Iterable) else between, "sort": sort, "limit": limit}
        )
        listing, first = chosen(of_study(dataset, self._study, method, refit=self._study.plan.refits), showing, None)
        shown, boundary = listing.take(first), dataset.first_test_row
        columns: dict[str, Any] = {"position": shown.places}
        if boundary is not None:
            tested = shown.places >= boundary
            columns = {"position": shown.places - boundary * tested, "side": np.where(tested, "test", "calibration")}
        columns |= {"raw": shown.raw, **shown.added()}
        return [
            dict(zip(columns, row, strict=True))
            for row in zip(*(each.tolist() for each in columns.values()), strict=True)
        ]

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        method: str | None = None,
        log_odds: bool | None = None,
        smooth: bool = True,
        distribution: bool = True,
    ) -> "Axes":
        """Draw raw and the method on these Matplotlib axes, or on new ones, and return them."""
        require_matplotlib()
        from tui_calib.views.figure.draw import draw, new_axes

        log_odds = self._log_odds(log_odds)
        panel = panel_of(self._study, self._method(method), log_odds=log_odds)
        ax = new_axes() if ax is None else ax
        draw(ax, panel, span_of([panel], log_odds=log_odds), smooth=smooth, distribution=distribution)
        return ax

    def _log_odds(self, asked: bool | None) -> bool:
        return is_rare(self._study) if asked is None else asked

    def to_dict(self) -> dict[str, Any]:
        return worded(report_document(self._results), as_argument)

    def to_html(self) -> str:
        return page(self._results)

    def to_markdown(self) -> str:
        return markdown(page_sections(self._results, as_argument))

    def _repr_html_(self) -> str:
        return fragment(page_sections(self._results, as_argument, full=False))

    def __repr__(self) -> str:
        dataset, study = self._results.dataset, self._study
        lines = [f"Report: {summary.reading_line(dataset, study.split.every)}", summary.split_line(dataset, study)]
        lines += worded(assumed_lines(dataset, study.split), as_argument)
        lines += [*filter(None, [self.verdict]), *(f"Warning: {each}" for each in self.warnings)]
        return "\n".join(map(printable, lines))


class CheckResult:
    """What `check` found. It is true only if the batch passed, so `assert check(...)` is a gate."""

    def __init__(self, found: Check) -> None:
        self._found = found

    @property
    def passed(self) -> bool:
        return self._found.passed

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return worded(check_document(self._found), as_argument)

    def to_markdown(self) -> str:
        return markdown(self._sections())

    def _sections(self) -> list[Section]:
        return [section.worded(as_argument) for section in check_sections(self._found)]

    def _repr_html_(self) -> str:
        return fragment(self._sections())

    def __repr__(self) -> str:
        found = self._found
        lines = [heading(found), *reasons(found)]
        lines += [f"{each.name}={each.limit:g}: the batch has {each.value:.4g}." for each in found.whole.limits]
        lines += [f"Warning: {each}" for each in found.warnings]
        return "\n".join(map(printable, worded(lines, as_argument)))
