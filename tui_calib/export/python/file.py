"""`.py`: a function that needs only the standard library."""

import re
import textwrap
from typing import Any

from tui_calib.calibrators import steps
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.format import PROBABILITY, Format, Outputs, Trial
from tui_calib.export.origin import action_lines, is_signed, origin_lines
from tui_calib.export.proof.probes import domain
from tui_calib.export.python import actions as python_actions
from tui_calib.export.python import rules as python_rules
from tui_calib.options.exporting import Exporting

_HELPERS = {
    "_finite": "def _finite(x):\n    return max(-1e300, min(x, 1e300))",
    "_log": "def _log(p, edge):\n    return math.log(max(p, (p + edge) / 2))",
    "_softplus": "def _softplus(x):\n    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))",
    "_sigmoid": "def _sigmoid(x):\n    return 1 / (1 + math.exp(-x)) if x > -709 else 0.0",
    "_curve": """def _curve(x, knots, heights, left=0.0, right=0.0):
    if x <= knots[0]:
        return heights[0] + left * (x - knots[0]) if left else heights[0]
    if x >= knots[-1]:
        return heights[-1] + right * (x - knots[-1]) if right else heights[-1]
    i = bisect.bisect_right(knots, x)
    along = (x - knots[i - 1]) / (knots[i] - knots[i - 1])
    return min(heights[i - 1] + along * (heights[i] - heights[i - 1]), heights[i])""",
    "_normalise": """def _normalise(x):
    total = math.fsum(x)
    return [v / total if total > 0 else 1 / len(x) for v in x]""",
    "_centre": f"""def _centre(x):
    top = max(x)
    mean = math.fsum(max(v - top, -{steps.CENTRE_DEPTH}) for v in x) / len(x)
    return [max(v - top, -2e300) - mean for v in x]""",
    "_log_softmax": """def _log_softmax(x):
    top = max(x)
    x = [max(v - top, -2e300) for v in x]
    total = math.log(math.fsum(map(math.exp, x)))
    return [v - total for v in x]""",
}


class _Writer:
    """In the code that it writes, `x` is a float if `width` is 1, and otherwise a list of that many."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.pieces: list[str] = []
        self.tables: list[str] = []

    def table(self, stem: str, values: Any) -> str:
        name = f"_{stem}_{len(self.tables) + 1}"
        wrapped = textwrap.fill(
            repr(list(values))[1:-1], 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
        )
        self.tables.append(f"{name} = [\n{wrapped}\n]")
        return name

    def body(self, chain: steps.Chain) -> str:
        return "".join(f"    x = {self.step(step)}\n" for step in chain) + "    return x"

    def step(self, step: steps.Step) -> str:
        match step:
            case steps.LogOdds(low, high):
                return f"_log(x, {low!r}) - _log(1 - x, {high!r})"
            case steps.Affine(scale, shift):
                terms = f"{scale!r}{_plus(shift)}"
                return f"_finite(x * {terms})" if self.width == 1 else f"[_finite(v * {terms}) for v in x]"
            case steps.Beta(a, b, c):
                return f"_finite({b!r} * _softplus(x) - {a!r} * _softplus(-x){_plus(c)})"
            case steps.Piecewise(x, y, left, right):
                slopes = f", {left!r}, {right!r}" if left or right else ""
                return f"_curve(x, {self.table('KNOTS', x)}, {self.table('HEIGHTS', y)}{slopes})"
            case steps.Sigmoid():
                return "_sigmoid(x)"
            case steps.Exp():
                return f"math.exp(x) if x < {steps.EXP_SERIES} else x * (x / 2 + 1) + 1"
            case steps.Difference():
                return "_finite(x[1]) - _finite(x[0])"
            case steps.Normalise():
                return "_normalise(x)"
            case steps.Log(low):
                return f"[_log(v, {low!r}) for v in x]"
            case steps.Softmax():
                return "[math.exp(v) for v in _log_softmax(x)]"
            case steps.LogSoftmax():
                return "_log_softmax(x)"
            case steps.Centre():
                return "_centre(x)"
            case steps.Diagonal(scale, shift):
                tables = f"{self.table('SCALES', scale)}, {self.table('SHIFTS', shift)}"
                return f"[_finite(v * a + b) for v, a, b in zip(x, {tables})]"
            case steps.Matrix(weights, shift):
                rows = f"zip({self.table('WEIGHTS', weights)}, {self.table('SHIFTS', shift)})"
                return f"[_finite(sum(v * w for v, w in zip(x, row)) + b) for row, b in {rows}]"
            case steps.PerClass(curves):
                table = self.table("CURVES", [(each.x, each.y, each.left, each.right) for each in curves])
                return f"[_curve(v, *curve) for v, curve in zip(x, {table})]"
            case steps.Mixture(weights, chains):
                calls = [self.piece(chain) for chain in chains]
                if self.width > 1:
                    blended = f"min(sum(w * v for w, v in zip({weights!r}, each)), 1.0)"
                    return f"[{blended} for each in zip({', '.join(calls)})]"
                terms = "\n        + ".join(f"{weight!r} * {call}" for weight, call in zip(weights, calls, strict=True))
                return f"min(\n        {terms},\n        1.0,\n    )"

    def piece(self, chain: steps.Chain) -> str:
        body = self.body(chain)
        self.pieces.append(f"def _part_{len(self.pieces) + 1}(x):\n{body}")
        return f"_part_{len(self.pieces)}(x)"


def _plus(value: float) -> str:
    return f" {'+' if value > 0 else '-'} {abs(value)!r}" if value else ""


def _entry(calibrator: Calibrator, name: str) -> str:
    width, (low, high) = len(calibrator.model.columns), domain(calibrator)
    valid, rule = ("math.isfinite({0})", "finite") if low else (f"0 <= {{0}} <= {high:g}", f"from 0 to {high:g}")
    if calibrator.model.scale.logarithmic:
        valid, rule = "-math.inf < {0} <= 0", "0 or below"
    if width == 1:
        return f'''def {name}(score):
    """The calibrated probability of one score. None gives None, and NaN gives NaN."""
    if score is None or score != score:
        return score
    x = float(score)
    if not {valid.format("x")}:
        raise ValueError(f"The score must be {rule}; got {{x}}.")
'''
    absent, total = "", ""
    if slack := calibrator.model.scale.sum_slack(width):
        total = f"""    if abs(sum(x) / {high:g} - 1) > {slack!r}:
        raise ValueError(f"The scores must sum to {high:g}; got {{x}}.")
