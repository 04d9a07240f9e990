"""As many metrics as fit, each row beside its method in the picker."""

from collections.abc import Hashable

from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class MetricsPane(Pane):
    BORDER_TITLE = "Metrics (* best)"

    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study, shown.method, shown.style.more_methods

    def draw(self, shown: Shown) -> Text:
        from tui_calib.views.sections.overview.tables import BEST, metric_columns

        lines = [Text(style="bold")] + [Text(style="reverse" if name == shown.method else "") for name in shown.methods]
        for cells in metric_columns(shown.study.only(shown.methods)):
            gap, room = (lines[0].cell_len > 0) + (self.size.width > 40), self.size.width - lines[0].cell_len
            if len(cells[0]) + gap > room:
                # A rare event's ECE is long, and the verdict rests on log loss: its title gives way before its column.
                cells[0] = cells[0].removeprefix("log ")
            width = max(len(cell) for cell in cells) + gap
            if width > room:
                break
            alone = sum(cell.endswith(BEST) for cell in cells) == 1
            for line, cell in zip(lines, cells, strict=True):
                line.append(cell.rjust(width), "bold" if alone and cell.endswith(BEST) else "")
        for line in lines:
            line.truncate(self.size.width, overflow="crop", pad=True)
        return Text("\n", no_wrap=True).join(lines)
