"""`.onnx`: a graph of double-precision operators from `score` to `probability`."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tui_calib import __version__
from tui_calib.calibrators import steps
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.errors import CalibrationError
from tui_calib.export.format import PROBABILITY, Format, Outputs, Trial
from tui_calib.export.origin import origin_lines
from tui_calib.export.proof.probes import domain
from tui_calib.numerics import LARGEST
from tui_calib.options.exporting import Exporting

_OPSET, _IR_VERSION = 17, 8
"""Old enough for the runtimes that people have deployed; no later operator is needed."""
Value = str | ArrayLike


class _Graph:
    """Every value is (n, width). An argument that is not a name becomes a constant."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.nodes: list[tuple[str, list[str], str, dict[str, Any]]] = []
        self.constants: dict[str, Any] = {}

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants[f"c{len(self.constants)}"] = np.asarray(value)
            names.append(value if isinstance(value, str) else f"c{len(self.constants) - 1}")
        self.nodes.append((operator, names, f"v{len(self.nodes)}", attributes))
        return self.nodes[-1][2]

    def clip(self, x: Value, low: Value = -LARGEST, high: Value = LARGEST) -> str:
        return self("Min", self("Max", x, low), high)

    def linear(self, x: str, scale: ArrayLike, shift: ArrayLike) -> str:
        return self.clip(self("Add", self("Mul", x, scale), shift))

    def log(self, p: str, edge: float) -> str:
        # Sum, because onnxruntime drops an Add of a constant that is 0 in single precision.
        return self("Log", self("Max", p, self("Div", self("Sum", p, edge), 2.0)))

    def softplus(self, x: str) -> str:
        return self("Add", self("Max", x, 0.0), self("Log", self("Add", self("Exp", self("Neg", self("Abs", x))), 1.0)))

    def total(self, x: str) -> str:
        return self("ReduceSum", x, [1])

    def below_top(self, x: str) -> str:
        x = self.clip(x)
        return self("Sub", x, self("ReduceMax", x, axes=[1]))

    def log_softmax(self, x: str) -> str:
        x = self.below_top(x)
        return self("Sub", x, self("Log", self.total(self("Exp", x))))

    def curves(self, x: str, curves: tuple[steps.Piecewise, ...]) -> str:
        """A binary search, unrolled, in the curves' knots laid end to end."""
        rounds = max(len(curve.x) for curve in curves).bit_length()
        first = np.cumsum([0, *(len(curve.x) for curve in curves)])
        knots, heights = (np.concatenate([getattr(curve, axis) for curve in curves]) for axis in "xy")
        widths = np.concatenate([np.append(np.diff(curve.x), 1.0) for curve in curves])
        tops = np.concatenate([(*curve.y[1:], curve.y[-1]) for curve in curves])
        inside = self.clip(x, knots[first[:-1]], knots[first[1:] - 1])
        table, at = self("Identity", knots), self("Expand", first[:-1], self("Shape", x))
        for stride in 2 ** np.arange(rounds)[::-1]:
            trial = self("Min", self("Add", at, stride), first[1:] - 1)
            at = self("Where", self("Less", inside, self("Gather", table, trial)), at, trial)
        low, top = self("Gather", heights, at), self("Gather", tops, at)
        along = self("Div", self("Sub", inside, self("Gather", table, at)), self("Gather", widths, at))
        y = self("Min", self("Add", low, self("Mul", along, self("Sub", top, low))), top)
        beyond = self("Sub", x, inside)
        slopes = ([curve.left for curve in curves], [curve.right for curve in curves])
        return self.clip(self("Add", y, self("Mul", beyond, self("Where", self("Less", beyond, 0.0), *slopes))))

    def run(self, chain: steps.Chain, x: str) -> str:
        for step in chain:
            x = self.step(step, x)
        return x

    def step(self, step: steps.Step, x: str) -> str:
        match step:
            case steps.LogOdds(low, high):
                return self("Sub", self.log(x, low), self.log(self("Sub", 1.0, x), high))
            case steps.Affine(scale, shift):
                return self.linear(x, scale, shift)
            case steps.Diagonal(scales, shifts):
                return self.linear(x, scales, shifts)
            case steps.Beta(a, b, c):
                return self.clip(
                    self("Sub", self.linear(self.softplus(x), b, c), self("Mul", self.softplus(self("Neg", x)), a))
                )
            case steps.Piecewise():
                return self.curves(x, (step,))
            case steps.PerClass(curves):
                return self.curves(x, curves)
            case steps.Sigmoid():
                return self("Div", 1.0, self("Add", self("Exp", self("Neg", self.clip(x, -709.0, 709.0))), 1.0))
            case steps.Exp():
                series = self("Add", self("Mul", x, self("Add", self("Div", x, 2.0), 1.0)), 1.0)
                return self("Where", self("Less", x, steps.EXP_SERIES), self("Exp", self("Max", x, -750.0)), series)
            case steps.Difference():
                return self("MatMul", self.clip(x), [[-1.0], [1.0]])
            case steps.Normalise():
                total = self.total(x)
                return self("Where", self("Greater", total, 0.0), self("Div", x, total), 1 / self.width)
            case steps.Log(low):
                return self.log(x, low)
            case steps.Softmax():
                return self("Exp", self.log_softmax(x))
            case steps.LogSoftmax():
                return self.log_softmax(x)
            case steps.Centre():
                x = self.below_top(x)
                return self("Sub", x, self("Div", self.total(self("Max", x, -steps.CENTRE_DEPTH)), float(self.width)))
            case steps.Matrix(weights, shifts):
                return self.clip(self("Add", self("MatMul", x, np.array(weights).T), shifts))
            case steps.Mixture(shares, chains):
                pieces = [self("Mul", self.run(chain, x), share) for share, chain in zip(shares, chains, strict=True)]
                return self("Min", self("Sum", *pieces), 1.0)


