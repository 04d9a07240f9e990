"""Calibration within each subgroup of the test rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from tui_calib.analyses.analysis import Analysis, Json, entries, require_test_probabilities
from tui_calib.data.predictions import EMPTY, Levels, Predictions
from tui_calib.errors import CalibrationError
from tui_calib.measures import line
from tui_calib.measures.bins import Bins, log_odds_edges
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.uncertainty.calibration_test import CalibrationTest, calibration_test
from tui_calib.measures.uncertainty.intervals import Interval
from tui_calib.measures.uncertainty.multiplicity import holm
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor, noise_floor
from tui_calib.measures.uncertainty.rates import rate_intervals
from tui_calib.mention import option
from tui_calib.numerics import in_parallel
from tui_calib.options.settings import Settings
from tui_calib.study.study import Study
from tui_calib.study.verdict.diagnosis import LEVEL
from tui_calib.text import quoted

# More are not read one by one, and each is too small to test.
MAX_SUBGROUPS = 500
# Reports are handed on, and the rate of a smaller subgroup would tell what happened to the people in it.
LEAST_LISTED, POOLED = 10, "(small ones)"
MISCALIBRATED, CONSISTENT, TOO_SMALL = "miscalibrated", "within noise", "too small"
# Five expected or seen is the usual least count for a test of counts; under 50 rows only a gross fault could show.
_LEAST_ROWS, _LEAST_EVENTS = 50, 5
# A floor is a mean, and its band is only drawn: ten draws lie beyond each of the band's edges.
_DRAWS = 399
# Beyond this many subsets, the floors are simulated on fewer draws and cells.
_FEW_SUBSETS, _QUICK = 24, (199, 16)


@dataclass(frozen=True, eq=False)
class Subgroup:
    """Some rows' calibration. `p_value` allows for the number of subgroups that are large enough to test."""

    name: str
    rows: int
    base_rate: float
    predicted: float
    bins: Bins
    noise: NoiseFloor
    status: str
    forecast: Forecast
    one_group: bool = False
    """Its test rows are one of its several groups, which shows nothing of how those differ."""
    p_value: float | None = None

    @property
    def test(self) -> CalibrationTest:
        return calibration_test(self.forecast)

    @property
    def oe_ratio(self) -> float | None:
        return self.base_rate / self.predicted if self.predicted > 1e-300 else None

    @cached_property
    def oe_interval(self) -> Interval | None:
        """Wilson's 95% interval of the rate, over the mean prediction."""
        low, high = rate_intervals(self.forecast.cells(np.zeros(1, np.intp)))
        if self.oe_ratio is None or self.one_group:
            return None
        return (float(low[0]) / self.predicted, float(high[0]) / self.predicted)

    @cached_property
    def slope(self) -> float | None:
        return line.slope(self.forecast)

    @cached_property
    def intercept(self) -> float | None:
        return line.intercept(self.forecast)

    def in_log_odds(self, settings: Settings) -> tuple[Bins, NoiseFloor]:
        """Bins that are equally wide in the log-odds of its own predictions, and their chance band."""
        bins = Bins.between(self.forecast, log_odds_edges(self.forecast, settings.bins))
        rng = np.random.default_rng([settings.seed, 6])
        return bins, noise_floor(self.forecast, bins, rng, _DRAWS)


