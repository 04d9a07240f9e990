"""Follow-up that ends early: each known outcome stands for the like rows whose follow-up ended sooner.

A row's outcome by the horizon H is known if it had the event or a competing one by then, or was followed that long. Its
weight is 1 / G(min(T, H)-), where G is the Kaplan-Meier chance of still being followed (Robins and Rotnitzky 1992).
G is estimated within strata of the score: one pooled curve bends the slope where high risks drop out sooner.
"""

from dataclasses import replace

import numpy as np

from tui_calib.data.cohort import Cohort, Followed
from tui_calib.data.dataset import Dataset
from tui_calib.data.features import Categories
from tui_calib.data.follow_up import LEAST_FOLLOWED, LEAST_REACHING, FollowUp
from tui_calib.data.predictions import Predictions
from tui_calib.data.waiting import keeping, ranked, reweighted, saying, sides, unlabelled
from tui_calib.errors import CalibrationError
from tui_calib.mention import option
from tui_calib.numerics import Floats, Mask, dot, weighted_quantiles
from tui_calib.text import listing, percent, plural, quoted

_REACHING_IN_STRATUM, _MOST_STRATA = 50, 20
"""A stratum's curve ends on the rows that reach the horizon. With fewer, its noise exceeds the bias that it removes."""
_TELLING_ROWS, _CLEAR = 30, 4
"""Fewer rows may all be censored early by chance. In standard errors, for the values of many columns."""


