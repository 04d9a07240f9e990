"""The method picker."""

from collections.abc import Hashable
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message

from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown


class MethodsPane(Pane):
    BORDER_TITLE = "Methods"

    @dataclass
    class Picked(Message):
        method: str

    def depends_on(self, shown: Shown) -> Hashable:
        return tuple(shown.listed), len(shown.study.outcomes), shown.study.recommended, shown.method

    def draw(self, shown: Shown) -> Text:
        study, lines = shown.study, [Text()]
        for name in shown.listed:
            note = " (off)" if name in study.off else " (pick)" if name == study.recommended and len(name) < 10 else ""
            line = Text(f"{'>' if name == shown.method else ' '}{name}{note}".ljust(self.size.width))
            line.stylize("reverse" if name == shown.method else "" if name in study.outcomes else "dim")
            line.stylize("bold" if name == study.recommended else "")
            lines.append(line)
        return Text("\n", no_wrap=True, overflow="crop").join(lines)

    def on_click(self, event: events.Click) -> None:
        names = self.shown.methods if self.shown else []
        if (offset := event.get_content_offset(self)) and 0 < offset.y <= len(names):
            self.post_message(self.Picked(names[offset.y - 1]))
