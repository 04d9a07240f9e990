"""The tables of methods, metrics and bins."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from tui_calib.measures.metrics import METRICS
from tui_calib.study.evidence import Change
from tui_calib.study.study import Study
from tui_calib.text import figure, p_value, places_for, plural
from tui_calib.views.blocks import Block, Note, Section, Table
from tui_calib.views.sections.overview import summary

BEST, TIED, _LINE = "*", "=", 80
_KEY = (
    "ECE is the average gap between predicted and happened: 0.05 is 5%. Log loss and Brier measure the whole "
    "prediction error. For these, lower is better. AUC is the share of pairs ranked right."
)
_NEVER_TINY, _LOSSES = ("auc", "accuracy", "slope", "intercept", "oe_ratio", "scaled_brier"), ("log_loss", "brier")


def places(study: Study, metric: str) -> int:
    return places_of(metric, [each.metrics.get(metric) for each in study.outcomes.values()])


def places_of(metric: str, values: Iterable[float | None]) -> int:
    """Three decimals, or more where rare events make most values tiny.

    The middle value keeps two significant digits, and three of a loss, in which methods differ by little.
    """
    known = [value for value in values if value is not None]
    if not known or metric in _NEVER_TINY:
        return 3
    return min(places_for(median(known) / (10 if metric in _LOSSES else 1)), 6)


def metric_cells(study: Study, metric: str) -> dict[str, str]:
    """Each method's value with its mark, or a space for none."""
    best, evidence, digits = study.best(metric), study.evidence, places(study, metric)
    cells = {}
    for name, outcome in study.outcomes.items():
        value = figure(outcome.metrics[metric], digits)
        tied = bool(best and evidence and evidence.tied(name, best[0], metric))
        cells[name] = value + (BEST if name in best else TIED if tied else " ")
    return cells


def metric_columns(study: Study) -> Iterator[list[str]]:
    """Each metric's title and cells, for a narrow pane: a long value does without its leading 0."""
    for metric in study.metrics:
        cells, lead = metric_cells(study, metric).values(), "0" if places(study, metric) > 3 else ""
        yield [METRICS[metric].title + " ", *(cell.removeprefix(lead) for cell in cells)]


def metrics_table(study: Study, metrics: Sequence[str], marked: str | None) -> Table:
    columns = [metric_cells(study, metric) for metric in metrics]
    rows = [[name, *(column[name] for column in columns)] for name in study.outcomes]
    if base := study.base_rate:
        rows.append([base.name, *(figure(base.metrics[metric], places(study, metric)) + " " for metric in metrics)])
    header = ["method", *(METRICS[metric].title + " " for metric in metrics)]
    return Table(header, rows, frozenset(at for at, row in enumerate(rows) if row[0] == marked))


def overall_figures(study: Study) -> tuple[str, list[list[str]]]:
    """A heading, and the title, value and interval of each of the raw scores' metrics on all rows."""
    overall = study.overall
    if overall is None or overall.evidence is None:
        return "", []
    rows = []
    for metric, value in overall.raw.metrics.items():
        digits = places(overall, metric) if metric in _LOSSES else 2 + (metric == "auc")
        if value is not None:
            bounds = _span(overall.evidence.interval(overall.raw.name, metric), digits)
            rows.append([METRICS[metric].title, figure(value, digits), bounds])
    return f"Raw, all {plural(overall.split.test.rows, 'row')}", rows


def overall_lines(study: Study) -> list[str]:
    """What a validation of the model itself reports, in lines that break only between two metrics."""
    heading, rows = overall_figures(study)
    lines = [f"{heading}:"] if rows else []
    for at, (title, value, bounds) in enumerate(rows, 1):
        span = bounds if "-" in bounds else bounds.replace(" to ", "-")
        words = f"{title} {value}" + f" ({span})" * (bounds != "-") + ",."[at == len(rows)]
        lines[-1:] = [f"{lines[-1]} {words}"] if len(lines[-1]) + len(words) < _LINE else [lines[-1], words]
    return lines


def noise_line(study: Study, name: str) -> str:
    noise = study.evidence and study.evidence.noise(name)
    return (
        f"ECE by chance alone: {figure(noise.floor, places_for(noise.floor))} ({p_value(noise.p_ece)})" if noise else ""
    )


