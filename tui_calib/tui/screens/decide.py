"""The page for a decision, where the arrow keys move the threshold, and the form that sets it."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from tui_calib.analyses.acting.costs import COSTS
from tui_calib.data.model import Model
from tui_calib.errors import CalibrationError
from tui_calib.options.settings import GOALS, Settings
from tui_calib.tui.pages import first_goal
from tui_calib.tui.rows_behind import parts
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.form import Form
from tui_calib.tui.screens.page import BLANK, MethodPage
from tui_calib.tui.widgets import Hints, in_app
from tui_calib.views.blocks import Section
from tui_calib.views.sections.decide import count_names
from tui_calib.views.sections.decide_page import MovablePoint


class DecideForm(Form[Settings]):
    """There is one way to set the threshold at a time, so typing one empties the others."""

    def __init__(self, settings: Settings, model: Model) -> None:
        names = list(model.task.decisions)
        self._in_use = next((at for at, name in enumerate(names) if getattr(settings, name) is not None), 0)
        if not settings.decides:
            settings = replace(settings, **first_goal(model))
        note = "Give one share, as in 0.9" + (
            ", or both costs. The cut-off is optional." if "current" in names else "."
        )
        super().__init__("Set the threshold", settings, names, note)

    def on_mount(self) -> None:
        self.set_focus(self.query(Field)[self._in_use])

    def on_input_changed(self, event: Input.Changed) -> None:
        fields = dict(zip(self._names, self.query(Field), strict=True))
        typed = next(name for name, field in fields.items() if field is event.input)
        if event.value and typed != "current":
            for name in {*GOALS, *COSTS.settings} - set(COSTS.settings if typed in COSTS.settings else [typed]):
                if name in fields:
                    fields[name].value = ""


class DecidePage(MethodPage[MovablePoint]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1)", priority=True),
        Binding("right", "move(1)", priority=True),
        Binding("shift+left", "move(-10)", priority=True),
        Binding("shift+right", "move(10)", priority=True),
        Binding("j", "method(1)"),
        Binding("k", "method(-1)"),
        Binding("tab", "cell(1)", priority=True),
        Binding("shift+tab", "cell(-1)", priority=True),
        Binding("enter", "rows"),
    ]
    _point: MovablePoint | None = None
    _details = BLANK
    _steps = 0
    """How many stops the threshold has been moved from the chosen one."""
    _cell = 1
    """The count in hand: at first the false alarms."""

    def compose(self) -> ComposeResult:
        yield from self.heading()
        yield Static(id="counts")
        with VerticalScroll():
            yield Static(id="body")
        yield Hints(
            ("←→", "threshold"),
            ("e", "target or costs"),
            ("tab", "count"),
            ("enter", "its rows"),
            ("j k", "method"),
            ("↑↓", "scroll"),
            ("esc", "back"),
        )

    def built(self, content: MovablePoint) -> None:
        self._point, self._details, self._steps = content, content.details, 0
        self.set_title(content.details.title)
        self.on_resize()

    def failed(self, error: CalibrationError) -> None:
        self._point, self._details = None, Section("", [in_app(error.message)])
        self.set_title("Not available")
        self.on_resize()

    def action_move(self, by: int) -> None:
        if self._point:
            self._steps = min(max(self._steps + by, -len(self._point.below)), len(self._point.above))
            self._show_counts()

    def action_cell(self, by: int) -> None:
        self._cell = (self._cell + by) % 4
        self._show_counts()

    def action_rows(self) -> None:
        if self._point and (policy := self._point.policy(self._steps)):
            cell, subject = self._cell, f"counted under {count_names(self._point.study)[self._cell]!r}"
            self.show_rows(
                lambda shown: parts(shown).count(*policy, acted=cell < 2, happened=cell % 2 == 0, subject=subject)
            )

    def _show_counts(self) -> None:
        self.draw("#counts", self._point.counts(self._steps, self._cell) if self._point else BLANK)

    def on_resize(self) -> None:
        self._show_counts()
        self.draw("#body", self._details)
