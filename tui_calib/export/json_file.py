"""`.json`: the calibrator itself."""

from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.export.target import Format, Options
from tui_calib.numerics import Floats


def _render(calibrator: Calibrator, _: Options) -> bytes:
    return saved.dumps(calibrator).encode()


def _run(_: Calibrator, content: bytes, __: Options, scores: Floats) -> dict[str, Floats]:
    return {"a fresh load": saved.loads(content, "the export").predict(scores)}


JSON = Format(".json", "the calibrator, for apply, check and convert", _render, _run)
