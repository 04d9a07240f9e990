"""`tui-calib apply`."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import PATH, flags, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import progress, say
from tui_calib.files import check_ending, check_not_piped_in, check_outputs, check_stdout, is_stdout
from tui_calib.options.reading import Reading
from tui_calib.text import plural, printable


@click.command(cls=Command)
@click.argument("calibrator", type=PATH)
@flags("file demo")
@click.option("-o", "--output", metavar="PATH", type=PATH, help="A .csv or .parquet file.  [default: CSV on stdout]")
@click.option("--name", metavar="COL", default="calibrated", show_default=True, help="The new column.")
@flags("score classes kind encoding sheet force")
@click.option("--drop-invalid", is_flag=True, help="Leave the new column empty where the score is bad.")
def apply(calibrator: Path, output: Path | None, name: str, **given: Any) -> None:
    """Add calibrated probabilities to every row of FILE."""
    from tui_calib.calibrators.saved import load
    from tui_calib.export.apply import Scoring
    from tui_calib.study.opening import score_columns, table_for

    source, reading = source_of(given), Reading.of(given)
    if output and (str(output) == "-" or (not output.suffix and is_stdout(output))):
        output = None
    if output is None:
        check_stdout([source.path, calibrator])
    else:
        check_outputs([output], [source.path, calibrator])
        check_ending(output, (".csv", ".parquet"), "apply writes CSV or Parquet")
    saved = load(calibrator)
    table = table_for(saved, source, reading)
    if output and source.path is None:
        table.source.begin_hashing()
        check_not_piped_in([output], table.source.sha256)
    with progress() as show:
        columns = score_columns(saved, table, reading)
        quiet = output is None and sys.stdout.isatty()
        scoring = Scoring(
            saved,
            table,
            columns,
            name,
            drop_invalid=reading.drop_invalid,
            force=given["force"],
            progress=str if quiet else show,
        )
        show("")
        for warning in (*table.warnings, *scoring.warnings):
            say(f"Warning: {warning}")
        if output:
            scoring.write(output)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            scoring.write_csv(sys.stdout)
    if output:
        say(f"Wrote {plural(scoring.rows, 'row')} to {printable(str(output))}.")
