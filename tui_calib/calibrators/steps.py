"""The primitive steps that every calibrator is a chain of.

Evaluation, the saved file and the exporters know steps, never methods. A step maps (n,) values for a
binary model and (n, K) values for K classes. docs/reference/calibrator-format.md gives each formula.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tui_calib.data.model import Model
from tui_calib.numerics import LARGEST, Floats, below_maximum, map_chunks, sigmoid, softmax, softplus


def _finite(x: Floats) -> Floats:
    return np.clip(x, -LARGEST, LARGEST)


def _lifted_log(p: Floats, edge: float) -> Floats:
    """ln p from `edge` upward. Below it, p is moved halfway to `edge`: 0 is finite, and order is kept."""
    return np.log(np.maximum(p, (p + edge) / 2))


@dataclass(frozen=True)
class LogOdds:
    """Probability to log-odds. `low` and `high` are the distances from 0 and 1 at which lifting starts."""

    low: float
    high: float

    def __call__(self, x: Floats) -> Floats:
        return _lifted_log(x, self.low) - _lifted_log(1 - x, self.high)


@dataclass(frozen=True)
class Affine:
    scale: float
    shift: float = 0.0

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return _finite(x * self.scale + self.shift)


@dataclass(frozen=True)
class Beta:
    """a ln p - b ln(1 - p) + c, for the p whose log-odds come in."""

    a: float
    b: float
    c: float

    def __call__(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return _finite(self.b * softplus(x) - self.a * softplus(-x) + self.c)


@dataclass(frozen=True)
class Piecewise:
    """Straight lines through the knots. Outside them it goes on at the slopes `left` and `right`."""

    x: tuple[float, ...]
    y: tuple[float, ...]
    left: float = 0.0
    right: float = 0.0

    @classmethod
    def sloping(cls, knots: Floats, first_height: float, slopes: Floats) -> "Piecewise":
        """From the slopes before, between and after the knots."""
        heights = first_height + np.append(0.0, np.cumsum(slopes[1:-1] * np.diff(knots)))
        return cls(tuple(knots.tolist()), tuple(heights.tolist()), float(slopes[0]), float(slopes[-1]))

    @property
    def bends(self) -> list[tuple[float, float]]:
        """Each knot at which the slope changes by more than rounding, with that change."""
        slopes = np.concatenate([[self.left], np.diff(self.y) / np.diff(self.x), [self.right]])
        changes = zip(self.x, np.diff(slopes).tolist(), strict=True)
        return [(knot, change) for knot, change in changes if abs(change) > 1e-9 * slopes.max()]

    @cached_property
    def _knots(self) -> tuple[Floats, Floats, Floats, Floats]:
        x, y = np.array(self.x), np.array(self.y)
        return x, y, np.append(np.diff(x), 1.0), np.append(y[1:], y[-1])

    def __call__(self, x: Floats) -> Floats:
        knots, heights, widths, tops = self._knots
        inside = np.clip(x, knots[0], knots[-1])
        # A chunk of sorted scores mostly lies within one segment, which spares a search for each.
        ends = np.searchsorted(knots[1:], [inside.min(initial=knots[-1]), inside.max(initial=knots[0])], side="right")
        segment = ends[:1] if ends[0] == ends[1] else np.searchsorted(knots[1:], inside, side="right")
        low, top = heights[segment], tops[segment]
        # The fraction comes first: between subnormal knots a slope would overflow.
        y: Floats = np.minimum(low + (inside - knots[segment]) / widths[segment] * (top - low), top)
        if not (self.left or self.right):
            return y
        with np.errstate(over="ignore"):
            beyond = x - inside
            return _finite(y + beyond * np.where(beyond < 0, self.left, self.right))


@dataclass(frozen=True)
class Sigmoid:
    def __call__(self, x: Floats) -> Floats:
        return sigmoid(x)


EXP_SERIES = -1e-5
"""From here to 0, 1 + x + x^2 / 2 is e^x to the last digit."""


@dataclass(frozen=True)
class Exp:
    """A log-probability to the probability.

    Libraries differ in the last digit of exp, which near 1 is much of 1 - p. Plain arithmetic is the same everywhere.
    """

    def __call__(self, x: Floats) -> Floats:
        near = np.maximum(x, EXP_SERIES)
        return np.where(x < EXP_SERIES, np.exp(x), near * (near / 2 + 1) + 1)


@dataclass(frozen=True)
class Difference:
    """Two logits to the log-odds of the second."""

    def __call__(self, x: Floats) -> Floats:
        return _finite(x[:, 1]) - _finite(x[:, 0])


@dataclass(frozen=True)
class Normalise:
    """Each row divided by its sum. A row of zeros becomes uniform."""

    def __call__(self, x: Floats) -> Floats:
        total = x.sum(axis=1, keepdims=True)
        shares: Floats = np.divide(x, total, out=np.full(x.shape, 1 / x.shape[1]), where=total > 0)
        return shares


@dataclass(frozen=True)
class Log:
    """Class probabilities to their logarithms, lifted below `low` as in `LogOdds`."""

    low: float

    def __call__(self, x: Floats) -> Floats:
        return _lifted_log(x, self.low)


@dataclass(frozen=True)
class Softmax:
    def __call__(self, x: Floats) -> Floats:
        return softmax(x)


@dataclass(frozen=True)
class LogSoftmax:
    def __call__(self, x: Floats) -> Floats:
        x = below_maximum(x)
        x -= np.log(np.exp(x).sum(axis=1, keepdims=True))
        return x


CENTRE_DEPTH = 40.0
"""A logit this far below the highest has no probability to speak of, however much lower it is."""


@dataclass(frozen=True)
class Centre:
    """Logits less their mean, in which none counts as more than `CENTRE_DEPTH` below the highest."""

    def __call__(self, x: Floats) -> Floats:
        x = below_maximum(x)
        x -= np.maximum(x, -CENTRE_DEPTH).mean(axis=1, keepdims=True)
        return x


@dataclass(frozen=True)
class Diagonal:
    """A scale and a shift for each class."""

    scale: tuple[float, ...]
    shift: tuple[float, ...]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.scale), np.array(self.shift)

    def __call__(self, x: Floats) -> Floats:
        scale, shift = self._arrays
        return _finite(x * scale + shift)


@dataclass(frozen=True)
class Matrix:
    """Output k is `weights[k]` times the input, plus `shift[k]`."""

    weights: tuple[tuple[float, ...], ...]
    shift: tuple[float, ...]

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array(self.weights).T, np.array(self.shift)

    def __call__(self, x: Floats) -> Floats:
        weights, shift = self._arrays
        return _finite(x @ weights + shift)


@dataclass(frozen=True)
class PerClass:
    """A curve of its own for each class."""

    curves: tuple[Piecewise, ...]

    def __call__(self, x: Floats) -> Floats:
        return np.stack([curve(column) for curve, column in zip(self.curves, x.T, strict=True)], axis=1)


@dataclass(frozen=True)
class Mixture:
    """The weighted mean of the probabilities that several chains give for the same input, capped at 1."""

    weights: tuple[float, ...]
    chains: tuple["Chain", ...]

    def __call__(self, x: Floats) -> Floats:
        pieces = [weight * _run(chain, x) for weight, chain in zip(self.weights, self.chains, strict=True)]
        return np.minimum(sum(pieces[1:], pieces[0]), 1.0)


_OfClasses = Difference | Normalise | Log | Softmax | LogSoftmax | Centre | Diagonal | Matrix | PerClass
Step = Exp | LogOdds | Affine | Beta | Piecewise | Sigmoid | _OfClasses | Mixture
Chain = tuple[Step, ...]


def chain_width(model: Model) -> int:
    """How many values a row has between the steps of a fitted chain, and how many probabilities come out."""
    return math.prod(model.output_shape)


def _run(chain: Chain, x: Floats) -> Floats:
    for step in chain:
        x = step(x)
    return x


def _loops_over_classes(chain: Chain) -> bool:
    return any(
        isinstance(step, PerClass) or (isinstance(step, Mixture) and any(map(_loops_over_classes, step.chains)))
        for step in chain
    )


def evaluate(chain: Chain, x: Floats) -> Floats:
    if not chain or _loops_over_classes(chain):
        return _run(chain, x)
    return map_chunks(lambda chunk: _run(chain, chunk), x)


def descends(chain: Chain) -> bool:
    """Whether a binary chain gives lower probabilities to higher scores."""
    flips = (
        descends(step.chains[0]) if isinstance(step, Mixture) else isinstance(step, Affine) and step.scale < 0
        for step in chain
    )
    return sum(flips) % 2 == 1


def keeps_ranks(chain: Chain) -> bool:
    """Whether a binary chain is strictly monotone, rounding aside."""
    return all(map(_keeps_ranks, chain))


def _keeps_ranks(step: Step) -> bool:
    match step:
        case Affine(scale):
            return scale != 0
        case Beta(a, b):
            return a + b > 0
        case Piecewise(_, y, left, right):
            return left > 0 and right > 0 and len(set(y)) == len(y)
        case Mixture(_, chains):
            return any(map(keeps_ranks, chains))
    return True
