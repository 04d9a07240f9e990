"""Calibration within each subgroup of the test rows."""

from dataclasses import dataclass, replace

import numpy as np

from tui_calib.data.predictions import Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures import line
from tui_calib.measures.bins import Bins
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.design_effect import design_effect
from tui_calib.measures.uncertainty.multiplicity import holm
from tui_calib.measures.uncertainty.noise_floor import DRAWS, NoiseFloor, noise_floor
from tui_calib.numerics import in_parallel
from tui_calib.options.settings import Settings
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import LEVEL
from tui_calib.text import quoted

MAX_SUBGROUPS = 500
MISCALIBRATED, CONSISTENT, TOO_SMALL = "miscalibrated", "within noise", "too small"
_LEAST_ROWS, _LEAST_EVENTS = 50, 5


@dataclass(frozen=True, eq=False)
class Subgroup:
    """Some rows' calibration. `p_value` allows for the number of subgroups that are large enough to test."""

    name: str
    rows: int
    base_rate: float
    predicted: float
    bins: Bins
    noise: NoiseFloor
    slope: float | None
    intercept: float | None
    status: str
    p_value: float | None = None


def examine(parts: list[tuple[str, Predictions]], settings: Settings) -> list[Subgroup]:
    """For named sets of rows whose scores are probabilities."""

    def one(part: tuple[str, Predictions]) -> Subgroup:
        name, rows = part
        forecast = Forecast.of_rows(rows)
        bins, rng = Bins.of(forecast, settings.bins, settings.binning), np.random.default_rng([settings.seed, 6])
        predicted = float(np.average(bins.predicted, weights=bins.mass))
        expected = rows.rows * np.array([1 - predicted, predicted])
        small = rows.rows < _LEAST_ROWS or np.maximum(expected, rows.class_rows).min() < _LEAST_EVENTS
        # Enough draws that a p-value can fall below the level once it is multiplied by the number of parts.
        floor = noise_floor(forecast, bins, rng, design_effect(rows), 199 if small else max(DRAWS, 40 * len(parts)))
        fitted = line.slope(forecast), line.intercept(forecast)
        return Subgroup(
            name,
            rows.rows,
            forecast.tally.base_rate,
            predicted,
            bins,
            floor,
            *fitted,
            TOO_SMALL if small else CONSISTENT,
        )

    found = in_parallel(one, parts)
    tested = [at for at, each in enumerate(found) if each.status != TOO_SMALL]
    for at, p_value in zip(tested, holm([found[at].noise.p_value for at in tested]), strict=True):
        found[at] = replace(found[at], p_value=p_value, status=MISCALIBRATED if p_value <= LEVEL else CONSISTENT)
    return found


def subgroups(study: Study, method: str) -> list[Subgroup]:
    """Worst first: the miscalibrated by their ECE above the floor, then the others, then those too small."""
    outcome, levels = study.outcomes[method], study.rows.test.subgroups
    if levels is None:
        raise CalibrationError("Name the column of the subgroups with --by.")
    if len(levels.names) - 1 > MAX_SUBGROUPS:
        raise CalibrationError(
            f"--by: {quoted(levels.column)} has {len(levels.names) - 1:,} values; the limit is {MAX_SUBGROUPS}."
        )
    if not (outcome.probabilities and outcome.scored):
        raise CalibrationError("--by needs probabilities and test rows: fit a method, with --holdout between 0 and 1.")
    found = examine(list(study.evaluator.as_events(outcome).by_level(levels)), study.settings)
    order = [MISCALIBRATED, CONSISTENT, TOO_SMALL]
    return sorted(found, key=lambda each: (order.index(each.status), each.noise.floor - each.bins.ece))
