"""`tui-calib check`."""

from contextlib import suppress
from typing import Any

import click

from tui_calib.cli.flags import READING, flags, reading_of, settings_of, source_of
from tui_calib.cli.output import print_json, print_sections, progress


@click.command()
@flags("calibrator")
@click.option("--max-ece", metavar="X", type=float, help="Fail above this ECE.")
@click.option("--max-log-loss", metavar="X", type=float, help="Fail above this log loss.")
@click.option("--min-auc", metavar="X", type=float, help="Fail below this AUC.")
@click.option("--max-psi", metavar="X", type=float, help="Fail above this stability index. It needs no labels.")
@click.option("--fail-on-change", is_flag=True, help="Fail on any change beyond chance.")
@flags(f"time {READING} prevalence seed bins binning no_intervals as_json ascii_only")
def check(fail_on_change: bool, as_json: bool, **given: Any) -> None:
    """Measure every row against limits: exit 0 within them, 1 beyond one or with too little to judge by."""
    from tui_calib.analysis import check as gate
    from tui_calib.analysis.batch import open_batch
    from tui_calib.analysis.document import check_document
    from tui_calib.views.report import check_sections

    source, settings = source_of(given), settings_of(given)
    limits = {name: given[name] for name in gate.LIMITS if given[name] is not None}
    with progress() as show:
        show("Reading")
        needs_labels = bool(set(limits) - {"max_psi"})
        batch = open_batch(source, reading_of(given), given["calibrator"], needs_labels=needs_labels)
        show("Measuring")
        result = gate.check(batch, settings, limits, fail_on_change=fail_on_change)
    # The status is the verdict, whether or not anybody reads the reasons.
    with suppress(BrokenPipeError):
        if as_json:
            print_json(check_document(result))
        else:
            print_sections(check_sections(result), ascii_only=given["ascii_only"])
    click.get_current_context().exit(0 if result.passed else 1)
