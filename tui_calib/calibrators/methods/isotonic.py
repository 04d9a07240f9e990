"""Isotonic regression (Zadrozny and Elkan 2002), plain, smoothed, and one class against the rest."""

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.methods.method import Fit, Method
from tui_calib.calibrators.steps import Normalise, PerClass, Piecewise, evaluate
from tui_calib.data.tally import Tally
from tui_calib.numerics import in_parallel


def _step_curve(tally: Tally) -> Piecewise:
    """A knot at the first and the last score of each block, at the block's event rate."""
    starts, rates = tally.isotonic_blocks
    ends = np.append(starts[1:], len(tally)) - 1
    index, first = np.unique(np.stack([starts, ends], axis=1), return_index=True)
    return Piecewise(tuple(tally.scores[index].tolist()), tuple(rates[first // 2].tolist()))


def _plain(sample: BinarySample) -> Fit:
    """The non-decreasing f of least sum(mass (label - f(score))^2), by pooling adjacent violators."""
    curve = _step_curve(sample.tally)
    return Fit((curve,), {"levels": len(set(curve.y))})


def _smooth(sample: BinarySample) -> Fit:
    """Straight lines through each isotonic block's mean score and mean soft label, flat beyond the end blocks."""
    # Platt's soft labels are a rising linear function of the labels, so they pool into the same blocks.
    starts, _ = sample.tally.isotonic_blocks
    blocks = sample.tally.coarse(starts)
    hits, _ = sample.outcomes(blocks.pos, blocks.neg, smoothed=True)
    rates = np.maximum.accumulate(hits / blocks.mass)
    return Fit((Piecewise(tuple(blocks.scores.tolist()), tuple(rates.tolist())),), {"knots": len(blocks)})


def _blunted(curve: Piecewise) -> Piecewise:
    """Without knots so close that the rounding of a softmax, which differs between engines, would show.

    Rounding of about 1e-16, across a gap of 1e-5 of the knot, stays well within the exports' limit of 1e-9.
    The floor keeps a row whose classes are all at 0 from swinging between uniform and certain.
    """
    kept = [0]
    for index, knot in enumerate(curve.x):
        if knot - curve.x[kept[-1]] > 1e-5 * knot + 1e-200:
            kept.append(index)
    heights = [curve.y[index] for index in kept[:-1]] + [curve.y[-1]]
    return Piecewise(tuple(curve.x[index] for index in kept), tuple(max(height, 1e-12) for height in heights))


def _against_rest(sample: ClassSample) -> Fit:
    """f_k(p_k) / sum_j f_j(p_j), where f_k is the isotonic fit of "the label is k" to that class's probability."""
    probabilities = evaluate(sample.to_probability, sample.scores)
    mass = None if (sample.outcome_mass == 1).all() else sample.outcome_mass

    def curve(label: int) -> Piecewise:
        return _blunted(_step_curve(Tally.from_arrays(probabilities[:, label].copy(), sample.labels == label, mass)))

    curves = tuple(in_parallel(curve, range(probabilities.shape[1])))
    levels = sum(len(set(each.y)) for each in curves)
    return Fit((*sample.to_probability, PerClass(curves), Normalise()), {"levels": levels})


ISOTONIC = Method(
    "isotonic",
    "Any rising shape. Needs thousands of rows: it overfits on a few hundred.",
    _plain,
    _against_rest,
    any_scale=True,
)
ISOTONIC_SMOOTH = Method(
    "isotonic-smooth",
    "Isotonic without its flat steps, and never 0 or 1. Suits odd shapes, from about 1,000 rows.",
    _smooth,
    any_scale=True,
)
