"""The report as one HTML page that needs nothing else."""

import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

from tui_calib import __version__
from tui_calib.analyses.results import Results
from tui_calib.mention import Face, as_argument
from tui_calib.options.faces import as_flag
from tui_calib.reading.query.where import tested_columns
from tui_calib.study.provenance import shareable
from tui_calib.text import command_line, listing, printable
from tui_calib.views.blocks import Block, Chart, Code, Command, Note, Section, Table
from tui_calib.views.html.svg import svg
from tui_calib.views.report import report_sections
from tui_calib.views.sections.overview.summary import repeating_words

_METHOD = (
    "Calibrators are fitted, and chosen by cross-validated log loss, on the calibration rows alone. Every metric "
    "is measured on the test rows. Intervals come from a seeded Bayesian bootstrap of the test rows, by group "
    "where there are groups. The band in a diagram shows where a perfectly calibrated model's bins would fall "
    "95 times in 100."
)


def _safe(text: str) -> str:
    return escape(printable(text))


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str, marked: bool) -> str:
        classes = [' class="text"' if at == 0 or at in table.text else "" for at in range(len(cells))]
        inside = "".join(f"<{tag}{kind}>{_safe(cell)}</{tag}>" for kind, cell in zip(classes, cells, strict=True))
        return f'<tr class="marked">{inside}</tr>' if marked else f"<tr>{inside}</tr>"

    body = "\n".join(row(list(cells), "td", at in table.marked) for at, cells in enumerate(table.rows))
    return f"<table><thead>{row(list(table.header), 'th', False)}</thead><tbody>\n{body}</tbody></table>"


def _block(block: Block) -> str:
    if isinstance(block, Chart):
        return svg(block)
    if isinstance(block, Table):
        # Eight columns of numbers fit the width of a printed page.
        pieces = ([0, *range(at, min(at + 8, len(block.header)))] for at in range(1, len(block.header), 8))
        return "\n".join(_table(block.only(piece)) for piece in pieces)
    if isinstance(block, Code):
        return f"<pre>{'<br>'.join(map(_safe, block.lines))}</pre>"
    if isinstance(block, Command):
        return f"<p><code>{_safe(shareable(block.text))}</code></p>"
    return f'<p class="note">{_safe(block.text)}</p>' if isinstance(block, Note) else f"<p>{_safe(block)}</p>"


def _section(section: Section) -> str:
    kind = f' class="{section.title.lower()}"' if section.title in ("Verdict", "Warnings") else ""
    blocks = "\n".join(map(_block, section.blocks))
    return f"<section{kind}><h2>{_safe(section.title)}</h2>\n{blocks}</section>"


def page_sections(results: Results, face: Face, *, full: bool = True) -> list[Section]:
    """A reviewer meets the warnings beside the verdict, not after the last table."""
    sections = [section.worded(face) for section in report_sections(results, full=full)]
    if results.warnings:
        sections.insert(2, sections.pop())
    return sections


def _style() -> str:
    return files(__package__).joinpath("page.css").read_text(encoding="utf-8")


def fragment(sections: Sequence[Section]) -> str:
    """For a notebook: every rule of style holds only within it, and MathJax leaves its dollar signs alone."""

    def scoped(selectors: re.Match[str]) -> str:
        names = (name.strip() for name in selectors[0].split(","))
        return ", ".join("div.tui-calib" if name == "body" else f"div.tui-calib {name}" for name in names)

    on_screen, _ = _style().split("@media print")
    style = re.sub(r"^[^{}\n]+(?= \{)", scoped, on_screen, flags=re.MULTILINE)
    style += "div.tui-calib { margin: 0; padding-bottom: 1rem; display: flow-root; }"
    body = "\n".join(map(_section, sections))
    return f'<div class="tui-calib tex2jax_ignore mathjax_ignore"><style>\n{style}\n</style>\n{body}</div>'


def page(results: Results, calibrator_path: Path | None = None) -> str:
    dataset, source = results.dataset, results.dataset.source
    sections = page_sections(results, as_flag if source else as_argument)
    record = [f"<section><h2>Method and record</h2><p>{_METHOD}</p>"]
    if source:
        command = shareable(command_line(["report", *repeating_words(dataset, results.settings, calibrator_path)]))
        if dataset.reading.where:
            tested = listing(tested_columns(dataset.reading.where))
            record.append(f"<p>Only the rows that met a condition on {_safe(tested)} were used.</p>")
        record.append(f"<p>SHA-256 of the data: <code>{source.sha256}</code></p>")
        record.append(f"<p>To repeat it with tui-calib {__version__}: <code>{_safe(command)}</code></p>")
    body = "\n".join([*map(_section, sections), *record, "</section>"])
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Calibration report: {_safe(source.name if source else "predictions")}</title>
<style>
{_style()}</style>
</head>
<body>
<h1>Calibration report</h1>
{body}
</body>
</html>
"""
