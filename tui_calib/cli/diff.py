"""`tui-calib diff`."""

from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import PATH, READING, flags, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import check_one_form, print_json, print_sections, progress, say
from tui_calib.files import check_not_piped_in, check_outputs
from tui_calib.options.reading import Reading
from tui_calib.options.settings import Settings
from tui_calib.text import plural, printable


@click.command(cls=Command)
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@flags(f"{READING} prevalence seed as_json as_markdown ascii_only")
@click.option("-o", "--output", metavar="PATH", type=PATH, help="Write the rows that move, as .csv or .parquet.")
def diff(old: Path, new: Path, output: Path | None, as_json: bool, as_markdown: bool, **given: Any) -> None:
    """Show what would change on FILE if NEW replaced OLD."""
    from tui_calib.analyses.diff import diff as analysis
    from tui_calib.analyses.document import SCHEMA, strict
    from tui_calib.calibrators.saved import load
    from tui_calib.export.listed_rows import check_name, write_rows
    from tui_calib.reading.own_rows import OwnRows
    from tui_calib.views.shipped.diff import diff_sections

    check_one_form(as_json, as_markdown)
    calibrators, source = (load(old), load(new)), source_of(given)
    if output:
        check_outputs([output], [source.path, old, new])
        check_name(output)
    with progress() as show:
        show("Reading")
        batches = analysis.open_batches(source, Reading.of(given), *calibrators)
        show("Measuring")
        found = analysis.diff(*batches, Settings.of(given))
        if output:
            if source.path is None:
                check_not_piped_in([output], (found.dataset.source or source).sha256)
            own, moving = OwnRows(found.dataset), found.moves.moving()
            write_rows(output, own, found.places[moving], found.moves.columns(moving), sorted(own.columns()))
    if as_json:
        print_json(strict({"schema": SCHEMA, **analysis.diff_document(found)}))
    else:
        print_sections(diff_sections(found, f"From {old.name} (old) to {new.name} (new)"), as_markdown=as_markdown)
    if output:
        say(f"Wrote {plural(len(moving), 'row')} to {printable(str(output))}.")
