"""The form of a section that takes the rows apart, as by class or by subgroup."""

from collections.abc import Sequence
from dataclasses import dataclass

from tui_calib.views.blocks import Chart, Note, Section, Table

GAP_COLUMNS = ("off by", "by chance")
GAP_KEY = "Off by: the average gap between predicted and happened (ECE). By chance: that of a perfect model."


@dataclass(frozen=True)
class Breakdown:
    """A table, with the full name and the chart of each of its rows. A narrow list shows only its first columns."""

    title: str
    summary: str
    table: Table
    names: Sequence[str]
    charts: Sequence[Chart]
    """For the first rows, where fewer were asked for."""
    key: str = ""
    """What the table's columns mean."""

    def section(self, rows: int) -> Section:
        rest = [f"And {len(self.names) - rows:,} more, in the JSON and in the app."] if len(self.names) > rows else []
        table = Table(self.table.header, self.table.rows[:rows], self.table.marked, self.table.text)
        return Section(self.title, [self.summary, table, Note(self.key), *rest, *self.charts])
