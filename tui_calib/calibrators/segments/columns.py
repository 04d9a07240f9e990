"""A column cut into a few bins, and the best test on it given each bin's sums.

A column with K bins of values has two more: bin K holds the missing cells, and bin K + 1 what no test may name.
A test's `cost` is the log of the number of tests like it, which a search must pay for having tried them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from tui_calib.data.features import TRUTH_SPELLINGS, Between, Categories, Missing, Numbers, OneOf, Test
from tui_calib.numerics import Floats, Ints

_QUANTILES = np.array([0.005, 0.015, 0.035, *np.arange(0.075, 0.93, 0.05), 0.965, 0.985, 0.995])
"""An edge lies between each two of these: one for every 5% of the rows, and closer together in the tails."""
_MOST_VALUES = 250
"""The commonest values of a text column that a test may name. A rarer one has under 0.4% of the rows."""
_LARGEST_SET = 12
"""More values than this are no longer read at a glance."""
_LARGEST_SINGLE = float(np.finfo(np.float32).max)

Statistic = Callable[[Floats], Floats]
"""From the sums of residuals, curvature and copies, (3, ...), to how strongly they speak of a fault, (...)."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a column's bins, as 1s among 0s."""

    bins: Floats
    cost: float


class Binned(ABC):
    """`starts`, (tests, bins), are the few simple tests from which a search on two columns sets out."""

    def __init__(self, name: str, codes: Ints, values: int, starts: Floats) -> None:
        self.name, self.codes, self.starts = name, codes.astype(np.uint8), starts
        self.missing, self.size = values, values + 2

    @abstractmethod
    def best(self, sums: Floats, statistic: Statistic, price: float) -> tuple[float, Part]:
        """The highest statistic - price * cost, and its test, over several histograms: (3, histograms, bins)."""

    @abstractmethod
    def test(self, part: Part) -> Test: ...


class Ranges(Binned):
    """Bin i holds edges[i - 1] < value <= edges[i]."""

    def __init__(self, name: str, column: Numbers, edges: list[float] | None = None) -> None:
        self._edges = round_edges(column.values) if edges is None else edges
        count = len(self._edges) + 1
        codes = np.searchsorted(self._edges, column.values)
        codes[column.missing] = count
        codes[column.values == -np.inf] = count + 1
        spans = [span for span in combinations(range(count + 1), 2) if span != (0, count)]
        low, high = np.array([*spans, (count, count + 1)]).T
        bins = np.arange(count + 2)
        self._tests = ((bins >= low[:, None]) & (bins < high[:, None])).astype(np.float64)
        self._costs = np.where((low > 0) & (high < count), math.log(len(low) + 1), math.log(2 * count))
        self._costs[-1] = math.log(2)
        coarse = [*range(0, count, math.ceil(count / 6)), count, count + 1]
        super().__init__(name, codes, count, self._tests[np.isin(low, coarse) & np.isin(high, coarse)])

    def best(self, sums: Floats, statistic: Statistic, price: float) -> tuple[float, Part]:
        scores = (statistic(sums @ self._tests.T) - price * self._costs).max(axis=0)
        at = int(scores.argmax())
        return float(scores[at]), Part(self._tests[at], float(self._costs[at]))

    def test(self, part: Part) -> Test:
        if part.bins[self.missing]:
            return Missing(self.name, numeric=True)
        bins, bounds = np.flatnonzero(part.bins), [None, *self._edges, None]
        return Between(self.name, bounds[bins[0]], bounds[bins[-1] + 1])


