"""The test that probabilities are calibrated: in level, in slope, in shape and in the riskiest 2% of the rows."""

from dataclasses import dataclass, replace
from typing import final

import numpy as np

from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.rates import as_sampled
from tui_calib.measures.uncertainty.saddlepoint import deviate, two_sided
from tui_calib.memo import remembered
from tui_calib.numerics import EPSILON, Floats, Ints, dot, logit

_SHARES = {"level": 0.2, "slope": 0.45, "shape": 0.25, "tail": 0.1}
"""Each part's share of the level of significance. The slope has the most, as a few hundred rows show little else."""
_TAIL, _PLACES = 0.02, 10
_STEADY, _LEAST_PLACES = 25, 3
"""With this Σ p (1 - p), the log-odds of a range's rate has a standard error of 0.2."""
_RANGES, _COSINES = 30, 8
"""On simulated waves, steps and bumps, these found more than Hosmer and Lemeshow's ten bins, by up to 30 points."""
_CELLS = 256
"""Rows of like probability count as one binomial. More cells no longer move the statistics."""
_SUREST = 1e-6
"""Probabilities count as at least this far from 0 and 1, so that no one row decides the test of the slope."""
COARSEST = 0.01
"""Scores are taken to be written with two decimals or more."""


@final
@dataclass(frozen=True)
class Place:
    """A `share` of the rows with like probabilities. `z` is `observed` less `predicted`, in standard errors."""

    share: float
    rows: int
    predicted: float
    observed: float
    z: float


@final
@dataclass(frozen=True)
class CalibrationTest:
    """In standard errors, `level` is above 0 when outcomes exceed predictions, and `slope` when the model is timid.

    `places` are up to ten ranges of the probability, and `tail` the 2% with the highest chance of the rarer outcome.
    `wide_places` are as many as each have a steady rate: the worst of ten noisy ones would overstate a fault.
    """

    p_value: float
    level: float
    slope: float
    places: tuple[Place, ...]
    tail: Place
    wide_places: tuple[Place, ...]


def _unrounded(cells: Tally) -> Tally:
    """A score of exactly 0 stands for any chance that rounds to it: up to half of the next score. Likewise 1."""
    p, rates = cells.scores, cells.pos / cells.mass
    low, high = (np.min(each[each > 0], initial=COARSEST) / 2 for each in (p, 1 - p))
    return replace(cells, scores=np.select([p == 0, p == 1], [np.minimum(rates, low), np.maximum(rates, 1 - high)], p))


def _binomials(cells: Tally) -> tuple[Floats, Floats, Floats]:
    """Each cell as independent rows: their number, their chance of an event were the score right, and their weight.

    The chance is that which any sampling of the classes leaves. The cell's sum of w (y - p) is then its weight times
    the events in excess of that chance.
    """
    ratio, plain, rows = as_sampled(cells)
    p, rows = np.clip(cells.scores, _SUREST, 1 - _SUREST), rows / cells.effect
    scale = p + ratio * (1 - p)
    return rows, np.clip(p / scale, EPSILON, 1 - EPSILON), plain * scale / rows


def _places(cells: Tally, starts: Ints, total: float, written: Tally | None = None) -> list[Place]:
    """The deviates are those of binomial mid-p values, which hold where next to no event is expected.

    A place shows the scores as they were `written`, if the cells have them unrounded.
    """
    from scipy.special import betainc, ndtri

    cells, shown = cells.coarse(starts), (written or cells).coarse(starts).scores
    rows, chance, weights = _binomials(cells)
    excess = (cells.pos - cells.mass * cells.scores) / weights
    events = np.clip(rows * chance + excess, 0, rows)
    # Seen from the side on which the count is too high.
    hits, p = np.where(excess > 0, events, rows - events), np.where(excess > 0, chance, 1 - chance)
    more = np.where(hits < rows - 1e-9, betainc(hits + 1, np.maximum(rows - hits, 1e-9), p), 0)
    tail = (betainc(np.maximum(hits, 1e-9), rows - hits + 1, p) + more) / 2
    normal = excess / np.sqrt(rows * chance * (1 - chance))
    z = np.where(tail > 1e-290, np.sign(excess) * np.maximum(-ndtri(np.maximum(tail, 1e-290)), 0), normal)
    columns = (cells.mass / total, np.add(*cells.rows).round().astype(int), shown, cells.pos / cells.mass, z)
    return [Place(*each) for each in zip(*(column.tolist() for column in columns), strict=True)]


