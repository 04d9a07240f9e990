"""`tui-calib report`."""

from pathlib import Path
from typing import Any

import click

from tui_calib.cli.flags import EXPLORING, PATH, flags, plan_of, source_of
from tui_calib.cli.help import Command
from tui_calib.cli.output import TALL_CHART, check_one_form, print_brief, print_json, print_sections, progress, say
from tui_calib.errors import CalibrationError
from tui_calib.files import check_ending, check_not_piped_in, check_outputs, write_file
from tui_calib.options.faces import as_flag
from tui_calib.options.settings import Settings
from tui_calib.text import printable


@click.command(cls=Command)
@flags(f"{EXPLORING} as_json as_markdown")
@click.option("--full", is_flag=True, help="Print every method and metric, with intervals.")
@click.option("--html", metavar="PATH", type=PATH, help="Also write one self-contained page.")
@click.option("--figure", metavar="PATH", type=PATH, help="Also write the diagram as .svg, .png or .pdf.")
@click.option("--bands-csv", metavar="PATH", type=PATH, help="Also write the score bands as CSV.")
def report(
    html: Path | None = None,
    figure: Path | None = None,
    bands_csv: Path | None = None,
    as_json: bool = False,
    as_markdown: bool = False,
    full: bool = False,
    **given: Any,
) -> None:
    """Say on one screen what is wrong, and what to type next."""
    from tui_calib.analyses.bands import BANDS
    from tui_calib.analyses.results import analyse
    from tui_calib.study.opening import open_dataset

    check_one_form(as_json, as_markdown)
    if figure:
        from tui_calib.views.figure.file import check_figure, write_figure

        check_figure(figure)
    source, settings = source_of(given), Settings.of(given)
    outputs = [path for path in (html, figure, bands_csv) if path]
    check_outputs(outputs, [source.path, given["calibrator"]])
    if html:
        check_ending(html, (".html", ".htm"), "--html writes a web page")
    if bands_csv:
        check_ending(bands_csv, (".csv",), "--bands-csv writes CSV")
    source.hashed = bool(outputs or given["calibrator"])
    with progress() as show:
        show("Reading")
        dataset, saved = open_dataset(source, plan_of(given), given["calibrator"])
        if outputs and source.path is None:
            check_not_piped_in(outputs, (dataset.source or source).sha256)
        if bands_csv and len(dataset.models) > 1:
            raise CalibrationError(f"--bands-csv holds the bands of one model. Give one {dataset.reading.one_model}.")
        results = analyse(dataset, settings, saved, show, brief=not (outputs or as_json or as_markdown or full))
    # First, since it alone may still be refused.
    if figure:
        for warning in write_figure(figure, [(each.study, each.method) for each in results.models]):
            say(f"Warning: {warning}")
        say(f"Wrote {printable(str(figure))}.")
    if bands_csv:
        from tui_calib.export.spreadsheet import bands_csv as as_csv

        (findings,) = results.models
        write_file(bands_csv, as_csv(findings.analyses.get(BANDS.name) or BANDS.run(findings.study, findings.method)))
        say(f"Wrote {printable(str(bands_csv))}.")
    if html:
        from tui_calib.views.html.page import page

        write_file(html, page(results, given["calibrator"]))
        say(f"Wrote {printable(str(html))}.")
    if as_json:
        from tui_calib.analyses.document import report_document

        print_json(report_document(results))
    elif as_markdown:
        from tui_calib.views.html.page import page_sections

        print_sections(page_sections(results, as_flag), as_markdown=True)
    elif full:
        from tui_calib.views.report import report_sections

        print_sections(report_sections(results), chart_height=TALL_CHART)
    else:
        from tui_calib.views.brief import brief

        print_brief(brief(results))
