"""The form of a section that takes the rows apart, as by class or by subgroup."""

from collections.abc import Sequence
from dataclasses import dataclass

from tui_calib.views.blocks import Chart, Section, Table


@dataclass(frozen=True)
class Breakdown:
    """A table, worst first, with the full name and the diagram of each of its rows."""

    title: str
    summary: str
    table: Table
    names: Sequence[str]
    charts: Sequence[Chart]

    def section(self, rows: int, charts: int) -> Section:
        rest = [f"And {len(self.names) - rows:,} more, in the JSON and in the app."] if len(self.names) > rows else []
        table = Table(self.table.header, self.table.rows[:rows], self.table.marked, self.table.text)
        return Section(self.title, [self.summary, table, *rest, *self.charts[:charts]])
