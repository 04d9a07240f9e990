"""The operating point: the rule, what it promises, and what it did on the test rows."""

from collections.abc import Mapping
from dataclasses import astuple

from tui_calib.analyses.acting.costs import PER
from tui_calib.analyses.acting.counts import Counts
from tui_calib.analyses.acting.current import Current
from tui_calib.analyses.acting.point import OperatingPoint, operating_point
from tui_calib.calibrators.actions import is_two_sided
from tui_calib.mention import option
from tui_calib.study.study import Study
from tui_calib.text import figure, percent, places_for, plural, quoted, score_text
from tui_calib.views.axes import share_axis
from tui_calib.views.blocks import Block, Chart, Note, Role, Section, Series, Table
from tui_calib.views.sections.context import Context


def share_text(share: float) -> str:
    """A goal or a threshold, to as many digits as it has, within reason."""
    return f"{100 * share:.{6 if share < 0.9999 else 12}g}%"


def _answers(study: Study) -> bool:
    """Whether the decision is to answer or abstain."""
    settings = study.settings
    return settings.accuracy is not None or (study.model.of_top_label and not (settings.precision or settings.recall))


def rule(study: Study, method: str, threshold: float, raw_score: float | None, *, acts_below: bool) -> str:
    if is_two_sided(study.settings.goal, study.model):
        high, (no, yes) = max(threshold, 0.5), map(quoted, study.model.classes)
        sides = f"{yes} above {share_text(high)} and {no} below {share_text(1 - high)}"
        return f"Under {method}, answer {sides}. Abstain between."
    words = "Answer when the confidence" if _answers(study) else "Act when the probability"
    words += f" is above {share_text(threshold)}"
    if study.model.event is None:
        return f"{words}, under {method}."
    if not study.maps_scores(method):
        return f"{words}. Under {method}, no single raw score marks that."
    if raw_score is None:
        return f"{words}. Under {method}, every score falls on one side of that."
    return f"{words}: under {method}, a raw score {'below' if acts_below else 'above'} {score_text(raw_score, 6)}."


def _rate_names(study: Study) -> dict[str, str]:
    if _answers(study):
        return {"share": "answered", "precision": "accuracy"}
    return {"share": "acted on", "precision": "precision", "recall": "recall"}


def count_names(study: Study) -> list[str]:
    """In the order of the fields of `Counts`."""
    if _answers(study):
        return ["right", "wrong", "abstains, right", "abstains, wrong"]
    return ["hits", "false alarms", "misses", "passes"]


def counts_table(study: Study, policies: Mapping[str, Counts]) -> Table:
    """The first policy stands out. Rates would mislead where a range of scores has no labels."""
    names = {} if study.split.beyond_labels else _rate_names(study)
    header = ["", *count_names(study), *names.values()]
    rows = [
        [
            name,
            *(f"{count:,.0f}" for count in astuple(each)),
            *("-" if (rate := each.rates[key]) is None else percent(rate, 1) for key in names),
        ]
        for name, each in policies.items()
    ]
    return Table(header, rows, frozenset({0}))


def title(point: OperatingPoint) -> str:
    if point.goal is None:
        return "The cut-off in use today"
    name, value = point.goal
    aim = f"the top {share_text(value)}" if name == "top" else f"{share_text(value)} {name}"
    return f"Threshold for {aim}"


def _cannot(point: OperatingPoint, study: Study) -> list[str]:
    assert point.goal
    (name, value), nearest, rows = point.goal, point.nearest, plural(study.split.fitting.rows, "calibration row")
    if name == "top":
        lines = [f"The top {share_text(value)} cannot be had: under {point.method}, more rows tie at the top."]
    else:
        lines = [f"{share_text(value)} {name} cannot be promised: no threshold shows it with 95% confidence on {rows}."]
        lines += ["No promise is made that would rest on scores without labels."] * bool(study.split.beyond_labels)
    if nearest:
        most = percent(nearest.value, 1) if name == "top" else share_text(nearest.value)
        lines.append(f"The nearest that can is {most}, above a probability of {share_text(nearest.threshold)}.")
    return lines


def confidence(study: Study) -> str:
    """Of a promise. With weights or groups its test is approximate."""
    return "95% confidence" if study.split.every.design.plain else "about 95% confidence"


def _promise(point: OperatingPoint, study: Study) -> list[str]:
    if not (point.goal and point.counts):
        return []
    (name, value), rows = point.goal, plural(study.split.fitting.rows, "calibration row")
    if name == "top":
        rows = plural(study.split.population.rows, "scored row") if study.split.population else rows
        return [f"It takes as many of the {rows} as fit in {share_text(value)}, ties whole."]
    lines = [f"With {confidence(study)}, {name} is at least {share_text(value)} on new rows like the {rows}."]
    bounds = point.intervals.get("recall" if name == "recall" else "precision")
    if bounds and bounds[1] < value:
        lines.append("The test rows fall clearly short of that, so do not rely on it: they may be unlike the others.")
    return lines


def _measured(point: OperatingPoint, study: Study) -> list[str]:
    ranges = [
        f"{name} {percent(bounds[0], 1)} to {percent(bounds[1], 1)}"
        for key, name in _rate_names(study).items()
        if (bounds := point.intervals.get(key))
    ]
    return [f"95% intervals for the chosen: {', '.join(ranges)}."] if ranges else []


