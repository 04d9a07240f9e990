"""Whether a batch holds enough to judge by. Each function yields a sentence for each thing that it lacks."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from tui_calib.analyses.gate.batch import Batch
from tui_calib.analyses.gate.limits import LIMITS, given, needs_labels
from tui_calib.analyses.gate.part import Part
from tui_calib.analyses.gate.watch import acted_on, decided
from tui_calib.calibrators.calibrator import Reference
from tui_calib.data.losses import Loss
from tui_calib.data.predictions import Predictions
from tui_calib.data.tally import Tally
from tui_calib.measures.forecast import Forecast
from tui_calib.measures.loess import smooth_curve
from tui_calib.measures.metrics.ratios import expected_rate
from tui_calib.measures.ties import as_ranked
from tui_calib.measures.uncertainty.change import Counts
from tui_calib.mention import option
from tui_calib.numerics import Z95, Floats
from tui_calib.options.limits import Limits
from tui_calib.text import listing, percent, plural, quoted

# On fewer rows a rate's 95% interval can be wider than 18 points on each side.
LEAST_ROWS = 30
# The usual least count for a test of counts. Where 5 events are due, none comes in under 1% of batches.
_LEAST_EVENTS = 5
# On fewer, one case moves a precision or a recall by over ten points.
_LEAST_CASES = 10
# Labels arrive late in the normal course of things and scores do not, so more of them may be missing.
_MOST_LOST, _MOST_UNLABELLED = 0.2, 0.5
# A period that lost most of its rows is an outage, unless they are so few that stray gaps would empty a short one.
_MOST_LOST_IN_PERIOD, _STRAY_ROWS = 0.5, 2


def _worth(rows: Predictions) -> int:
    return round(rows.independent_rows)


def _size(rows: Predictions) -> str:
    count, given = plural(_worth(rows), "row"), "weights" if rows.design.weighted else "groups"
    return f"the worth of {count}, given the {given}" if rows.design.weighted or _worth(rows) < rows.rows else count


def is_large(period: Part) -> bool:
    """Enough to be judged by itself."""
    return _worth(period.labelled or period.rows) >= LEAST_ROWS


def lacks(batch: Batch, asked: Limits, whole: Part, dated: Predictions, *, by_default: bool) -> Iterator[str]:
    """For what was `asked`, and for the default rule if that applies."""
    scored, limits, reference = whole.rows, given(asked), batch.saved and batch.saved.reference
    yield from _of_file(batch)
    if whole.labelled and (by_default or needs_labels(asked)):
        yield from _of_labels(batch, whole.labelled)
        yield from _of_metrics(whole, limits)
    if batch.dataset.immature and batch.labelled is None and (by_default or needs_labels(asked)):
        yield "No period has all its labels yet. Check again later, or with earlier periods too."
    elif asked == Limits():
        yield from _of_default_rule(whole)
    if reference and (asked.fail_on_change or "max_psi" in limits):
        yield from _of_reference(batch, scored, reference)
        yield from _of_groups(scored, reference) if asked.fail_on_change else ()
    elif asked.fail_on_change:
        yield from _of_periods(batch, dated)


def _of_default_rule(whole: Part) -> Iterator[str]:
    if whole.labelled is None:
        yield (
            "No row has a label, and only outcomes can show that the probabilities are right. "
            f"To watch the scores meanwhile, run a second check with {option('max_psi', 0.2)}."
        )
    elif not whole.scored:
        yield f"These scores are not probabilities. Add {option('calibrator', 'PATH')}, or {option('min_auc', 'X')}."
    elif _worth(whole.labelled) >= LEAST_ROWS:
        rate, tally = expected_rate(whole.scored.forecast), whole.scored.forecast.tally
        if min(rate, 1 - rate) * whole.labelled.known_rows < 1 and not (tally.events and tally.non_events):
            yield "Not one case of the rarer outcome was expected or seen, so no fault could show. Use more rows."


def _of_file(batch: Batch) -> Iterator[str]:
    """Rows that could not be used may be the very ones that went wrong."""
    lost, spare = batch.dataset.loss, batch.dataset.unmatched.labels
    if loss := next((each for each in (lost, lost.lines) if each and each.exceeds(_MOST_LOST)), None):
        yield (
            f"{loss.lost:,} of {plural(loss.rows, 'row')} were dropped for a missing or invalid value; "
            f"at most {percent(_MOST_LOST)} may be."
        )
    elif (share := lost.share_of_weight) > _MOST_LOST:
        yield f"Rows with {percent(share)} of the weight were dropped; at most {percent(_MOST_LOST)} may be."
    if spare > (paired := batch.dataset.unmatched.paired):
        yield (
            f"{spare:,} of {plural(spare + paired, 'label')} have no score; half must have one. "
            "If they are of other batches, "
            f"give {option('labels')} this one's alone, or give all scores and {option('where')}."
        )
    if Loss(undated := batch.scored.rows - batch.dated.rows, batch.scored.rows).exceeds(_MOST_LOST):
        yield (
            f"{undated:,} of {plural(batch.scored.rows, 'row')} were dropped for a missing time; at most "
            f"{percent(_MOST_LOST)} may be. Without {option('time')}, they are measured."
        )
    periods = lost.periods.items()
    if thin := [name for name, each in periods if each.exceeds(_MOST_LOST_IN_PERIOD) and each.lost > _STRAY_ROWS]:
        yield (
            f"Most rows of {plural(len(thin), 'period')} were dropped for a missing score or an invalid value: "
            f"{listing(thin, 6)}."
        )


def _of_labels(batch: Batch, rows: Predictions) -> Iterator[str]:
    needed, way = (
        "a label and a time" if rows.periods else "a label",
        f"Choose those whose outcomes are in with {option('where')}.",
    )
    assert batch.labelled
    if batch.dataset.reading.follow_up or (
        batch.dataset.population and batch.saved and batch.saved.reference and batch.saved.reference.scored
    ):
        return  # The labelled rows stand for the others, as they did at the fit.
    share = batch.labelled.design.total_weight / batch.settled.design.total_weight
    if batch.settled.rows - rows.rows > _MOST_UNLABELLED * batch.settled.rows:
        yield f"Only {rows.rows:,} of {plural(batch.settled.rows, 'row')} have {needed}; half must. {way}"
    elif 1 - share > _MOST_UNLABELLED:
        yield f"The rows with {needed} have only {percent(share)} of the weight; they need half. {way}"


def _of_metrics(whole: Part, limits: Mapping[str, float]) -> Iterator[str]:
    """The default rule, which has no `limits`, tests for absent classes and allows for groups by itself."""
    rows, outcome, scored = whole.labelled, whole.outcome, whole.scored
    assert rows and outcome
    if _worth(rows) < LEAST_ROWS:
        yield f"Judging the outcomes needs {LEAST_ROWS} rows with labels, and the batch has {_size(rows)}."
        return
    if rows.worth < LEAST_ROWS - 0.5:
        yield f"Judging the outcomes needs {LEAST_ROWS} rows, and given its groups the batch is worth {rows.worth:.0f}."
    if not limits:
        return
    yield from _of_decision(whole, limits)
    if scored and rows.model.multiclass and not rows.class_rows.all():
        yield from _of_classes(rows, scored.row_probabilities())
    # The rule of three: outcomes that occur at a rate of 3/n are absent from n rows one time in twenty.
    if "max_ece" in limits and _worth(rows) * limits["max_ece"] < 3:
        yield f"{option('max_ece', 'X')} needs 3/X rows with labels, and the batch has {_size(rows)}."
    if "max_ratio" in limits and scored:
        yield from _of_ratio(rows, scored.forecast, limits["max_ratio"])
    if "min_auc" in limits and round(np.sort(rows.class_worth)[-2]) < _LEAST_EVENTS:
        worth = "" if rows.design.plain else "the worth of "
        yield f"{option('min_auc')} needs {worth}{_LEAST_EVENTS} rows of each of two classes."
    if "min_auc" in limits and not outcome.probabilities and (Tally.of(rows).auc or 0) < 0.5:
        yield (
            "Higher scores go with fewer events, and nothing says that they should: the labels may be inverted. "
            f"Add {option('calibrator', 'PATH')}, which knows the scores' direction."
        )
    if scored and not rows.model.of_top_label and not rows.class_rows.all():
        absent, bins = int(np.argmin(rows.class_rows)), scored.bins
        predicted = float(np.average(bins.predicted, weights=bins.mass))
        expected = _worth(rows) * (predicted if absent else 1 - predicted)
        if expected >= _LEAST_EVENTS:
            yield f"No row has the label {quoted(rows.model.classes[absent])}, where about {expected:,.0f} should."


def _of_decision(whole: Part, limits: Mapping[str, float]) -> Iterator[str]:
    decision = decided(whole)
    if not (whole.saved and decision):
        return
    events, acts = acted_on(whole.saved, whole.events)
    cases = {"min_precision": (acts, "labelled rows that are acted on"), "min_recall": (events.labels == 1, "events")}
    for name, (among, noun) in cases.items():
        if name in limits and whole.beyond_labels and decision.rates[LIMITS[name]] is None:
            yield f"{option(name)} cannot be checked, since it rests on a range of scores that has no labels."
        elif name in limits and (held := whole.events.take(among).known_rows) < _LEAST_CASES:
            yield f"{option(name)} needs {_LEAST_CASES} {noun}, and the batch has {held}."


def _of_classes(rows: Predictions, probabilities: Floats) -> Iterator[str]:
    """Among many classes some are absent by chance, but not those on which much of the probability lies."""
    absent = np.flatnonzero(rows.class_rows == 0)
    share = float(np.average(probabilities[:, absent].sum(axis=1), weights=rows.mass))
    # A class that is due m times is absent with a chance of e^-m, so at this m, any of them is with under e^-5.
    due = _worth(rows) * share / len(absent)
    if share > _MOST_LOST and due >= _LEAST_EVENTS + math.log(len(rows.class_rows)):
        names = listing([rows.model.classes[at] for at in absent], 4)
        yield f"No row has the label {names}, where about {percent(share)} of them should."


def _of_ratio(rows: Predictions, forecast: Forecast, limit: float) -> Iterator[str]:
    """The limit must lie 1.96 standard errors from a ratio of 1, or chance alone would decide the gate.

    Where E events are expected, the log of the ratio has a standard error near √((1 - mean p) / E).
    """
    cells, rate = smooth_curve(forecast).cells, expected_rate(forecast)
    # An event counts by its own weight, Σw² / Σw, which is not that of the other rows if they were downsampled.
    weight = cells.squares[0].sum() / cells.events if cells.events else cells.squares[1].sum() / cells.total
    expected = rate * cells.total / weight / rows.clustering.estimate
    needed = max(math.ceil((1 - rate) * (Z95 / math.log(limit)) ** 2), _LEAST_EVENTS)
    if expected < needed:
        worth = "" if rows.design.plain else "the worth of "
        yield (
            f"{option('max_ratio', limit)} needs {needed:,} expected events, and the batch has {worth}"
            f"{math.floor(expected * 10) / 10:,g}. Use more rows or a wider limit."
        )


def _of_reference(batch: Batch, scored: Predictions, reference: Reference) -> Iterator[str]:
    """For comparing the scores with the calibrator's own."""
    if _worth(scored) < LEAST_ROWS:
        yield f"Comparing the scores needs {LEAST_ROWS} rows, and the batch has {_size(scored)}."
    if round(sum(reference.rows)) < LEAST_ROWS:
        yield f"The calibrator's reference is worth under {LEAST_ROWS} rows. Fit it on more."
    if not reference.edges:
        yield "The calibrator's reference has one band of scores, in which no shift can show."
    if batch.scored.rows - scored.rows > _MOST_LOST * batch.scored.rows:
        yield (
            f"{option('prevalence')} weights a row by its label, "
            f"which leaves {scored.rows:,} of {batch.scored.rows:,} rows."
        )


