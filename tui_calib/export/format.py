"""What an export format is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from numpy.typing import ArrayLike

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.proof.rule_probes import Cells
from tui_calib.numerics import Floats
from tui_calib.options.exporting import Exporting

PROBABILITY = "probability"
Outputs = Mapping[str, Mapping[str, ArrayLike]]
"""By engine, what a file gave: each row's `PROBABILITY` and, under its name, any action that the file holds."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The `content` of a file that is yet to be written, and the rows to run it on."""

    calibrator: Calibrator
    options: Exporting
    content: bytes
    scores: Floats
    cells: Cells


@dataclass(frozen=True)
class Format:
    """Where it is `exact`, what `run` gives must be what `apply` gives.

    One that `holds_rules` holds a decision and grades too.
    `is_own` says whether a file's bytes are an export of this format, by this release or an earlier one.
    """

    extension: str
    description: str
    render: Callable[[Calibrator, Exporting], bytes]
    run: Callable[[Trial], Outputs]
    is_own: Callable[[bytes], bool]
    max_classes: int | None = None
    exact: bool = True
    text: bool = True
    holds_rules: bool = False
