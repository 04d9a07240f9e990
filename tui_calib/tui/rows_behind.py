"""For each page whose lines stand for rows, the way from a line to them."""

from collections.abc import Callable

from tui_calib.analyses.bands import BANDS
from tui_calib.analyses.rows.listing import Listing
from tui_calib.analyses.rows.parts import Parts
from tui_calib.analyses.rows.whole import of_study
from tui_calib.reading.own_rows import OwnRows
from tui_calib.tui.state import Shown
from tui_calib.views.diagram import bins_of
from tui_calib.views.row_pages import RowPages

Finder = Callable[[Shown], Listing]


def parts(shown: Shown) -> Parts:
    return Parts(shown.loaded.dataset, shown.study, shown.method)


def every_row(shown: Shown) -> Listing:
    return of_study(shown.loaded.dataset, shown.study, shown.method)


def of_bin(at: int, shown: Shown) -> Listing:
    bins = bins_of(shown.study, shown.method, shown.style)
    assert bins
    return parts(shown).bin(bins, min(at, len(bins.index) - 1))


BY_POSITION: dict[str, Callable[[int, Shown], Listing]] = {
    "bands": lambda at, shown: parts(shown).band(BANDS.run(shown.study, shown.method)[at]),
    "grades": lambda at, shown: parts(shown).grade(at),
}
BY_NAME: dict[str, Callable[[Parts, str], Listing]] = {
    "subgroups": Parts.subgroup,
    "classes": Parts.of_class,
    "drift": Parts.period,
    "segments": Parts.segment,
}


def pages_of(shown: Shown, find: Finder) -> RowPages:
    return RowPages(OwnRows(shown.loaded.dataset), find(shown))
