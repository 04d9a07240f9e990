"""The threshold that the settings ask for, from two costs or from a goal, chosen on calibration rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_calib.analyses.acting.cuts import Cuts
from tui_calib.analyses.acting.promises import precise_cut, sensitive_cut, top_cut
from tui_calib.calibrators.actions import is_two_sided
from tui_calib.calibrators.fitter import Fitter
from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.methods.raw import RAW
from tui_calib.data.edges import reach
from tui_calib.data.model import Model
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.errors import CalibrationError
from tui_calib.measures.forecast import Forecast
from tui_calib.mention import option
from tui_calib.numerics import Floats
from tui_calib.options.settings import Settings
from tui_calib.study.folds import Folds, fold_membership
from tui_calib.study.outcome import SAVED
from tui_calib.study.study import Study

_CUT_FOR = {"precision": precise_cut, "accuracy": precise_cut, "recall": sensitive_cut}
_INNER_FOLDS = 5
_OFFERS = (0.999, 0.998, 0.995, *(each / 100 for each in range(99, 0, -1)), 0.005, 0.002, 0.001)
"""The promises that are tried, in turn, in place of one that cannot be kept."""


def check_goal(settings: Settings, model: Model) -> None:
    """Refuse a goal that has no meaning for this model."""
    if settings.current is not None and is_two_sided(settings.goal, model):
        raise CalibrationError(
            f"{option('current')} is one cut-off, and {option('accuracy')} has two. Give one of them."
        )
    for name in ("precision", "recall", "cost_fp", "current"):
        if name not in model.task.decisions and getattr(settings, name) is not None:
            raise CalibrationError(
                f"{option(name)} describes a yes-or-no decision, and this model has {len(model.classes)} classes. "
                f"To answer or abstain, give {option('accuracy')} or {option('top')}."
            )


@dataclass(frozen=True, eq=False)
class Chooser:
    """Finds thresholds for a `fit` of `method` on the `rows` that it was fitted to."""

    rows: Predictions
    method: str
    fit: Fit
    seed: int
    two_sided: bool = False
    population: Predictions | None = None
    """All rows that have a score, where the labelled ones are no plain sample of them."""
    unlabelled: Predictions | None = None
    """Those in a range of scores that has no labels."""

    @classmethod
    def of(cls, study: Study, method: str, rows: Predictions, fit: Fit) -> "Chooser":
        split, two_sided = study.split, is_two_sided(study.settings.goal, study.model)
        return cls(rows, method, fit, study.settings.seed, two_sided, split.population, split.beyond_labels)

    @property
    def _follows_score(self) -> bool:
        return self.fit.follows_score(self.rows.model) and not self.two_sided

    def seen(self, rows: Predictions, probabilities: Floats | None = None) -> Predictions:
        """As the threshold sees them."""
        events = rows.as_events(self.fit.probabilities(rows) if probabilities is None else probabilities)
        return events.as_answers() if self.two_sided else events

    @cached_property
    def _shares(self) -> Cuts:
        return self.cuts if self.population is None else Cuts.of(Forecast.of_rows(self.seen(self.population)))

    def _rests_on_labels(self, goal: str, threshold: float) -> bool:
        """A precision or an accuracy is of the rows acted on, and a recall can fail by the others."""
        if self.unlabelled is None or goal == "top":
            return True
        return bool(((self.seen(self.unlabelled).scores > reach(threshold)) == (goal == "recall")).all())

    @property
    def cross_fitted(self) -> bool:
        """Whether the fit learned an order of the rows from their outcomes, and so would flatter itself on them.

        A binary chain keeps the order of the raw score. A temperature is one number, which can flatter next to nothing.
        """
        return not self._follows_score and self.method not in (RAW.name, SAVED, "temperature")

    @cached_property
    def _events(self) -> Predictions:
        if not self.cross_fitted:
            return self.seen(self.rows)
        folds = Folds.of(self.rows, fold_membership(self.rows, _INNER_FOLDS, self.seed))
        fits = [Fitter(rest, self.seed).fit(self.method) for rest in folds.rests()]
        return self.seen(folds.rows, folds.probabilities(fits))

    @cached_property
    def cuts(self) -> Cuts:
        if not self._follows_score:
            return Cuts.of(Forecast.of_rows(self._events))
        return Cuts.of(Forecast.of(Tally.of(self.rows), self.fit.chain))

    def threshold(self, goal: str, value: float) -> float | None:
        """With groups, the search is made again with the design effect of the test that decided the first."""
        if goal == "top":
            cut = top_cut(self._shares, value)
            return None if cut is None else self._shares.threshold(cut)
        cut = _CUT_FOR[goal](self.cuts, value)
        if cut and not self.rows.design.plain:
            events = self._events
            acts, happened = events.scores > self.cuts.threshold(cut), events.labels == 1
            counted, right = (happened, acts) if goal == "recall" else (acts, happened)
            effect = events.design.effect(np.where(counted, right - value, 0.0))
            cut = _CUT_FOR[goal](self.cuts.clustered(effect), value) if effect > 1 else cut
        threshold = None if cut is None else self.cuts.threshold(cut)
        return threshold if threshold is not None and self._rests_on_labels(goal, threshold) else None

    def nearest(self, goal: str, value: float) -> tuple[float, float] | None:
        """For a goal that cannot be had: the nearest value that can, and its threshold."""
        if goal == "top":
            first = [int(cut) for cut in self._shares.usable[:1]]
            return next(((self._shares.share(cut), self._shares.threshold(cut)) for cut in first), None)
        offers = ((offer, self.threshold(goal, offer)) for offer in _OFFERS if offer < value)
        return next(((offer, threshold) for offer, threshold in offers if threshold is not None), None)


def chooser_for(study: Study, method: str, rows: Predictions | None = None, fit: Fit | None = None) -> Chooser:
    rows, outcome = study.split.fitting if rows is None else rows, study.outcomes[method]
    if not outcome.probabilities:
        raise CalibrationError("Raw scores of this kind are not probabilities. Choose a fitted method.")
    if not len(rows):
        raise CalibrationError(f"A threshold is chosen on calibration rows. Raise {option('holdout')} above 0.")
    return Chooser.of(study, method, rows, fit or outcome.fit)


def threshold_for(
    study: Study, method: str, *, rows: Predictions | None = None, fit: Fit | None = None
) -> float | None:
    """The calibrated probability above which to act; for several classes, the top one's, above which to answer.

    None if the settings have neither costs nor a goal, or the goal cannot be had: see `settings.goal`.

    For a refit, give the new `fit` and the `rows` that it was fitted to. The split's threshold would not do, since
    the same probability marks another raw score under another fit. It is chosen afresh, and the promise holds as
    before: the tests run along the order of the raw score, which no fit changes, or else on out-of-fold probabilities.
    """
    settings = study.settings
    check_goal(settings, study.model)
    if settings.cost_fp and settings.cost_fn:
        return settings.cost_fp / (settings.cost_fp + settings.cost_fn)
    return settings.goal and chooser_for(study, method, rows, fit).threshold(*settings.goal)
