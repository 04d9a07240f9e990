"""The whole of `show`, as sections: what a saved calibrator does, and where it came from."""

import math
from collections.abc import Sequence

import numpy as np

from tui_calib.calibrators.actions import ANSWER, DECISION, Level, deciding
from tui_calib.calibrators.calibrator import Calibrator
from tui_calib.calibrators.formula import formula
from tui_calib.calibrators.naming import describe
from tui_calib.calibrators.steps import evaluate
from tui_calib.data.model import Model
from tui_calib.numerics import Floats, logit, sigmoid
from tui_calib.reading.query.where import condition_text, tested_columns
from tui_calib.study.provenance import shareable
from tui_calib.text import figure, listing, percent, plural, probability, quoted, score_text, shorten
from tui_calib.views.axes import linear_axis, odds, odds_axis, share_axis
from tui_calib.views.blocks import Block, Chart, Code, Note, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, Line
from tui_calib.views.sections.saved_actions import threshold_line

_POINTS, _EXAMPLES = 161, 7
_CROWDED = 0.03
"""A curve that is below this for most of its points shows only in log-odds."""


def curves_chart(model: Model, drawn: Sequence[tuple[Line, Floats, Floats]], title: str = "") -> Chart:
    """Probabilities against the raw score; of several classes, against the raw confidence."""
    scores, outputs = drawn[0][1], np.concatenate([ys for _, _, ys in drawn])
    rare, bounded = np.quantile(outputs, 0.75) < _CROWDED, model.multiclass or model.scale.bounded
    axis, place = (odds_axis, odds) if rare else (share_axis, float)
    x = (axis if bounded else linear_axis)(model.task.mapped, scores)
    series = [
        Series(line.name, [*map(place if bounded else float, xs)], [*map(place, ys)], line.role, line.glyph, dense=True)
        for line, xs, ys in drawn
    ]
    title = title or model.task.probability
    return Chart(title, x, axis(title, outputs if rare else [0, *outputs]), series)


def _mapped(calibrator: Calibrator, count: int) -> tuple[Floats, Floats]:
    """Scores over the fitted range, and their probabilities before any rule.

    Of several classes: raw confidences in the first, with the rest shared equally, and a row of probabilities for each.
    """
    model, reference, classes = calibrator.model, calibrator.reference, len(calibrator.classes)
    if model.multiclass:
        top = sigmoid(np.linspace(logit(np.array(1.2 / classes)), math.log(99), count))
        p = np.column_stack([top, np.outer(1 - top, np.ones(classes - 1)) / (classes - 1)])
        return top, evaluate(calibrator.chain, p if model.scale.bounded else np.log(p))
    span = (0.0, 1.0) if model.scale.bounded else (-5.0, 5.0)
    knots = [reference.lowest, *reference.edges, reference.highest] if reference else span
    # As dense as the fitted scores were.
    scores = np.interp(np.linspace(0, len(knots) - 1, count), np.arange(len(knots)), knots)
    return scores, evaluate(calibrator.chain, scores).clip(0, 1)


def _first(outputs: Floats) -> Floats:
    return outputs[:, 0] if outputs.ndim > 1 else outputs


def _examples(calibrator: Calibrator) -> Table:
    model, (scores, outputs) = calibrator.model, _mapped(calibrator, _EXAMPLES)
    if not model.multiclass:
        scores = np.unique([float(score_text(model.scale.shown(each), 3)) for each in scores])
        outputs = evaluate(calibrator.chain, model.scale.held(scores)).clip(0, 1)
    actions = {} if calibrator.rules else calibrator.action_columns(outputs)
    rows = [
        ["probability", *(probability(each, 3) for each in _first(outputs))],
        *([name, *map(str, actions[name])] for name in actions),
    ]
    return Table([model.task.mapped, *(score_text(each, 3) for each in scores)], rows)


