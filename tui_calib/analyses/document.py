"""Results as the plain values of `--json`. Keys may be added here, and never changed: docs/json.md."""

import math
from dataclasses import asdict
from typing import Any

from tui_calib.analyses.costs import Decision
from tui_calib.analyses.drift import Drift
from tui_calib.analyses.gate.check import Check
from tui_calib.analyses.results import Findings, Results
from tui_calib.analyses.sets import Conformal
from tui_calib.analyses.subgroups import Subgroup
from tui_calib.data.dataset import Dataset
from tui_calib.measures.bins import Bins
from tui_calib.measures.classes import OneClass
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.study.study import Study

SCHEMA = 1
Json = dict[str, Any]


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value


def _data(dataset: Dataset) -> Json:
    reading, left_out = dataset.reading, dataset.left_out
    return {
        "file": dataset.source and dataset.source.name,
        "rows": dataset.rows,
        "dropped": dataset.dropped,
        "left_out": {
            reason: left_out.get(reason, 0) for reason in ("missing", "invalid", "weightless", "filtered", "train")
        },
        "label": reading.label,
    }


def report_document(results: Results) -> Json:
    rows = max((each.study.rows for each in results.models), key=lambda partition: partition.every.rows)
    settings = results.settings
    document: Json = _strict(
        {
            "schema": SCHEMA,
            "data": _data(results.dataset) | {"calibration_rows": rows.calibration_rows, "test_rows": rows.test.rows},
            "settings": {
                name: getattr(settings, name) for name in ("holdout", "seed", "bins", "binning", "prevalence")
            },
            "models": [_model(each) for each in results.models],
            "warnings": results.warnings,
        }
    )
    return document


def _model(findings: Findings) -> Json:
    study, verdict = findings.study, findings.verdict
    model, rows = study.model, study.rows
    document: Json = {
        "name": model.name,
        "kind": model.kind,
        "columns": model.columns,
        "classes": model.classes,
        "positive": None if model.multiclass else model.classes[1],
        "base_rate": None if model.multiclass else float(rows.every.class_shares[1]),
        "top_label": model.of_top_label,
        "rows": rows.every.rows,
        "calibration_rows": rows.calibration_rows,
        "test_rows": rows.test.rows,
        "recommended": study.recommended,
        "verdict": verdict
        and {"finding": verdict.finding, "advice": verdict.advice, "text": verdict.text, "tied": verdict.tied},
        "baseline": {"name": study.baseline.name, "metrics": dict(study.baseline.metrics)},
        "methods": {name: _method(study, name) for name in study.outcomes},
        "methods_off": dict(study.off),
    }
    if findings.decision:
        document["decision"] = decision_document(findings.decision)
    if findings.bands is not None:
        document["bands"] = {"method": findings.method, "bands": [asdict(band) for band in findings.bands]}
    if findings.subgroups is not None:
        document["subgroups"] = {
            "method": findings.method,
            "groups": [subgroup_document(each) for each in findings.subgroups],
        }
    if findings.conformal:
        document["conformal"] = conformal_document(findings.conformal)
    if findings.drift:
        document["drift"] = drift_document(findings.drift)
    return document


def _method(study: Study, name: str) -> Json:
    outcome, evidence, baseline = study.outcomes[name], study.evidence, study.baseline.name
    scored = outcome.scored if outcome.probabilities else None
    document: Json = {
        "parameters": dict(outcome.fit.parameters),
        "metrics": dict(outcome.metrics),
        "intervals": {},
        "changes": {},
        "noise_floor": _noise(evidence and evidence.noise.get(name)),
        "cross_validated_log_loss": study.selection and study.selection.losses.get(name)
        if outcome.probabilities
        else None,
        "output_range": outcome.output_range,
        "floored_rows": scored and scored.floored_rows,
        "certain_rows": scored and scored.forecast.certain_rows,
        "bins": scored and _bins(scored.bins),
    }
    if evidence:
        document["intervals"] = {metric: evidence.interval(name, metric) for metric in outcome.metrics}
        changes = {metric: evidence.change(name, baseline, metric) for metric in outcome.metrics if name != baseline}
        document["changes"] = {m: {"value": c.value, "interval": [c.low, c.high]} for m, c in changes.items() if c}
    if scored and scored.classes:
        document["changed_rows"] = study.changed_rows(name)
        document["classes"] = [_class(each) for each in scored.classes.classes]
    return document


def _noise(noise: NoiseFloor | None) -> Json | None:
    return noise and {
        "ece": noise.floor,
        "ece_95": noise.ceiling,
        "p_value": noise.p_ece,
        "joint_p_value": noise.p_value,
    }


def _bins(bins: Bins) -> list[Json]:
    return [
        {"above": low, "up_to": high, "rows": round(rows), "predicted": predicted, "observed": observed}
        for low, high, rows, predicted, observed in zip(
            bins.lower, bins.upper, bins.rows, bins.predicted, bins.observed, strict=True
        )
    ]


def _class(each: OneClass) -> Json:
    names = ("name", "rows", "true_share", "predicted_share", "ece", "auc")
    return {name: getattr(each, name) for name in names} | {"noise_floor": each.floor}


def decision_document(decision: Decision) -> Json:
    bounds = decision.saving_interval
    document: Json = _strict(
        {
            name: getattr(decision, name)
            for name in ("method", "cost_fp", "cost_fn", "threshold", "raw_score", "acts_below", "baseline")
        }
        | {"policies": {name: asdict(policy) for name, policy in decision.policies.items()}}
        | {"saving": decision.saving, "saving_interval": bounds and [bounds.low, bounds.high]}
    )
    return document


def subgroup_document(each: Subgroup) -> Json:
    names = ("name", "rows", "base_rate", "predicted", "slope", "intercept", "status", "p_value")
    return {name: getattr(each, name) for name in names} | {"ece": each.bins.ece, "noise_floor": each.noise.floor}


def conformal_document(sets: Conformal) -> Json:
    sizes = sets.sizes
    return {
        "method": sets.method,
        "level": sets.rule.coverage,
        "per_class": sets.rule.per_class,
        "rows": sets.rule.rows,
        "enough_rows": not sets.note,
        "coverage": sets.coverage,
        "class_coverage": sets.class_coverage,
        "mean_size": sets.mean_size,
        "empty": None if sizes is None else float(sizes[0]),
        "ambiguous": None if sizes is None else float(sizes[2:].sum()),
    }


def drift_document(drift: Drift) -> Json:
    periods = [
        {name: getattr(period, name) for name in ("name", "rows", "labelled_rows", "base_rate", "mean_score")}
        | {"changes": list(period.changes)}
        | {"calibration": period.calibration and subgroup_document(period.calibration)}
        for period in drift.periods
    ]
    against = "reference" if drift.against_reference else "other periods"
    return {"column": drift.column, "method": drift.method, "against": against, "periods": periods}


def check_document(check: Check) -> Json:
    shift = check.shift
    document: Json = _strict(
        {
            "schema": SCHEMA,
            "passed": check.passed,
            "insufficient": check.insufficient,
            "data": _data(check.dataset) | {"scored_rows": check.scored_rows},
            "method": check.outcome and check.outcome.name,
            "metrics": dict(check.outcome.metrics) if check.outcome else {},
            "noise_floor": _noise(check.noise),
            "limits": {
                each.name: {"limit": each.limit, "value": each.value, "broken": each.broken} for each in check.limits
            },
            "reference": shift and {"psi": shift.psi, "p_values": dict(shift.p_values), "changes": shift.changes},
            "drift": check.drift and drift_document(check.drift),
            "warnings": check.warnings,
        }
    )
    return document
