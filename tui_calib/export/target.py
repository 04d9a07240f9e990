"""What an export format is."""

from collections.abc import Callable
from dataclasses import dataclass

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.rule_probes import Cells
from tui_calib.numerics import Floats
from tui_calib.options.exporting import Exporting


@dataclass(frozen=True)
class Format:
    """`run` gives a file's probabilities for some rows, by engine. Where it is `exact`, they must be `apply`'s."""

    extension: str
    description: str
    render: Callable[[Calibrator, Exporting], bytes]
    run: Callable[[Calibrator, bytes, Exporting, Floats, Cells], dict[str, Floats]]
    max_classes: int | None = None
    exact: bool = True
    text: bool = True
    holds_rules: bool = False
