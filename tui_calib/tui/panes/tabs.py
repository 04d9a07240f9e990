"""The strip of tabs, which every full screen has for its first line."""

from collections.abc import Hashable

from rich.text import Text
from textual import events

from tui_calib.tui.actions import OVERVIEW, ROWS, TABS, Action
from tui_calib.tui.panes.pane import Pane
from tui_calib.tui.state import Shown

_SHORT = {OVERVIEW: "main", "subgroups": "groups", "segments": "segm."}


class TabStrip(Pane):
    """Tabs that do not apply to the model are left out. A click runs the screen's action `page`, as a key does."""

    def __init__(self, current: str = OVERVIEW) -> None:
        super().__init__()
        self._current = current
        self._ends: list[tuple[int, str]] = []

    def depends_on(self, shown: Shown) -> Hashable:
        return shown.study.model, len(shown.loaded.dataset.models)

    def _tabs(self, shown: Shown) -> list[Action]:
        from tui_calib.analyses.registry import ANALYSES

        model, compared = shown.study.model, len(shown.loaded.dataset.models) > 1
        return [
            tab
            for tab in TABS
            if (ANALYSES[tab.tab].applies(model) if tab.tab in ANALYSES else tab.tab in (OVERVIEW, ROWS) or compared)
        ]

    def draw(self, shown: Shown) -> Text:
        tabs, strip, self._ends = self._tabs(shown), Text(no_wrap=True, overflow="crop"), []
        roomy = sum(len(tab.shown + tab.tab) + 3 for tab in tabs) - 1 <= self.size.width
        tight = sum(len(tab.shown + tab.tab) + 2 for tab in tabs) + 1 > self.size.width
        for tab in tabs:
            name = _SHORT.get(tab.tab, tab.tab) if tight else tab.tab
            # Brackets, so that the tab in hand shows without any styling too.
            before, after = "[]" if tab.tab == self._current else (" ", " ") if roomy else ("", " ")
            # The strip may be full, and a closing bracket cannot be cropped as a last space is.
            before = "" if tab is tabs[0] and tabs[-1].tab == self._current else before
            label = Text.assemble(before, (tab.shown, "bold"), " ", name, after)
            label.stylize("reverse" if tab.tab == self._current else "")
            self._ends.append((strip.append(label).cell_len, tab.tab))
        return strip

    def on_click(self, event: events.Click) -> None:
        if tab := next((tab for end, tab in self._ends if event.x < end), None):
            self.screen.call_later(self.screen.run_action, f"page('{tab}')")
