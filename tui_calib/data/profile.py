"""What a sample of each column looks like."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_calib.data import cells, hints
from tui_calib.data.table import Sample
from tui_calib.numerics import Floats


@dataclass(frozen=True, eq=False)
class Profile:
    index: int
    name: str
    sample: tuple[str | None, ...]

    @cached_property
    def words(self) -> set[str]:
        return cells.words(self.name)

    @cached_property
    def numbers(self) -> Floats:
        return np.array([cells.to_number(cell) for cell in self.sample], dtype=np.float64)

    @cached_property
    def finite(self) -> Floats:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def values(self) -> Counter[str]:
        """How often each value occurs, missing ones aside."""
        found: Counter[str] = Counter()
        for cell, count in Counter(self.sample).items():
            if cell is not None and not cells.is_missing(cell):
                found[cells.folded(cell)] += count
        return found

    @property
    def numeric(self) -> bool:
        return len(self.finite) > 0 and len(self.finite) >= np.isinf(self.numbers).sum()

    @cached_property
    def fractional(self) -> bool:
        return self.numeric and bool((self.finite % 1).any())

    @property
    def unit(self) -> bool:
        """Whether it looks like probabilities."""
        return self.fractional and float(np.mean((self.finite >= 0) & (self.finite <= 1))) >= 0.75

    @property
    def dates(self) -> bool:
        present = [cell for cell in self.sample[:200] if cell and not cells.is_missing(cell)]
        return 2 * sum(bool(cells.DATE.fullmatch(cell)) for cell in present) > len(present)

    @property
    def bookkeeping(self) -> bool:
        """Whether it numbers, weighs or sorts the rows, and so is neither score nor label."""
        counts_up = len(self.finite) > 2 and not self.fractional and bool((np.diff(self.finite) == 1).all())
        if self.words & (hints.SCORE | hints.TRUTH):
            return False
        return counts_up or bool(self.words & hints.BOOKKEEPING) or (self.name == "column1" and self._row_names)

    @property
    def _row_names(self) -> bool:
        return not self.fractional and len(self.values) == len(self.sample) > 2


def profiles(names: tuple[str, ...], sample: Sample) -> list[Profile]:
    return [Profile(index, name, column) for index, (name, column) in enumerate(zip(names, sample, strict=True))]
