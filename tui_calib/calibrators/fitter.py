"""Fits any of the methods to one set of calibration rows, sharing the work between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import final

from tui_calib.calibrators.fitting.crossvalidation import cross_validate
from tui_calib.calibrators.methods import auto
from tui_calib.calibrators.methods.method import Fit, Method, sample_of
from tui_calib.calibrators.methods.platt import PLATT
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.calibrators.methods.registry import METHODS
from tui_calib.calibrators.methods.segments import SEGMENTS
from tui_calib.calibrators.segments.repair import Repair, repair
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
        self._sample = sample_of(predictions)
        self._fits: dict[Method, Fit] = {}
        self._choice: auto.Choice | None = None
        self._repair: Repair | None = None

    @property
    def head(self) -> Chain:
        return self._sample.head

    @property
    def baseline(self) -> Chain:
        return self.head + self._sample.baseline

    def fit(self, name: str) -> Fit:
        if name == SEGMENTS:
            return self._repaired(lambda _: None).fit
        if name != auto.AUTO:
            fit = self._fit(METHODS[name])
        else:
            if self._choice is None:
                self.select([name], lambda _: None)
            assert self._choice
            fit = auto.blend(self._choice, self._sample, self._fit)
        return replace(fit, chain=self.head + fit.chain)

    def _repaired(self, progress: Callable[[float], None]) -> Repair:
        if self._repair is None:
            self._repair = repair(self._predictions, self.fit(auto.AUTO), self._seed, progress)
        return self._repair

    def _fit(self, method: Method) -> Fit:
        if method not in self._fits:
            self._fits[method] = method.fit(self._sample)
        return self._fits[method]

    def select(self, names: Sequence[str], progress: Callable[[float], None]) -> Selection:
        """Recommend raw or one of `names`, by cross-validated log loss.

        The loss of `segments` is auto's less what its rules gain. Without rules they tie, and auto is recommended.
        """
        blended = auto.AUTO in names or SEGMENTS in names
        plain = [] if auto.AUTO in names else [METHODS[name] for name in names if name != SEGMENTS]
        candidates = auto.candidates(self._predictions.model) if blended else []
        methods = [*candidates, *plain]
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
        choices = {method.name: losses[method.name] for method in (RAW, *plain)}
        if blended:
            self._choice = auto.choose(out_of_fold, candidates)
            if auto.AUTO in names:
                choices[auto.AUTO] = self._choice.loss
            if SEGMENTS in names:
                choices[SEGMENTS] = self._choice.loss - self._repaired(progress).gain
        return self._selection(choices, losses)

    def _selection(self, choices: Mapping[str, float], others: Mapping[str, float]) -> Selection:
        rows = self._predictions
        best = min([name for name in choices if name != RAW.name] or choices, key=choices.__getitem__)
        gain = (choices[RAW.name] - choices[best]) * rows.independent_rows
        worthwhile = gain > _LEAST_GAIN or rows.model.kind == "score"
        return Selection(best if worthwhile else RAW.name, {**others, **choices})
