"""What a page shows before the user has told it anything.

A suggestion stays on its page. Were it in the session, a look at a tab would put a threshold into the export.
"""

from dataclasses import replace
from typing import Any

from tui_calib.errors import CalibrationError
from tui_calib.memo import remembered
from tui_calib.options.reading import ALL_COLUMNS
from tui_calib.study.stages import Progress
from tui_calib.tui.loading import results
from tui_calib.tui.state import Loaded, Request, Shown

_LACKING = {"by": "has a few values that repeat", "time": "is plainly a date or a period"}


def with_column(shown: Shown, role: str) -> Request:
    """A column in which something was noticed comes first. Looking at times does not split by them."""
    dataset, request = shown.loaded.dataset, shown.loaded.request
    chosen: dict[str, Any] = {role: (ALL_COLUMNS,)}
    if role in _LACKING:
        fit = dataset.others.fit_for(role) if dataset.others else []
        about = (each for each in shown.study.noticed if (each.kind == "segment") == (role == "by"))
        noticed = [name for each in about for name in each.columns if name in fit]
        if not fit:
            raise CalibrationError(f"No column of this file {_LACKING[role]}. Press e to choose one.")
        chosen[role] = (noticed or fit)[0]
    settings = replace(request.settings, split_by_time=False) if role == "time" else request.settings
    return replace(request, reading=replace(request.reading, **chosen), settings=settings)


def with_settings(request: Request, first: dict[str, Any]) -> Request:
    unset = {name: value for name, value in first.items() if getattr(request.settings, name) is None}
    return replace(request, settings=replace(request.settings, **unset))


@remembered
def _known(_: Loaded) -> dict[Request, Loaded]:
    return {}


def as_if(shown: Shown, request: Request, progress: Progress) -> Shown:
    """The same model and method, under another request."""
    known = _known(shown.loaded)
    if request not in known:
        *_, known[request] = results(request, shown.loaded, progress)
    study = known[request].studies[shown.loaded.studies.index(shown.study)]
    return Shown(known[request], study, shown.method if shown.method in study.outcomes else study.featured, shown.style)
