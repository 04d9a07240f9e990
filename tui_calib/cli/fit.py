"""`tui-calib fit`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tui_calib.cli.flags import ACTING, MEASURING, READING, SPLITTING, flags, plan_of, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import progress, say
from tui_calib.errors import CalibrationError
from tui_calib.files import check_not_piped_in
from tui_calib.options.exporting import Exporting
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import printable

if TYPE_CHECKING:
    from tui_calib.calibrators.calibrator import Calibrator
    from tui_calib.data.dataset import Dataset
    from tui_calib.study.study import Study


@click.command(cls=Command)
@flags("outputs")
@click.option("--method", metavar="NAME", help="The method to fit.  [default: auto; segments, with named --segments]")
@flags(f"refit dialect table force {READING} {SPLITTING} {MEASURING} {ACTING} segments ascii_only")
def fit(outputs: tuple[Path, ...], method: str | None, **given: Any) -> None:
    """Fit a calibrator and export it."""
    from tui_calib.analyses.acting.saving import acting_calibrator
    from tui_calib.analyses.acting.threshold import check_goal
    from tui_calib.analyses.results import fit_each
    from tui_calib.calibrators.methods.auto import AUTO
    from tui_calib.calibrators.methods.segments import SEGMENTS
    from tui_calib.export.formats import check_destinations, check_holds_rules, format_for, write_each
    from tui_calib.export.per_model import PLACEHOLDER, paths_for
    from tui_calib.study.calibrator import check_has_input, example_scores
    from tui_calib.study.opening import open_dataset
    from tui_calib.study.split import naming
    from tui_calib.views.sections.decide import against_current
    from tui_calib.views.sections.overview.summary import fit_lines
    from tui_calib.views.sections.saved_actions import saved_lines

    source, reading = source_of(given), Reading.of(given)
    if method is None:
        method = SEGMENTS if reading.named_segments else AUTO
    settings = replace(Settings.of(given), methods=(method,))
    inputs, exporting = source.inputs(reading.files), Exporting.of(given)
    check_destinations([path for path in outputs if PLACEHOLDER not in str(path)], inputs, exporting)
    for path in outputs:
        format_for(path)
    if method == SEGMENTS:
        check_holds_rules(outputs)
    with progress() as show:
        show("Reading")
        dataset, _ = open_dataset(source, plan_of(given))
        paths = paths_for(outputs, [rows.model.name for rows in dataset.models])
        for rows, own in zip(dataset.models, paths, strict=True):
            check_destinations(own, inputs, exporting, rows.model)
            check_goal(settings, rows.model)
            if not exporting.force:
                check_has_input(dataset, rows.model)
            if source.path is None:
                check_not_piped_in(own, (dataset.source or source).sha256)
        studies, fitted = fit_each(dataset, settings, show), []
        compared = {study: against_current(study, method) for study in studies}
        show("Fitting and checking the export")
        for study in studies:
            with naming(dataset, study.model):
                calibrator = acting_calibrator(dataset, study, method, refit=exporting.refit, force=exporting.force)
                fitted.append((calibrator, example_scores(study)))
        for study, (calibrator, _), own in zip(studies, fitted, paths, strict=True):
            compared[study] += _on_replacing(dataset, study, calibrator, own)
        proofs = write_each({path: each for each, own in zip(fitted, paths, strict=True) for path in own}, exporting)
    for study, (calibrator, _scores), own in zip(studies, fitted, paths, strict=True):
        if study is not studies[0]:
            say("")
        lines = fit_lines(dataset, study, calibrator, told=exporting.refit is not None) + saved_lines(calibrator, study)
        for line in lines + compared[study]:
            say(line)
        for path in own:
            say(f"Wrote {printable(str(path))}. {proofs[path]}")
    if reading.segments and method != SEGMENTS:
        say(
            "Warning: no segment was sought, and the calibrator has no rules. `tui-calib report` lists faulty "
            "segments. For rules, name the columns in --segments and leave out --method."
        )


def _on_replacing(dataset: "Dataset", study: "Study", new: "Calibrator", paths: list[Path]) -> list[str]:
    """How far it moves the rows from each calibrator that it is about to replace. Only a .json can tell."""
    from tui_calib.calibrators.saved import load
    from tui_calib.views.shipped.diff import replacement_line

    lines = []
    for path in (each for each in paths if each.suffix.lower() == ".json" and each.is_file()):
        with suppress(CalibrationError):
            lines.append(replacement_line(dataset, study, load(path), new, f"the earlier {printable(path.name)}"))
    return lines
