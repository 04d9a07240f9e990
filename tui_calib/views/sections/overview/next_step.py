"""What to type next, and why: the last lines of the plain report, which stay in view on a short terminal."""

from typing import Any

from tui_calib.analyses.commands import command
from tui_calib.analyses.results import Findings
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.dataset import Dataset
from tui_calib.mention import option
from tui_calib.options.option import declarations, flag
from tui_calib.options.settings import Settings
from tui_calib.study.verdict.diagnosis import FAULTS
from tui_calib.views.blocks import Command, Note, Section

_OUTPUT = "calibrator.json"
_NOT_FOR_FIT = ("methods", "metrics", "bands", "bins", "binning", "no_intervals")


def next_step(dataset: Dataset, findings: Findings) -> Section:
    why, typed = _step(dataset, findings)
    more = Note(f"{option('full')} has every method and metric. Without the word report, the app opens.")
    return Section("", [why, Command(typed), more])


def _step(dataset: Dataset, findings: Findings) -> tuple[str, str]:
    study, verdict = findings.study, findings.verdict
    model, finding, advice = study.model, verdict and verdict.finding, verdict and verdict.advice
    headline = verdict.sentences[0].partition(":")[0] if verdict and finding in (*FAULTS, "unscaled") else ""

    def report(*more: str, **options: Any) -> str:
        return command(dataset, model, "report", *more, prevalence=study.settings.prevalence, **options)

    if finding == "reversed" and not model.of_top_label and not dataset.reading.classes:
        return "The scores run the wrong way. Next, try the other event:", report(positive=model.classes[0])
    if finding in ("reversed", "no_signal"):
        return "Next, check the columns. Press c in the app:", command(dataset, model, "")
    if advice in ("calibrate", "refit") and study.recommended in study.tried:
        why = f"{headline}. Next, save the repair:" if headline else "Next, save the calibrator:"
        return why, _fit(dataset, findings)
    if study.noticed:
        return "Some rows are off. Next, look closer:", study.noticed[0].command
    if advice in ("leave", "keep"):
        return "Nothing to repair. To act on the scores, ask for a share or give two costs:", report(top=0.1)
    if headline and not study.tried and not study.plan.by_design:
        return f"{headline}. Next, see what calibration gains:", report()
    if advice == "unclear" and study.plan.way == "holdout" and study.tried and study.evidence:
        return f"{headline or 'Not settled'}. Next, get more rows, or test on every one of these:", report(folds=10)
    return "Next, for the details:", report(flag("full"))


def _fit(dataset: Dataset, findings: Findings) -> str:
    """With the settings that shape the calibrator, but for a split by time that `fit` would choose again."""
    study = findings.study
    options = {name: getattr(study.settings, name) for name in declarations(Settings) if name not in _NOT_FOR_FIT}
    options |= {"split_by_time": None} if study.split.assumed else {}
    if study.recommended == SEGMENTS:
        options["segments"] = dataset.given.segments
    method = [] if study.recommended in (AUTO, SEGMENTS) else [flag("method"), findings.method]
    return command(dataset, study.model, "fit", *method, "-o", _OUTPUT, **options)
