"""Results as the plain values of `--json`. Keys may be added here, and never changed: docs/reference/json.md."""

import json
from dataclasses import asdict, replace

from tui_calib.analyses.analysis import Json, entries
from tui_calib.analyses.commands import command
from tui_calib.analyses.drift import drift_document
from tui_calib.analyses.gate.check import Check, Judged
from tui_calib.analyses.gate.watch import decision_document, grades_document
from tui_calib.analyses.models.comparison import comparison_document
from tui_calib.analyses.notices import assumed_lines
from tui_calib.analyses.registry import ANALYSES
from tui_calib.analyses.results import Findings, Results
from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.naming import curve
from tui_calib.data.dataset import Dataset
from tui_calib.data.selection import MISSING_LABELS
from tui_calib.data.targets import dataset_of
from tui_calib.measures.bins import Bins
from tui_calib.measures.uncertainty.calibration_test import calibration_test
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.notice import Notice
from tui_calib.options.option import flag
from tui_calib.study.outcome import Outcome
from tui_calib.study.study import Study

SCHEMA = 1


def strict(document: Json) -> Json:
    """With lists for tuples, and null for the numbers that JSON lacks."""
    plain: Json = json.loads(json.dumps(document, default=lambda value: value.tolist()), parse_constant=lambda _: None)
    return plain


def _data(dataset: Dataset) -> Json:
    return {
        "file": dataset.source and dataset.source.name,
        "rows": dataset.rows,
        "dropped": dataset.dropped,
        "left_out": dataset.reasons,
        "label": dataset.reading.label,
    } | ({"censored": dataset.censored} if dataset.reading.follow_up else {})


def report_document(results: Results) -> Json:
    rows = max((each.study.split for each in results.models), key=lambda split: split.every.rows)
    settings = results.settings
    split = {"holdout": None if settings.folds else settings.holdout, "folds": settings.folds}
    document = {
        "schema": SCHEMA,
        "data": _data(results.dataset) | {"calibration_rows": rows.calibration_rows, "test_rows": rows.test.rows},
        "settings": split | entries(settings, "seed", "bins", "binning", "prevalence"),
        "models": [_model(each, dataset_of(results.dataset, each.study.model)) for each in results.models],
        **({"targets": [*map(asdict, results.targets)]} if results.targets else {}),
        **({"comparison": comparison_document(results.comparison)} if results.comparison else {}),
        "notices": [
            entries(each, "kind", "text", "command", *["where"] * (each.kind == "segment"))
            for each in (*_of_labels(results.dataset), *results.noticed)
        ],
        "assumed": assumed_lines(results.dataset, rows),
        "warnings": results.warnings,
    }
    return strict(document)


def _of_labels(dataset: Dataset) -> list[Notice]:
    closer = command(dataset, None, "report", flag("full"))
    return [replace(each, command=closer) for each in dataset.notices if each.kind == MISSING_LABELS]


def _model(findings: Findings, dataset: Dataset) -> Json:
    study, verdict = findings.study, findings.verdict
    model, rows = study.model, study.split
    document: Json = {
        "name": model.name,
        "label": dataset.reading.label,
        "left_out": dataset.reasons,
        **entries(model, "kind", "columns", "classes"),
        "positive": model.event,
        "base_rate": rows.every.base_rate,
        "top_label": model.of_top_label,
        "rows": rows.every.rows,
        "calibration_rows": rows.calibration_rows,
        "test_rows": rows.test.rows,
        "recommended": study.recommended,
        "verdict": verdict and entries(verdict, "finding", "advice", "text", "tied"),
        "raw_on_all_rows": study.overall and _overall(study.overall),
        "baseline": {"name": study.baseline.name, "metrics": dict(study.baseline.metrics)},
        "methods": {name: _method(study, name) for name in study.outcomes},
        "methods_off": dict(study.off),
    }
    for name, found in findings.analyses.items():
        document |= ANALYSES[name].document(found, findings.method)
    return document


