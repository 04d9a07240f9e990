"""The files' names, where each of several models has a calibrator."""

import re
from collections.abc import Sequence
from pathlib import Path

from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.text import printable, quoted

PLACEHOLDER = "{model}"
_LONGEST_BYTES = 120
"""Half of what a file's name may have."""


def _safe(name: str) -> str:
    """Letters, digits, `_`, `-` and inner dots: no folder, no hidden file, and nothing that a shell would read."""
    kept = re.sub(r"[^\w-]+", lambda gap: "." if gap[0] == "." else "_", name)
    return kept.encode()[:_LONGEST_BYTES].decode(errors="ignore").strip("._-") or "model"


def file_names(models: Sequence[str]) -> list[str]:
    """Distinct in any case, as some file systems need. Of two that would be alike, one that was safe keeps its name."""
    names, taken = [""] * len(models), set()
    for at in sorted(range(len(models)), key=lambda at: _safe(models[at]) != models[at]):
        name, number = _safe(models[at]), 1
        while name.casefold() in taken:
            number += 1
            name = f"{_safe(models[at])}-{number}"
        names[at] = name
        taken.add(name.casefold())
    return names


def paths_for(outputs: Sequence[Path], models: Sequence[str]) -> list[list[Path]]:
    """For each model, the outputs with its name in the place of `{model}`."""
    if len(models) > 1 and (fixed := [path for path in outputs if PLACEHOLDER not in str(path)]):
        example = f"{fixed[0].stem}-{PLACEHOLDER}{fixed[0].suffix}"
        raise CalibrationError(
            f"A calibrator belongs to one model, and there are {len(models):,}. Give one file, {option('score')} or "
            f"{option('classes')}, or put {PLACEHOLDER} in the name to write one for each, as in {quoted(example)}."
        )
    found = [[Path(str(path).replace(PLACEHOLDER, name)) for path in outputs] for name in file_names(models)]
    seen: set[Path] = set()
    for path in (path for paths in found for path in paths if len(models) > 1):
        if path.resolve() in seen:
            raise CalibrationError(f"Two outputs would be the one file {printable(str(path))}. Give each its own.")
        seen.add(path.resolve())
    return found
