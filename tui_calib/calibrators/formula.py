"""A calibrator's steps in plain arithmetic, for a person to read. The numbers are rounded, and it names no column."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tui_calib.calibrators import steps
from tui_calib.calibrators.calibrator import Calibrator

_MOST_NUMBERS = 12


def _number(value: float, digits: int = 6) -> str:
    return f"{value:.{digits}g}"


def _sum(*terms: tuple[float, str]) -> str:
    """Of factors, each with what it multiplies. A large constant will cancel, so it takes more digits."""
    constant = max((abs(factor) for factor, of in terms if not of), default=0.0)
    digits = min(6 + int(math.log10(max(constant, 1))), 17)
    written = (
        f" {'-' if factor < 0 else '+'} "
        + " * ".join([_number(abs(factor), digits)] * (abs(factor) != 1 or not of) + [of] * bool(of))
        for factor, of in terms
        if factor
    )
    text = "".join(written) or " + 0"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def _list(values: Sequence[float]) -> str:
    return f"[{', '.join(map(_number, values))}]" if len(values) <= _MOST_NUMBERS else f"[{len(values):,} numbers]"


def _lines_through(curve: steps.Piecewise, x: str) -> str:
    if curve.left:
        hinges = ((change, f"max(0, {_sum((1, x), (-knot, ''))})") for knot, change in curve.bends)
        return _sum((curve.left, x), (curve.y[0] - curve.left * curve.x[0], ""), *hinges)
    points = [f"({_number(at)}, {_number(height)})" for at, height in zip(curve.x, curve.y, strict=True)]
    listed = (
        ", ".join(points) if len(points) <= _MOST_NUMBERS else f"{len(points):,} points, {points[0]} to {points[-1]}"
    )
    beyond = f"with slopes of {_number(curve.left)} and {_number(curve.right)}" if curve.left or curve.right else "flat"
    return f"{x} along straight lines through {listed}, and {beyond} beyond them"


def _expression(step: steps.Step, x: str) -> str:
    """Of several classes, x[k] is the value of class k."""
    match step:
        case steps.LogOdds():
            return f"ln({x} / (1 - {x}))"
        case steps.Affine(scale, shift):
            return _sum((scale, x), (shift, ""))
        case steps.Beta(a, b, c):
            return _sum((b, f"ln(1 + exp({x}))"), (-a, f"ln(1 + exp(-{x}))"), (c, ""))
        case steps.Piecewise():
            return _lines_through(step, x)
        case steps.Sigmoid():
            return f"1 / (1 + exp(-{x}))"
        case steps.Exp():
            return f"exp({x})"
        case steps.Difference():
            return f"{x}[1] - {x}[0]"
        case steps.Normalise():
            return f"{x} / sum({x})"
        case steps.Log():
            return f"ln({x})"
        case steps.Softmax():
            return f"exp({x}) / sum(exp({x}))"
        case steps.LogSoftmax():
            return f"{x} - ln(sum(exp({x})))"
        case steps.Centre():
            return f"{x} - mean({x}), in which none counts as more than {steps.CENTRE_DEPTH:g} below the highest"
        case steps.PerClass(curves) if all(each.x == each.y and len(each.x) == each.right == 1 for each in curves):
            return f"max({x}, {_list([-math.inf if each.left else each.x[0] for each in curves])})"
        case steps.PerClass(curves) if len(set(curves)) == 1:
            return _lines_through(curves[0], x)
        case steps.Diagonal(scale, shift):
            return f"{_list(scale)} * {x} + {_list(shift)}"
        case steps.Matrix(weights, shift):
            return f"a {len(weights)} by {len(weights)} matrix times {x}, + {_list(shift)}"
    return f"{x} along a curve of straight lines for each class"


def _wrapped(name: str, expression: str) -> list[str]:
    """A line for each bend, if there are several."""
    terms = re.split(r" (?=[-+] (?:\S+ \* )?max\(0, )", expression)
    if len(terms) <= 2:
        return [f"{name} = {expression}"]
    terms[-1] += ")"
    return [f"{name} = ({terms[0]}", *(" " * (len(name) + 4) + term for term in terms[1:])]


def _lines(chain: steps.Chain, x: str, result: str, suffix: str = "") -> Iterator[str]:
    match chain:
        case steps.LogOdds(), steps.Beta(a, b, c), *rest if rest:
            yield f"z{suffix} = {_sum((a, f'ln({x})'), (-b, f'ln(1 - {x})'), (c, ''))}"
            chain, x = tuple(rest), f"z{suffix}"
    for at, step in enumerate(chain):
        name = result if at == len(chain) - 1 else f"z{suffix}"
        if isinstance(step, steps.Mixture):
            parts = [f"{suffix}{number}" for number in range(1, len(step.chains) + 1)]
            for part, own in zip(parts, step.chains, strict=True):
                yield from _lines(own, x, f"p{part}", part)
            yield f"{name} = {_sum(*zip(step.weights, (f'p{part}' for part in parts), strict=True))}"
        elif isinstance(step, steps.Matrix) and len(step.weights) <= _MOST_NUMBERS:
            yield f"{name} = W {x} + {_list(step.shift)}, where W has the rows"
            yield from (f"    {_list(row)}" for row in step.weights)
        else:
            yield from _wrapped(name, _expression(step, x))
        x = name
    if not chain:
        yield f"{result} = {x}"


def _lifts(chain: steps.Chain) -> Iterator[str]:
    """What is done to the input of each logarithm."""
    for step in chain:
        match step:
            case steps.Mixture(_, chains):
                yield from (each for own in chains for each in _lifts(own))
            case steps.LogOdds(low, high):
                yield f"a probability under {low:.3g}, or within {high:.3g} of 1, is first moved halfway to that limit"
            case steps.Log(low):
                yield f"a probability under {low:.3g} is first moved halfway to that limit"


def formula(calibrator: Calibrator) -> list[str]:
    """Lines that lead, in turn, from the score s to the probability p. For several classes, each has one per class."""
    lines = [*_lines(calibrator.steps, "s", "p")]
    lines += ["p = p * exp(r) / (p * exp(r) + 1 - p), r being the sum of the rules' shifts"] * bool(calibrator.rules)
    return lines + [f"(For a finite ln, {lift}.)" for lift in islice(_lifts(calibrator.steps), 1)]
