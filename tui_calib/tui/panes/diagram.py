"""The diagram, or the table of its bins."""

from collections.abc import Hashable

from rich.console import RenderableType
from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class DiagramPane(Pane):
    def __init__(self, *, ascii_only: bool) -> None:
        super().__init__()
        self._ascii_only = ascii_only
        self.border_title = "Reliability"

    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study, shown.method, shown.style

    def show(self, shown: Shown | None) -> None:
        super().show(shown)
        if shown:
            from tui_calib.views.diagram import title

            if (name := title(shown.study, shown.style)) != self.border_title:
                self.border_title = name

    def draw(self, shown: Shown) -> RenderableType:
        from tui_calib.views.diagram import bins_of, diagram
        from tui_calib.views.sections.tables import bin_table
        from tui_calib.views.terminal.render import render_block

        width, height = self.size
        bins = bins_of(shown.study, shown.method, shown.style)
        if shown.style.view != "table" or bins is None:
            return render_block(
                diagram(shown.study, shown.method, shown.style), width, height, ascii_only=self._ascii_only
            )
        if len(bins.index) >= height:
            return Text(f"{len(bins.index)} bins do not fit here. Press t for the whole table, or - for fewer bins.")
        return render_block(bin_table(bins, shown.method), width, height, ascii_only=self._ascii_only)
