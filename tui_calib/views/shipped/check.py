"""The whole of `check`, as sections."""

from collections.abc import Iterator
from dataclasses import replace

from tui_calib.analyses.commands import command
from tui_calib.analyses.gate.check import CALIBRATION, CHANGE, PROMISE, Check, Judged
from tui_calib.analyses.gate.default_rule import TOLERANCE
from tui_calib.analyses.gate.limits import LIMITS, Limit
from tui_calib.data.selection import unlabelled_scores
from tui_calib.mention import option
from tui_calib.reading.query.where import since_condition
from tui_calib.text import figure, listing, p_value, percent, percents_apart, places_for, plural, quoted, shorten
from tui_calib.views.blocks import Block, Command, Section, Table
from tui_calib.views.sections.drift import change_line, period_table, trend
from tui_calib.views.sections.overview import summary
from tui_calib.views.shipped.watch import watch_sections

_NAMED = 3


def _failed(check: Check, failure: str) -> list[Judged]:
    return [each for each in check.periods if failure in each.failures]


def heading(check: Check) -> str:
    def named(failure: str) -> str:
        words = {CALIBRATION: "the probabilities are wrong", PROMISE: "the promise is broken"}
        what = words.get(failure) or option(failure, None if failure == CHANGE else getattr(check.asked, failure))
        periods = [each.part.name for each in _failed(check, failure)]
        what += " overall and" * (
            failure in LIMITS and failure in check.whole.failures and 0 < len(periods) < len(check.periods)
        )
        return f"{what} in {listing(periods, _NAMED)}" if 0 < len(periods) < len(check.periods) else what

    failures = [*map(named, check.failures), *["too little to judge by"] * bool(check.insufficient)]
    title = f"FAIL: {'; '.join(failures)}" if failures else "PASS"
    if check.batch.labelled is None:
        return f"{title} (it saw only scores)"
    mature = [each.part.name for each in check.periods if each.part.labelled]
    return f"{title} (outcomes up to {quoted(mature[-1])})" if check.batch.immature else title


def _on_limit(found: Judged, limit: Limit) -> str:
    if limit is found.promise and found.part.saved and found.part.saved.goal:
        value, promised = percents_apart(limit.value, limit.limit)
        return f"The {found.part.saved.goal.name} is {value}, where {promised} was promised."
    return (
        f"The {LIMITS[limit.name]} is {figure(limit.value, places_for(limit.value / 10))}, beyond the limit and chance."
    )


def reasons(check: Check) -> Iterator[str]:
    """What is wrong, in the latest period that shows it or else in the batch; or what a pass rules out."""
    whole = check.whole
    for failure in check.failures:
        found = (_failed(check, failure) or [whole])[-1]
        where = "" if found is whole else f"In {quoted(found.part.name)}: "
        if failure == CALIBRATION and found.finding:
            yield where + found.finding.fault
        elif failure == PROMISE and found.promise:
            yield where + _on_limit(found, found.promise)
        elif where and failure != CHANGE:
            yield where + _on_limit(found, next(each for each in found.limits if each.name == failure))
    yield from check.insufficient
    if whole.finding and not (CALIBRATION in check.failures or check.insufficient):
        if whole.finding.beyond_chance:
            yield f"The probabilities are a little off, but typically by under a factor of {TOLERANCE:g} in odds."
        else:
            odds = f"{whole.finding.detectable:.3g} times as high{' in all periods' * bool(check.periods)}"
            yield f"No fault clear enough to fail. Odds {odds} would likely show."
    if whole.promise and PROMISE not in check.failures:
        short = " It is not far enough below to fail." * (whole.promise.value < whole.promise.limit)
        yield _on_limit(whole, whole.promise) + short
    if check.blind:
        loose = " and ".join(option(name, getattr(check.asked, name)) for name in check.blind)
        yield f"{loose} would hold even if the rarer outcome doubled, so the default rule was applied too."
    if beyond := whole.part.beyond_labels:
        yield unlabelled_scores(beyond)


