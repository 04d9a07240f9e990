"""Score bands: predictions beside outcomes for ranges of the raw score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries, needs_one_score, require_test_probabilities
from tui_calib.data.edges import reach, reaches
from tui_calib.data.tally import Tally
from tui_calib.errors import CalibrationError
from tui_calib.measures.uncertainty.multiplicity import holm
from tui_calib.measures.uncertainty.rates import rate_intervals, rate_tests
from tui_calib.mention import option
from tui_calib.numerics import Floats, Ints, sums_by
from tui_calib.study.outcome import Outcome
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import LEVEL

DECILES = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Rates:
    """The mean probability of some rows beside their outcomes. `p_value` allows for the number of such groups.

    `rows` and `events` count rows as they are in the file. The rates, and the `share` of all rows, are weighted.
    """

    rows: int
    events: int
    predicted: float
    observed: float
    observed_low: float
    observed_high: float
    p_value: float
    disagrees: bool
    share: float


@dataclass(frozen=True)
class Band(Rates):
    """Scores above `above` and up to `up_to`; None is open."""

    above: float | None
    up_to: float | None
    raw_predicted: float | None


def tested_rates(cells: Tally) -> list[Rates]:
    """For cells of the test rows, whose scores are their mean probabilities.

    Each cell's rate has Wilson's interval and a two-sided binomial test against its mean probability, adjusted
    for the number of cells by Holm's (1979) method. Groups widen both by their design effect.
    """
    (low, high), p_values = rate_intervals(cells), holm(rate_tests(cells))
    return [
        Rates(
            round(cells.rows[0][at] + cells.rows[1][at]),
            round(cells.rows[0][at]),
            float(cells.scores[at]),
            float(cells.pos[at] / cells.mass[at]),
            float(low[at]),
            float(high[at]),
            p_value,
            p_value <= LEVEL,
            float(cells.mass[at] / cells.total),
        )
        for at, p_value in enumerate(p_values)
    ]


def _means(study: Study, outcome: Outcome, starts: Ints) -> Floats:
    """The mean probability of runs that are given in the order of the raw score."""
    evaluator, rows, forecast = study.evaluator, study.split.test, outcome.forecast
    assert forecast
    if not evaluator.is_chain_of_scores(outcome):
        run, p = evaluator.tally.cell_of(starts, rows.scores), evaluator.as_events(outcome).scores
        return np.clip(sums_by(run, rows.mass * p, len(starts)) / sums_by(run, rows.mass, len(starts)), 0, 1)
    means = forecast.cells(forecast.own_starts(starts)).scores
    return means[::-1] if forecast.descending else means


def _cohort_means(outcome: Outcome, band: Ints) -> Floats:
    """The same with the censored rows, given each row's `band`."""
    assert outcome.forecast and outcome.forecast.cohort
    rows, band = outcome.forecast.cohort, np.unique(band, return_inverse=True)[1]
    return np.asarray(np.bincount(band, rows.mass * rows.scores) / np.bincount(band, rows.mass))


def _cells(study: Study, cuts: Floats) -> tuple[Ints, Tally, Callable[[Outcome], Floats]]:
    """Which bands between these raw scores hold test rows, their outcomes, and any method's mean probabilities."""
    tally = study.evaluator.tally
    if cohort := study.split.test.cohort:
        band = np.searchsorted(cuts, cohort.scores)
        return *Tally.of_cohort(cohort, band, tally.effect), partial(_cohort_means, band=band)
    starts = np.concatenate([[0], np.searchsorted(tally.scores, cuts, side="right")])
    filled = np.flatnonzero(np.diff(starts, append=len(tally)) > 0)
    return filled, tally.pooled(starts[filled], cuts), partial(_means, study, starts=starts[filled])


def bands(study: Study, method: str, edges: tuple[float, ...] = ()) -> list[Band]:
    """Deciles, or the bands between `edges`, which are in the file's unit. Empty bands are left out."""
    BANDS.check(study.model)
    outcome, raw = study.outcomes[method], study.raw
    require_test_probabilities(study, method, "Bands need")
    tally, scale = study.evaluator.tally, study.model.scale
    every = Tally.of(study.split.population) if study.split.population else tally
    if edges and not any(every.scores[0] <= scale.held(reach(edge)) < every.scores[-1] for edge in edges):
        span = f"{scale.shown(every.scores[0]):g} to {scale.shown(every.scores[-1]):g}"
        raise CalibrationError(f"{option('bands')}: no edge lies among the scores, which run from {span}.")
    edges = edges or tuple(map(scale.written, np.unique(every.scores[every.quantile_entries(DECILES)])))
    cuts, bounds = scale.held(reaches(edges)), [None, *edges, None]
    filled, cells, means = _cells(study, cuts)
    cells = replace(cells, scores=means(outcome))
    raw_means = means(raw).tolist() if raw.probabilities else [None] * len(filled)
    found = [
        Band(**vars(rates), above=bounds[band], up_to=bounds[band + 1], raw_predicted=raw_mean)
        for band, rates, raw_mean in zip(filled, tested_rates(cells), raw_means, strict=True)
    ]
    if every is tally:
        return found
    shares = sums_by(np.searchsorted(cuts, every.scores), every.mass / every.total, len(cuts) + 1)
    return [replace(each, share=float(share)) for each, share in zip(found, shares[filled], strict=True)]


def rates_document(rates: Rates | None) -> Json:
    """None stands for no rows."""
    unknown = dict.fromkeys(("predicted", "observed", "observed_low", "observed_high", "p_value"))
    empty = {"rows": 0, "events": 0, **unknown, "disagrees": False, "share": 0.0}
    return entries(rates, *empty) if rates else empty


def band_document(band: Band) -> Json:
    """Its keys, in this order, are also the header of the bands' CSV."""
    first = {"above": band.above, "up_to": band.up_to, "rows": band.rows, "events": band.events}
    return first | {"raw_predicted": band.raw_predicted} | rates_document(band)


def _asked(study: Study, method: str) -> bool:
    """Deciles come unasked, unless the user wants point values only."""
    outcome, settings = study.outcomes[method], study.settings
    return bool(settings.bands or (outcome.scored and outcome.probabilities and not settings.no_intervals))


BANDS: Analysis[list[Band]] = Analysis(
    "bands",
    lambda study, method: bands(study, method, study.settings.bands),
    asked=_asked,
    document=lambda found, method: {"bands": {"method": method, "bands": [band_document(band) for band in found]}},
    refusal=needs_one_score("Score bands need one score"),
    settings={"bands": ()},
    needs="edges",
    comes_unasked=True,
)