def _of_groups(scored: Predictions, reference: Reference) -> Iterator[str]:
    """Groups that differ widen the test of a change, so a fault in a few of them could hide itself."""
    if scored.design.unit == "row" or _worth(scored) < LEAST_ROWS:
        return
    worth = float(Counts.of(as_ranked(scored), np.array(reference.edges)).rows.sum())
    if worth < LEAST_ROWS:
        yield (
            f"The groups differ so much that the batch is worth {plural(round(worth), 'row')}, and a test of change "
            f"needs {LEAST_ROWS}. To test the rows as they are, leave out {option('group')}."
        )


def _of_periods(batch: Batch, dated: Predictions) -> Iterator[str]:
    """For comparing the periods with each other."""
    subsets = [subset for _, subset in dated.by_level(dated.periods)] if dated.periods else []
    large = [subset.rows for subset in subsets if _worth(subset) >= LEAST_ROWS]
    if len(large) < 2:
        yield (
            f"{option('fail_on_change')} needs two periods of {LEAST_ROWS} rows, and the batch has {len(large)}. "
            f"Add {option('calibrator', 'PATH')} to compare with its reference."
        )
    elif 2 * sum(large) < batch.scored.rows:
        yield (
            f"Under half of the rows are in periods of {LEAST_ROWS} rows or more. Give {option('time')} longer periods."
        )
