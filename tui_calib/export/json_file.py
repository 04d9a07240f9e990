"""`.json`: the calibrator itself."""

import json

from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.format import PROBABILITY, Format, Outputs, Trial
from tui_calib.options.exporting import Exporting


def _render(calibrator: Calibrator, _: Exporting) -> bytes:
    return saved.dumps(calibrator).encode()


def _run(trial: Trial) -> Outputs:
    loaded = saved.loads(trial.content, "the export")
    p = loaded.predict(trial.scores, trial.cells)
    return {"a fresh load": {PROBABILITY: p, **loaded.action_columns(p)}}


def _is_own(content: bytes) -> bool:
    try:
        return saved.FORMAT.encode() in content and json.loads(content)["format"] == saved.FORMAT
    except (ValueError, TypeError, LookupError, RecursionError):
        return False


JSON = Format(".json", "the calibrator, for apply, check and convert", _render, _run, _is_own, holds_rules=True)
