"""The diagram, or the table of its bins. It is drawn in a thread, since a new view can take a pass over the rows."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual.message import Message

from tui_calib.text import percent
from tui_calib.tui import jobs
from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class Drawing(NamedTuple):
    """`bins` is how many the cursor can visit, and `read_out` is of the one it is on: raw's, then the method's."""

    title: str
    picture: RenderableType
    bins: int = 0
    read_out: tuple[str, ...] = ()


def _drawing(shown: Shown, cursor: int | None, width: int, height: int) -> Drawing:
    from tui_calib.views.diagram import bins_of, diagram, is_binned, title
    from tui_calib.views.sections.overview.bins import bin_table, read_out
    from tui_calib.views.terminal.panels import draw_panels
    from tui_calib.views.terminal.plot import draw
    from tui_calib.views.terminal.render import render_block

    study, method, style = shown.study, shown.method, shown.style
    name = title(study, style)
    bins = bins_of(study, method, style) if is_binned(study, style) else None
    if bins and style.view == "table":
        table = bin_table(study, method, style, width)
        names = [row[0] for row in table.rows]
        if len(table.rows) >= height and method in names:
            table = replace(table, rows=table.rows[names.index(method) :])
            name += " (t adds raw's)" * (names[0] != method)
        if len(table.rows) >= height:
            return Drawing(name, Text("The bins do not fit here. Press t for the whole table, or - for fewer bins."))
        picture = render_block(table, width, height, ascii_only=style.ascii_only)
        return Drawing(name + ", with 95% intervals" * bool(study.evidence), picture)
    count = len(bins.index) if bins and not style.all_methods else 0
    cursor = min(cursor, count - 1) if cursor is not None and count else None
    chart = diagram(study, method, style, cursor)
    if isinstance(chart, str):
        return Drawing(name, Text(chart))
    if style.all_methods:
        gaps = {each.name: each.metrics.get("ece") for each in study.outcomes.values()}
        notes = {each: f"{percent(gap)} off" for each, gap in gaps.items() if gap is not None}
        return Drawing(name, draw_panels(chart, method, notes, width, height, ascii_only=style.ascii_only))
    sentences = {} if cursor is None else read_out(study, method, style, cursor)
    longest = max(map(len, sentences), default=0)
    words = tuple(f"{each.ljust(longest)}  {sentence}" for each, sentence in sentences.items())
    return Drawing(name, draw(chart, width, height, ascii_only=style.ascii_only), count, words)


class DiagramPane(Pane):
    @dataclass
    class ReadOut(Message):
        """The sentences for the bin under the cursor; none when there is no cursor."""

        sentences: tuple[str, ...]

    def __init__(self) -> None:
        super().__init__()
        self.cursor: int | None = None
        self._drawing = Drawing("Reliability", "")
        self._asked: Hashable = None
        self._one_at_a_time = threading.Lock()
        self.border_title = self._drawing.title

    def on_mount(self) -> None:
        self.run_worker(self._prepare, thread=True)

    def _prepare(self) -> None:
        from tui_calib.views.terminal.render import prepare_charts

        prepare_charts()

    def show(self, shown: Shown | None) -> None:
        self.shown = shown
        self._start_drawing()

    def on_resize(self) -> None:
        self._start_drawing()

    def move_cursor(self, by: int) -> None:
        """The cursor comes in from the side opposite to its direction, and stops at the ends."""
        if count := self._drawing.bins:
            start = (-1 if by > 0 else count) if self.cursor is None else min(self.cursor, count - 1)
            self.cursor = min(max(start + by, 0), count - 1)
            self._start_drawing()

    def drop_cursor(self) -> None:
        self.cursor = None
        self._start_drawing()

    def _start_drawing(self) -> None:
        shown, cursor, size = self.shown, self.cursor, self.size
        asked = shown and (shown.study, shown.method, shown.style, cursor, size)
        if shown is None or not size or asked == self._asked:
            return
        self._asked = asked

        def work(progress: jobs.Progress) -> Drawing:
            with self._one_at_a_time:
                # A drawing that was replaced while it waited ends here, so a held key leaves no queue.
                progress("Drawing")
                self._prepare()
                return _drawing(shown, cursor, *size)

        jobs.start(
            self, work, self._drawn, lambda error: self._drawn(Drawing("", Text(error.message))), group="diagram"
        )

    def _drawn(self, drawing: Drawing) -> None:
        before, self._drawing = self._drawing, drawing
        if drawing.title != before.title:
            self.border_title = drawing.title
        if not drawing.read_out:
            self.cursor = None
        if drawing.read_out != before.read_out:
            self.post_message(self.ReadOut(drawing.read_out))
        if drawing.picture != before.picture:
            self.refresh()

    def render(self) -> RenderableType:
        return self._drawing.picture
