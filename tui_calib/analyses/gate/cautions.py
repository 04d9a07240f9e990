"""What a pass does not show."""

import math
from collections.abc import Iterator, Mapping

from tui_calib.analyses.drift import Drift
from tui_calib.analyses.gate import sufficiency
from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.limits import Limit
from tui_calib.data.predictions import Predictions
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.metrics.ratios import expected_rate
from tui_calib.measures.uncertainty.noise_floor import NoiseFloor
from tui_calib.mention import option
from tui_calib.options.settings import Settings
from tui_calib.text import figure, listing, percent, places_for, plural


def of_labels(batch: Batch, settings: Settings, *, fail_on_change: bool) -> Iterator[str]:
    rows = batch.dataset.rows
    if batch.unlabelled_rows:
        use = "are left out" if settings.prevalence else "count only where the scores are compared"
        yield f"Rows without a usable label ({batch.unlabelled_rows:,} of {batch.dated.rows:,}) {use}."
    if fail_on_change and rows < min(sufficiency.LEAST_ROWS, batch.scored.rows) and batch.dataset.labelled:
        yield f"With {plural(rows, 'label')}, only a change in the scores could show."


def of_periods(periods: Drift) -> Iterator[str]:
    if small := [each.name for each in periods.periods if each.rows < sufficiency.LEAST_ROWS]:
        yield f"Only a gross change can show in a period of under {sufficiency.LEAST_ROWS} rows: {listing(small, 6)}."


def of_ece(limits: list[Limit], rows: Predictions, noise: NoiseFloor | None, periods: Drift | None) -> Iterator[str]:
    most = next((each.limit for each in limits if each.name == "max_ece"), math.inf)
    if noise and noise.ceiling > most:
        yield (
            f"The batch is too small for {option('max_ece', most)} to mean anything: on "
            f"{plural(rows.rows, 'row')}, a perfect model exceeds "
            f"{figure(noise.ceiling, places_for(noise.ceiling))} one time in twenty."
        )
    measured = [each.calibration for each in periods.periods if each.calibration] if periods else []
    beyond = [each.name for each in measured if each.bins.ece > max(most, each.noise.ceiling)]
    if beyond and not any(limit.broken for limit in limits):
        yield f"The limits apply to all rows together. On their own, {listing(beyond, 6)} exceed {option('max_ece')}."


def of_rare_event(limits: Mapping[str, float], forecast: Forecast) -> Iterator[str]:
    """Were every rate to double, the ECE would be the mean probability."""
    expected = expected_rate(forecast)
    if "max_ratio" not in limits and expected <= limits.get("max_ece", -1) and expected < 0.5:
        yield (
            f"{option('max_ece', limits['max_ece'])} is too loose for an event predicted at {percent(expected)}: "
            f"it could double and pass. Add {option('max_ratio', 1.5)}."
        )
