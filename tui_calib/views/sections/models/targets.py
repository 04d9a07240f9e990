"""Each score beside its own label, worst first."""

from collections.abc import Sequence

from tui_calib.analyses.models.targets import Target
from tui_calib.study.verdict.diagnosis import FAULTS
from tui_calib.text import figure, listing, p_value, percent_column, plural, shorten
from tui_calib.views.blocks import Note, Section, Table
from tui_calib.views.sections.overview import tables

_STATUS = {"off": "off", "ok": "-", "too_few": "too few", "untested": "untested"}
_FINDINGS = {"overconfident": "too sure", "underconfident": "too timid", "class_bias": "biased"}
_ALWAYS_SHOWN = {"reversed": "reversed", "no_signal": "no signal", "unscaled": "unscaled"}
"""Findings that do not rest on the test of calibration."""
_WIDTH = 78
"""What the app leaves of 80 columns."""
_KEY = (
    "Raw scores, on the rows that each verdict rests on. Those that are off come first, and then the larger ECE "
    "beyond chance, relative to the rarer outcome's rate. p allows for the number of targets (Holm); a target's own "
    "verdict does not."
)


def _answer(found: Sequence[Target]) -> str:
    tested = sum(each.p_value is not None for each in found)
    off = [each.name for each in found if each.status == "off"]
    if not tested:
        return f"None of the {len(found):,} targets is tested: that needs probabilities, test rows and intervals."
    among = plural(tested, "target") + (" tested" if tested < len(found) else "")
    if not off:
        return f"Of {among}, none is shown to be miscalibrated, allowing for their number."
    verb = "is" if len(off) == 1 else "are"
    return f"Of {among}, {len(off):,} {verb} miscalibrated, allowing for their number: {listing(off, 5)}."


def _finding(target: Target) -> str:
    finding = target.finding or ""
    if target.status == "off" and finding in FAULTS:
        return _FINDINGS.get(finding, finding)
    return _ALWAYS_SHOWN.get(finding, _STATUS[target.status])


def _p(value: float | None) -> str:
    return "-" if value is None else p_value(value).lstrip("p =").replace(" ", "")


def _table(found: Sequence[Target]) -> Table:
    rate = percent_column(share for each in found for share in (each.observed, each.predicted))
    places = tables.places_of("ece", [each.ece for each in found])
    rows = [
        [
            shorten(each.name, 60),
            shorten(each.label, 60),
            f"{each.rows:,}",
            rate(each.predicted),
            rate(each.observed),
            figure(each.ece, places),
            _p(each.p_value),
            _finding(each),
        ]
        for each in found
    ]
    marked = frozenset(at for at, each in enumerate(found) if each.status == "off")
    header = ["score", "label", "rows", "predicted", "observed", "ECE", "p", "finding"]
    return Table(header, rows, marked, frozenset({1, 7}))


def _narrowed(table: Table) -> Table:
    """Long names take the place of the two rates and then of the rows, so that a target keeps to one line."""
    for dropped in ((), ("predicted", "observed"), ("predicted", "observed", "rows")):
        narrow = table.only([at for at, title in enumerate(table.header) if title not in dropped])
        if narrow.width <= _WIDTH:
            break
    return narrow


def section(found: Sequence[Target], *, full: bool = False) -> Section:
    """`full` is for a page, which has room for every column."""
    table = _table(found) if full else _narrowed(_table(found))
    return Section("Each score against its own label", [_answer(found), table, Note(_KEY)])
