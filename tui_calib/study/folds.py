"""Cross-fitting: each row is predicted by a fit to the folds that it is not in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tui_calib.calibrators.methods.method import Fit
from tui_calib.data.drawing import draw_folds
from tui_calib.data.predictions import Predictions, Selection
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, Mask
from tui_calib.text import plural, quoted


def fold_membership(rows: Predictions, count: int, seed: int) -> Selection:
    """(rows, folds): whether each row is in each fold or, for counted rows, how many of its copies are."""
    unit, units = rows.design.unit, rows.design.units
    if units < count:
        raise CalibrationError(
            f"{option('folds', count)} needs a {unit} for each fold, and the data has {plural(units, unit)}."
        )
    return cast(Selection, np.stack(draw_folds(rows, count, np.random.default_rng(seed)), axis=1))


@dataclass(frozen=True, eq=False)
class Folds:
    """`held` marks each fold among the `rows`. A counted row is repeated for each fold that has some of its copies."""

    rows: Predictions
    held: tuple[Mask, ...]
    repeats: Ints | None = None
    """For counted rows, which of the given ones each is."""

    @classmethod
    def of(cls, rows: Predictions, membership: Selection) -> "Folds":
        at, fold = np.nonzero(membership)
        if counted := membership.dtype != np.bool_:
            rows = replace(rows.at(at), counts=membership[at, fold].astype(np.int64), freedom=rows.freedom)
        return cls(rows, tuple(fold == each for each in np.unique(fold)), at if counted else None)

    def rests(self) -> list[Predictions]:
        """For each fold, the rows that its fit may see."""
        return [self.rows.take(~held) for held in self.held]

    def check(self) -> None:
        """Refuse folds of which one leaves fewer than two classes to fit on."""
        model, design = self.rows.model, self.rows.design
        for held in self.held:
            if len(present := np.flatnonzero(design.per_class(~held))) < 2:
                left = f"only the class {quoted(model.classes[present[0]])}" if len(present) else "no row"
                raise CalibrationError(
                    f"Without one of the folds, {quoted(model.name)} has {left} to fit on. Each class needs "
                    f"{design.unit}s in two folds or more: use more {design.unit}s, or {option('holdout', 0)} in "
                    f"place of {option('folds')} to measure without fitting."
                )

    def probabilities(self, fits: Sequence[Fit]) -> Floats:
        """Each row's, from its own fold's fit."""
        p = np.empty(self.rows.scores.shape)
        for held, fit in zip(self.held, fits, strict=True):
            p[held] = fit.probabilities(self.rows.take(held))
        return p

    def on_one_scale(self, p: Floats, raw: Floats) -> Floats:
        """The order of `p` within each fold, on the scale of `raw`: a row gets raw's value at its own quantile.

        Each fold's fit has a level and a slope of its own, so pooling shuffles rows that no calibrator would. Here a
        fit that keeps the order gives `raw` back, and one that ties or reorders rows still shows it.
        """
        if p.ndim > 1:
            return np.column_stack([*map(self.on_one_scale, p.T, raw.T)])
        scaled = np.empty(len(p))
        for held in self.held:
            mass, order = self.rows.mass[held], np.argsort(raw[held])
            _, step = np.unique(p[held], return_inverse=True)
            in_step = np.bincount(step, mass)
            middle = np.searchsorted(np.cumsum(mass[order]), np.cumsum(in_step) - in_step / 2)
            scaled[held] = raw[held][order][np.minimum(middle, len(order) - 1)][step]
        return scaled
