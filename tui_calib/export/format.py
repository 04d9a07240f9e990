"""What an export format is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.proof.rule_probes import Cells
from tui_calib.numerics import Floats
from tui_calib.options.exporting import Exporting

Columns = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Format:
    """`run` gives a file's probabilities for some rows, by engine. Where it is `exact`, they must be `apply`'s.

    `is_own` says whether a file's bytes are an export of this format, by this release or an earlier one.
    `run_actions` gives its decisions and grades in the same way, if it can hold them.
    """

    extension: str
    description: str
    render: Callable[[Calibrator, Exporting], bytes]
    run: Callable[[Calibrator, bytes, Exporting, Floats, Cells], dict[str, Floats]]
    is_own: Callable[[bytes], bool]
    max_classes: int | None = None
    exact: bool = True
    text: bool = True
    holds_rules: bool = False
    run_actions: Callable[[Calibrator, bytes, Exporting, Floats, Cells], dict[str, Columns]] | None = None