def _today(current: Current, *, acts_below: bool) -> list[str]:
    side = "below" if acts_below else "above"
    chance = "" if current.probability is None else f", a probability of {percent(current.probability, 1)}"
    lines, switch = [f"Today you act {side} a raw score of {score_text(current.raw_score, 6)}{chance}."], current.switch
    if switch is None:
        return lines
    if not switch.added + switch.dropped:
        return [*lines, "No test row changes sides."]
    hits = switch.added_events - switch.dropped_events
    alarms = switch.added - switch.dropped - hits
    lines.append(
        f"The new threshold moves {plural(round(switch.added + switch.dropped), 'test row')} to the other side "
        f"({switch.added:,.0f} added, {switch.dropped:,.0f} dropped): "
        f"{_more(hits, 'hit')} and {_more(alarms, 'false alarm')}."
    )
    if switch.saving is not None:
        places, bounds = places_for(switch.saving, 0), switch.saving_interval
        interval = f" (95% interval {figure(bounds[0], places)} to {figure(bounds[1], places)})" if bounds else ""
        doubt = ", which may be chance" if bounds and bounds[0] <= 0 <= bounds[1] else ""
        lines.append(f"Saving over today: {figure(switch.saving, places)} per {PER:,} cases{interval}{doubt}.")
        if switch.saving > 0 and not switch.beats_one_rule:
            lines[-1] = "It costs less than today, but no less than acting on nobody or on everybody."
    return lines


def against_current(study: Study, method: str) -> list[str]:
    """What changes from the cut-off in use today, if one is given."""
    if study.settings.current is None:
        return []
    point = operating_point(study, method)
    return _today(point.current, acts_below=point.acts_below) if point.current else []


def _more(change: float, noun: str) -> str:
    return plural(abs(round(change)), f"{'fewer' if round(change) < 0 else 'more'} {noun}")


def policies(point: OperatingPoint) -> dict[str, Counts]:
    named = {
        "chosen": point.counts,
        "nearest": point.nearest and point.nearest.counts,
        "today": point.current and point.current.counts,
    }
    return {name: counts for name, counts in named.items() if counts}


def opening(point: OperatingPoint, study: Study) -> list[str]:
    """The rule and its promise, or why there is none."""
    if point.threshold is not None:
        words = rule(study, point.method, point.threshold, point.raw_score, acts_below=point.acts_below)
        return [words, *_promise(point, study), *_on_export(point)]
    return [*_cannot(point, study), *_on_export(point)] if point.goal else []


def _on_export(point: OperatingPoint) -> list[str]:
    if (found := point.exported) is None:
        return []
    if found.threshold is not None:
        raw = "" if found.raw_score is None else f", a raw score of {score_text(found.raw_score, 6)}"
        result = f"{'it can be had, at ' * (point.threshold is None)}{share_text(found.threshold)}{raw}"
    else:
        result = "it cannot be had" + (f", and the nearest is {percent(found.nearest, 1)}" if found.nearest else "")
    return [f"An export of {point.method} would choose on {found.rows:,} rows: {result}."]


def closing(point: OperatingPoint, study: Study) -> list[Block]:
    """What follows the counts."""
    blocks: list[Block] = [*_measured(point, study)]
    if (share := point.of_all_rows.get("share")) is not None:
        unknown = " The counts leave out the scores that have no labels." * bool(study.split.beyond_labels)
        blocks.append(f"Of all rows that have a score, labelled or not, it takes {percent(share, 1)}.{unknown}")
    blocks += _today(point.current, acts_below=point.acts_below) if point.current else []
    if point.threshold is None and point.goal is None:
        blocks.append(f"To compare it with a new threshold, add a target such as {option('precision', 0.9)}, or costs.")
    if study.settings.folds and point.goal and (point.counts or point.nearest):
        idle = f" For {plural(point.idle_folds, 'fold')} they gave none." if point.idle_folds else ""
        blocks.append(
            Note(f"The threshold is that of the fit on all rows. Each fold is counted at one from the others.{idle}")
        )
    return blocks


def curves(point: OperatingPoint, study: Study) -> list[Chart]:
    """The rates on the test rows, by threshold."""
    if len(point.stops) < 2 or study.split.beyond_labels:
        return []
    looks: dict[str, tuple[Role, str]] = {"share": ("other", "s"), "recall": ("raw", "r"), "precision": ("chosen", "●")}
    x, y = share_axis("threshold", [stop.threshold for stop in point.stops]), share_axis("share", [0, 1])
    series = [Series("chosen", [x.clip(point.threshold)] * 2, [0, 1], "guide")] if point.threshold is not None else []
    for key, name in _rate_names(study).items():
        known = [(stop.threshold, rate) for stop in point.stops if (rate := stop.counts.rates[key]) is not None]
        if known:
            series.append(Series(name, [at for at, _ in known], [rate for _, rate in known], *looks[key], dense=True))
    return [Chart("On the test rows, by threshold", x, y, series)]


def on_rows(study: Study) -> Note:
    rows = study.split.test
    return Note(f"On {plural(rows.rows, 'test row')}{', counted by weight' * rows.design.weighted}.")


def section(point: OperatingPoint, context: Context) -> Section:
    study, blocks = context.study, list[Block](opening(point, context.study))
    if counts := policies(point):
        blocks += [counts_table(study, counts), on_rows(study)]
    return Section(title(point), [*blocks, *closing(point, study), *(curves(point, study) if point.goal else [])])
