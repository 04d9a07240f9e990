"""A calibrator for each of several models: the files' names, and writing none until all are proven."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.errors import CalibrationError
from tui_calib.export.formats import write
from tui_calib.files import write_file
from tui_calib.mention import option
from tui_calib.options.exporting import Exporting
from tui_calib.study.calibrator import Examples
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


def write_each(
    fitted: Sequence[tuple[Calibrator, Examples]], paths: Sequence[Sequence[Path]], options: Exporting
) -> list[list[str]]:
    """Each calibrator, proven on its scores, to its own paths. Returns the proofs."""
    proofs = []
    contents: dict[Path, bytes] = {}
    for (calibrator, scores), own in zip(fitted, paths, strict=True):
        with TemporaryDirectory(prefix="tui-calib-") as folder:
            drafts = [Path(folder, str(at), path.name) for at, path in enumerate(own)]
            for draft in drafts:
                draft.parent.mkdir()
            proofs.append(write(calibrator, drafts, options, scores))
            contents |= {path: draft.read_bytes() for path, draft in zip(own, drafts, strict=True)}
    for path, content in contents.items():
        write_file(path, content)
    return proofs