def _what(calibrator: Calibrator) -> list[Block]:
    model, details = calibrator.model, describe(calibrator.method, calibrator.parameters, calibrator.chain)
    event = f"each of {listing(model.classes, 8)}" if model.multiclass else quoted(model.classes[1])
    scores, outputs = _mapped(calibrator, _POINTS)
    blocks: list[Block] = [
        f"Method: {shorten(calibrator.method, 60)}{f' ({details})' if details else ''}.",
        f"s is {listing(model.columns, 4)}, of the kind {model.kind}. "
        f"p is the probability of {'a right prediction' if model.top_label else event}.",
        Code(formula(calibrator)),
        curves_chart(model, [(Line("", "chosen", CHOSEN_GLYPH), scores, _first(outputs))], "probability"),
        _examples(calibrator),
    ]
    if model.multiclass:
        blocks.append(Note(f"That of {quoted(model.classes[0])}, in rows that favour it and rate the others alike."))
    return blocks + [Note("For a row that meets no rule.")] * bool(calibrator.rules)


def _at_fit(level: Level) -> list[str]:
    return ["-" if each is None else percent(each, 1) for each in level]


def _actions(calibrator: Calibrator) -> list[Section]:
    sections, titles = [], ["share at the fit", "predicted", calibrator.model.task.rate]
    if rules := calibrator.rules:
        rows = [[condition_text(each.condition), figure(each.shift, 3, signed=True)] for each in rules]
        sections.append(Section("Rules", [Table(["where", "shift"], rows)]))
    for action in filter(lambda each: each.name != ANSWER, calibrator.actions):
        levels, edges = calibrator.at_fit.get(action.name), [f"{each:.6g}" for each in action.edges]
        if calibrator.two_sided and action.name == DECISION:
            action, edges = deciding(calibrator.threshold or 0), edges[1:]
        ranges = [*(f"up to {each}" for each in edges), f"above {edges[-1]}"]
        rows = [
            [str(value), ranges[at], *(_at_fit(levels[at]) if levels else ())] for at, value in enumerate(action.values)
        ]
        on = "confidence" if calibrator.two_sided and action.name == DECISION else calibrator.model.task.probability
        table = Table([action.name, on, *(titles if levels else ())], rows)
        said = [f"A threshold{threshold_line(calibrator)}"] if action.name == DECISION else []
        sections.append(Section(f"The {action.name}", [*said, table]))
    if sets := calibrator.sets:
        within = " within each class" * sets.per_class
        sections.append(Section("Prediction sets", [f"They hold the true class in {percent(sets.coverage)}{within}."]))
    return sections


def _origin(calibrator: Calibrator) -> Section:
    """It may be pasted into a pull request, so it holds no folder and no value of the row filter."""
    origin = calibrator.origin
    fitted, where, prevalence = (origin.get(name) for name in ("fitted_rows", "where", "prevalence"))
    facts = {
        "Data": origin.get("file"),
        "Label": origin.get("label"),
        "Event": origin.get("event"),
        "By the time": origin.get("horizon") and f"{origin['horizon']:g}, in the unit of {origin.get('follow_up')}",
        "Only rows that met a condition on": where and ", ".join(tested_columns(where)),
        "Fitted on": fitted and plural(fitted, "row"),
        "For a prevalence of": prevalence and percent(prevalence),
        "Made by": origin.get("tool"),
        "Command": origin.get("command") and shareable(origin["command"]),
    }
    blocks: list[Block] = [f"{name}: {shorten(fact, 600)}" for name, fact in facts.items() if fact]
    ours, raw = (origin.get(name) or {} for name in ("test_metrics", "raw_test_metrics"))
    if names := [name for name in ("log_loss", "brier", "ece", "auc") if name in ours]:
        rows = [
            [side, *(figure(own.get(name), 4) for name in names)] for side, own in (("raw", raw), ("calibrated", ours))
        ]
        blocks.append(Table([f"on {plural(origin.get('test_rows') or 0, 'test row')}", *names], rows))
    return Section("Where it came from", blocks or ["The file does not say."])


def show_sections(calibrator: Calibrator, title: str) -> list[Section]:
    return [Section(title, _what(calibrator)), *_actions(calibrator), _origin(calibrator)]