def _censoring_weights(
    follow_up: FollowUp, scores: Floats, mass: Floats, copies: Floats, redundancy: float
) -> Floats | None:
    """For every row, though only those of known outcomes are of use. None if too few reach the horizon.

    A stratum in which hardly anybody could be followed to the horizon is pooled with the next. In grouped rows,
    `redundancy` of them tell as much as one.
    """
    if not follow_up.is_enough(mass, copies):
        return None
    order = np.argsort(scores)
    reaching = copies[follow_up.times >= follow_up.horizon].sum() / redundancy
    count = int(np.clip(reaching // _REACHING_IN_STRATUM, 1, _MOST_STRATA))
    stratum = np.searchsorted(weighted_quantiles(scores[order], copies[order], np.arange(1, count) / count), scores)
    pools, held = [np.zeros(0, np.intp)], np.zeros(0, np.intp)
    for at in np.unique(stratum):
        held = np.append(held, np.flatnonzero(stratum == at))
        if follow_up[held].still_followed(mass[held])[1] >= LEAST_FOLLOWED:
            pools, held = [*pools, held], held[:0]
    pools[-1], followed = np.append(pools[-1], held), np.ones(len(scores))
    for rows in filter(len, pools):
        followed[rows] = follow_up[rows].still_followed(mass[rows])[0]
    return 1 / np.maximum(followed, 1e-12)


def _weights_by_level(follow_up: FollowUp, rows: Predictions) -> Floats | None:
    """Periods and subgroups may each be followed in their own way, so each that is large enough has its own weights.

    One that clearly cannot reach the horizon has none, as NaN. So have the latest periods, however small.
    """
    levels, redundancy = rows.periods or rows.subgroups, rows.clustering.redundancy
    weights = _censoring_weights(follow_up, rows.scores, rows.mass, rows.copies, redundancy)
    latest = rows.periods is not None
    for code in np.unique(levels.codes)[::-1] if levels and weights is not None else ():
        assert levels and weights is not None
        inside = np.flatnonzero(levels.codes == code)
        own, mass, copies = follow_up[inside], rows.mass[inside], rows.copies[inside]
        if (found := _censoring_weights(own, rows.scores[inside], mass, copies, redundancy)) is not None:
            weights[inside], latest = found, False
        elif (latest or copies.sum() >= _TELLING_ROWS) and own.still_followed(mass)[1] < LEAST_FOLLOWED:
            weights[inside] = np.nan
    return weights


def with_censoring(dataset: Dataset, needs_labels: bool) -> Dataset:
    follow_up, rows = dataset.follow_up, ranked(list(dataset.models))
    assert follow_up
    weights, levels = np.ones(len(rows)), rows.periods or rows.subgroups
    for side in sides(dataset.calibration, len(rows)):
        own = _weights_by_level(follow_up[side], rows.take(side))
        if own is not None and not np.isnan(own).all():
            weights[side] = own
        elif needs_labels:
            raise _too_far(follow_up[side], rows.take(side))
        else:
            young = replace(dataset, immature=rows.periods.names if rows.periods else ("",))
            return unlabelled(young).noting("no_labels", _too_far(follow_up, rows).message)
    kept, in_time = ~np.isnan(weights), follow_up.times <= follow_up.horizon
    dataset = replace(dataset, models=tuple(replace(each, labels=each.labels * in_time) for each in dataset.models))
    if levels and not kept.all():
        short = [levels.names[code] for code in np.unique(levels.codes[~kept])]
        said = f"Too few rows of {listing(short, 2)} reach the horizon, so those outcomes are left out."
        dataset = saying(keeping(dataset, kept, "immature"), said)
        if rows.periods:
            dataset = replace(dataset, immature=levels.names[levels.codes[kept].max() + 1 :], late_by=levels.column)
    known, total = follow_up.known[kept], dataset.rows
    competing = round(dot(rows.copies, kept & in_time & ~follow_up.censored & (rows.labels == 0)))
    if not known.all():
        _refuse_uneven_censoring(dataset.models[0], known * weights[kept])
        lost, alike = dot(dataset.models[0].copies, ~known), f" and the same {quoted(levels.column)}" if levels else ""
        dataset = saying(
            _with_known(dataset, weights[kept]),
            f"{lost:,.0f} of {plural(total, 'row')} were censored before the horizon. "
            f"Those with like scores{alike} are weighted to stand for them.",
        )
    if competing:
        dataset = saying(dataset, f"{plural(competing, 'row')} had a competing event, and so not the event.")
    return replace(dataset, follow_up=None)


def _with_known(dataset: Dataset, weights: Floats) -> Dataset:
    """The known outcomes, weighted, with the censored rows in their train: see data/cohort.py."""
    follow_up = dataset.follow_up
    assert follow_up
    found = reweighted(keeping(dataset, follow_up.known, "censored"), weights[follow_up.known])
    models = (
        replace(own, followed=_followed(rows, follow_up, dataset.calibration))
        for own, rows in zip(found.models, dataset.models, strict=True)
    )
    return replace(found, models=tuple(models), left_out=dataset.left_out)


def _followed(rows: Predictions, follow_up: FollowUp, calibration: Mask | None) -> Followed:
    """A censored row stays on its side and among the rows that have this model's score, or that lack it.

    Where it can, it also stays in its period and its group, by which rows are split.
    """
    parts = [2 * rows.has_score() + (calibration is not None and calibration)]
    for codes in (rows.periods.codes + 1 if rows.periods else None, rows.groups):
        if codes is not None:
            parts.insert(0, np.unique(parts[0] * (int(codes.max()) + 1) + codes, return_inverse=True)[1])
    everyone = Cohort(rows.scores, rows.labels == 1, follow_up, rows.design.importance, rows.copies)
    return Followed.of(everyone, parts, rows.features, rows.subgroups.codes if rows.subgroups else None)


def _refuse_uneven_censoring(rows: Predictions, weights: Floats) -> None:
    """Unless censoring follows a column, the weights average 1 in each of its values or quarters.

    That is asked of the segments' columns and, where the weights are those of periods, of the subgroups.
    """
    both = rows.subgroups if rows.periods else None
    by = {both.column: Categories(both.names, both.codes)} if both else {}
    for name, column in {**(rows.features or {}), **by}.items():
        codes = (
            column.codes + 1
            if isinstance(column, Categories)
            else np.searchsorted(np.quantile(np.nan_to_num(column.values), [0.25, 0.5, 0.75]), column.values)
        )
        excess, variance = (
            np.bincount(codes, rows.mass * (weights - 1)),
            np.bincount(codes, rows.design.squares) * weights.var(),
        )
        if (excess**2 > _CLEAR**2 * variance).any():
            raise CalibrationError(
                f"Follow-up ends sooner for some values of {quoted(name)}, which would pass for a fault there. "
                f"Look at it with {option('by', name)}, which allows for that, and without {option('segments')} or "
                f"{option('time')}."
            )


def _too_far(follow_up: FollowUp, rows: Predictions) -> CalibrationError:
    reaching, times = dot(rows.copies, follow_up.times >= follow_up.horizon), follow_up.times
    horizon = option("horizon", follow_up.horizon)
    return CalibrationError(
        f"{reaching:,.0f} of {plural(rows.rows, 'row')} were followed as far as {horizon}. It takes "
        f"{LEAST_REACHING}, and a {percent(LEAST_FOLLOWED)} chance to be followed that long. Half of the times are "
        f"below {np.median(times):.4g}, and the longest is {times.max():.4g}. Check that the horizon is in their unit."
    )
