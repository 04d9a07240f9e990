"""The threshold that two costs give, and what each policy costs."""

import math
from dataclasses import astuple, replace

from tui_calib.analyses.acting.costs import ALWAYS, NEVER, PER, Decision
from tui_calib.study.evidence import NEGLIGIBLE
from tui_calib.text import figure, places_for
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Block, Chart, Note, Role, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH
from tui_calib.views.sections.context import Context
from tui_calib.views.sections.decide import rule

_TABULATED = (9, 24, 49, 74)
"""Of the curve's 99 thresholds, those at a tenth, a quarter, a half and three quarters of its range."""


def _curves(decision: Decision, title: str, *, benefit: bool) -> Chart:
    curves = {name: PER * curve for name, curve in decision.benefits.items()} if benefit else decision.costs
    thresholds = decision.thresholds.tolist()
    styles: dict[str, tuple[Role, str]] = {
        ALWAYS: ("other", "a"),
        NEVER: ("other", "n"),
        decision.method: ("chosen", CHOSEN_GLYPH),
    }
    styles[decision.baseline] = "raw", RAW_GLYPH
    own = [float(value) for name, curve in curves.items() if name not in (ALWAYS, NEVER) for value in curve]
    ceiling = min(float(curves[ALWAYS][0]), float(curves[NEVER][0])) * 1.2
    y = linear_axis(title, [0, max(own)] if benefit else [min(own), max(ceiling, min(own) * 1.3)])
    series = [Series("threshold", [decision.threshold] * 2, [y.low, y.high], "guide")]
    for name in sorted(curves, key=lambda each: each == decision.method):
        inside = [
            (x, value) for x, value in zip(thresholds, curves[name].tolist(), strict=True) if y.low <= value <= y.high
        ]
        if inside:
            series.append(
                Series(name, [x for x, _ in inside], [value for _, value in inside], *styles[name], dense=True)
            )
    x = linear_axis("threshold", [0, thresholds[-1]])
    return Chart(title.capitalize(), replace(x, ticks=[(tick, f"{100 * tick:.4g}%") for tick, _ in x.ticks]), y, series)


def _net_benefits(decision: Decision) -> list[Block]:
    """The curve's numbers, at the threshold of the costs and at a few others."""
    names = [name for name in decision.benefits if name != NEVER]
    values = {float(decision.thresholds[at]): [decision.benefits[name][at] for name in names] for at in _TABULATED}
    values = {at: row for at, row in values.items() if not math.isclose(at, decision.threshold, rel_tol=0.01)}
    values[decision.threshold] = [decision.net_benefit(name) for name in names]
    digits, order = places_for(PER * decision.net_benefit(decision.method), 1), sorted(values)
    rows = [[f"{100 * at:.4g}%", *(figure(PER * each, digits) for each in values[at])] for at in order]
    return [
        f"Net benefit per {PER:,} cases: hits, less false alarms at the threshold's odds. Never acting has 0.",
        Table(["threshold", *names], rows, frozenset({order.index(decision.threshold)})),
    ]


def _saving(decision: Decision, digits: int) -> str:
    """A saving over the raw scores means nothing where one rule for everybody would do as well."""
    own, blind = decision.cost(decision.method), min((NEVER, ALWAYS), key=decision.cost)
    if own >= decision.cost(blind) * (1 - NEGLIGIBLE):
        return (
            f"At these costs the scores do not help: {decision.method} costs {figure(own, digits)} per {PER:,} cases, "
            f"and acting on {'nobody' if blind == NEVER else 'everybody'} {figure(decision.cost(blind), digits)}."
        )
    if decision.saving is None:
        return ""
    bounds, over_blind = decision.saving_interval, decision.cost(blind) - own
    interval = f" (95% interval {figure(bounds.low, digits)} to {figure(bounds.high, digits)})" if bounds else ""
    doubt = ", which may be chance" if bounds and not bounds.clear and decision.saving else ""
    words = f"Saving over {decision.baseline}: {figure(decision.saving, digits)} per {PER:,} cases{interval}{doubt}."
    if over_blind < decision.saving:
        return f"Saving over {blind}, which beats {decision.baseline}: {figure(over_blind, digits)}. {words}"
    return words


def section(decision: Decision, context: Context) -> Section:
    words = rule(context.study, decision.method, decision.threshold, decision.raw_score, acts_below=decision.acts_below)
    # Three significant digits of the least cost.
    digits = places_for(min(filter(None, map(decision.cost, decision.policies)), default=0) / 10, 0)
    blocks: list[Block] = [words]
    blocks += filter(None, [_saving(decision, digits)])
    rows = [
        [name, *(f"{count:,.0f}" for count in astuple(each)), figure(decision.cost(name), digits)]
        for name, each in decision.policies.items()
    ]
    marked = frozenset({list(decision.policies).index(decision.method)})
    blocks.append(Table(["policy", "hits", "false alarms", "misses", "passes", f"cost per {PER:,}"], rows, marked))
    if context.study.settings.folds:
        blocks.append(Note("The raw score is that of the fit on all rows. The counts come from each fold's own fit."))
    blocks += [_curves(decision, f"cost per {PER:,}", benefit=False), *_net_benefits(decision)]
    blocks.append(_curves(decision, f"net benefit per {PER:,}", benefit=True))
    return Section(f"Costs: {decision.cost_fp:g} for a false alarm, {decision.cost_fn:g} for a miss", blocks)
