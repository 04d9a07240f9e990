"""What to type next, and why: the last lines of the plain report, which stay in view on a short terminal."""

from typing import Any

from tui_calib.analyses.commands import command, is_looked_at
from tui_calib.analyses.results import Findings
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.data.dataset import Dataset
from tui_calib.data.model import Model
from tui_calib.mention import option
from tui_calib.options.option import declarations, flag
from tui_calib.options.settings import Settings
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import FAULTS
from tui_calib.views.blocks import Command, Note, Section

_OUTPUT = "calibrator.json"
_NOT_FOR_FIT = ("methods", "metrics", "bands", "bins", "binning", "no_intervals")


def next_step(dataset: Dataset, findings: Findings) -> Section:
    blocks = [block for why, typed in _steps(dataset, findings) for block in (why, Command(typed))]
    more = f"{option('full')} has every method and metric. Without the word report, the app opens."
    piped = dataset.source is not None and dataset.source.path is None
    return Section("", [*blocks, Note("Pipe the rows to it again, for the -." if piped else more)])


def _steps(dataset: Dataset, findings: Findings) -> list[tuple[str, str]]:
    """What was noticed comes before a repair, since it may change which rows to fit on."""
    study, verdict = findings.study, findings.verdict
    model, finding, advice = study.model, verdict and verdict.finding, verdict and verdict.advice
    headline = verdict.sentences[0].partition(":")[0] if verdict and finding in (*FAULTS, "unscaled") else ""

    def report(of: Model | None, *more: str, **options: Any) -> str:
        kept = {name: getattr(study.settings, name) for name in ("prevalence", "folds", "seed")}
        return command(dataset, of, "report", *more, **kept, **options)

    if finding == "reversed" and not model.of_top_label and not dataset.reading.classes:
        return [("The scores run the wrong way. Next, try the other event:", report(model, positive=model.classes[0]))]
    if finding in ("reversed", "no_signal"):
        event = f"If the outcome is a condition on a column, give {option('event')}. " * (finding == "no_signal")
        return [(f"{event}Next, check the columns. Press c in the app:", command(dataset, None, ""))]
    closer = _on_what_was_noticed(dataset, study)
    if advice in ("calibrate", "refit") and study.recommended in study.tried:
        then = "To repair the whole" if closer else "Next, save the repair"
        return [*closer, (f"{headline}. {then}:" if headline else f"{then}:", _fit(dataset, findings))]
    if closer:
        return closer
    if advice in ("leave", "keep") and not study.noticed:
        return [
            ("Nothing worth repairing. To act on the scores, ask for a share or give costs:", report(model, top=0.1))
        ]
    if headline and not study.tried and not study.plan.by_design:
        return [(f"{headline}. Next, see what calibration gains:", report(None))]
    why = (
        "More rows would tell more. For the details:" if advice == "unclear" and study.evidence else "For the details:"
    )
    return [(why, report(None, flag("full")))]


def _on_what_was_noticed(dataset: Dataset, study: Study) -> list[tuple[str, str]]:
    """The first notice that has not been looked at; or the rows since a change that has."""
    for notice in study.noticed:
        if not is_looked_at(notice, dataset):
            what = "It has changed over time" if notice.kind == "drift" else "Some rows are off"
            return [(f"{what}. Next, look closer:", notice.command)]
        if notice.kind == "drift" and notice.where:
            since = {"where": dataset.given.filtered(notice.where), "time": None}
            typed = command(dataset, study.model, "report", prevalence=study.settings.prevalence, **since)
            return [("It has changed over time. Next, judge and fit on the rows since then:", typed)]
    return []


def _fit(dataset: Dataset, findings: Findings) -> str:
    """With the settings that shape the calibrator, but for a split by time that `fit` would choose again."""
    study = findings.study
    options = {name: getattr(study.settings, name) for name in declarations(Settings) if name not in _NOT_FOR_FIT}
    options |= {"split_by_time": None} if study.split.assumed else {}
    if study.recommended == SEGMENTS:
        options["segments"] = dataset.given.segments
    method = [] if study.recommended in (AUTO, SEGMENTS) else [flag("method"), findings.method]
    return command(dataset, study.model, "fit", *method, "-o", _OUTPUT, **options)
