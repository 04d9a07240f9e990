"""Everything that one run finds: a study for each model, and the analyses that the options ask for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tui_calib.analyses.comparison import Comparison, compare
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.warnings import all_warnings
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.options.settings import Settings
from tui_calib.study.partition import partitions
from tui_calib.study.study import Progress, Study, run
from tui_calib.study.verdict.advice import Verdict, verdict


@dataclass(frozen=True, eq=False)
class Findings:
    """One model's study, and the analyses of `method`."""

    study: Study
    method: str
    verdict: Verdict | None
    analyses: Mapping[str, Any]
    """By name, what each analysis that was asked for found."""

    @classmethod
    def of(cls, study: Study, method: str | None = None) -> "Findings":
        method = method or study.featured
        found = {name: each.run(study, method) for name, each in ANALYSES.items() if each.is_wanted(study, method)}
        return cls(study, method, verdict(study), found)


@dataclass(frozen=True, eq=False)
class Results:
    dataset: Dataset
    models: list[Findings]

    @property
    def settings(self) -> Settings:
        return self.models[0].study.settings

    @property
    def studies(self) -> list[Study]:
        return [each.study for each in self.models]

    @cached_property
    def comparison(self) -> Comparison | None:
        return compare(self.studies)

    @property
    def warnings(self) -> list[str]:
        return all_warnings(self.dataset, self.studies, {each.study: each.method for each in self.models})


def check_options(dataset: Dataset, settings: Settings) -> None:
    """Refuse, before any fit, the options that do not apply to this model."""
    for analysis in ANALYSES.values():
        if analysis.is_set(settings):
            analysis.check(dataset.models[0].model)


def analyse(
    dataset: Dataset, settings: Settings, saved: Calibrator | None = None, progress: Progress = lambda _: None
) -> Results:
    check_options(dataset, settings)
    progress("Splitting the rows")
    return Results(
        dataset, [Findings.of(run(rows, settings, saved, progress)) for rows in partitions(dataset, settings)]
    )


def fit_one(dataset: Dataset, settings: Settings, progress: Progress = lambda _: None) -> Study:
    """The study behind one calibrator, of the one method in `settings`."""
    if len(dataset.models) > 1:
        raise CalibrationError(f"A calibrator belongs to one model. Give one {option('score')}.")
    if settings.methods == ("all",):
        raise CalibrationError("A calibrator has one method. Name one, or auto.")
    (rows,) = partitions(dataset, settings)
    if not rows.calibration_rows:
        raise CalibrationError(
            f"There are no calibration rows to fit on. Raise {option('holdout')}, or mark some in {option('split')}."
        )
    return run(rows, settings, None, progress)
