"""`tui-calib convert`."""

from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import PATH, flags
from tui_calib.cli.help import Command
from tui_calib.cli.output import say
from tui_calib.options.exporting import Exporting
from tui_calib.text import printable


@click.command(cls=Command)
@click.argument("calibrator", type=PATH)
@flags("outputs dialect table force")
def convert(calibrator: Path, outputs: tuple[Path, ...], **given: Any) -> None:
    """Export a saved .json calibrator to other formats."""
    from tui_calib.calibrators.saved import load
    from tui_calib.export.formats import check_destinations, write

    options = Exporting.of(given)
    check_destinations(outputs, [calibrator], options)
    for path, proof in zip(outputs, write(load(calibrator), outputs, options), strict=True):
        say(f"Wrote {printable(str(path))}. {proof}")
