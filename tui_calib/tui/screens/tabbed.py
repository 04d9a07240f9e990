"""A full screen under the strip of tabs, and how it says why it closed."""

from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from tui_calib.tui.actions import TABS
from tui_calib.tui.screens.asking.dialog import Dialog


class Leaving(NamedTuple):
    """To `edit` its settings, for another `tab`, or to `open` one of its lines as the overview."""

    reason: str
    name: str = ""


class Tabbed(Dialog[Leaving]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "close"), *(Binding(tab.keys, tab.action) for tab in TABS)]

    def action_page(self, name: str) -> None:
        self.answer(Leaving("tab", name))

    def open_above(self, page: "Tabbed") -> None:
        """This one stays as it is, unless the other is left for a tab."""

        def left(leaving: Leaving | None) -> None:
            if leaving:
                self.call_later(self.action_page, leaving.name)

        self.app.push_screen(page, left)
