"""A figure as a file."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from tui_calib.errors import CalibrationError
from tui_calib.files import write_file
from tui_calib.study.curves import is_rare
from tui_calib.study.study import Study
from tui_calib.text import printable
from tui_calib.views.figure.panel import panel_of, span_of

ENDINGS = {".svg": "to edit", ".png": "for a slide", ".pdf": "for a paper"}
MAX_PANELS = 36
"""Six by six is a poster, and as a .png already 60 megapixels."""


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise CalibrationError(
            "Figures are an optional extra. Install it with: pip install matplotlib (or, in the project's folder, "
            "pip install '.[plot]')."
        )


def check_figure(path: Path) -> None:
    """Refuse, before any work is done, a figure that cannot be made."""
    if path.suffix.lower() not in ENDINGS:
        raise CalibrationError(f"{printable(str(path))} is no name for a figure. End it in .svg, .png or .pdf.")
    require_matplotlib()


def write_figure(path: Path, models: Sequence[tuple[Study, str]], *, log_odds: bool | None = None) -> list[str]:
    """Write a panel for each study and its method, and return any warnings. A rare event gets log-odds axes."""
    check_figure(path)
    if len(models) > MAX_PANELS:
        raise CalibrationError(f"A figure holds up to {MAX_PANELS} models, and there are {len(models):,}. Name fewer.")
    from tui_calib.views.figure.draw import picture

    if log_odds is None:
        log_odds = any(is_rare(study) for study, _ in models)
    panels = [panel_of(study, method, log_odds=log_odds) for study, method in models]
    kind = path.suffix.lower().removeprefix(".")
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph|Matplotlib currently does not support")
        write_file(path, picture(panels, span_of(panels, log_odds=log_odds), kind))
    if kind != "svg" and any(str(each.message).startswith("Glyph") for each in caught):
        return ["The figure's font lacks some characters of a name. An .svg uses the fonts of whoever opens it."]
    return []
