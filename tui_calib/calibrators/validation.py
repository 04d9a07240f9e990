"""Whether a loaded calibrator is one that a fit could have made: monotone, and ending in probabilities."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tui_calib.calibrators import steps
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.features import Between, Missing, OneOf, Test
from tui_calib.options.grades import grades_fault
from tui_calib.options.reading import KINDS
from tui_calib.options.settings import GOALS

MAX_TOTAL_SHIFT = 200.0
"""Of all rules together, signs aside. Far above any fit's, and low enough that no engine's odds overflow."""


class DamagedError(Exception):
    pass


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise DamagedError(fault)


class _Values(NamedTuple):
    """What passes between two steps: how many values a row has, and whether they lie within 0 to 1."""

    width: int
    bounded: bool
    sum_to_one: bool = False


def validate(calibrator: Calibrator) -> None:
    model = calibrator.model
    classes = len(model.classes)
    require(model.kind in KINDS, "the kind of score is unknown")
    require(classes >= 2, "it names fewer than two classes")
    width = steps.chain_width(model)
    require(width == 1 or not model.scale.logarithmic, "log-probabilities are for one column")
    two_logits = width == 1 and model.kind == "logit" and len(model.columns) == 2
    require(len(model.columns) == width or two_logits, "its columns do not match its classes")
    result = _through(calibrator.chain, _Values(width, model.scale.bounded))
    require(result.bounded and (width == 1 or result.sum_to_one), "its steps do not end in probabilities")
    if calibrator.rules:
        require(width == 1, "it has rules, which are for one probability a row")
        _validate_rules(calibrator)
    if calibrator.threshold is not None:
        require(0 <= calibrator.threshold <= 1, "the threshold is not a probability")
    if calibrator.grades and (fault := grades_fault(calibrator.grades)):
        raise DamagedError(f"the grades {fault}")
    _validate_actions(calibrator)
    if calibrator.sets:
        require(0 < calibrator.sets.coverage < 1, "the coverage is not between 0 and 1")
        require(len(calibrator.sets.thresholds) == classes, "the sets need a threshold for each class")
    if reference := calibrator.reference:
        bands = len(reference.edges) + 1
        require(len(reference.rows) == len(reference.events) == bands, "the reference's lists differ in length")
        counts = all(0 <= events <= rows for events, rows in zip(reference.events, reference.rows, strict=True))
        ordered = _rises(reference.edges) and reference.lowest <= reference.highest
        require(counts and ordered and sum(reference.rows) > 0, "the reference is not a table of counts")
        fitting = all(len(each) == bands and min(each) >= 0 for each in reference.variances)
        require(fitting, "the reference's variances do not fit its counts")
        every, mix = reference.scored, reference.classes
        require(
            not every or (len(every) == bands and min(every) >= 0 < sum(every)),
            "the reference's lists differ in length",
        )
        require(not mix or (len(mix) == width and min(mix) >= 0 < sum(mix)), "the reference's classes are not its own")
        require(0 <= reference.fitted <= 1, "the reference's fitted share is not a share")


def _validate_actions(calibrator: Calibrator) -> None:
    if goal := calibrator.goal:
        known = goal.name in GOALS and 0 < goal.value < 1
        require(known and calibrator.threshold is not None, "its goal is not one that a threshold can have")
    for action in calibrator.actions:
        if (levels := calibrator.at_fit.get(action.name)) is not None:
            shares = all(0 <= each <= 1 for level in levels for each in level if each is not None)
            require(shares and len(levels) == len({*action.values}), f"'at_fit' does not match its {action.name}")


def _validate_rules(calibrator: Calibrator) -> None:
    require(sum(abs(rule.shift) for rule in calibrator.rules) <= MAX_TOTAL_SHIFT, "its rules' shifts are too large")
    numeric = calibrator.rule_columns
    for rule in calibrator.rules:
        require(1 <= len(rule.condition) <= 2, "a rule must have one test or two")
        for test in rule.condition:
            require(_is_text(test.column), "a rule's column has no valid name")
            require(_checked_as_numeric(test) == numeric[test.column], "a column is tested as both text and numbers")


def _checked_as_numeric(test: Test) -> bool:
    """Whether the test reads its column as numbers, once it is known that some cell could meet it."""
    match test:
        case OneOf(_, values):
            cells = all(_is_text(value) and value == value.strip(" ") for value in values)
            require(bool(values) and cells, "a rule's values must be text, neither empty nor with spaces around it")
            return False
        case Between(_, above, up_to):
            edges = [edge for edge in (above, up_to) if edge is not None]
            require(_rises(edges), "a rule's range is empty")
            return True
        case Missing(_, numeric):
            return numeric


def _is_text(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which no file or database can hold."""
    return bool(text) and not any("\ud800" <= character <= "\udfff" for character in text)