def _ranges(cells: Tally, count: int) -> Ints:
    """Starts of equal parts of Σ w √(p (1 - p)). Equal rows would spend most where hardly any event is due."""
    p = np.clip(cells.scores, _SUREST, 1 - _SUREST)
    spread = cells.mass * np.sqrt(p * (1 - p))
    middles = (np.cumsum(spread) - spread / 2) / spread.sum()
    return np.unique(np.floor(middles * count + 1e-9), return_index=True)[1]


def _shape_p_value(cells: Tally) -> float:
    """Neyman's (1937) smooth test: the ranges' deviates on the first few of an orthonormal basis of cosines."""
    from scipy.special import chdtrc

    z = np.array([each.z for each in _places(cells, _ranges(cells, _RANGES), cells.total)])
    basis = np.cos(np.pi * np.outer(np.arange(min(_COSINES, len(z))), (np.arange(len(z)) + 0.5) / len(z)))
    return float(chdtrc(len(basis), np.sum((basis @ z) ** 2 / (basis**2).sum(axis=1))))


@remembered
def calibration_test(forecast: Forecast) -> CalibrationTest:
    """It draws nothing, and uses none of the diagram's bins. With residuals r = y - p, weights w and log-odds z:

        level  Σ w r                 the score tests of a = 0 and b = 1 in logit P(y = 1) = a + b z (Cox 1958),
        slope  Σ w r (z - mean z)    with the mean weighted by w p (1 - p)
        shape  a χ² test of the slower waves in the residuals, from the lowest probability to the highest
        tail   Σ w r over the 2% of the weight that has the highest chance of the rarer outcome

    The sums have two-sided saddlepoint p-values. The joint one is the least p-value over its share (Bonferroni).
    """
    tally, last = forecast.tally, len(forecast.p) - 1
    lowest, highest = tally.quantile_entries(np.array([_TAIL, 1 - _TAIL]))
    tail_starts = min(lowest + 1, last), min(highest + 1, last)
    starts = np.unique([*tally.cell_starts(_CELLS), *tail_starts])
    cells = _unrounded(written := forecast.cells(starts))
    (rows, chance, weights), p = _binomials(cells), cells.scores
    residuals, z = cells.pos - cells.mass * p, logit(np.clip(p, _SUREST, 1 - _SUREST))
    rare = dot(cells.mass, p) <= cells.total / 2
    tail = starts >= tail_starts[1] if rare else starts < max(tail_starts[0], 1)
    centred = z - np.average(z, weights=cells.mass * p * (1 - p) + 1e-300)
    terms = {"level": np.ones(len(p)), "slope": centred * (np.abs(centred) > 1e-9), "tail": tail * 1.0}
    p_values = {name: two_sided(deviate(dot(residuals, c), weights * c, rows, chance)) for name, c in terms.items()}
    p_values["shape"] = _shape_p_value(cells)
    in_tail = slice(tail.argmax(), tail.argmax() + tail.sum())
    (riskiest,) = _places(cells.part(in_tail), np.zeros(1, np.intp), cells.total, written.part(in_tail))
    information = rows * chance * (1 - chance)
    wide = int(np.clip(information.sum() / _STEADY, _LEAST_PLACES, _PLACES))
    places, wide_places = (_places(cells, _ranges(cells, count), cells.total, written) for count in (_PLACES, wide))
    wide_places = sorted(wide_places + [riskiest] * (wide == _PLACES), key=lambda each: each.predicted)
    joint = min(1.0, *(p_values[name] / share for name, share in _SHARES.items()))
    variance = weights**2 * information
    level, slope = (
        dot(residuals, terms[name]) / (dot(variance, terms[name] ** 2) ** 0.5 + 1e-9) for name in ("level", "slope")
    )
    return CalibrationTest(joint, level, slope, tuple(places), riskiest, tuple(wide_places))
