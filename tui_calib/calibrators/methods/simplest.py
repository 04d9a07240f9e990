"""The simplest curve that the calibration rows cannot tell from a given one, so that a person can read it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tui_calib.calibrators.fitting.binary_sample import BinarySample
from tui_calib.calibrators.fitting.class_sample import ClassSample
from tui_calib.calibrators.fitting.newton import minimise
from tui_calib.calibrators.methods.beta import BETA
from tui_calib.calibrators.methods.spline import LEAST_SLOPE
from tui_calib.calibrators.methods.temperature import TEMPERATURE
from tui_calib.calibrators.steps import Affine, Chain, Piecewise, Sigmoid, evaluate, keeps_ranks
from tui_calib.data.tally import Tally
from tui_calib.numerics import Floats, weighted_quantiles

_NATS = 0.1
"""The divergence allowed, summed over the rows, and as much again for each bend.

Fitting one parameter costs 0.5 on average, so this is a fifth of the noise that is in any fitted curve."""
_CLASS_NATS = 0.5
"""The same among several classes, where a blend's parts differ in dozens of parameters: the cost of fitting one."""
_MOST_BENDS = 16
"""With more, a line is no easier to read than the curve that it would stand for."""
_PLACES = 64
"""Places for a bend: this many evenly among the scores, and as many evenly in the rows' information."""


def simplest(sample: BinarySample, chain: Chain) -> Chain:
    """The first of raw, temperature, Platt, beta and lines with ever more bends that is near enough, or else `chain`.

    With q the probabilities of `chain`, each is fitted to the labels q. That minimises the Kullback-Leibler
    divergence sum(mass (q ln(q / p) + (1 - q) ln((1 - q) / (1 - p)))), which is the log likelihood that the rows
    could be expected to show against p if q were true.
    """
    tally = sample.coarse.tally
    q = np.clip(evaluate(chain, tally.scores), 0, 1)
    target = replace(sample, tally=Tally.counted(tally.scores, tally.mass * q, tally.mass * (1 - q)), soft=True)

    def loss(of: Chain) -> float:
        return -float(target.outcome_mass @ np.log(np.maximum(target.likelihoods(of), 1e-300)))

    least = loss(chain)
    with np.errstate(all="ignore"):
        for bends, curve in _curves(target, q):
            if keeps_ranks(curve) and loss(curve) - least <= _NATS * (1 + bends):
                return curve
    return chain


def simplest_part(sample: ClassSample, blend: Chain, parts: Mapping[str, Chain]) -> str | None:
    """The first of a multiclass blend's `parts` that is near enough to it, by the same divergence."""
    scores, mass = sample.scores[sample.thinned], sample.mass[sample.thinned] * sample.thinned.step
    q = evaluate(blend, scores)

    def loss(p: Floats) -> float:
        return -float(mass @ (q * np.log(np.maximum(p, 1e-300))).sum(axis=1))

    least = loss(q)
    return next((name for name, each in parts.items() if loss(evaluate(each, scores)) - least <= _CLASS_NATS), None)


def _curves(target: BinarySample, q: Floats) -> Iterator[tuple[int, Chain]]:
    scaled = target.kind != "score"
    if scaled:
        yield 0, target.baseline
        yield 0, TEMPERATURE.fit(target).chain
    yield 0, _bent(target, np.empty(0))
    if scaled:
        yield 0, BETA.fit(target).chain
    for knots in _knots(target, q):
        yield len(knots), _bent(target, knots)


def _bent(target: BinarySample, knots: Floats) -> Chain:
    """The rising line in the log-odds of least log loss that bends at `knots`."""
    centre, spread = target.z_moments
    origin = knots[0] if len(knots) else centre
    low, high = np.append(-np.inf, knots)[:, None], np.append(knots, np.inf)[:, None]

    def basis(z: Floats) -> Floats:
        return np.vstack([np.ones_like(z), (np.clip(z, low, high) - np.clip(origin, low, high)) / spread])

    start = np.append(target.base_logit, np.full(len(low), LEAST_SLOPE))
    theta = minimise(target.objective(basis, smoothed=False), start, np.append(-np.inf, start[1:]))
    level, slopes = float(theta[0]), theta[1:] / spread
    if not len(knots):
        return (*target.to_logit, Affine(float(slopes[0]), level - float(slopes[0]) * centre), Sigmoid())
    return (*target.to_logit, Piecewise.sloping(knots, level, slopes), Sigmoid())


def _knots(target: BinarySample, q: Floats) -> Iterator[Floats]:
    """The places for one bend, for two, and so on, leaving out those that are plainly too few.

    To second order the divergence is sum(w (logit q - f(z))^2) / 2, with w = mass q (1 - q). So this is a choice of
    hinges max(0, z - place) in weighted least squares: the best is added, and then each is moved to its best place.
    """
    z, (centre, spread), w = target.z, target.z_moments, target.tally.mass * q * (1 - q)
    if not w.any():
        return
    shares = np.linspace(0, 1, _PLACES + 1)
    places = np.union1d(z[(shares * (len(z) - 1)).round().astype(int)], weighted_quantiles(z, w, shares))
    places = places[(places > z[0]) & (places < z[-1])]
    wanted = np.log(np.maximum(q, 1e-300) / np.maximum(1 - q, 1e-300))
    design = np.vstack([np.ones_like(z), (z - centre) / spread, np.maximum(z - places[:, None], 0) / spread, wanted])
    gram = (design * w) @ design.T
    if not np.isfinite(gram).all():
        return

    def best_beside(chosen: list[int]) -> tuple[int, float]:
        """The row of `design` to add, and the divergence that is then left."""
        given = gram[[0, 1, *chosen]]
        explained = np.linalg.lstsq(given[:, [0, 1, *chosen]], given, rcond=1e-13)[0]
        sizes, overlaps = np.diag(gram) - (given * explained).sum(axis=0), gram[-1] - given[:, -1] @ explained
        gains = np.where(sizes > 1e-10 * np.diag(gram), overlaps**2 / sizes, 0.0)
        gains[[0, 1, *chosen, -1]] = -1
        return int(gains.argmax()), float(sizes[-1] - gains.max()) / 2

    chosen: list[int] = []
    for bends in range(1, min(_MOST_BENDS, len(places)) + 1):
        added, left = best_beside(chosen)
        chosen.append(added)
        for _ in range(bends if bends > 1 else 0):
            added, left = best_beside(chosen[1:])
            chosen = [*chosen[1:], added]
        if left <= 2 * _NATS * (1 + bends):
            yield places[np.sort(chosen) - 2]
