"""Whether rows are plainly not what a calibrator takes: scores on another scale, or categories spelled anew."""

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator, Reference
from tui_calib.calibrators.origin import SEEN, mark
from tui_calib.data.features import Categories, Features
from tui_calib.data.names import folded
from tui_calib.mention import option
from tui_calib.numerics import Floats
from tui_calib.study.calibrator import count_outside, outside_warning, unmet_warning
from tui_calib.text import listing, quoted

_LEAST_ROWS = 10
"""Fewer scores say little of their scale."""
_CHANCE = 1e-4
"""So rarely may a sound batch lie within 0 to 1 by luck, since a refusal stops a scheduled job."""
_NEARLY_ALL = 0.98
"""A few codes for a missing score, such as -999, must not hide that the rest are probabilities."""
_MOST_VALUES = 1000
"""Enough of a column's values to tell its spelling, while memory stays flat."""
_OTHER_WIDTH = 5
"""Percentages span eight times what logits do, and points more. A shifted population keeps about its spread."""


class Misfit:
    """`add` each batch's valid scores, as the file holds them, and then ask for the `faults`."""

    def __init__(self, calibrator: Calibrator) -> None:
        self._calibrator, self._rows, self._in_unit, self._outside = calibrator, 0, 0, 0
        self._lowest, self._highest = np.inf, -np.inf
        self._met, self._held = set[str](), {name: set[str]() for name in calibrator.rule_values}

    def add(self, scores: Floats, features: Features) -> None:
        calibrator = self._calibrator
        self._rows += len(scores)
        self._outside += count_outside(calibrator, calibrator.model.scores_of(scores))
        self._lowest, self._highest = scores.min(initial=self._lowest), scores.max(initial=self._highest)
        self._met |= calibrator.columns_met(features)
        self._in_unit += int(np.count_nonzero(((scores >= 0) & (scores <= 1)).all(axis=tuple(range(1, scores.ndim)))))
        for name, held in self._held.items():
            if name not in self._met and isinstance(column := features[name], Categories):
                held.update(column.names[:_MOST_VALUES] if len(held) < _MOST_VALUES else ())

    def _is_respelled(self, name: str) -> bool:
        """For a column that meets no rule. Values that the fit saw are a slice, such as a country that has no rule."""
        calibrator, held = self._calibrator, self._held[name]
        if {*map(folded, held)} & {*map(folded, calibrator.rule_values[name])}:
            return True
        if not (seen := calibrator.origin.get(SEEN)):
            return bool(unmet_warning(calibrator, self._met, self._rows))
        return self._rows >= _LEAST_ROWS and 2 * sum(mark(name, value) in seen for value in held) <= len(held)

    @property
    def warnings(self) -> list[str]:
        return [
            outside_warning(self._calibrator, self._outside, self._rows),
            unmet_warning(self._calibrator, self._met, self._rows),
        ]

    def faults(self) -> list[str]:
        calibrator, reference = self._calibrator, self._calibrator.reference
        found = [
            f"{quoted(name)} holds {listing(sorted(held), 3) or 'nothing'}, where the rules name "
            f"{listing(calibrator.rule_values[name], 6)}, so they would do nothing. Spell it as it was fitted."
            for name, held in self._held.items()
            if name not in self._met and self._is_respelled(name)
        ]
        if reference and self._on_another_scale(reference):
            low, high = map(calibrator.model.scale.shown, (reference.lowest, reference.highest))
            found.append(
                f"The scores run from {self._lowest:.4g} to {self._highest:.4g}, but the calibrator was fitted on the "
                f"kind `{calibrator.kind}`, from {low:.4g} to {high:.4g}. "
                f"Give it scores on that scale, or fit on these with their own {option('kind')}."
            )
        return found

    def _on_another_scale(self, reference: Reference) -> bool:
        """Nearly all within 0 to 1 beyond chance, or mostly out of range and far off or of another spread."""
        model, width = self._calibrator.model, self._highest - self._lowest
        if model.kind in ("probability", "logprob") or self._rows < _LEAST_ROWS or not width > 0:
            return False
        if self._in_unit >= _NEARLY_ALL * self._rows:
            if not (reference.lowest < -1 or reference.highest > 2 or model.scale.in_percent):
                return False
            return bool(model.row_shape) or self._share_in_unit(reference) ** self._in_unit < _CHANCE
        low, high = (each * model.scale.unit for each in (reference.lowest, reference.highest))
        apart = max(low - self._highest, self._lowest - high) > width
        return 2 * self._outside > self._rows and (apart or not 1 / _OTHER_WIDTH < (high - low) / width < _OTHER_WIDTH)

    def _share_in_unit(self, reference: Reference) -> float:
        """At most this share of the fitted rows lay within 0 to 1: that of the bands which reach into it."""
        first, last = np.searchsorted(reference.edges, [0, 1 / self._calibrator.model.scale.unit])
        return sum(reference.rows[first : last + 1]) / sum(reference.rows)
