"""Small widgets that the screens share. None of them sends anything while idle."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from tui_calib.mention import worded
from tui_calib.options.faces import as_key


def in_app(text: str) -> str:
    """The engine's text, with the options that it mentions named by their keys."""
    return worded(text, as_key)


class Words(Static):
    """Text that is never read as markup, and is sent again only if it has changed."""

    _shown: Text | None = None

    def __init__(self, text: str | Text = "", *, id: str | None = None) -> None:
        super().__init__(Text(text) if isinstance(text, str) else text, id=id, markup=False)

    def show(self, text: str | Text, *, layout: bool = True) -> None:
        text = Text(text) if isinstance(text, str) else text
        if text != self._shown or text.style != (self._shown.style if self._shown else ""):
            self._shown = text
            self.update(text, layout=layout)


class Hints(Widget):
    """A line of keys. Those that do not fit are left out, but for the last."""

    def __init__(self, *hints: tuple[str, str]) -> None:
        super().__init__()
        self._hints = hints

    def show(self, *hints: tuple[str, str]) -> None:
        if hints != self._hints:
            self._hints = hints
            self.refresh()

    def render(self) -> Text:
        pieces = [Text.assemble((key, "bold"), " ", (meaning, "dim")) for key, meaning in self._hints]
        while len(pieces) > 1 and sum(piece.cell_len + 2 for piece in pieces) - 2 > self.size.width:
            del pieces[-2]
        return Text("  ", no_wrap=True).join(pieces)


class Menu(Widget):
    """Lines with a cursor, under an optional header. Only the lines in view are drawn. At -1 there is no cursor."""

    @dataclass
    class Moved(Message):
        """`by` is what was asked for, which may lie beyond the lines that the menu holds."""

        by: int

    def __init__(self, lines: Sequence[Text] = (), header: Text | None = None) -> None:
        super().__init__()
        self.lines, self.header, self.cursor, self._top = lines, header, 0, 0

    def fill(self, lines: Sequence[Text], cursor: int = 0) -> None:
        self.lines, self.cursor = lines, min(cursor, max(len(lines) - 1, 0))
        self.refresh()

    @property
    def page(self) -> int:
        return max(self.size.height - (self.header is not None), 1)

    def move(self, by: int) -> None:
        if self.cursor >= 0:
            self.fill(self.lines, max(self.cursor + by, 0))
            self.post_message(self.Moved(by))

    def press(self, key: str) -> bool:
        """Move for a key that is a movement."""
        steps = {"up": -1, "down": 1, "pageup": -self.page, "pagedown": self.page}
        if key in steps:
            self.move(steps[key])
        return key in steps

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.move(self._top + offset.y - (self.header is not None) - self.cursor)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def render(self) -> Text:
        self._top = max(min(self._top, self.cursor), self.cursor - self.page + 1, 0)
        lines = [Text.assemble(" ", self.header, style="bold")] if self.header is not None else []
        for index in range(self._top, min(self._top + self.page, len(self.lines))):
            line = Text.assemble(">" if index == self.cursor else " ", self.lines[index])
            line.truncate(self.size.width, overflow="ellipsis", pad=True)
            line.stylize("reverse" if index == self.cursor else "")
            lines.append(line)
        return Text("\n", no_wrap=True, overflow="crop").join(lines)
