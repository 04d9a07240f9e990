"""Charts as inline SVG. Their look is in page.css."""

from html import escape

from tui_calib.text import printable
from tui_calib.views.blocks import Chart

_WIDTH, _HEIGHT = 400, 350
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 382, 46, 282
_DASHES = ("2 3", "8 3 2 3", "1 6")


def _text(x: float, y: float, words: str, attributes: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(printable(words))}</text>'


def _mark(x: float, y: float, role: str, *, thin: bool, beyond: int = 0) -> str:
    """A ring for raw, wide enough to show around a dot in the same place; an arrowhead for a point off the axis."""
    kind = role + " thin" * thin
    if beyond:
        return f'<path class="{kind}" d="M{x - 4:.1f},{y + 5 * beyond:.1f} l4,{-5 * beyond} l4,{5 * beyond}"/>'
    radius = (4.5 if role == "raw" else 3.2) * (0.6 if thin else 1)
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"/>'


def svg(chart: Chart) -> str:
    def across(value: float) -> float:
        return _LEFT + chart.x.share(value) * (_RIGHT - _LEFT)

    def up(value: float) -> float:
        return _BOTTOM - chart.y.share(value) * (_BOTTOM - _TOP)

    def path(points: list[tuple[float, float]]) -> str:
        return " ".join(f"{across(x):.1f},{up(y):.1f}" for x, y in points)

    pieces = [_text(_LEFT, 16, chart.title, 'class="title"')]
    for at, label in chart.x.ticks:
        pieces.append(f'<polyline class="grid" points="{path([(at, chart.y.low), (at, chart.y.high)])}"/>')
        pieces.append(_text(across(at), _BOTTOM + 15, label, 'text-anchor="middle"'))
    for at, label in chart.y.ticks:
        pieces.append(f'<polyline class="grid" points="{path([(chart.x.low, at), (chart.x.high, at)])}"/>')
        pieces.append(_text(_LEFT - 6, up(at) + 4, label, 'text-anchor="end"'))
    outline = [(x, low) for x, low, _ in chart.band] + [(x, high) for x, _, high in reversed(chart.band)]
    pieces.append(f'<polygon class="band" points="{path(outline)}"/>')
    legend, others = 8.0, 0
    for each in chart.series:
        points = each.points
        dashes = f' stroke-dasharray="{_DASHES[others % len(_DASHES)]}"' if each.role == "other" else ""
        others += each.role == "other"
        if each.joined:
            kind = each.role + " bins" * bool(each.thin)
            pieces.append(f'<polyline class="{kind}"{dashes} points="{path(points)}"/>')
        if each.glyph and not each.dense:
            thin = {x for x, is_thin in zip(each.x, each.thin, strict=False) if is_thin}
            pieces += [_mark(across(x), up(y), each.role, thin=x in thin, beyond=chart.y.beyond(y)) for x, y in points]
        if each.name:
            pieces.append(f'<polyline class="{each.role}"{dashes} points="{legend:.0f},31 {legend + 16:.0f},31"/>')
            pieces.append(_text(legend + 20, 35, each.name, ""))
            legend += 30 + 6 * len(each.name)
    if chart.band:
        pieces += [
            f'<rect class="band" x="{legend:.0f}" y="26" width="16" height="10"/>',
            _text(legend + 20, 35, "chance", ""),
        ]
    if any(any(each.thin) for each in chart.series):
        pieces += [_mark(_RIGHT - 54, 340, "chosen", thin=True), _text(_RIGHT, 344, "few rows", 'text-anchor="end"')]
    off_axis = {chart.y.beyond(y) for each in chart.series if each.thin for y in each.y}
    for left, beyond, meaning in ((12, -1, "none did"), (84, 1, "all did")):
        if beyond in off_axis:
            pieces += [_mark(left, 340 - 2 * beyond, "other", thin=False, beyond=beyond)]
            pieces += [_text(left + 8, 344, meaning, "")]
    most = max((rows for _, _, rows in chart.strip), default=0)
    for start, end, rows in chart.strip:
        height, width = max(24 * rows / most, 1), max(across(end) - across(start) - 1, 1)
        pieces.append(
            f'<rect class="rows" x="{across(start):.1f}" y="{328 - height:.1f}" '
            f'width="{width:.1f}" height="{height:.1f}"/>'
        )
    pieces += [_text(_LEFT - 6, 326, "rows", 'text-anchor="end"')] if chart.strip else []
    pieces.append(_text((_LEFT + _RIGHT) / 2, 344 if chart.strip else 316, chart.x.title, 'text-anchor="middle"'))
    pieces.append(_text(-(_TOP + _BOTTOM) / 2, 14, chart.y.title, 'text-anchor="middle" transform="rotate(-90)"'))
    label = escape(printable(chart.title))
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{"".join(pieces)}</svg>'
