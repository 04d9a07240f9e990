"""The scikit-learn adapter."""

import warnings
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from tui_calib import api
from tui_calib.calibrators.actions import deciding
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.steps import descends
from tui_calib.data.labels import KNOWN_PAIRS, class_index
from tui_calib.data.scales import SCALES
from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats
from tui_calib.sklearn_internals import class_margins, refitted_steps
from tui_calib.text import listing


class CalibratedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier with a calibrator on its scores. The classifier is never trained again.

    Given a `calibrator`, it is ready to use and `fit` changes nothing. Without one, `fit` fits `method` on the
    rows that it is given, which the classifier must not have been trained on.

    If the classifier ends a `Pipeline`, wrap the whole fitted pipeline: a pipeline's `fit` trains its steps again.
    """

    def __init__(
        self, estimator: Any, calibrator: Calibrator | None = None, *, method: str = "auto", seed: int = 42
    ) -> None:
        self.estimator, self.calibrator, self.method, self.seed = estimator, calibrator, method, seed

    def __sklearn_clone__(self) -> Self:
        """The clone shares the fitted classifier, which scikit-learn's own clone would reset."""
        return type(self)(self.estimator, self.calibrator, method=self.method, seed=self.seed)

    def set_params(self, **params: Any) -> Self:
        """`estimator__*` parameters go to a copy of the classifier, which clones and the caller share."""
        if any(name.startswith("estimator__") for name in params):
            params["estimator"] = deepcopy(params.get("estimator", self.estimator))
        super().set_params(**params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self.calibrator is not None or hasattr(self, "calibrator_")

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self.estimator.classes_)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_is_fitted(self.estimator)
        if steps := refitted_steps(self):
            warnings.warn(
                f"Pipeline.fit has trained {listing(steps)} on these rows, but the classifier in CalibratedClassifier "
                "is not trained again. Unless its features come out as they did in training, its predictions are "
                "wrong. Wrap the whole fitted pipeline, as in CalibratedClassifier(pipeline).fit(X, y), or put each "
                "fitted step in sklearn.frozen.FrozenEstimator.",
                stacklevel=2,
            )
        kind = "probability" if hasattr(self.estimator, "predict_proba") else "logit"
        self.calibrator_ = self._given() or api.fit(
            self._scores(X, kind),
            y,
            method=self.method,
            kind=kind,
            classes=list(self.classes_),
            weights=sample_weight,
            seed=self.seed,
            force=True,  # The classes are the classifier's own, and a search must go on past a useless candidate.
        )
        return self

    def _given(self) -> Calibrator | None:
        if not isinstance(self.calibrator, Calibrator | None):
            raise CalibrationError(
                "calibrator must be a Calibrator, as from tui_calib.load(path). A method goes in method='platt'."
            )
        return self.calibrator

    def _scores(self, X: ArrayLike, kind: str) -> Floats:
        """In the order of `classes_`; one column for the margin of a binary classifier."""
        source = "decision_function" if kind in ("logit", "score") else "predict_proba"
        if not hasattr(self.estimator, source):
            raise CalibrationError(f"A calibrator of the kind `{kind}` needs a classifier with {source}.")
        if source == "decision_function":
            return class_margins(self.estimator, X)
        return SCALES[kind].shown(np.asarray(self.estimator.predict_proba(X), dtype=np.float64))

    def _order(self, calibrator: Calibrator) -> list[int]:
        """For each of the calibrator's classes, its place in `classes_`."""
        own = [str(each) for each in self.classes_]
        order = class_index(own, calibrator.classes)
        if None in order and all(tuple(map(str.casefold, pair)) in KNOWN_PAIRS for pair in (own, calibrator.classes)):
            return [0, 1]
        if None in order or len(order) != len(own):
            raise CalibrationError(
                f"The calibrator has the classes {listing(calibrator.classes)}, and the classifier {listing(own)}."
            )
        return [index for index in order if index is not None]

    def _calibrated(self, X: ArrayLike) -> tuple[Calibrator, Floats]:
        """The calibrator in use, and what it predicts: the event's probability, or (n, K) in its own order."""
        check_is_fitted(self)
        calibrator: Calibrator = self._given() or self.calibrator_
        order, scores = self._order(calibrator), self._scores(X, calibrator.kind)
        if scores.ndim == 1 and calibrator.model.logit_pair:
            scores = np.stack([np.zeros(len(scores)), scores], axis=1)
        if scores.ndim == 2:
            scores = scores[:, order if calibrator.model.row_shape else order[1]]
        elif order[1] == 0 and not descends(calibrator.chain):
            # A margin rises with the classifier's second class, and this calibrator's scores rise with its first.
            scores = -scores
        if calibrator.rules and not hasattr(X, "columns"):
            raise CalibrationError(
                f"The calibrator's rules need the columns {listing(calibrator.rule_columns)}, so X must be a data "
                "frame that has them."
            )
        return calibrator, calibrator.predict(scores, X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        calibrator, p = self._calibrated(X)
        return (p if p.ndim == 2 else np.stack([1 - p, p], axis=1))[:, np.argsort(self._order(calibrator))]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class or, if a binary calibrator has a threshold, the event where it is above that."""
        calibrator = self._given() or getattr(self, "calibrator_", None)
        if calibrator is None or calibrator.threshold is None or calibrator.model.event is None or calibrator.two_sided:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        acts = deciding(calibrator.threshold).levels(self._calibrated(X)[1])
        return np.asarray(self.classes_[self._order(calibrator)][acts])