def examine(
    subsets: list[tuple[str, Predictions]], settings: Settings, untested: Collection[str] = ()
) -> list[Subgroup]:
    """For named sets of rows whose scores are probabilities: each one's test, adjusted by Holm (1979)."""

    def one(subset: tuple[str, Predictions]) -> Subgroup:
        name, rows = subset
        forecast = Forecast.of_rows(rows)
        bins, rng = Bins.of(forecast, settings.bins, settings.binning), np.random.default_rng([settings.seed, 6])
        predicted = float(np.average(bins.predicted, weights=bins.mass))
        known, copies = rows.known_rows, round(rows.clustering.redundancy)
        expected = known * np.array([1 - predicted, predicted])
        small = known < _LEAST_ROWS * copies or np.maximum(expected, rows.class_rows).min() < _LEAST_EVENTS * copies
        floor = noise_floor(forecast, bins, rng, *((_DRAWS,) if len(subsets) <= _FEW_SUBSETS else _QUICK))
        status = TOO_SMALL if small or name in untested else CONSISTENT
        return Subgroup(
            name, rows.rows, forecast.tally.base_rate, predicted, bins, floor, status, forecast, name in untested
        )

    # Many small simulations are mostly Python, which threads only slow down.
    found = in_parallel(one, subsets) if len(subsets) <= _FEW_SUBSETS else [*map(one, subsets)]
    tested = [at for at, each in enumerate(found) if each.status != TOO_SMALL]
    for at, p_value in zip(tested, holm([found[at].test.p_value for at in tested]), strict=True):
        found[at] = replace(found[at], p_value=p_value, status=MISCALIBRATED if p_value <= LEVEL else CONSISTENT)
    return found


def pooled(rows: Predictions, levels: Levels) -> Levels:
    """With the subgroups of under `LEAST_LISTED` of these rows as one, which is left out if it is still that small."""
    sizes = np.bincount(levels.codes, rows.copies, len(levels.names))
    listed = sizes >= LEAST_LISTED
    codes = np.where(listed, np.cumsum(listed) - 1, listed.sum() if sizes[~listed].sum() >= LEAST_LISTED else -1)
    return Levels(levels.column, (*compress(levels.names, listed), POOLED), codes[levels.codes])


def _of_one_group(every: Predictions, subsets: list[tuple[str, Predictions]]) -> set[str]:
    """A subgroup that is itself one group, as a hospital is, can be tested: the finding is then of that group."""
    alone = {name for name, rows in subsets if rows.design.unit == "group" and rows.design.units == 1}
    whole = every.by_level(every.subgroups) if alone and every.subgroups else ()
    return alone - {name for name, rows in whole if rows.design.units == 1}


def subgroups(study: Study, method: str) -> list[Subgroup]:
    """Worst first: the miscalibrated by their ECE above the floor, then the others, then those too small."""
    outcome, every = study.outcomes[method], study.split.test.subgroups
    if every is None:
        raise CalibrationError(f"Name the column of the subgroups with {option('by')}.")
    levels = pooled(study.split.test, every)
    if (count := len({*levels.names} - {EMPTY, POOLED})) > MAX_SUBGROUPS:
        raise CalibrationError(
            f"{option('by')}: {quoted(levels.column)} has {count:,} values; the limit is {MAX_SUBGROUPS}."
        )
    require_test_probabilities(study, method, "Subgroups need")
    events, listed = study.evaluator.as_events(outcome), {*levels.names}
    shown_as = np.array([name if name in listed else POOLED for name in every.names])

    def whole(name: str, rows: Predictions) -> tuple[str, Predictions]:
        return name, events.with_censored(rows, lambda everyone: (shown_as == name)[everyone.subgroups])

    subsets = [whole(*each) for each in events.by_level(levels)]
    found = examine(subsets, study.settings, _of_one_group(study.split.every, subsets))
    order = [MISCALIBRATED, CONSISTENT, TOO_SMALL]
    return sorted(found, key=lambda each: (order.index(each.status), each.noise.floor - each.bins.ece))


def subgroup_document(group: Subgroup) -> Json:
    own = entries(group, "name", "rows", "base_rate", "predicted", "slope", "intercept", "status", "p_value")
    ratio = {"oe_ratio": group.oe_ratio, "oe_interval": group.oe_interval and list(group.oe_interval)}
    return own | {"ece": group.bins.ece, "noise_floor": group.noise.floor} | ratio


def _document(groups: list[Subgroup], method: str) -> Json:
    return {"subgroups": {"method": method, "groups": [subgroup_document(group) for group in groups]}}


SUBGROUPS = Analysis(
    "subgroups",
    subgroups,
    asked=lambda study, _: study.split.every.subgroups,
    document=_document,
    column="by",
    needs="column of the subgroups",
)
