"""From what the user named to one adapter. Each step wraps the adapter before it, or leaves it as it is."""

from tui_calib.data.source import Source
from tui_calib.options.reading import Reading
from tui_calib.reading.combined.parts import open_source
from tui_calib.reading.combined.sides import check_apart, with_test_rows
from tui_calib.reading.formats.adapter import Adapter
from tui_calib.reading.formats.file import File
from tui_calib.reading.formats.registry import open_adapter
from tui_calib.reading.nested.unpacked import with_parts


def assemble(source: Source, reading: Reading) -> Adapter:
    return with_parts(_opened(source, reading), reading)


def _opened(source: Source, reading: Reading) -> Adapter:
    if reading.sheet is not None and not source.parts and not source.gzipped:
        return open_adapter(File(source, reading.encoding), reading.sheet)
    table = open_source(source, reading)
    if reading.test is None:
        return table
    test = source.further(reading.test)
    check_apart(source, test)
    return with_test_rows(table, open_source(test, reading))
