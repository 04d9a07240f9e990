"""`tui-calib rows`."""

from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import PATH, READING, flags, plan_of, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import print_json, print_sections, progress, say
from tui_calib.errors import CalibrationError
from tui_calib.files import check_not_piped_in, check_outputs
from tui_calib.options.listing import PRINTED_ROWS, Showing
from tui_calib.text import plural, printable


@click.command(cls=Command)
@flags("between sort limit show")
@click.option("-o", "--output", metavar="PATH", type=PATH, help="Write the rows as .csv or .parquet.")
@click.option("--method", metavar="NAME", help="The method to fit.  [default: as in fit]")
@flags(f"calibrator {READING} split test test_labels seed prevalence segments as_json ascii_only")
def rows(output: Path | None, method: str | None, as_json: bool, **given: Any) -> None:
    """List the rows themselves, the most surprising first."""
    from tui_calib.analyses.document import SCHEMA, strict
    from tui_calib.analyses.rows.whole import chosen, open_listing
    from tui_calib.export.listed_rows import check_name, records, write_rows
    from tui_calib.reading.own_rows import OwnRows
    from tui_calib.views.row_pages import printed

    source, showing = source_of(given), Showing.of(given)
    if given["calibrator"] and (method or given["prevalence"]):
        fitting = "--method" if method else "--prevalence"
        raise CalibrationError(f"{fitting} is for fitting a calibrator, and --calibrator brings one. Give one of them.")
    if output:
        check_outputs([output], [source.path, given["calibrator"]])
        check_name(output)
    source.hashed = bool(output) and source.path is None
    with progress() as show:
        show("Reading")
        dataset, listing = open_listing(source, plan_of(given), given["calibrator"], method)
        if output and source.hashed:
            check_not_piped_in([output], (dataset.source or source).sha256)
        own = OwnRows(dataset)
        listing, first = chosen(listing, showing, None if output else PRINTED_ROWS)
        shown, columns = listing.take(first), own.columns(showing.show)
        in_file_order = columns if showing.show else sorted(columns)
        show("Fetching the rows")
        if output:
            write_rows(output, own, shown.places, shown.written(), in_file_order)
    # Under a saved calibrator, rows without a label are listed and not dropped.
    listed = given["calibrator"] and dataset.waiting and not dataset.loss.lost
    warnings = [f"Warning: {each.text}" for each in dataset.notices if not (listed and each.kind == "dropped_rows")]
    for line in (*dataset.assumed, *warnings):
        say(line)
    if output:
        say(f"Wrote {plural(len(shown), 'row')} to {printable(str(output))}.")
    if as_json:
        predicted, observed = listing.rates
        document = {"schema": SCHEMA, "method": listing.method, "count": listing.rows}
        document |= {
            "predicted": predicted,
            "observed": observed,
            "rows": records(own, shown.places, shown.written(), in_file_order),
        }
        print_json(strict(document), has_mentions=False)
    elif not output:
        from rich.console import Console

        section = printed(own, listing, shown, columns, showing.sort or listing.sorts[0], Console().width)
        print_sections([section])