"""
    if calibrator.takes_absent:
        absent = f"""    if x and max(x) > -math.inf:
        # An absent choice is -inf.
        x = [{calibrator.model.scale.impossible!r} if v == -math.inf else v for v in x]
"""
    return f'''def {name}(score):
    """Takes the {width} scores of one row, in the order of the input above. A missing score gives None."""
    if any(v is None or v != v for v in score):
        return None
    x = [float(v) for v in score]
{absent}    if len(x) != {width} or not all({valid.format("v")} for v in x):
        raise ValueError(f"Give {width} scores, each {rule}; got {{x}}.")
{total}'''


def _render(calibrator: Calibrator, _: Exporting) -> bytes:
    writer = _Writer(steps.chain_width(calibrator.model))
    name = "_overall" if calibrator.rules else "calibrate"
    functions = [_entry(calibrator, name) + writer.body(calibrator.steps)]
    functions += [*(python_actions.function(calibrator, action) for action in calibrator.actions), *writer.pieces]
    called = set(re.findall(r"\b_\w+(?=\()", "\n".join(functions)))
    rules = [python_rules.entry(calibrator)] if calibrator.rules else []
    code = "\n\n\n".join(
        [*rules, *functions, *(text for name, text in _HELPERS.items() if name in called), *writer.tables]
    )
    imports = "".join(f"import {module}\n" for module in ("bisect", "math") if f"{module}." in code)
    header = "".join(f"# {line}\n" for line in [*origin_lines(calibrator), *action_lines(calibrator)])
    return f"{header}\n{imports}\n\n{code}\n".encode()


def _run(trial: Trial) -> Outputs:
    module: dict[str, Any] = {}
    exec(compile(trial.content, "export", "exec"), module)
    rows = [dict(zip(trial.cells, row, strict=True)) for row in zip(*trial.cells.values(), strict=True)]
    arguments = [trial.scores.tolist(), rows] if rows else [trial.scores.tolist()]
    functions = {PROBABILITY: "calibrate", **python_actions.FUNCTIONS}
    return {"Python": {name: [*map(module[each], *arguments)] for name, each in functions.items() if each in module}}


PYTHON = Format(".py", "calibrate(score), standard library only", _render, _run, is_signed, holds_rules=True)
