"""The scores at which a calibrator bends, and those on which an export is tried."""

import numpy as np

from tui_calib.calibrators import steps
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.steps import Chain, descends, evaluate
from tui_calib.numerics import Floats, Ints, sigmoid

SOFTPLUS_FLAT = 40.0
"""Beyond this, ln(1 + e^z) is z or 0, and the sigmoid is 1, to the last digit that matters."""
EXP_FLOOR = -700.0
"""Below this, e^z is taken as 0: PostgreSQL raises an error on underflow."""
_MOST_USER_VALUES, _MOST_BENDS = 40_000, 2000
"""Beyond these, evenly spaced ones stand for the rest, so that trying an export stays quick."""

Span = tuple[float, float]


def domain(calibrator: Calibrator) -> Span:
    return calibrator.model.scale.span


def scalar_steps(calibrator: Calibrator) -> Chain:
    """A binary calibrator's steps from one number: the score, or the difference of two logits."""
    return calibrator.chain if calibrator.model.logit_pair else calibrator.steps


def to_order(values: Floats) -> Ints:
    """Each double's rank among all doubles, so that 64 halvings of a span end on two neighbours."""
    bits = np.abs(values).view(np.int64)
    return np.where(values < 0, -bits, bits)


def from_order(order: Ints) -> Floats:
    return np.where(order < 0, -1.0, 1.0) * np.abs(order).astype(np.int64).view(np.float64)


def crossings(chain: Chain, levels: Floats, span: Span) -> Floats:
    """The first score at which a monotone chain reaches each level, for those that it crosses within `span`."""
    sign = -1 if descends(chain) else 1
    first, last = sign * evaluate(chain, np.array(span))
    wanted = sign * levels[(sign * levels > first) & (sign * levels <= last)]
    low, high = (to_order(np.full(len(wanted), end)) for end in span)
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        reached = sign * evaluate(chain, from_order(middle)) >= wanted
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return from_order(high)


def bends(chain: Chain, span: Span, before: Chain = ()) -> Floats:
    """The scores between which every step keeps to one formula."""
    found = [np.empty(0)]
    for index, step in enumerate(chain):
        lead = before + chain[:index]
        match step:
            case steps.Mixture(_, chains):
                found += [bends(part, span, lead) for part in chains]
            case steps.LogOdds(low, high):
                found.append(crossings(lead, np.array([low, np.nextafter(1 - high, 2)]), span))
            case steps.Piecewise(knots):
                found.append(crossings(lead, np.array(knots), span))
            case steps.Beta():
                found.append(crossings(lead, np.array([-SOFTPLUS_FLAT, SOFTPLUS_FLAT]), span))
            case steps.Exp():
                found.append(np.array([EXP_FLOOR, steps.EXP_SERIES]))
            case steps.Sigmoid():
                found.append(crossings(lead, np.array([EXP_FLOOR, SOFTPLUS_FLAT]), span))
    return np.unique(np.concatenate(found))


def probes(calibrator: Calibrator, scores: Floats | None) -> Floats:
    """The user's scores, the extremes and, for a binary model, every bend and the middle of every piece."""
    made = _class_probes(calibrator) if calibrator.model.multiclass else _binary_probes(calibrator)
    if scores is None:
        return made
    return np.concatenate([scores[:: max(1, scores.size // _MOST_USER_VALUES)], made])


def _binary_probes(calibrator: Calibrator) -> Floats:
    """Every order of magnitude, a grid of log-odds out to where the sigmoid rounds to 1, and the bends."""
    low, high = span = domain(calibrator)
    sizes = np.concatenate([[0, 5e-324], 10.0 ** np.array([-300, -100, -30, -16, -8, -3, 0, 1, 2, 3, 8, 30, 300])])
    if calibrator.model.scale.bounded:
        shares = np.concatenate([sizes, 1 - sizes, sigmoid(np.linspace(-37, 37, 149))])
        values = np.concatenate([calibrator.model.scale.shown(shares), span])
    else:
        values = np.concatenate([sizes, -sizes, np.linspace(-40, 40, 161), span])
    knots = bends(scalar_steps(calibrator), span)
    knots = knots[:: max(1, len(knots) // _MOST_BENDS)]
    values = np.concatenate([values, knots, knots[1:] / 2 + knots[:-1] / 2])
    values = values[(values >= low) & (values <= high)]
    if not calibrator.model.logit_pair:
        return values
    values = values[np.abs(values) <= 1e300]
    return np.stack([-values / 2, values / 2], axis=1)


def _class_probes(calibrator: Calibrator) -> Floats:
    """Random rows, from all classes tied to one class certain."""
    classes, rng = len(calibrator.classes), np.random.default_rng(0)
    spreads = np.repeat([0.0, 0.1, 1, 3, 10, 100, 1e4, 1e30], 6)[:, None]
    logits = rng.standard_normal((len(spreads), classes)) * spreads
    scale = calibrator.model.scale
    return steps.Softmax()(logits) * scale.unit if scale.bounded else np.asarray(logits)
