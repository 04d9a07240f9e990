"""The verdict, what was noticed, and the most serious warning."""

from collections.abc import Hashable

from rich.text import Text

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import in_app


class VerdictPane(Pane):
    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study, len(shown.loaded.studies)

    def show(self, shown: Shown | None) -> None:
        super().show(shown)
        self.on_resize()

    def on_resize(self) -> None:
        """What was noticed takes lines from the diagram."""
        tall = self.screen.has_class("tall")
        self.styles.height = (6 if tall else 4) + max(len(self._noticed()) - (2 if tall else 0), 0)

    def _noticed(self) -> list[Text]:
        """A short window has room for two."""
        notices, lines = self.shown.study.noticed if self.shown else (), list[Text]()
        kept = notices if self.screen.has_class("tall") else notices[:2]
        for each in kept:
            key = " (enter: 1 more)" if each is kept[-1] and kept != notices else " (enter)"
            line = Text.assemble(("! ", "bold yellow"), in_app(each.text), (key, "dim"))
            lines += line.wrap(self.app.console, max(self.size.width, 72))[:3]
        return lines

    def draw(self, shown: Shown) -> Text:
        from tui_calib.analyses.notices import assumed_lines, leading_notices
        from tui_calib.study.verdict.advice import verdict

        noticed, found, console = self._noticed(), verdict(shown.study), self.app.console
        width, height = self.size.width, max(self.size.height - len(noticed), 1)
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
        lines = [*lines[:room], *noticed, *shown_warnings]
        for line in lines:
            line.rstrip()
            if line.cell_len > width or (cut and line is lines[-1]):
                line.truncate(width - 9, overflow="ellipsis")
                line.append(" (v more)", "dim")
        return Text("\n", no_wrap=True).join([Text()] * (len(lines) < self.size.height and height < 5) + lines)
