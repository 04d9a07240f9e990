"""How a file was read and split, and what each method is, in words."""

from pathlib import Path

from tui_calib.analyses.notices import assumed_lines, fit_notices
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.methods.registry import suits
from tui_calib.calibrators.naming import describe
from tui_calib.data.dataset import Dataset
from tui_calib.data.listing import without_folders
from tui_calib.data.predictions import Predictions
from tui_calib.data.targets import dataset_of
from tui_calib.mention import option
from tui_calib.options.plan import Plan
from tui_calib.options.settings import Settings
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study
from tui_calib.study.verdict.advice import verdict
from tui_calib.text import percent, plural, printable, probability, shorten

_KINDS = {"logprob": "log-probability", "score": "any scale"}
_LEFT_OUT = {"missing": "missing", "invalid": "invalid", "weightless": "of weight 0", "unmatched": "unmatched"}


def repeating_words(dataset: Dataset, settings: Settings, calibrator: Path | None) -> list[str]:
    """The file and the flags that give the same results again."""
    saved = ["--calibrator", str(calibrator)] if calibrator else []
    files = dataset.source.arguments if dataset.source else ("",)
    return [*files, *Plan(dataset.reading, settings).flags, *saved]


def reading_line(dataset: Dataset, rows: Predictions, limit: int = 40) -> str:
    """The columns, the kind, the positive class and its rate. Names are cut at `limit`."""
    model, reading = rows.model, dataset_of(dataset, rows.model).reading
    score = f"{shorten(model.name, limit)} ({_KINDS.get(model.kind, model.kind)})"
    if not dataset.labelled:
        return f"{score}, no labels"
    label = shorten(reading.label or "label", limit)
    if rows.base_rate is None:
        return f"{score} vs {label}, {len(model.classes):,} classes"
    event = shorten(reading.predicted or model.classes[1], limit)
    of_what = (
        "right" if model.top_label else "risk" if reading.horizon else "weighted" if rows.design.weighted else "of rows"
    )
    rate = f"{percent(rows.base_rate)} {of_what}"
    outcome = shorten(reading.event, limit) if reading.event else f"{label} = {event}"
    return f"{score} vs {outcome}{f' by time {reading.horizon:g}' if reading.horizon else ''} ({rate})"


def left_out_line(dataset: Dataset) -> str:
    left_out = dataset.reasons
    reasons = [(left_out[key], word) for key, word in _LEFT_OUT.items() if left_out.get(key)]
    why = reasons[0][1] if len(reasons) == 1 else ", ".join(f"{rows:,} {word}" for rows, word in reasons)
    pieces = [f"{dataset.dropped:,} dropped" + (f" ({why})" if why else "")]
    pieces += [f"{left_out[key]:,} {key}" for key in ("immature", "filtered", "train") if left_out.get(key)]
    if spare := dataset.unmatched.labels:
        pieces.append(f"{plural(spare, 'label')} unmatched")
    return ", ".join(pieces)


def split_line(dataset: Dataset, study: Study) -> str:
    dataset = dataset_of(dataset, study.model)
    rows, settings, reading = study.split, study.settings, dataset.reading
    how = f"seed {settings.seed}" + (f", by {shorten(reading.group, 12)}" if reading.group else "")
    if reading.test and dataset.source:
        how = f"tested on {shorten(without_folders(reading.test), 24)}"
    elif dataset.calibration is not None:
        how = "the file's split" if dataset.source else "given test rows"
    elif settings.split_by_time:
        how = "by time"
    reserved = f" + {rows.reserved.rows:,} for sets" if rows.reserved else ""
    sides = f"{rows.fitting.rows:,} calibration{reserved} + {rows.test.rows:,} test rows"
    if settings.folds:
        sides = f"{rows.every.rows:,} rows tested in {settings.folds} folds, export fitted on all"
    elif not (rows.calibration_rows and rows.test.rows):
        sides, how = (
            plural(rows.every.rows, "row"),
            "all measured, none fitted" if rows.test.rows else "all fitted, none tested",
        )
    gaps = f", {dataset.rows - rows.every.rows:,} with no score" if rows.every.rows < dataset.rows else ""
    rate = f" to {percent(settings.prevalence)}" if settings.prevalence else ""
    weights = f", weighted{rate}" if rate or reading.weight else ""
    return f"{sides} ({how}){weights}, {left_out_line(dataset)}{gaps}"


def fit_lines(dataset: Dataset, study: Study, calibrator: Calibrator, *, told: bool) -> list[str]:
    """What `fit` read, what it fitted, and whether that helps. Unless it was `told` whether to refit, how to."""
    own, found = dataset_of(dataset, study.model), verdict(study)
    method, rows = calibrator.method, calibrator.origin["fitted_rows"]
    lines = [reading_line(own, study.split.every), split_line(own, study), *assumed_lines(dataset, study.split)]
    lines += [*(found.sentences if found else ()), *(f"! {each.text}" for each in study.noticed)]
    details = describe(method, calibrator.parameters, calibrator.chain)
    lines.append(f"Fitted {method} on {plural(rows, 'row')}" + (f" ({details})." if details else "."))
    refitted = rows > study.split.fitting.rows
    if not told and study.split.has_holdout:
        lines.append(_on_refitting(refitted=refitted))
    if refitted and study.plan.by_design and found:
        lines.append("The gain above is not this fit's, but that of one without the test rows.")
    for where in (each.where for each in study.noticed if each.kind == "drift" and each.where):
        lines.append(f"To fit on the rows since the change, give {option('where', own.given.filtered(where))}.")
    exported = study.raw.classes and study.evaluator.outcome(method, calibrator.as_fit, study.settings, ())
    if exported and (changed := study.changed_by(exported)):
        lines.append(f"The top class changes in {percent(changed / study.split.test.rows)} of the test rows.")
    return lines + [f"Warning: {notice.text}" for notice in fit_notices(own, study, method)]


def _on_refitting(*, refitted: bool) -> str:
    if refitted:
        return f"Those include the test rows. To leave them out, add {option('refit', False)}."
    return f"Your test rows are left out. To fit on them too, add {option('refit')}."


def parameters(study: Study, name: str) -> str:
    fit = study.outcomes[name].fit
    return describe(study.saved.method if name == SAVED and study.saved else name, fit.parameters, fit.chain)


def output_range(study: Study, name: str) -> str:
    span = study.outcomes[name].output_range
    return "" if span is None else f"{probability(span[0])} to {probability(span[1])}"


def purpose(study: Study, name: str) -> str:
    """When the method suits or, for auto, why it chose as it did."""
    if name == SAVED and study.saved:
        file = shorten(study.saved.origin.get("file") or "other data", 255)
        return f"{printable(study.saved.method)}, fitted on {file}."
    if not study.outcomes[name].probabilities:
        return "Not probabilities: only their ranking is measured."
    if name == AUTO and study.selection:
        return "Follows the mix of methods that predicted unseen calibration rows best."
    return suits(name)
