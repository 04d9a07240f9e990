"""What the diagrams draw beyond the metrics' bins: a mapping, the bin-free curve, zoomed bins and bins' intervals."""

import numpy as np

from tui_calib.calibrators.methods.method import Fit
from tui_calib.calibrators.steps import evaluate
from tui_calib.data.predictions import Predictions
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics import corp
from tui_calib.measures.uncertainty.rates import rate_intervals
from tui_calib.memo import remembered
from tui_calib.numerics import Floats, sigmoid
from tui_calib.study.study import Study

_POINTS = 161
_RUNS = 20
_TAIL = 0.01
"""The share of rows at each end that a zoom may leave out, so that a few outliers do not undo it."""


def mapping(study: Study, method: str, *, log_odds: bool = False) -> tuple[Floats, Floats]:
    """Scores (percentages as shares) and their outputs. Multiclass: raw and calibrated confidence.

    It is the calibrator that would be exported. Where that is no function of the score alone, the outputs are
    means over runs of the test rows, or of all rows if none test.
    """
    if not study.maps_scores(method):
        return _mean_outputs(study, method)
    chain, scores = study.outcomes[method].fit.chain, study.split.every.scores
    some = scores[:: max(1, scores.size // 20_000)]
    if study.model.multiclass:
        before, after = (evaluate(each, some).max(axis=1) for each in (study.raw.fit.chain, chain))
        return run_means(before, after, np.ones(len(before)))
    if not study.model.scale.bounded:
        grid = np.linspace(np.quantile(some, 0.001), np.quantile(some, 0.999), _POINTS)
        return grid, evaluate(chain, grid)
    grid = np.linspace(0, 1, _POINTS)
    if log_odds:
        grid = np.clip(sigmoid(np.linspace(-12, 12, _POINTS)), some.min(), some.max())
    return grid, evaluate(chain, grid)


def maps_probabilities(study: Study) -> bool:
    """Whether what `mapping` begins with lies from 0 to 1."""
    return study.model.multiclass or study.model.scale.bounded


def _mean_outputs(study: Study, method: str) -> tuple[Floats, Floats]:
    test, as_events, fit = study.split.test, study.evaluator.as_events, study.outcomes[method].fit
    if fit.rules:
        rows = test if len(test) else study.split.every
        return run_means(rows.scores, fit.probabilities(rows), rows.mass)
    before = as_events(study.raw).scores if study.model.multiclass else test.scores
    return run_means(before, as_events(study.outcomes[method]).scores, test.mass)


def run_means(before: Floats, after: Floats, mass: Floats, count: int = _RUNS) -> tuple[Floats, Floats]:
    """The means of both over equally long runs of the rows, in the order of `before`."""
    runs = np.array_split(np.argsort(before), min(len(before), count))
    x, y = (np.array([np.average(values[run], weights=mass[run]) for run in runs]) for values in (before, after))
    return x, y


@remembered
def _some(rows: Predictions) -> Predictions:
    return rows.at(np.arange(0, len(rows), max(len(rows) // 2000, 1)))


def spread_of(rows: Predictions, fit: Fit) -> list[float]:
    """A few of the probabilities that these rows get, evenly spread over their range."""
    p = np.sort(_some(rows).as_events(fit.probabilities(_some(rows))).scores)
    return [*map(float, np.unique(p[np.searchsorted(p, np.linspace(p[0], p[-1], 5)).clip(max=len(p) - 1)]))]


def bin_free(study: Study, method: str) -> tuple[Floats, Floats]:
    scored = study.outcomes[method].scored
    assert scored
    x, y = corp.curve(scored.forecast)
    keep = np.unique(np.linspace(0, len(x) - 1, min(len(x), 400)).astype(np.intp))
    return x[keep], y[keep]


@remembered
def bulk(forecast: Forecast) -> tuple[float, float]:
    """The probabilities between which all but the tails lie."""
    low, high = forecast.quantiles(np.array([_TAIL, 1 - _TAIL]))
    return float(low), float(high)


@remembered
def bins_within(forecast: Forecast, low: float, high: float, count: int) -> Bins:
    """`count` equal bins from `low` to `high`, and one on each side for the rows beyond."""
    return Bins.between(forecast, np.unique(np.round([0, *np.linspace(low, high, count + 1), 1], 15)))


@remembered
def bin_intervals(forecast: Forecast, bins: Bins) -> tuple[Floats, Floats]:
    """The 95% interval of the rate in each of this forecast's `bins`."""
    return rate_intervals(forecast.ranges(bins.edges)[1])


def is_rare(study: Study) -> bool:
    """Whether one outcome is so rare that only a log-odds axis shows anything."""
    return not study.model.multiclass and 0 < float(study.split.every.class_shares.min()) < 0.03
