"""What the main screen's panes have in common."""

from collections.abc import Hashable

from rich.console import RenderableType
from textual.widget import Widget

from tui_calib.tui.state import Shown


class Pane(Widget):
    """Draws from a `Shown`, and only when the part of it that the pane depends on has changed."""

    shown: Shown | None = None

    def show(self, shown: Shown | None) -> None:
        before, self.shown = self.shown, shown
        if (before and self.depends_on(before)) != (shown and self.depends_on(shown)):
            self.refresh()

    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study, shown.method

    def draw(self, shown: Shown) -> RenderableType:
        raise NotImplementedError

    def render(self) -> RenderableType:
        return self.draw(self.shown) if self.shown else ""
