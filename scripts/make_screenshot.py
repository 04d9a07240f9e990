"""Open a sample in the real app and save its screen as docs/screenshot.svg. Run it with `make screenshot`."""

import asyncio
import html
import re
from pathlib import Path

from tui_calib.data.source import Source
from tui_calib.tui.app import CalibrationApp
from tui_calib.tui.state import Request

ROOT = Path(__file__).parent.parent


async def capture():
    app = CalibrationApp(Request(Source(ROOT / "sample_data/credit.csv")))
    async with app.run_test(size=(120, 32)) as pilot:
        while app.main.session.doing or not all(worker.is_finished for worker in app.workers):
            await pilot.pause(0.1)
        await pilot.pause()
        return app.export_screenshot(title="tui-calib credit.csv")


def in_cells(match):
    """Place each character of a run by itself: few monospace fonts have braille, and a stand-in has another width."""
    before, x, between, length, after, text = match.groups()
    characters = html.unescape(text)
    step = float(length) / len(characters)
    return "".join(
        f'<text {before}x="{float(x) + at * step:.1f}"{between}{after}>{html.escape(char)}</text>'
        for at, char in enumerate(characters)
        if not char.isspace()
    )


# Rich links a web font. Without it, the picture needs no network.
svg = re.sub(r"@font-face \{.*?\}", "", asyncio.run(capture()), flags=re.DOTALL)
svg = svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
svg = re.sub(r'<text ([^>]*?)x="([\d.]+)"([^>]*?)textLength="([\d.]+)"([^>]*)>([^<]*[⠁-⣿][^<]*)</text>', in_cells, svg)
svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
(ROOT / "docs/screenshot.svg").write_text(svg, encoding="utf-8")
