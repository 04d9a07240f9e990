"""Fits any of the methods to one set of calibration rows, sharing the work between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import final

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.fitting.crossvalidation import cross_validate
from tui_calib.calibrators.methods import auto
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.steps import Chain
from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.text import plural, quoted

_LEAST_GAIN = 1.5
"""The log likelihood, over all the calibration rows, by which a method must beat raw to be recommended.

Some method nearly always leads by a little through chance. This asks for a likelihood ratio of e^1.5, about 4.5."""


@final
@dataclass(frozen=True)
class Selection:
    """What cross-validation found. `losses` are mean log losses by method; raw's is the baseline's."""

    recommended: str
    losses: Mapping[str, float]


class Fitter:
    def __init__(self, predictions: Predictions, seed: int) -> None:
        present = [name for name, rows in zip(predictions.model.classes, predictions.class_rows, strict=True) if rows]
        if len(present) < 2:
            held = f"only the class {quoted(present[0])}" if present else "no class"
            raise CalibrationError(
                f"The calibration side has {plural(predictions.rows, 'row')} and holds {held}; a fit needs two "
                f"classes. Use more rows, or {option('holdout', 0)} to measure without fitting."
            )
        self._predictions, self._seed = predictions, seed
        self._sample = (ClassSample if predictions.model.multiclass else BinarySample).of(predictions)
        self._fits: dict[Method, Fit] = {}
        self._choice: auto.Choice | None = None

    @property
    def head(self) -> Chain:
        return self._sample.head

    @property
    def baseline(self) -> Chain:
        return self.head + self._sample.baseline

    def fit(self, name: str) -> Fit:
        if name != auto.AUTO:
            fit = self._fit(METHODS[name])
        else:
            if self._choice is None:
                self.select([name], lambda _: None)
            assert self._choice
            fit = auto.blend(self._choice, self._fit)
        return replace(fit, chain=self.head + fit.chain)

    def _fit(self, method: Method) -> Fit:
        if method not in self._fits:
            self._fits[method] = method.fit(self._sample)
        return self._fits[method]

    def select(self, names: Sequence[str], progress: Callable[[float], None]) -> Selection:
        """Recommend raw or one of `names`, by cross-validated log loss."""
        model = self._predictions.model
        methods = auto.candidates(model) if auto.AUTO in names else [METHODS[name] for name in names]
        # auto's `platt` is not the listed one, whose loss is the one to report.
        listed = [PLATT if method is auto.RISING_PLATT else method for method in methods]
        compared = list(dict.fromkeys([*methods, *listed]))
        out_of_fold = cross_validate(self._sample, self._predictions, compared, self._seed, progress)
        if out_of_fold is None:
            raise CalibrationError(
                "The calibration rows hold too few groups to cross-validate. Use more groups, or name a "
                f"method other than auto and add {option('no_intervals')}."
            )
        losses = {RAW.name: out_of_fold.baseline_loss}
        losses |= {method.name: out_of_fold.loss_of(out_of_fold.likelihoods[method]) for method in listed}
        if auto.AUTO not in names:
            return self._selection(losses, {})
        self._choice = auto.choose(out_of_fold, methods)
        return self._selection({RAW.name: losses[RAW.name], auto.AUTO: self._choice.loss}, losses)

    def _selection(self, choices: Mapping[str, float], others: Mapping[str, float]) -> Selection:
        rows = self._predictions
        best = min([name for name in choices if name != RAW.name] or choices, key=choices.__getitem__)
        gain = (choices[RAW.name] - choices[best]) * rows.effective_rows
        worthwhile = gain > _LEAST_GAIN or rows.model.kind == "score"
        return Selection(best if worthwhile else RAW.name, {**others, **choices})
