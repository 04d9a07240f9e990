"""Whether rows are plainly not what a calibrator takes: scores on another scale, or categories spelled anew."""

import numpy as np

from tui_calib.calibrators.calibrator import Calibrator, Reference
from tui_calib.data.features import Categories, Features
from tui_calib.data.names import folded
from tui_calib.mention import option
from tui_calib.numerics import Floats
from tui_calib.study.calibrator import count_outside, unmet_warning
from tui_calib.text import listing, quoted

_LEAST_ROWS = 10
"""Fewer scores say little of their scale."""
_CHANCE = 1e-4
_OTHER_WIDTH = 5
"""Percentages span eight times what logits do, and points more. A shifted population keeps about its spread."""


class Misfit:
    """`add` each batch's valid scores, as the file holds them, and then ask for the `faults`."""

    def __init__(self, calibrator: Calibrator) -> None:
        self._calibrator, self._rows, self.outside = calibrator, 0, 0
        self._lowest, self._highest = np.inf, -np.inf
        self._met, self._respelled = set[str](), dict[str, str]()

    def add(self, scores: Floats, features: Features) -> None:
        calibrator = self._calibrator
        self._rows += len(scores)
        self.outside += count_outside(calibrator, calibrator.model.scores_of(scores))
        self._lowest, self._highest = scores.min(initial=self._lowest), scores.max(initial=self._highest)
        self._met |= calibrator.columns_met(features)
        for name, values in calibrator.rule_values.items():
            if name not in self._met and isinstance(column := features[name], Categories):
                named = {*map(folded, values)}
                for value in (each for each in column.names if folded(each) in named):
                    self._respelled[name] = value

    def faults(self) -> list[str]:
        calibrator, reference = self._calibrator, self._calibrator.reference
        found = [
            f"{quoted(name)} holds {quoted(value)}, where the rules name {listing(calibrator.rule_values[name], 6)}, "
            "so they would do nothing. Spell it as it was fitted."
            for name, value in self._respelled.items()
            if name not in self._met
        ]
        found += filter(None, [unmet_warning(calibrator, self._met | self._respelled.keys(), self._rows)])
        if reference and self._on_another_scale(reference):
            unit = calibrator.model.scale.unit
            found.append(
                f"The scores run from {self._lowest:.4g} to {self._highest:.4g}, but the calibrator was fitted on the "
                f"kind `{calibrator.kind}`, from {reference.lowest * unit:.4g} to {reference.highest * unit:.4g}. "
                f"Give it scores on that scale, or fit on these with their own {option('kind')}."
            )
        return found

    def _on_another_scale(self, reference: Reference) -> bool:
        """All within 0 to 1 beyond chance, or mostly outside the fitted range and far off or of another spread."""
        model, width = self._calibrator.model, self._highest - self._lowest
        if model.kind == "probability" or self._rows < _LEAST_ROWS or not width > 0:
            return False
        if self._lowest >= 0 and self._highest <= 1:
            if not (reference.lowest < -1 or reference.highest > 2 or model.scale.in_percent):
                return False
            return bool(model.row_shape) or self._share_in_unit(reference) ** self._rows < _CHANCE
        low, high = (each * model.scale.unit for each in (reference.lowest, reference.highest))
        apart = max(low - self._highest, self._lowest - high) > width
        return 2 * self.outside > self._rows and (apart or not 1 / _OTHER_WIDTH < (high - low) / width < _OTHER_WIDTH)

    def _share_in_unit(self, reference: Reference) -> float:
        """At most this share of the fitted rows lay within 0 to 1: that of the bands which reach into it."""
        first, last = np.searchsorted(reference.edges, [0, 1 / self._calibrator.model.scale.unit])
        return sum(reference.rows[first : last + 1]) / sum(reference.rows)
