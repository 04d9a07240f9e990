"""As many metrics as fit, each row beside its method in the picker."""

from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class MetricsPane(Pane):
    BORDER_TITLE = "Metrics (* best)"

    def draw(self, shown: Shown) -> Text:
        from tui_calib.views.sections.tables import BEST, metric_columns

        lines = [Text(style="bold")] + [
            Text(style="reverse" if name == shown.method else "") for name in shown.study.outcomes
        ]
        for cells in metric_columns(shown.study):
            width = max(len(cell) for cell in cells) + (lines[0].cell_len > 0) + (self.size.width > 40)
            if lines[0].cell_len + width > self.size.width + 1:
                break
            alone = sum(cell.endswith(BEST) for cell in cells) == 1
            for line, cell in zip(lines, cells, strict=True):
                line.append(cell.rjust(width), "bold" if alone and cell.endswith(BEST) else "")
        for line in lines:
            line.truncate(self.size.width, overflow="crop", pad=True)
        return Text("\n", no_wrap=True).join(lines)
