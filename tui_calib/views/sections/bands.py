"""The table of score bands."""

from tui_calib.analyses.bands import Band
from tui_calib.text import percent_column, plural, score_text
from tui_calib.views.blocks import Section, Table
from tui_calib.views.sections.context import Context


def _edge(value: float) -> str:
    return f"1-{1 - value:.1e}" if 0.9999 < value < 1 else score_text(value, 4 if abs(value) < 100 else 7)


def _range(band: Band) -> str:
    if band.above is None:
        return "all" if band.up_to is None else f"to {_edge(band.up_to)}"
    return f"over {_edge(band.above)}" if band.up_to is None else f"{_edge(band.above)} to {_edge(band.up_to)}"


def section(bands: list[Band], context: Context) -> Section:
    rate = percent_column(share for band in bands for share in (band.predicted, band.observed))
    raw = context.method != "raw" and bands[0].raw_predicted is not None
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
    header = ["raw score", "rows", "events", *(["raw"] if raw else []), "predicted", "happened", "95% interval"]
    marked = frozenset(at for at, band in enumerate(bands) if band.disagrees)
    summary = f"In none of {plural(len(bands), 'band')} do prediction and outcome differ beyond chance."
    if marked:
        summary = (
            f"In {len(marked)} of {plural(len(bands), 'band')} (marked !) prediction and outcome differ beyond chance."
        )
    return Section(f"Score bands under {context.method}", [summary, Table(header, rows, marked)])