class Sets(Binned):
    """A bin for each of the commonest values."""

    def __init__(self, name: str, column: Categories, copies: Floats) -> None:
        rows = np.bincount(column.codes + 1, copies, len(column.names) + 1)[1:]
        kept = np.argsort(-rows, kind="stable")[: min(_MOST_VALUES, np.count_nonzero(rows))]
        count = len(kept)
        bin_of = np.full(len(column.names) + 1, count + 1)
        bin_of[kept], bin_of[-1] = np.arange(count), count
        self._present = set(column.names)
        self._names = [column.names[code] for code in kept]
        sizes = range(1, min(_LARGEST_SET, count) + 1)
        # A set of nearly all the values is as rare as its complement, but must not undercut the single values.
        self._costs = np.array([math.log(2 * size * math.comb(count, min(size, count // 2))) for size in sizes])
        self._costs = np.append(self._costs, math.log(2))
        super().__init__(name, bin_of[column.codes], count, np.eye(count + 1, count + 2))

    def best(self, sums: Floats, statistic: Statistic, price: float) -> tuple[float, Part]:
        """The best set is a run from either end of the values, in the order of their shifts (Fisher 1958).

        Each shift is shrunk by the mean curvature, so that a rare value does not lead the order by chance.
        """
        values, longest = sums[..., : self.missing], len(self._costs) - 1
        typical = values[1].sum(axis=1, keepdims=True) / max(self.missing, 1)
        order = np.argsort(values[0] / (values[1] + typical + 1e-12), axis=1, kind="stable")
        ends = np.concatenate([order[:, :longest], order[:, ::-1][:, :longest]])
        histogram = np.tile(np.arange(len(order)), 2)[:, None]
        runs = np.concatenate([values[:, histogram, ends].cumsum(axis=2), sums[:, histogram, self.missing]], axis=2)
        scores = statistic(runs) - price * self._costs
        end, length = divmod(int(scores.argmax()), longest + 1)
        bins = np.zeros(self.size)
        bins[self.missing if length == longest else ends[end, : length + 1]] = 1
        return float(scores[end, length]), Part(bins, float(self._costs[length]))

    def test(self, part: Part) -> Test:
        if part.bins[self.missing]:
            return Missing(self.name, numeric=False)
        values = {self._names[at] for at in np.flatnonzero(part.bins)}
        others = {each for spellings in TRUTH_SPELLINGS if values & set(spellings) for each in spellings}
        return OneOf(self.name, tuple(sorted(values | (others - self._present))))


def binned(name: str, column: Numbers | Categories, copies: Floats) -> Binned:
    return Ranges(name, column) if isinstance(column, Numbers) else Sets(name, column, copies)


def round_edges(values: Floats) -> list[float]:
    """Rising edges with few digits: between each two values if there are few, else near evenly spaced quantiles."""
    ordered = np.sort(values[np.isfinite(values)])
    marks = np.unique(ordered)
    if len(marks) > len(_QUANTILES):
        marks = np.unique(ordered[(_QUANTILES * len(ordered)).astype(np.intp)])
        if marks[-1] < ordered[-1]:
            marks = np.append(marks, ordered[np.searchsorted(ordered, marks[-1], side="right")])
    return [_roundest(low, high, ordered) for low, high in pairwise(marks.tolist())]


def _roundest(low: float, high: float, ordered: Floats) -> float:
    """The number with the fewest digits in low <= x < high that is a safe edge among the `ordered` values."""
    if low <= 0 < high:
        return 0.0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest, max(largest - 15, -300), -1):
        for step in (10, 5, 2):
            first = math.ceil(low / step / 10.0 ** (power - 1) - 1e-9) * step
            for multiple in (first, first + step):
                if low <= (edge := float(f"{multiple}e{power - 1}")) < high and _is_safe(edge, ordered):
                    return edge
    return low


def _is_safe(edge: float, ordered: Floats) -> bool:
    """Whether the values keep their sides in either precision. As a 32-bit float, 0.4 is above the edge 0.4."""
    single = float(np.float32(edge)) if abs(edge) < _LARGEST_SINGLE else edge
    both = [edge, single]
    occurs = np.searchsorted(ordered, both) < np.searchsorted(ordered, both, side="right")
    return single <= edge or not occurs.any()
