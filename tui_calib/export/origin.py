"""The lines in which an exported file says where it came from."""

import json
import re

from tui_calib import __version__
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.formula import formula
from tui_calib.calibrators.naming import describe
from tui_calib.calibrators.steps import chain_width
from tui_calib.reading.nested.names import list_of
from tui_calib.reading.query.where import tested_columns
from tui_calib.study.provenance import shareable

_SIGNATURE = "A probability calibrator, exported by tui-calib"


def is_signed(content: bytes) -> bool:
    """Whether the first line is the comment with which a .py or a .sql export begins."""
    return content.startswith((f"# {_SIGNATURE}".encode(), f"-- {_SIGNATURE}".encode()))


def _inert(value: object) -> str:
    """JSON on one ASCII line, without the characters that end a statement or start a variable in any engine."""
    return re.sub(r"[;$]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value))


def _metrics(values: object) -> str:
    shown = ("ece", "auc", "log_loss", "brier", "accuracy")
    found = values if isinstance(values, dict) else {}
    return ", ".join(f"{name} {found[name]:.4f}" for name in shown if isinstance(found.get(name), float)) or "none"


def action_lines(calibrator: Calibrator) -> list[str]:
    """For a file that gives the decision and the grade."""
    lines, probability = [], calibrator.model.task.probability
    if calibrator.threshold is not None:
        lines.append(f"Decision: 1 where {calibrator.decision_rule}, else 0")
    if calibrator.two_sided:
        lines.append("Answer: there the likelier class, else abstain")
    if calibrator.grades:
        lines.append(f"Grades, each up to and including its {probability}: {_inert(dict(calibrator.grades))}")
    if lines and not calibrator.follows_score:
        lines.append("A probability that is on an edge, but for rounding, may go either way")
    return lines


def origin_lines(calibrator: Calibrator) -> list[str]:
    """Each begins with this module's own words, and holds users' text only in JSON strings.

    Code gets committed and mailed, so they hold no folder and no value of the row filter.
    """
    model, origin = calibrator.model, calibrator.origin
    output = f"the probability of {_inert(model.classes[1])}"
    if chain_width(model) > 1:
        output = f"the probabilities of {_inert(model.classes)}"
    details = describe(calibrator.method, calibrator.parameters, calibrator.chain)
    lines = [
        f"{_SIGNATURE} {__version__}.",
        "From the score s to the probability p, with rounded numbers:",
        *(f"  {line}" for line in formula(calibrator)),
        "Do not edit it: fit or convert again.",
        f"Method: {_inert(calibrator.method)} {_inert(details) if details else ''}".rstrip(),
        f"Input: {_inert(model.columns)}, of the kind {model.kind}",
        f"Output: {output}",
        f"Data: {_inert(origin.get('file'))}, label {_inert(origin.get('label'))}",
        f"SHA-256: {_inert(origin.get('sha256'))}",
        f"Fitted on: {_inert(origin.get('fitted_rows'))} rows, {_inert(origin.get('fitted_on'))}",
        f"Tested on: {_inert(origin.get('test_rows'))} rows",
        f"Test metrics: {_metrics(origin.get('test_metrics'))}",
        f"Before calibration: {_metrics(origin.get('raw_test_metrics'))}",
    ]
    if columns := calibrator.rule_columns:
        read_as = {name: "number" if numeric else "text" for name, numeric in columns.items()}
        lines.append(f"Rules: {len(calibrator.rules)}, which change the ranking. They need {_inert(read_as)}")
    if any(map(list_of, model.columns)):
        lines.append("An input such as x[0] is an item of the list x, counted from 0")
    if calibrator.takes_absent:
        lines.append(f"An absent choice: give {model.scale.impossible:g}, and its probability is 0")
    if origin.get("where") is not None:
        lines.append(f"Only the rows that met a condition on: {_inert(tested_columns(origin['where']))}")
    if origin.get("command") is not None:
        lines.append(f"Made by: {_inert(shareable(origin['command']))}")
    if origin.get("event") is not None:
        lines.append(f"The event: {_inert(origin['event'])}")
    if origin.get("horizon") is not None:
        lines.append(
            f"The risk is by the time {_inert(origin['horizon'])}, in the unit of {_inert(origin.get('follow_up'))}"
        )
    if origin.get("prevalence") is not None:
        lines.append(f"Holds for a prevalence of {_inert(origin['prevalence'])}")
    return lines
