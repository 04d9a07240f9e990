"""Everything that one run finds: a study for each model, and the analyses that the options ask for."""

from dataclasses import dataclass

from tui_calib.analyses.bands import Band, bands, check_bands
from tui_calib.analyses.costs import Decision, check_costs, decide
from tui_calib.analyses.drift import Drift, drift
from tui_calib.analyses.sets import Conformal, conformal
from tui_calib.analyses.subgroups import Subgroup, subgroups
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.dataset import Dataset
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats
from tui_calib.options.settings import Settings
from tui_calib.study.calibrator import range_warning
from tui_calib.study.partition import partitions
from tui_calib.study.study import Progress, Study, run
from tui_calib.study.verdict.advice import Verdict, verdict
from tui_calib.study.verdict.warnings import all_method_cautions, cautions
from tui_calib.text import percent, quoted


@dataclass(frozen=True, eq=False)
class Findings:
    """One model's study, and the analyses of `method`."""

    study: Study
    method: str
    verdict: Verdict | None
    decision: Decision | None
    bands: list[Band] | None
    subgroups: list[Subgroup] | None
    conformal: Conformal | None
    drift: Drift | None

    @classmethod
    def of(cls, study: Study, method: str | None = None) -> "Findings":
        method, settings, rows = method or study.featured, study.settings, study.rows.every
        outcome = study.outcomes[method]
        banded = settings.bands or (
            outcome.scored and outcome.probabilities and not (rows.model.multiclass or settings.no_intervals)
        )
        return cls(
            study,
            method,
            verdict(study),
            decide(study, method, settings.cost_fp, settings.cost_fn)
            if settings.cost_fp and settings.cost_fn
            else None,
            bands(study, method, settings.bands) if banded else None,
            subgroups(study, method) if rows.subgroups else None,
            conformal(study, method) if settings.coverage else None,
            drift(rows, settings, study.saved) if rows.periods else None,
        )


@dataclass(frozen=True, eq=False)
class Results:
    dataset: Dataset
    models: list[Findings]

    @property
    def settings(self) -> Settings:
        return self.models[0].study.settings

    @property
    def warnings(self) -> list[str]:
        found = shared_warnings(self.dataset, [each.study for each in self.models])
        for each in self.models:
            study = each.study
            own = [*cautions(study), *all_method_cautions(study)]
            own += [each.conformal.note] if each.conformal and each.conformal.note else []
            found += [f"{quoted(study.model.name)}: {text}" for text in own] if len(self.models) > 1 else own
        return found


def shared_warnings(dataset: Dataset, studies: list[Study], scores: Floats | None = None) -> list[str]:
    """`scores` stand in for the first study's own, where rows without a label have some too."""
    found, saved = list(dataset.warnings), studies[0].saved
    if len({each.rows.every.rows for each in studies}) > 1 or studies[0].rows.every.rows < dataset.rows:
        sizes = ", ".join(f"{quoted(each.model.name)} {each.rows.every.rows:,}" for each in studies)
        found.append(f"Missing scores leave the models with different rows ({sizes}), so compare them with care.")
    if saved and dataset.source and saved.origin.get("sha256") == dataset.source.sha256:
        found.append("The saved calibrator was fitted on this very file, so its numbers here may flatter it.")
    fitted = saved.origin.get("prevalence") if saved else None
    if isinstance(fitted, float) and 0 < fitted < 1 and not studies[0].settings.prevalence:
        rate = float(studies[0].rows.every.class_shares[1])
        if not 0.75 * fitted < rate < 1.33 * fitted:
            found.append(
                f"The saved calibrator is for a prevalence of {percent(fitted)}, and these rows have {percent(rate)}. "
                f"If they are sampled by outcome, add --prevalence {fitted:g}."
            )
    if saved and (warning := range_warning(saved, studies[0].rows.every.scores if scores is None else scores)):
        found.append(warning)
    return found


def check_options(dataset: Dataset, settings: Settings) -> None:
    """Refuse, before any fit, the options that do not apply to this model."""
    model = dataset.models[0].model
    if settings.cost_fp is not None:
        check_costs(model)
    if settings.bands:
        check_bands(model)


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
        raise CalibrationError("A calibrator belongs to one model. Give one --score.")
    if settings.methods == ("all",):
        raise CalibrationError("A calibrator has one method. Name one, or auto.")
    (rows,) = partitions(dataset, settings)
    if not rows.calibration_rows:
        raise CalibrationError("There are no calibration rows to fit on. Raise --holdout, or mark some in --split.")
    return run(rows, settings, None, progress)
