"""`tui-calib check`."""

from contextlib import suppress
from typing import Any

import click

from tui_calib.cli.flags import READING, flags, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import check_one_form, print_json, print_sections, progress
from tui_calib.errors import CalibrationError
from tui_calib.options.limits import Limits
from tui_calib.options.option import declarations
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import printable


@click.command(cls=Command, short_help="A gate for a scheduled job: do the probabilities still hold?")
@flags(f"calibrator {' '.join(declarations(Limits))}")
@flags(f"time {READING} prevalence seed bins binning no_intervals as_json as_markdown ascii_only")
def check(as_json: bool, as_markdown: bool, **given: Any) -> None:
    """Exit 1 if the probabilities are wrong beyond chance and by enough to matter, or a saved promise is broken.

    Limits take the place of that rule. A batch that is too little to judge by fails too.
    """
    from tui_calib.analyses.document import check_document
    from tui_calib.analyses.gate import check as gate
    from tui_calib.analyses.gate.batch import open_batch
    from tui_calib.analyses.gate.limits import needs_labels
    from tui_calib.calibrators.saved import is_calibrator, load
    from tui_calib.views.shipped.check import check_sections, next_step

    check_one_form(as_json, as_markdown)
    for path in filter(is_calibrator, given["file"]):
        raise CalibrationError(f"{printable(str(path))} is a calibrator. Put --calibrator before it.")
    source, settings = source_of(given), Settings.of(given)
    asked = Limits.of(given)
    with progress() as show:
        show("Reading")
        path = given["calibrator"]
        source.hashed = bool(path)
        batch = open_batch(source, Reading.of(given), path and load(path), path, needs_labels=needs_labels(asked))
        show("Measuring")
        result = gate.check(batch, settings, asked)
    # The status is the verdict, whether or not anybody reads the reasons.
    with suppress(BrokenPipeError):
        if as_json:
            print_json(check_document(result))
        else:
            sections = check_sections(result) + ([] if as_markdown else next_step(result))
            print_sections(sections, as_markdown=as_markdown)
    click.get_current_context().exit(0 if result.passed else 1)
