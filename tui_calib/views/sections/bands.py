"""The table of score bands."""

from collections.abc import Callable, Sequence

from tui_calib.analyses.bands import Band, Rates
from tui_calib.data.selection import unlabelled_scores
from tui_calib.text import percent, percent_column, plural, score_text
from tui_calib.views.blocks import Section, Table
from tui_calib.views.sections.context import Context


def _edge(value: float) -> str:
    """Small edges do with three digits, which keeps a rare event's table within 80 columns."""
    digits = 3 if abs(value) < 0.01 else 4 if abs(value) < 100 else 7
    return f"1-{1 - value:.1e}" if 0.9999 < value < 1 else score_text(value, digits)


def _range(band: Band) -> str:
    if band.above is None:
        return "all" if band.up_to is None else f"to {_edge(band.up_to)}"
    return f"over {_edge(band.above)}" if band.up_to is None else f"{_edge(band.above)} to {_edge(band.up_to)}"


def size_titles(context: Context) -> list[str]:
    """Under weights, the rows that are events would not give the rate beside them, so the weight takes their place."""
    return ["rows", "weight" if context.study.split.test.weighted else "events"]


def size_cells(rates: Rates, context: Context) -> list[str]:
    return [f"{rates.rows:,}", percent(rates.share, 1) if "weight" in size_titles(context) else f"{rates.events:,}"]


def outcome_cells(rates: Rates, rate: Callable[[float], str]) -> list[str]:
    """Predicted, happened, and the interval of that."""
    return [
        rate(rates.predicted),
        rate(rates.observed) + ("!" if rates.disagrees else " "),
        f"{rate(rates.observed_low)[:-1]}-{rate(rates.observed_high)}",
    ]


def disagreement(tested: Sequence[Rates], noun: str) -> str:
    if marked := sum(each.disagrees for each in tested):
        return f"In {marked} of {plural(len(tested), noun)} (marked !) prediction and outcome differ beyond chance."
    return f"In none of {plural(len(tested), noun)} do prediction and outcome differ beyond chance."


def section(bands: list[Band], context: Context) -> Section:
    rate = percent_column(share for band in bands for share in (band.predicted, band.observed))
    raw = context.method != "raw" and bands[0].raw_predicted is not None
    rows = [
        [
            _range(band),
            *size_cells(band, context),
            *([rate(band.raw_predicted or 0)] if raw else []),
            *outcome_cells(band, rate),
        ]
        for band in bands
    ]
    header = ["raw score", *size_titles(context), *(["raw"] if raw else []), "predicted", "happened", "95% interval"]
    beyond = [unlabelled_scores(own)] if (own := context.study.split.beyond_labels) else []
    if context.study.split.test.followed:
        beyond.append("Each band's risk is its own Kaplan-Meier or Aalen-Johansen estimate.")
    marked = frozenset(at for at, band in enumerate(bands) if band.disagrees)
    return Section(
        f"Score bands under {context.method}", [disagreement(bands, "band"), Table(header, rows, marked), *beyond]
    )