def _overall(study: Study) -> Json:
    intervals = {name: study.evidence and study.evidence.interval(study.raw.name, name) for name in study.metrics}
    return {"metrics": dict(study.raw.metrics), "intervals": intervals}


def _method(study: Study, name: str) -> Json:
    outcome, evidence, baseline = study.outcomes[name], study.evidence, study.baseline.name
    scored = outcome.scored if outcome.probabilities else None
    document: Json = {
        "parameters": dict(outcome.fit.parameters),
        "metrics": dict(outcome.metrics),
        "intervals": {},
        "changes": {},
        "noise_floor": _noise(evidence and evidence.noise(name), outcome),
        "cross_validated_log_loss": study.selection.losses.get(name)
        if study.selection and outcome.probabilities
        else None,
        "output_range": outcome.output_range,
        "floored_rows": scored and scored.floored_rows,
        "certain_rows": scored and scored.forecast.certain_rows,
        "bins": scored and _bins(scored.bins),
    }
    if name == AUTO:
        named = curve(outcome.fit.chain)
        document["curve"] = named and {"name": named[0], "parameters": named[1]}
    if evidence:
        document["intervals"] = {metric: evidence.interval(name, metric) for metric in outcome.metrics}
        changes = {metric: evidence.change(name, baseline, metric) for metric in outcome.metrics if name != baseline}
        document["changes"] = {m: {"value": c.value, "interval": [c.low, c.high]} for m, c in changes.items() if c}
    for analysis in ANALYSES.values():
        document |= analysis.method_document(study, name)
    return document


def _noise(noise: NoiseFloor | None, outcome: Outcome | None) -> Json | None:
    if not (noise and outcome and outcome.forecast):
        return None
    joint = calibration_test(outcome.forecast).p_value
    return {"ece": noise.floor, "ece_95": noise.ceiling, "p_value": noise.p_ece, "joint_p_value": joint}


def _bins(bins: Bins) -> list[Json]:
    return [
        {"above": low, "up_to": high, "rows": round(rows), "predicted": predicted, "observed": observed}
        for low, high, rows, predicted, observed in zip(
            bins.lower, bins.upper, bins.rows, bins.predicted, bins.observed, strict=True
        )
    ]


def _judged(found: Judged) -> Json:
    saved, finding, expected = found.part.saved, found.finding, found.expected
    return {
        "failures": found.failures,
        "calibration": finding
        and entries(finding, "p_value", "factor", "detectable") | {"fault": finding.fault or None},
        "limits": {each.name: entries(each, "limit", "value", "broken") for each in found.limits},
        "promise": found.promise and entries(found.promise, "limit", "value", "broken"),
        "operating_point": found.decided and saved and decision_document(found.decided, saved),
        "grades": grades_document(found.grades) if found.grades else None,
        "expected": expected and {"rows": expected.rows, **expected.values, "intervals": dict(expected.intervals)},
    }


def check_document(check: Check) -> Json:
    whole, dataset = check.whole.part, check.batch.dataset
    document = {
        "schema": SCHEMA,
        **entries(check, "passed", "insufficient"),
        "data": _data(dataset) | {"scored_rows": whole.rows.rows},
        "method": whole.outcome and whole.outcome.name,
        "metrics": dict(whole.outcome.metrics) if whole.outcome else {},
        "noise_floor": None if whole.settings.no_intervals else _noise(whole.noise, whole.outcome),
        **_judged(check.whole),
        "failures": check.failures,
        "periods": [{"name": each.part.name, "status": check.status(each), **_judged(each)} for each in check.periods],
        "reference": check.shift and entries(check.shift, "psi", "p_values", "changes"),
        "drift": check.drift and drift_document(check.drift),
        "assumed": dataset.assumed,
        "warnings": check.warnings,
    }
    return strict(document)