def _rises(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values))


def _through(chain: steps.Chain, values: _Values) -> _Values:
    for step in chain:
        values = _after(step, values)
    return values


def _after(step: steps.Step, values: _Values) -> _Values:
    width, misplaced = values.width, f"a {type(step).__name__} step does not fit the values that reach it"
    match step:
        case steps.LogOdds(low, high):
            require(values.bounded and width == 1, misplaced)
            require(min(low, high) >= 1e-300 and max(low, high) <= 0.5, "a log-odds edge is out of range")
        case steps.Log(low):
            require(values.bounded and width > 1 and 1e-300 <= low <= 0.5, misplaced)
        case steps.Beta(a, b):
            require(width == 1 and min(a, b) >= 0, "a beta step is not monotone")
        case steps.Piecewise():
            require(width == 1, misplaced)
            return _Values(1, _curve_is_bounded(step))
        case steps.Sigmoid():
            require(width == 1, misplaced)
            return _Values(1, True)
        case steps.Softmax() | steps.Normalise():
            require(width > 1 and (values.bounded or isinstance(step, steps.Softmax)), misplaced)
            return _Values(width, True, True)
        case steps.LogSoftmax() | steps.Centre():
            require(width > 1, misplaced)
        case steps.Diagonal(scale, shift):
            require(1 < width == len(scale) == len(shift), misplaced)
        case steps.Matrix(weights, shift):
            require(width > 1 and {len(weights), len(shift), *map(len, weights)} == {width}, misplaced)
        case steps.PerClass(curves):
            require(1 < width == len(curves), misplaced)
            bounded = [_curve_is_bounded(curve) for curve in curves]
            return _Values(width, all(bounded))
        case steps.Mixture():
            return _after_mixture(step, values)
        case steps.Difference() | steps.Exp():
            raise DamagedError(misplaced)
    return _Values(width, False)


def _curve_is_bounded(curve: steps.Piecewise) -> bool:
    require(0 < len(curve.x) == len(curve.y), "a curve's knots and heights differ in number")
    require(_rises(curve.x), "a curve's knots are not in rising order")
    monotone = all(a <= b for a, b in pairwise(curve.y)) and min(curve.left, curve.right) >= 0
    require(monotone, "a curve is not monotone")
    return curve.y[0] >= 0 and curve.y[-1] <= 1 and not (curve.left or curve.right)


def _after_mixture(mixture: steps.Mixture, values: _Values) -> _Values:
    weights, chains = mixture.weights, mixture.chains
    shares = 0 < len(weights) == len(chains) and min(weights) > 0 and math.isclose(sum(weights), 1)
    require(shares, "a mixture's weights are not shares that add up to 1")
    results = [_through(chain, values) for chain in chains]
    require(all(result.bounded for result in results), "a mixture blends values that are not probabilities")
    require(len(set(map(steps.descends, chains))) == 1, "a mixture is not monotone")
    return _Values(values.width, True, all(result.sum_to_one for result in results))
