"""`tui-calib show`."""

from pathlib import Path

import click

from tui_calib.cli.flags import PATH, flags
from tui_calib.cli.help import Command
from tui_calib.cli.output import print_sections


@click.command(cls=Command)
@click.argument("calibrator", type=PATH)
@flags("as_markdown ascii_only")
def show(calibrator: Path, as_markdown: bool) -> None:
    """Print a calibrator's formula, curve, decisions and origin."""
    from tui_calib.calibrators.saved import load
    from tui_calib.views.shipped.show import show_sections

    print_sections(show_sections(load(calibrator), calibrator.name), as_markdown=as_markdown)
