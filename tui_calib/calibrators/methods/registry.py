"""Every method, in the order in which they are shown. A new method needs one line here."""

from collections.abc import Sequence

from tui_calib.calibrators.methods.auto import AUTO, AUTO_SUITS
from tui_calib.calibrators.methods.beta import BETA
from tui_calib.calibrators.methods.isotonic import ISOTONIC, ISOTONIC_SMOOTH
from tui_calib.calibrators.methods.platt import PLATT, PLATT_PROB, SHIFT
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.segments import SEGMENTS, SEGMENTS_SUITS, unavailable
from tui_calib.calibrators.methods.spline import SPLINE
from tui_calib.calibrators.methods.structured import MATRIX, VECTOR
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.text import quoted

METHODS = {
    method.name: method
    for method in (RAW, TEMPERATURE, PLATT, VECTOR, MATRIX, ISOTONIC, BETA, SPLINE, ISOTONIC_SMOOTH, SHIFT, PLATT_PROB)
}


def suits(name: str) -> str:
    return {AUTO: AUTO_SUITS, SEGMENTS: SEGMENTS_SUITS}.get(name) or METHODS[name].suits


def method_names(rows: Predictions, wanted: Sequence[str]) -> list[str]:
    """The methods to fit besides raw: those of `wanted`, or all that exist for these rows."""
    model = rows.model
    available = [name for name, method in METHODS.items() if method is not RAW and method.exists_for(model)]
    available.append(AUTO)
    if not (lacking := unavailable(rows)):
        available.append(SEGMENTS)
    elif SEGMENTS in wanted:
        raise CalibrationError(f"The method {quoted(SEGMENTS)} {lacking}.")
    for name in wanted:
        if name not in (*available, RAW.name, "all"):
            subject = "scores of the kind `score`" if model.kind == "score" else f"a {model.task.name} model"
            fault = f"does not apply to {subject}" if name in METHODS else "is not a method"
            raise CalibrationError(f"{quoted(name)} {fault}. Choose from: {', '.join(available)}.")
    return available if not wanted or "all" in wanted else [name for name in available if name in wanted]
