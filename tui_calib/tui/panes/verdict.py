"""The verdict, and the most serious warning."""

from collections.abc import Hashable

from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import in_app


class VerdictPane(Pane):
    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study, len(shown.loaded.studies)

    def draw(self, shown: Shown) -> Text:
        from tui_calib.analyses.notices import assumed_lines, leading_notices
        from tui_calib.study.verdict.advice import verdict

        (width, height), found, console = self.size, verdict(shown.study), self.app.console
        dataset = shown.loaded.dataset
        notices = leading_notices(dataset, shown.loaded.studies, shown.study)
        warnings = [Text.assemble(("! ", "bold red"), in_app(each.text)) for each in notices]
        warnings += [Text(in_app(line), "dim") for line in assumed_lines(dataset, shown.study.split)]
        sentences = [Text(in_app(sentence)) for sentence in (found.sentences if found else ())]
        if sentences:
            sentences[0].stylize("bold", 0, sentences[0].plain.find(":") + 1)
        room = height - bool(warnings)
        lines = [line for sentence in sentences for line in sentence.wrap(console, width)]
        if len(lines) > room:
            lines = list(Text(" ").join(sentences).wrap(console, width))
        shown_warnings = warnings[: max(height - len(lines), 1)]
        cut = len(lines) > room or len(shown_warnings) < len(warnings)
        lines = lines[:room] + shown_warnings
        for line in lines:
            line.rstrip()
            if line.cell_len > width or (cut and line is lines[-1]):
                line.truncate(width - 9, overflow="ellipsis")
                line.append(" (v more)", "dim")
        return Text("\n", no_wrap=True).join([Text()] * (len(lines) < height < 5) + lines)
