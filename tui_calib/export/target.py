"""What an export format is."""

from collections.abc import Callable
from dataclasses import dataclass

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.numerics import Floats


@dataclass(frozen=True)
class Options:
    """The SQL dialect, and the table that a multiclass query reads."""

    dialect: str = "standard"
    table: str = "scores"


@dataclass(frozen=True)
class Format:
    """`run` gives a file's probabilities for some scores, by engine. Where it is `exact`, they must be `apply`'s."""

    extension: str
    description: str
    render: Callable[[Calibrator, Options], bytes]
    run: Callable[[Calibrator, bytes, Options, Floats], dict[str, Floats]]
    max_classes: int | None = None
    exact: bool = True
    text: bool = True
