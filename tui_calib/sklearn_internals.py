"""What the scikit-learn adapter can see of the estimators inside it and of the pipelines around it."""

import inspect
from itertools import combinations
from typing import Any

import numpy as np
import sklearn.utils
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import Pipeline

from tui_calib.errors import CalibrationError
from tui_calib.numerics import Floats

try:
    from sklearn.frozen import FrozenEstimator

    _FROZEN: tuple[type[Any], ...] = (FrozenEstimator,)
except ImportError:  # It came with scikit-learn 1.6.
    _FROZEN = ()


def refitted_steps(last_step: object) -> list[str]:
    """The names of the steps that a pipeline on the call stack has just trained ahead of `last_step`.

    A step is told nothing of its pipeline, and refitted features can have the same names and shape as before, so
    the stack is the only place where this shows.
    """
    names: list[str] = []
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self")
        if isinstance(caller, Pipeline) and caller.steps[-1][1] is last_step:
            names = [name for name, step in caller.steps[:-1] if _learns(step)] + names
            last_step = caller
    return names


def _learns(step: Any) -> bool:
    if step is None or isinstance(step, (str, *_FROZEN)):
        return False
    for attribute in ("steps", "transformer_list", "transformers"):
        if isinstance(pieces := getattr(step, attribute, None), list):
            return any(_learns(piece[1]) for piece in pieces) or _learns(getattr(step, "remainder", None))
    return _requires_fit(step)


def _requires_fit(step: Any) -> bool:
    """By the step's tags, which have been public since scikit-learn 1.6. A step with none may learn."""
    if hasattr(sklearn.utils, "get_tags"):
        return not hasattr(step, "__sklearn_tags__") or bool(sklearn.utils.get_tags(step).requires_fit)
    tags = step._get_tags() if hasattr(step, "_get_tags") else {}
    return bool(tags.get("requires_fit", True)) and not tags.get("stateless")


def _gives_pairs(classifier: Any) -> bool:
    """Whether `decision_function` comes from a one-against-one SVM, through any wrappers that pass it on."""
    if isinstance(classifier, Pipeline):
        return _gives_pairs(classifier.steps[-1][1])
    if isinstance(classifier, _FROZEN):
        return _gives_pairs(classifier.estimator)
    if isinstance(classifier, AdaBoostClassifier):  # Its margins are votes, whatever it boosts.
        return False
    for attribute in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(classifier, attribute):
            return _gives_pairs(getattr(classifier, attribute))
    return getattr(classifier, "decision_function_shape", None) == "ovo"


def class_margins(classifier: Any, features: object) -> Floats:
    """`decision_function` with one column for each class, or (n,) for two classes.

    Margins of pairs become what `decision_function_shape="ovr"` gives: each class's wins, plus its summed margins
    squeezed into (-1/3, 1/3). Three classes make three pairs, so the shape alone cannot tell.
    """
    margins, classes = np.asarray(classifier.decision_function(features), dtype=np.float64), len(classifier.classes_)
    if margins.ndim == 1:
        return margins
    if margins.shape[1] == classes * (classes - 1) // 2 and _gives_pairs(classifier):
        wins, sums = np.zeros((2, len(margins), classes))
        for margin, (first, second) in zip(margins.T, combinations(range(classes), 2), strict=True):
            wins[:, first] += margin >= 0
            wins[:, second] += margin < 0
            sums[:, first] += margin
            sums[:, second] -= margin
        return np.asarray(wins + sums / (3 * (np.abs(sums) + 1)))
    if margins.shape[1] != classes:
        raise CalibrationError(
            f"decision_function gives {margins.shape[1]} columns for {classes} classes. It must give one for each "
            "class: for an SVM, set decision_function_shape='ovr'."
        )
    return margins
