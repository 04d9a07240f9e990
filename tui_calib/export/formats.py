"""Every export format, and the proof that a file gives what `apply` gives. A new format needs one line here."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from tui_calib.calibrators import saved
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.data.model import Model
from tui_calib.errors import Answer, CalibrationError
from tui_calib.export.format import PROBABILITY, Format, Trial
from tui_calib.export.json_file import JSON
from tui_calib.export.lookup_file import LOOKUP
from tui_calib.export.onnx_file import ONNX
from tui_calib.export.proof import actions as action_proof
from tui_calib.export.proof.boundaries import with_boundaries
from tui_calib.export.proof.probes import probes
from tui_calib.export.proof.rule_probes import rule_probes
from tui_calib.export.python.file import PYTHON
from tui_calib.export.sql.file import SQL
from tui_calib.files import check_outputs, write_file
from tui_calib.options.exporting import Exporting
from tui_calib.study.calibrator import Examples
from tui_calib.text import printable, quoted

FORMATS = {each.extension: each for each in (JSON, PYTHON, SQL, LOOKUP, ONNX)}
TOLERANCE = 1e-9
"""Far above the rounding in which engines differ, and far below any difference that could matter to a decision."""


def format_for(path: Path, model: Model | None = None) -> Format:
    found = FORMATS.get(path.suffix.lower())
    if found is None:
        raise CalibrationError(
            f"The name {quoted(path.name)} must end in one of {', '.join(FORMATS)}: that picks the format."
        )
    if model and found.max_classes and len(model.classes) > found.max_classes:
        limit = "binary models" if found.max_classes == 2 else f"up to {found.max_classes} classes"
        raise CalibrationError(
            f"{found.extension} is for {limit}, and this model has {len(model.classes):,}. Use .py or .onnx."
        )
    return found


def check_destinations(
    paths: Sequence[Path], inputs: Sequence[Path | None], options: Exporting, model: Model | None = None
) -> None:
    """Refuse, before any work is done, a name that cannot be written, or a file that is not ours to replace."""
    check_outputs(paths, inputs)
    for path in paths:
        format_for(path, model)
        if not options.force and is_foreign(path):
            raise CalibrationError(
                f"{printable(str(path))} exists, and is no calibrator that tui-calib wrote. Write to another name.",
                [Answer("To replace it", {"force": True})],
            )


def is_foreign(path: Path) -> bool:
    """Whether writing an export here would lose something else, such as the user's own model.py."""
    try:
        with path.open("rb") as file:
            content = file.read(saved.MAX_BYTES)
    except OSError:
        return path.exists()
    return bool(content.strip()) and not format_for(path).is_own(content)


def check_holds_rules(paths: Sequence[Path]) -> None:
    for chosen in map(format_for, paths):
        if not chosen.holds_rules:
            raise CalibrationError(
                f"{chosen.extension} maps the score alone, and cannot hold rules on other columns. "
                "Use .json, .py or .sql, or a method without rules."
            )


def write(calibrator: Calibrator, paths: Sequence[Path], options: Exporting, own: Examples | None = None) -> list[str]:
    """Returns the proofs."""
    return list(write_each(dict.fromkeys(paths, (calibrator, own)), options).values())


def write_each(exports: Mapping[Path, tuple[Calibrator, Examples | None]], options: Exporting) -> dict[Path, str]:
    """Every file is proven before any is written."""
    proven = {path: _proven(calibrator, path, options, own) for path, (calibrator, own) in exports.items()}
    for path, (content, _) in proven.items():
        write_file(path, content)
    return {path: proof for path, (_, proof) in proven.items()}


def _proven(calibrator: Calibrator, path: Path, options: Exporting, own: Examples | None) -> tuple[bytes, str]:
    """The file's bytes and their proof: a run on the user's `own` rows, on the extremes and at the rules' edges."""
    check_destinations([path], (), options)
    check_holds_rules([path] if calibrator.rules else [])
    chosen = format_for(path, calibrator.model)
    content, tried = chosen.render(calibrator, options), probes(calibrator, own.scores if own else None)
    tried, cells = rule_probes(calibrator, with_boundaries(calibrator, tried), own.features if own else None)
    expected, found = calibrator.predict(tried, cells), chosen.run(Trial(calibrator, options, content, tried, cells))
    given = np.array([each[PROBABILITY] for each in found.values()], dtype=np.float64)
    largest = float(np.abs(given.reshape(len(found), *expected.shape) - expected).max())
    if chosen.exact and not largest <= TOLERANCE:
        raise CalibrationError(
            f"{quoted(path.name)} is not written: in {' and '.join(found)} it differs from apply by {largest:.1e}, "
            f"above the limit of {TOLERANCE:.0e}. Choose a smoother method, or another format."
        )
    twin = " (in the standard dialect)" if chosen is SQL and options.dialect != "standard" else ""
    ran = f"Ran it on {len(tried):,} {'rows' if cells else 'scores'} in {' and '.join(found)}{twin}"
    proof = f"{ran}: the largest difference from apply is {largest:.2g}."
    if chosen.holds_rules and (differs := action_proof.difference(calibrator, expected, found)):
        raise CalibrationError(
            f"{quoted(path.name)} is not written: {differs}, which lies on an edge, where rounding decides. "
            "Move that edge or threshold a little, or use .json."
        )
    if calibrator.actions and chosen is not JSON:
        proof += " " + action_proof.statement(calibrator, TOLERANCE, held=chosen.holds_rules)
    sets = " Its prediction sets are kept only in .json." if calibrator.sets and chosen is not JSON else ""
    return content, proof + sets
