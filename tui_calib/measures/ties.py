"""A chain's probabilities as they are measured: floating-point rounding breaks no tie and crosses no bin edge.

Rounded probabilities and vote shares are full of ties, and of values on a bin's edge. But 0.7 + 0.2 + 0.1 is not
quite 1, so a step's last digit would decide ranks and bins.
What a calibrator predicts is not affected by anything here.
"""

import numpy as np

from tui_calib.calibrators.methods.raw import raw_chain
from tui_calib.calibrators.steps import Affine, Chain, Log, LogSoftmax, Normalise, Softmax, evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.numerics import Floats, Ints, map_chunks

_ROUNDING = 1e-13
"""The relative error of a softmax is about 1e-16 times the size of its logits; this allows for a few hundred."""
_SATURATED = 1 - 1e-9
"""Above this, the last digits are all that tells a sure model's rows apart, so they are not taken for rounding."""
_WHOLE = float(np.finfo(np.float32).eps)
"""A row this near to a sum of 1 needs no normalising, even if it was stored in single precision."""


def rounding_error(p: Floats) -> Floats:
    """How far from each computed probability another may lie and still be the same number."""
    return np.where(p < _SATURATED, p * _ROUNDING, 0.0)


def as_decimals(p: Floats) -> Floats:
    """Values within rounding error of a short decimal, such as a bin's edge, become that decimal."""
    decimals = p.round(6)
    return np.where(np.abs(p - decimals) <= rounding_error(p), decimals, p)


def tie_starts(ascending: Floats) -> Ints:
    """Where each run of values that differ only by rounding begins."""
    return np.flatnonzero(np.diff(ascending, prepend=-np.inf) > rounding_error(ascending))


def with_ties(p: Floats) -> Floats:
    """(n,) probabilities, those that differ only by rounding made equal."""
    values, slot = np.unique(p, return_inverse=True)
    starts = tie_starts(values)
    return np.repeat(values[starts], np.diff(starts, append=len(values)))[slot]


def _normalised(p: Floats) -> Floats:
    total = p.sum(axis=1, keepdims=True)
    total = np.where(np.abs(total - 1) <= _WHOLE, 1.0, total)
    return as_decimals(np.divide(p, total, out=np.full(p.shape, 1 / p.shape[1]), where=total > 0))


def _settled(p: Floats) -> Floats:
    """A saturated top class is worked out from the others, so that the order of the classes cannot change it."""
    sure = p >= _SATURATED
    others = p.sum(axis=1, keepdims=True, where=~sure)
    return np.where(sure, 1 / (1 + others), as_decimals(p))


def is_raw_probability(chain: Chain) -> bool:
    return chain == (Normalise(),)


def class_probabilities(chain: Chain, scores: Floats) -> Floats:
    """(n, K): `evaluate`, up to rounding error."""
    if is_raw_probability(chain):
        return map_chunks(_normalised, scores)
    if _keeps_class_order(chain):
        # These steps take a chunk of rows at a time, so the matrix is made only once.
        return map_chunks(lambda chunk: _settled(evaluate(chain, chunk)), scores)
    return map_chunks(_settled, evaluate(chain, scores))


def _keeps_class_order(chain: Chain) -> bool:
    return all(
        isinstance(step, Normalise | Log | Softmax | LogSoftmax) or (isinstance(step, Affine) and step.scale > 0)
        for step in chain
    )


def top_classes(chain: Chain, scores: Floats, p: Floats) -> Ints:
    """Each row's likeliest class. A chain that keeps the classes' order keeps it where its outputs round alike too."""
    classes: Ints = (scores if _keeps_class_order(chain) else p).argmax(axis=1)
    return classes


def as_ranked(rows: Predictions) -> Predictions:
    """Rows with one score and a yes-or-no outcome: a multiclass model's raw confidence, and whether it is right."""
    return rows.as_events(evaluate(raw_chain(rows.model), rows.scores)) if rows.model.multiclass else rows


def as_events(rows: Predictions, chain: Chain) -> Predictions:
    """The rows with the chain's probabilities for scores; multiclass: the top class's, and whether it is right."""
    if not rows.model.multiclass:
        return rows.as_events(evaluate(chain, rows.scores), lambda scores, _: evaluate(chain, scores))
    p = class_probabilities(chain, rows.scores)
    return top_label(rows, chain, p, top_classes(chain, rows.scores, p))


def top_label(rows: Predictions, chain: Chain, p: Floats, predicted: Ints) -> Predictions:
    """A chain that treats all classes alike keeps the ties of its input. Another's last digits are its own."""
    confidence = np.minimum(p[np.arange(len(p)), predicted], 1.0)
    return rows.binary(with_ties(confidence) if _keeps_class_order(chain) else confidence, predicted == rows.labels)
