"""What a fit is, in a few words: "Platt: a = 0.4, b = -0.06"."""

from collections.abc import Mapping

from tui_calib.calibrators.methods.auto import AUTO
from tui_calib.calibrators.steps import Affine, Beta, Chain, Log, LogOdds, Normalise, Piecewise, Sigmoid, Softmax
from tui_calib.text import plural, printable

_SYMBOLS = {"temperature": "T", "largest_shift": "largest shift"}


def curve(chain: Chain) -> tuple[str, dict[str, float]] | None:
    """The name and the parameters of a chain that is one of auto's simple curves."""
    match [step for step in chain if not isinstance(step, LogOdds | Log)]:
        case [] | [Sigmoid() | Softmax() | Normalise()]:
            return "raw", {}
        case [Affine(a, 0), Sigmoid() | Softmax()] if a > 0:
            return "temperature", {"temperature": 1 / a}
        case [Affine(a, b), Sigmoid()]:
            return "platt", {"a": a, "b": b}
        case [Affine(scale, shift), Affine(a, b), Sigmoid()]:
            return "platt", {"a": a * scale, "b": a * shift + b}
        case [Beta(a, b, c), Sigmoid()]:
            return "beta", {"a": a, "b": b, "c": c}
        case [*_, Piecewise() as line, Sigmoid()]:
            return "line", {"bends": len(line.bends)}
    return None


def _listed(parameters: Mapping[str, float]) -> str:
    def value(of: float) -> str:
        return f"{of:,.0f}" if float(of).is_integer() and abs(of) < 1e7 else f"{of:.3g}"

    return ", ".join(f"{_SYMBOLS.get(key, printable(key))} = {value(each)}" for key, each in parameters.items())


def describe(method: str, parameters: Mapping[str, float], chain: Chain) -> str:
    if method != AUTO:
        return _listed(parameters)
    match curve(chain):
        case "raw", _:
            return "raw, unchanged"
        case "line", own:
            return f"a line in log-odds with {plural(int(own['bends']), 'bend')}"
        case name, own:
            return f"{name.replace('platt', 'Platt')}: {_listed(own)}"
    if len(parameters) == 1:
        return f"{printable(next(iter(parameters)))} alone"
    return " + ".join(f"{share:.0%} {printable(piece)}" for piece, share in parameters.items())
