"""The diagram's bins in numbers: the table of them all, and one read out."""

from itertools import pairwise, zip_longest
from typing import NamedTuple

from tui_calib.data.task import BINARY
from tui_calib.study.study import Study
from tui_calib.text import percent, plural
from tui_calib.views.blocks import Table
from tui_calib.views.diagram import bins_of, intervals_of, lines
from tui_calib.views.style import Style


class _Bin(NamedTuple):
    """`edges` are numbers, and the rest is as it is shown. `interval` is empty, or begins with a space."""

    edges: tuple[float, float]
    scored: str
    rows: float
    predicted: str
    happened: str
    interval: str

    def cells(self) -> list[str]:
        return [self.scored, f"{self.rows:,.0f}", self.predicted, self.happened + self.interval]


def _share(share: float) -> str:
    """Whole percents, but for two significant digits near none and near all."""
    return f"{share:.0%}" if 0.0995 <= share < 0.99 else percent(share)


def _range(low: float, high: float) -> str:
    """With more digits where the ends would read the same."""
    if _share(low) == _share(high) or (high - low < 0.02 and low >= 0.1 and high < 0.99):
        digits = next((n for n in range(3, 9) if f"{low:.{n}g}" != f"{high:.{n}g}"), 3)
        return f"{100 * low:.{digits}g}\N{EN DASH}{100 * high:.{digits}g}%"
    return f"{_share(low).removesuffix('%')}\N{EN DASH}{_share(high)}"


def _worded_bins(study: Study, method: str, style: Style) -> dict[str, list[_Bin]]:
    """Raw's bins and then the method's, as the diagram has them."""
    found = {}
    for line in lines(study, method):
        if bins := bins_of(study, line.name, style, zoom_on=method):
            bounds = intervals_of(study, line.name, bins)
            found[line.name] = [
                _Bin(
                    (bins.lower[at], bins.upper[at]),
                    _range(bins.lower[at], bins.upper[at]),
                    bins.rows[at],
                    _share(bins.predicted[at]),
                    _share(bins.observed[at]),
                    f" ({_range(*(round(bound[at], 12) for bound in bounds))})" if bounds else "",
                )
                for at in range(len(bins.index))
            ]
    return found


def _outcome(study: Study) -> str:
    task = study.model.task
    return "happened" if task is BINARY else task.hit


def read_out(study: Study, method: str, style: Style, cursor: int) -> dict[str, str]:
    """A sentence for the method's bin and, before it, one for raw's bin of the same range, if it has one."""
    worded = _worded_bins(study, method, style)
    return {
        name: f"{plural(each.rows, 'row')} scored {each.scored}: {each.predicted} predicted, "
        f"{each.happened} {_outcome(study)}{each.interval}"
        for name, bins in worded.items()
        for each in bins
        if each.edges == worded[method][cursor].edges
    }


def bin_table(study: Study, method: str, style: Style, width: int = 78) -> Table:
    """Raw beside the method or, where that would be wider than `width`, above it."""
    worded = _worded_bins(study, method, style)
    columns = ["rows", "predicted", _outcome(study)]
    beside = _beside(worded, columns)
    if beside.width <= width:
        return beside
    rows = [["" if at else name, *each.cells()] for name, bins in worded.items() for at, each in enumerate(bins)]
    return Table(["method", "scored", *columns], rows)


def _beside(worded: dict[str, list[_Bin]], columns: list[str]) -> Table:
    """Ranges that the sides share stand once. Otherwise each side has its own, and the bins pair off in order."""
    blank, ranges = ["", "", "", ""], sorted({(each.edges, each.scored) for bins in worded.values() for each in bins})
    shared = all(this[1] <= following[0] for (this, _), (following, _) in pairwise(ranges))
    if not shared:
        pairs = zip_longest(*([each.cells() for each in bins] for bins in worded.values()), fillvalue=blank)
        header = [title for name in worded for title in (f"{name} scored", *columns)]
        return Table(header, [[cell for side in pair for cell in side] for pair in pairs])
    sides = [{each.edges: each.cells() for each in bins} for bins in worded.values()]
    rows = [[scored, *(cell for side in sides for cell in side.get(edges, blank)[1:])] for edges, scored in ranges]
    return Table(["scored", *(title for name in worded for title in ("rows", f"{name} says", columns[-1]))], rows)
