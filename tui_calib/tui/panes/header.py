"""The two lines that say how the file was read and split."""

from collections.abc import Hashable

from rich.cells import cell_len
from rich.text import Text

from tui_calib.text import shorten
from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class HeaderPane(Pane):
    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study.split

    def draw(self, shown: Shown) -> Text:
        from tui_calib.views.sections.overview.summary import reading_line, split_line

        dataset, study, width = shown.loaded.dataset, shown.study, self.size.width
        count = len(dataset.models)
        place = f"[{shown.loaded.studies.index(study) + 1}/{count}] " if count > 1 else ""
        for limit in (60, 30, 20, 14, 9):
            name = shorten(dataset.source.name if dataset.source else "", limit)
            reading = place + reading_line(dataset, study.split.every, limit)
            if cell_len(name + reading) + 2 <= width:
                break
        where = f"where {shorten(dataset.reading.where, width // 2)}  " if dataset.reading.where else ""
        split = split_line(dataset, study)
        if cell_len(where + split) > width:
            split = split.replace(f" (seed {study.settings.seed})", "")
        # The last clauses give way whole: a count that is cut reads as a smaller one.
        clauses = split.split(", ")
        while cell_len(where + split) > width and len(clauses) > 1:
            clauses.pop()
            split = ", ".join([*clauses, "…"])
        lines = [Text.assemble((name, "bold"), "  ", reading), Text.assemble((where, "bold"), split)]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return Text("\n").join(lines)
