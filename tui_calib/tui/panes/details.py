"""The chosen method: its parameters, its range, when it suits and, given room, its intervals and raw's on all rows."""

import re

from rich.console import Group, RenderableType
from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import in_app


class DetailsPane(Pane):
    def draw(self, shown: Shown) -> RenderableType:
        from tui_calib.study.verdict.warnings import method_cautions
        from tui_calib.views.sections.overview import summary, tables
        from tui_calib.views.shipped.diff import against_saved
        from tui_calib.views.terminal.render import render_block

        study, name, (width, height) = shown.study, shown.method, self.size
        heading, figures = tables.overall_figures(study)
        # The method's own facts keep two lines.
        overall = [Text(f"{title:<10}{value:>6}  {bounds}") for title, value, bounds in figures[: max(height - 3, 0)]]
        overall = [Text(heading, "bold"), *overall] if overall else []
        height -= len(overall)
        span, changed = summary.output_range(study, name), study.changed_rows(name)
        facts = [Text(summary.parameters(study, name), "bold"), Text(span and f"Output {span}")]
        if facts[0] and sum(each.cell_len for each in facts) + 2 <= width:
            facts = [Text("  ").join(facts)]
        elif height < 8:
            facts[0] = self._in_two_lines(facts[0])
        facts.insert(0, Text(against_saved(study, name)))
        facts.append(Text(f"{changed:,} rows change class" if changed else ""))
        notes = [Text(f"{method} is {reason}.", "dim") for method, reason in study.off.items()]
        notes += [
            Text(summary.purpose(study, name), "dim"),
            *(Text(f"! {in_app(each)}") for each in method_cautions(study, name)),
        ]
        notes.append(Text(tables.noise_line(study, name), "dim"))
        lines: list[Text] = []
        for text in filter(None, facts + notes):
            wrapped = text.wrap(self.app.console, width)
            lines += wrapped if len(lines) + len(wrapped) <= height else []
        blocks: list[RenderableType] = [*lines, *[Text()] * (0 < len(lines) < height and bool(overall)), *overall]
        room = height + len(overall) - len(blocks) - 2
        if room >= 4 and study.evidence:
            table = tables.intervals_table(study, name, study.metrics[:room])
            if table.width <= width:
                blocks += [Text(), render_block(table, width, 0, ascii_only=False)]
        return Group(*blocks)

    def _in_two_lines(self, parameters: Text) -> Text:
        """The last terms give way whole, so that no name or number is cut."""
        kept = parameters
        for between in reversed(list(re.finditer(r", | \+ ", parameters.plain))):
            if len(kept.wrap(self.app.console, self.size.width)) <= 2:
                break
            kept = parameters[: between.end()].append("…")
        return kept