def _shape(width: int) -> list[str | int]:
    return ["n", width] if width > 1 else ["n"]


def _render(calibrator: Calibrator, _: Exporting) -> bytes:
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise CalibrationError("ONNX export is an optional extra. Install it with: pip install onnx onnxruntime")
    from onnx import TensorProto, helper, numpy_helper

    width, (low, high) = len(calibrator.model.columns), domain(calibrator)
    outputs = steps.chain_width(calibrator.model)
    op = _Graph(width)
    x = op("Reshape", "score", [-1, width])
    if calibrator.takes_absent:
        absent = op("Equal", x, -np.inf)
        some_present = op("Less", op.total(op("Cast", absent, to=TensorProto.DOUBLE)), width - 0.5)
        x = op("Where", op("And", absent, some_present), calibrator.model.scale.impossible, x)
    valid = op("And", op("GreaterOrEqual", x, low), op("LessOrEqual", x, high))
    whole = op("Greater", op.total(op("Cast", valid, to=TensorProto.DOUBLE)), width - 0.5)
    if slack := calibrator.model.scale.sum_slack(width):
        whole = op("And", whole, op("LessOrEqual", op("Abs", op("Sub", op.total(x), high)), slack * high))
    p = op("Where", whole, op.run(calibrator.steps, op("Where", valid, x, 0.0)), np.nan)
    op.nodes.append(("Identity", [p if outputs > 1 else op("Reshape", p, [-1])], "probability", {}))
    graph = helper.make_graph(
        [
            helper.make_node(operator, inputs, [output], **attributes)
            for operator, inputs, output, attributes in op.nodes
        ],
        "calibrator",
        [helper.make_tensor_value_info("score", TensorProto.DOUBLE, _shape(width))],
        [helper.make_tensor_value_info("probability", TensorProto.DOUBLE, _shape(outputs))],
        [numpy_helper.from_array(value, name) for name, value in op.constants.items()],
    )
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="tui-calib",
        producer_version=__version__,
        doc_string="\n".join(origin_lines(calibrator)),
    )
    return bytes(model.SerializeToString())


def _run(trial: Trial) -> Outputs:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(trial.content, providers=["CPUExecutionProvider"])
    return {"onnxruntime": {PROBABILITY: session.run(None, {"score": trial.scores})[0]}}


def _is_own(content: bytes) -> bool:
    """A model begins with two bytes for its IR version, and then field 2, the producer's name after its length."""
    return content[2:13] == b"\x12\x09tui-calib"


ONNX = Format(".onnx", "a graph from score to probability", _render, _run, _is_own, text=False)
