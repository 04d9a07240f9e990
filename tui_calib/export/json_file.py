"""`.json`: the calibrator itself."""

import json

from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.format import Columns, Format
from tui_calib.export.proof.rule_probes import Cells
from tui_calib.numerics import Floats
from tui_calib.options.exporting import Exporting


def _render(calibrator: Calibrator, _: Exporting) -> bytes:
    return saved.dumps(calibrator).encode()


def _run(_: Calibrator, content: bytes, __: Exporting, scores: Floats, cells: Cells) -> dict[str, Floats]:
    return {"a fresh load": saved.loads(content, "the export").predict(scores, cells)}


def _run_actions(_: Calibrator, content: bytes, __: Exporting, scores: Floats, cells: Cells) -> dict[str, Columns]:
    loaded = saved.loads(content, "the export")
    columns = loaded.action_columns(loaded.predict(scores, cells))
    return {"a fresh load": {name: column.tolist() for name, column in columns.items()}}


def _is_own(content: bytes) -> bool:
    try:
        return saved.FORMAT.encode() in content and json.loads(content)["format"] == saved.FORMAT
    except (ValueError, TypeError, LookupError, RecursionError):
        return False


JSON = Format(
    ".json",
    "the calibrator, for apply, check and convert",
    _render,
    _run,
    _is_own,
    holds_rules=True,
    run_actions=_run_actions,
)