def _measures(check: Check) -> list[Block]:
    part, decided = check.whole.part, check.whole.decided
    limits = {LIMITS[each.name]: each for each in check.whole.limits}
    values = {**(part.outcome.metrics if part.outcome else {}), **({"psi": check.shift.psi} if check.shift else {})}
    values |= {name: rate for name, rate in decided.rates.items() if name in limits} if decided else {}

    def against(limit: Limit) -> list[str]:
        bounds = f"{1 / limit.limit:.3g} to {limit.limit:g}" if limit.name == "max_ratio" else f"{limit.limit:g}"
        if limit.name in check.failures:
            return [bounds, "broken" if limit.broken else "broken in a period"]
        return [bounds, "too loose" if limit.name in check.blind else "unsure" if check.insufficient else "ok"]

    header = ["measure", "value", *["limit", ""] * bool(limits)]
    rows = [
        [
            name,
            figure(value, places_for((value or 0) / 10, 4)),
            *(against(limits[name]) if name in limits else ["", ""]),
        ]
        for name, value in values.items()
    ]
    blocks: list[Block] = [Table(header, [each[: len(header)] for each in rows], text=frozenset({3}))] if rows else []
    if not part.settings.no_intervals and (noise := part.noise):
        blocks.append(
            f"A perfect model shows an ECE near {figure(noise.floor, places_for(noise.floor))} on these rows."
        )
    if check.shift:
        changes = ", ".join(f"{name} ({p_value(check.shift.p_values[name])})" for name in check.shift.changes)
        blocks.append(
            f"Changed since the fit{', over all periods' * bool(check.periods)}: {changes or 'nothing beyond chance'}."
        )
    return blocks


def _periods(check: Check) -> list[Section]:
    if check.drift is None:
        return []
    task = check.whole.part.rows.model.task
    table = period_table(check.drift, task, gaps=False)
    rows = [[*row, check.status(each)] for row, each in zip(table.rows, check.periods, strict=True)]
    marked = frozenset(at for at, each in enumerate(check.periods) if each.failures)
    table = Table([*table.header, "result"], rows, marked, table.text | {len(table.header)})
    blocks: list[Block] = [change_line(check.drift, task), trend(check.drift, task, labels=5), table]
    return [Section(f"By {shorten(check.drift.column, 40)}", blocks)]


def next_step(check: Check) -> list[Section]:
    """The heading again, which a short terminal keeps in view, and the command for the rows that failed."""
    dataset = check.batch.dataset
    if not (check.failures and dataset.source and dataset.source.path and dataset.labelled):
        return [Section("", [heading(check)])] if check.periods or check.whole.grades else []
    where, periods, failed = (
        dataset.given.where,
        check.batch.dated.periods,
        [each for each in check.periods if each.failures and each.part.labelled],
    )
    if periods and failed:
        where = dataset.given.filtered(since_condition(periods, periods.names.index(failed[0].part.name)))
    if periods and check.batch.immature:
        late = since_condition(periods, periods.names.index(check.batch.immature[0]))
        where = replace(dataset.given, where=where).filtered(f"not ({late})")
    typed = command(dataset, None, "report", prevalence=check.whole.part.settings.prevalence, time=None, where=where)
    why = "whether a refit helps" if dataset.calibrator else "what calibration gains"
    return [Section("", [f"{heading(check)}. To see {why}:", Command(typed)])]


def check_sections(check: Check) -> list[Section]:
    dataset, prevalence = check.batch.dataset, check.whole.part.settings.prevalence
    rows, weights = dataset.models[0], f", weighted to {percent(prevalence)}" if prevalence else ""
    left_out = summary.left_out_line(dataset)
    if check.batch.unlabelled_rows and not dataset.loss.lost:
        left_out = f"and {check.batch.unlabelled_rows:,} without an outcome"
    read: list[Block] = [
        summary.reading_line(dataset, check.batch.labelled or rows),
        f"{plural(rows.rows, 'row')}, {left_out}{weights}",
    ]
    return [
        Section(heading(check), [*reasons(check), *read, *dataset.assumed, *_measures(check)]),
        *_periods(check),
        *watch_sections(check),
        *([Section("Warnings", check.warnings)] if check.warnings else []),
    ]
