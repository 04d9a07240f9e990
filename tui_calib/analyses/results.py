"""Everything that one run finds: a study for each model, and the analyses that the options ask for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

from tui_calib.analyses.models.comparison import Comparison, compare
from tui_calib.analyses.models.targets import Target, summarise
from tui_calib.analyses.notices import all_notices
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.survey.survey import MOST_NOTICES, SURVEYING, surveying, with_notices
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.data.targets import Targets
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.notice import Notice
from tui_calib.options.settings import Settings
from tui_calib.study.split import Split, naming, splits
from tui_calib.study.stages import Progress, run
from tui_calib.study.study import Study
from tui_calib.study.verdict.advice import Verdict, verdict


@dataclass(frozen=True, eq=False)
class Findings:
    """One model's study, and the analyses of `method`."""

    study: Study
    method: str
    verdict: Verdict | None
    requested: Mapping[str, Any]
    """By name, what each analysis that an option asked for found."""

    @classmethod
    def of(cls, study: Study, method: str | None = None) -> "Findings":
        """An analysis that the user asked for is run at once, so that it can refuse before anything is written."""
        method = method or study.featured
        wanted = (each for each in ANALYSES.values() if each.is_wanted(study, method) and each.is_requested(study))
        return cls(study, method, verdict(study), {each.name: each.run(study, method) for each in wanted})

    @cached_property
    def analyses(self) -> Mapping[str, Any]:
        """With those that a full report holds unasked."""
        return {
            name: self.requested[name] if name in self.requested else each.run(self.study, self.method)
            for name, each in ANALYSES.items()
            if each.is_wanted(self.study, self.method)
        }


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
        return None if isinstance(self.dataset, Targets) else compare(self.studies)

    @cached_property
    def targets(self) -> list[Target]:
        """Worst first, where each score has a label of its own."""
        return summarise(self.dataset, self.studies) if isinstance(self.dataset, Targets) else []

    @property
    def noticed(self) -> list[Notice]:
        """Each model's most important first."""
        ranked = zip_longest(*(study.noticed for study in self.studies))
        return [notice for rank in ranked for notice in rank if notice][:MOST_NOTICES]

    @property
    def warnings(self) -> list[str]:
        notices = all_notices(self.dataset, self.studies, {each.study: each.method for each in self.models})
        return [notice.text for notice in notices]


def check_options(dataset: Dataset, settings: Settings) -> None:
    """Refuse, before any fit, the options that do not apply to these models."""
    for analysis in ANALYSES.values():
        if analysis.is_set(settings):
            for rows in dataset.models:
                analysis.check(rows.model)


def analyse(
    dataset: Dataset,
    settings: Settings,
    saved: Calibrator | None = None,
    progress: Progress = lambda _: None,
    *,
    brief: bool = False,
) -> Results:
    check_options(dataset, settings)
    progress("Splitting the rows")
    models = []
    for study in _studies(dataset, splits(dataset, settings), saved, progress, brief=brief):
        with naming(dataset, study.model):
            models.append(Findings.of(study))
    return Results(dataset, models)


def _studies(
    dataset: Dataset, each_split: list[Split], saved: Calibrator | None, progress: Progress, *, brief: bool = False
) -> list[Study]:
    studies = []
    with surveying(dataset, each_split[0].plan.settings):
        for rows in each_split:
            with naming(dataset, rows.every.model):
                studies.append(run(rows, saved, progress, brief=brief))
        progress(SURVEYING)
    return [with_notices(dataset, study) for study in studies]


def fit_one(dataset: Dataset, settings: Settings, progress: Progress = lambda _: None) -> Study:
    """The study behind one calibrator, of the one method in `settings`."""
    if len(dataset.models) > 1:
        raise CalibrationError(f"A calibrator belongs to one model. Give one {dataset.reading.one_model}.")
    return fit_each(dataset, settings, progress)[0]


def fit_each(dataset: Dataset, settings: Settings, progress: Progress = lambda _: None) -> list[Study]:
    """For each model, the study behind its calibrator."""
    if settings.methods == ("all",):
        raise CalibrationError("A calibrator has one method. Name one, or auto.")
    each_split = splits(dataset, settings)
    for rows in each_split:
        with naming(dataset, rows.every.model):
            if not rows.calibration_rows:
                raise CalibrationError(
                    "There are no calibration rows to fit on. "
                    f"Raise {option('holdout')}, or mark some in {option('split')}."
                )
    return _studies(dataset, each_split, None, progress)
