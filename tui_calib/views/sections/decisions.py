"""Sections on acting: costs, score bands and prediction sets."""

from tui_calib.analyses.bands import Band
from tui_calib.analyses.costs import ALWAYS, NEVER, PER, Decision
from tui_calib.analyses.sets import Conformal
from tui_calib.data.predictions import Model
from tui_calib.text import figure, percent, places_for, plural, probability, quoted, score_text, shorten
from tui_calib.views.axes import linear_axis
from tui_calib.views.blocks import Block, Chart, Note, Role, Section, Series, Table
from tui_calib.views.diagram import CHOSEN_GLYPH, RAW_GLYPH


def _curves(decision: Decision, title: str, *, benefit: bool) -> Chart:
    curves, thresholds = decision.benefits if benefit else decision.costs, decision.thresholds.tolist()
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
    return Chart(title.capitalize(), linear_axis("threshold", [0, thresholds[-1]]), y, series)


def decision_section(decision: Decision) -> Section:
    rule = f"Act when the probability is above {decision.threshold:.4g}"
    if decision.raw_score is None:
        rule += f". Under {decision.method}, every score falls on one side of that."
    else:
        side = "below" if decision.acts_below else "above"
        rule += f": under {decision.method}, a raw score {side} {score_text(decision.raw_score, 6)}."
    digits = places_for(max(policy.cost for policy in decision.policies.values()) / 100, 0)
    blocks: list[Block] = [rule]
    if decision.saving is not None:
        bounds = decision.saving_interval
        interval = f" (95% interval {figure(bounds.low, digits)} to {figure(bounds.high, digits)})" if bounds else ""
        doubt = ", which may be chance" if bounds and not bounds.clear and decision.saving else ""
        blocks.append(
            f"Saving over {decision.baseline}: {figure(decision.saving, digits)} per {PER:,} cases{interval}{doubt}."
        )
    rows = [
        [
            name,
            *(
                f"{count:,.0f}"
                for count in (each.true_positives, each.false_positives, each.false_negatives, each.true_negatives)
            ),
            figure(each.cost, digits),
        ]
        for name, each in decision.policies.items()
    ]
    marked = frozenset({list(decision.policies).index(decision.method)})
    blocks.append(Table(["policy", "hits", "false alarms", "misses", "passes", f"cost per {PER:,}"], rows, marked))
    blocks += [_curves(decision, f"cost per {PER:,}", benefit=False), _curves(decision, "net benefit", benefit=True)]
    return Section(f"Costs: {decision.cost_fp:g} for a false alarm, {decision.cost_fn:g} for a miss", blocks)


def _edge(value: float) -> str:
    return f"1-{1 - value:.1e}" if 0.9999 < value < 1 else score_text(value, 4 if abs(value) < 100 else 7)


def _range(band: Band) -> str:
    if band.above is None:
        return "all" if band.up_to is None else f"to {_edge(band.up_to)}"
    return f"over {_edge(band.above)}" if band.up_to is None else f"{_edge(band.above)} to {_edge(band.up_to)}"


def bands_section(bands: list[Band], method: str) -> Section:
    def rate(value: float) -> str:
        return f"{value:.{2 if max(band.observed for band in bands) < 0.2 else 1}%}"

    raw = method != "raw" and bands[0].raw_predicted is not None
    rows = [
        [
            _range(band),
            f"{band.rows:,}",
            f"{band.events:,}",
            *([rate(band.raw_predicted or 0)] if raw else []),
            rate(band.predicted),
            rate(band.observed) + ("!" if band.disagrees else " "),
            f"{rate(band.observed_low)[:-1]}-{rate(band.observed_high)}",
        ]
        for band in bands
    ]
    header = ["raw score", "rows", "events", *(["raw"] if raw else []), "predicted", "observed", "95% interval"]
    marked = frozenset(at for at, band in enumerate(bands) if band.disagrees)
    found = f"In {plural(len(marked), 'band')} (marked !)" if marked else "In no band do"
    summary = f"{found} prediction and outcome disagree beyond chance, allowing for {plural(len(bands), 'band')}."
    return Section(f"Score bands under {method}", [summary, Table(header, rows, marked)])


def conformal_section(sets: Conformal, model: Model) -> Section:
    rule = sets.rule
    scope = " of each class" if rule.per_class else ""
    title = f"Prediction sets under {sets.method}, for {percent(rule.coverage)} coverage{scope}"
    blocks: list[Block] = [sets.note] if sets.note else []
    if sets.coverage is not None and sets.sizes is not None:
        blocks.append(
            f"The set holds the true class in {sets.coverage:.1%} of the test rows. "
            f"Its mean size is {figure(sets.mean_size, 2)}."
        )
        shares = (sets.sizes[0], sets.sizes[1], sets.sizes[2:].sum())
        blocks.append(
            Table(["sets", "empty", "one class", "ambiguous"], [["share", *(f"{share:.1%}" for share in shares)]])
        )
    classes = sorted(
        zip(model.classes, sets.class_coverage, rule.thresholds, strict=True),
        key=lambda each: 2 if each[1] is None else each[1],
    )
    rows = [
        [
            shorten(name, 30),
            "-" if covered is None else f"{covered:.1%}",
            probability(limit[0], 3) if limit else "always",
        ]
        for name, covered, limit in classes[:20]
    ]
    name, least, _ = classes[0]
    if not rule.per_class and least is not None and least < rule.coverage - 0.15:
        blocks.append(f"That is an average: class {quoted(name)} is covered {least:.0%} of the time. See --per-class.")
    blocks.append(
        Table(["class" if len(classes) <= 20 else "least covered classes", "covered", "probability needed"], rows)
    )
    blocks.append(
        Note(f"The thresholds come from {plural(rule.rows, 'calibration row')} that no fit or selection saw.")
    )
    return Section(title, blocks)
