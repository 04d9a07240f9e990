"""The table of score bands."""

from tui_calib.analyses.bands import Band
from tui_calib.text import plural, score_text
from tui_calib.views.blocks import Section, Table
from tui_calib.views.sections.context import Context


def _edge(value: float) -> str:
    return f"1-{1 - value:.1e}" if 0.9999 < value < 1 else score_text(value, 4 if abs(value) < 100 else 7)


def _range(band: Band) -> str:
    if band.above is None:
        return "all" if band.up_to is None else f"to {_edge(band.up_to)}"
    return f"over {_edge(band.above)}" if band.up_to is None else f"{_edge(band.above)} to {_edge(band.up_to)}"


def section(bands: list[Band], context: Context) -> Section:
    def rate(value: float) -> str:
        return f"{value:.{2 if max(band.observed for band in bands) < 0.2 else 1}%}"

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
    header = ["raw score", "rows", "events", *(["raw"] if raw else []), "predicted", "observed", "95% interval"]
    marked = frozenset(at for at, band in enumerate(bands) if band.disagrees)
    found = f"In {plural(len(marked), 'band')} (marked !)" if marked else "In no band do"
    summary = f"{found} prediction and outcome disagree beyond chance, allowing for {plural(len(bands), 'band')}."
    return Section(f"Score bands under {context.method}", [summary, Table(header, rows, marked)])
