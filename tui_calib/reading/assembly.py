"""From what the user named to one adapter. Each step wraps the adapter before it, or leaves it as it is."""

from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.parts import open_source
from tui_calib.reading.formats.adapter import Adapter


def assemble(source: Source, reading: Reading) -> Adapter:
    return open_source(source, reading)