def certain_line(study: Study) -> str:
    """Rows at exactly 0 or 1 have no log-odds, so the slope and the intercept speak of the others alone."""
    forecasts = {name: each.forecast for name, each in study.outcomes.items() if each.forecast}
    counts = [f"{rows:,} for {name}" for name, each in forecasts.items() if (rows := each.certain_rows)]
    if not counts or {"slope", "intercept"}.isdisjoint(study.metrics):
        return ""
    return f"Slope and intercept leave out the rows at exactly 0 or 1: {', '.join(counts)}."


def _span(bounds: tuple[float, float] | None, digits: int, *, signed: bool = False) -> str:
    return "-" if bounds is None else " to ".join(figure(bound, digits, signed=signed) for bound in bounds)


def change_cells(change: Change | None, digits: int) -> list[str]:
    """A paired change, and its interval."""
    bounds = change and (change.low, change.high)
    return [figure(change and change.value, digits, signed=True), _span(bounds, digits, signed=True)]


def intervals_table(study: Study, name: str, metrics: Sequence[str]) -> Table:
    """One method's metrics with their intervals and their paired changes."""
    evidence, baseline, rows = study.evidence, study.baseline.name, []
    compared = name != baseline and study.outcomes[name].probabilities
    for metric in metrics:
        digits, change = places(study, metric), evidence and evidence.change(name, baseline, metric)
        row = [METRICS[metric].title, figure(study.outcomes[name].metrics[metric], digits)]
        row.append(_span(evidence and evidence.interval(name, metric), digits))
        rows.append(row + change_cells(change, digits) if compared else row)
    return Table([name, "value", "95% interval", *([f"vs {baseline}", "95% interval"] if compared else [])], rows)


def gains_table(study: Study) -> Table:
    evidence, baseline, rows = study.evidence, study.baseline.name, []
    for name, outcome in study.outcomes.items():
        noise = evidence and evidence.noise(name)
        change = evidence.change(name, baseline, "log_loss") if evidence and name != baseline else None
        if outcome.probabilities:
            changed = floor = ["", ""]
            if change:
                changed = change_cells(change, places_for(max(abs(change.low), abs(change.high))))
            if noise:
                floor = [figure(noise.floor, places_for(noise.floor)), p_value(noise.p_ece).lstrip("p =")]
            rows.append([name, *changed, *floor])
    return Table(["method", "log loss change", "95% interval", "ECE by chance", "p"], rows)


def metrics_section(study: Study, method: str) -> Section:
    marks = f"{BEST} best on the test rows" + f"   {TIED} tied with it" * bool(study.evidence)
    blocks: list[Block] = [metrics_table(study, study.metrics, method), Note(marks), Note(_KEY)]
    if study.model.of_top_label:
        blocks.append(Note("ECE and MCE are of the top label: the confidence in the predicted class."))
    blocks += [Note(line) for line in [certain_line(study)] if line]
    if study.evidence:
        floor = "Even a perfect model shows some ECE by chance (the noise floor); p is how often it shows this much."
        blocks += [gains_table(study), Note(floor), intervals_table(study, method, study.metrics)]
        blocks += overall_lines(study)
    return Section(f"Metrics on {study.split.test.rows:,} test rows", blocks)


def methods_section(study: Study) -> Section:
    rows = [[name, summary.output_range(study, name)] for name in study.outcomes]
    header = ["method", "output"]
    if study.raw.classes:
        header.append("changed class")
        rows = [[*row, f"{study.changed_rows(row[0]):,}"] for row in rows]
    fitted = {name: summary.parameters(study, name) for name in study.outcomes}
    long = [f"{name}: {text}. {summary.purpose(study, name)}" for name, text in fitted.items() if len(text) > 40]
    rows = [[*row, fitted[row[0]] if len(fitted[row[0]]) <= 40 else "below"] for row in rows]
    off = [f"{name} is {reason}." for name, reason in study.off.items()]
    return Section("Methods", [Table([*header, "parameters"], rows, text=frozenset({1, len(header)})), *long, *off])
