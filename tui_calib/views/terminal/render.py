"""Sections as Rich renderables."""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from types import ModuleType

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from tui_calib.text import printable
from tui_calib.views.blocks import Block, Chart, Code, Command, Note, Section, Table


def prepare_charts() -> None:
    """Import plotext without building its interactive manual, which is three quarters of the time that takes.

    This leaves `plotext.doc` empty for the whole process, so it is for the app and the commands, not for the library.
    """
    manual = ModuleType("plotext._doc.doc")
    vars(manual)["docs"] = None
    sys.modules.setdefault(manual.__name__, manual)
    import_module("tui_calib.views.terminal.plot")


def grid_lines(table: Table) -> list[Text]:
    """As padded lines: Rich's own tables measure every cell many times, which took a sixth of a whole report."""
    widths = table.widths

    def cell(row: Sequence[str], column: int) -> str:
        text = printable(row[column])
        padding = " " * (widths[column] - cell_len(text))
        return text + padding if column == 0 or column in table.text else padding + text

    def style(at: int) -> str:
        return "reverse" if at == table.cursor else "bold" if at < 0 or at in table.marked else ""

    return [
        Text("  ".join(cell(row, column) for column in range(len(widths))), style(at))
        for at, row in enumerate([table.header, *table.rows], -1)
    ]


def _grid(table: Table, columns: list[int]) -> Text:
    return Text("\n", no_wrap=True, overflow="ellipsis").join(grid_lines(table.only(columns)))


def _tables(table: Table, width: int) -> Iterator[RenderableType]:
    """A table too wide for the screen goes on below, with its first column again: no number is ever cut."""
    widths, columns = table.widths, [0]
    for column in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[each] + 2 for each in columns) + widths[column] > width:
            yield from (_grid(table, columns), Text())
            columns = [0]
        columns.append(column)
    yield _grid(table, columns)


def render_block(block: Block, width: int, chart_height: int, *, ascii_only: bool) -> RenderableType:
    if isinstance(block, Chart):
        from tui_calib.views.terminal.plot import draw

        return draw(block, min(width, 110), chart_height, ascii_only=ascii_only)
    if isinstance(block, Table):
        return Group(*_tables(block, width))
    if isinstance(block, Code):
        return Padding(Text("\n".join(map(printable, block.lines))), (0, 0, 0, 2))
    if isinstance(block, Command):
        return Segments([Segment(f"  {printable(block.text)}", Style(color="cyan")), Segment.line()])
    return Text(printable(block.text), "dim") if isinstance(block, Note) else Text(printable(block))


def render(section: Section, width: int, chart_height: int, *, ascii_only: bool, titled: bool = True) -> Group:
    pieces: list[RenderableType] = [Text(printable(section.title), "bold")] if titled and section.title else []
    for block, following in zip(section.blocks, [*section.blocks[1:], None], strict=False):
        if isinstance(block, Chart) and block.title.lower() not in (section.title.lower(), block.y.title.lower()):
            pieces.append(Text(printable(block.title), "bold"))
        pieces.append(render_block(block, width, chart_height, ascii_only=ascii_only))
        words = isinstance(block, str | Command) and isinstance(following, str | Command)
        heading = isinstance(block, Table) and not block.rows
        if following is not None and not (words or heading or isinstance(following, Note)):
            pieces.append(Text())
    return Group(*pieces)
