"""`tui-calib fit`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import MEASURING, READING, SPLITTING, flags, options_of, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import progress, say
from tui_calib.files import check_not_piped_in
from tui_calib.options.exporting import Exporting
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import printable


@click.command(cls=Command)
@flags("outputs")
@click.option("--method", metavar="NAME", default="auto", show_default=True, help="The method to fit.")
@click.option("--refit", is_flag=True, help="Measure on the split, then fit again on all rows.")
@flags(f"dialect table {READING} {SPLITTING} {MEASURING} ascii_only")
def fit(outputs: tuple[Path, ...], method: str, refit: bool, **given: Any) -> None:
    """Fit a calibrator and export it."""
    from tui_calib.analyses.results import fit_one
    from tui_calib.export.formats import check_targets, write
    from tui_calib.study.calibrator import calibrator_of, example_scores
    from tui_calib.study.opening import open_dataset
    from tui_calib.views.sections.summary import fit_lines

    source, settings = source_of(given), replace(options_of(Settings, given), methods=(method,))
    check_targets(outputs, [source.path])
    with progress() as show:
        show("Reading")
        dataset, _ = open_dataset(source, options_of(Reading, given))
        check_targets(outputs, [], dataset.models[0].model)
        if source.path is None:
            check_not_piped_in(outputs, (dataset.source or source).sha256)
        study = fit_one(dataset, settings, show)
        show("Checking the export")
        calibrator = calibrator_of(dataset, study, method, refit=refit)
        proofs = write(calibrator, outputs, options_of(Exporting, given), example_scores(study))
    for line in fit_lines(dataset, study, calibrator):
        say(line)
    for path, proof in zip(outputs, proofs, strict=True):
        say(f"Wrote {printable(str(path))}. {proof}")
