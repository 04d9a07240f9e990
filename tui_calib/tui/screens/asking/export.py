"""The export dialog."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tui_calib.errors import CalibrationError
from tui_calib.export.per_model import file_names
from tui_calib.text import printable
from tui_calib.tui import jobs
from tui_calib.tui.exporting import (
    Offer,
    Order,
    check,
    doubt,
    fitted_on,
    offers,
    preview,
    save,
    title,
    usage,
    would_replace,
)
from tui_calib.tui.screens.asking.dialog import Dialog, Question
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.paths import completed, typed_path
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Menu, Words, in_app


class ExportDialog(Dialog[str]):
    """Gives a message on what was written."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "refit")]

    def __init__(self, shown: Shown) -> None:
        super().__init__()
        self._offers, self._busy = offers(shown), False
        source = shown.loaded.request.source
        stem = re.sub(r"[^\w.-]+", "_", source.path.name.split(".")[0]).strip("-") if source and source.path else ""
        stem += f"-{file_names([shown.study.model.name])[0]}" * (len(shown.loaded.dataset.models) > 1)
        self._order = Order(
            shown, self._offers[0], Path(f"{stem or 'scores'}-{shown.method}.json"), shown.study.plan.refits
        )

    def compose(self) -> ComposeResult:
        with self.frame(title(self._order.shown), tall=True):
            yield Field(str(self._order.path))
            yield Menu([Text.assemble(f"{each.ending:12}", (each.description, "dim")) for each in self._offers])
            yield Words(id="status")
            yield Words(id="preview")
            refit = [] if self._order.shown.study.settings.folds else [("ctrl+r", "rows")]
            yield Hints(("enter", "save"), ("↑↓", "format"), ("tab", "complete"), *refit, ("esc", "back"))

    def on_mount(self) -> None:
        self.query_one(Menu).styles.height = len(self._offers)
        self._update(self._order.offer, force=True)

    def _update(self, offer: Offer, *, force: bool = False) -> None:
        changed = force or offer != self._order.offer
        order = self._order = replace(self._order, offer=offer, path=typed_path(self.query_one(Field).value))
        self._status(Text.assemble(fitted_on(order) + " " if offer.calibrator else "", (usage(order), "cyan")))

        def work(_: jobs.Progress) -> Iterator[str]:
            yield preview(order)

        if changed:
            jobs.start(self, work, self._preview, lambda error: self._preview(in_app(error.message)), group="preview")

    def _status(self, text: Text) -> None:
        self.query_one("#status", Words).show(text)

    def _preview(self, text: str) -> None:
        self.query_one("#preview", Words).show(
            Text("\n".join(printable(line[:200]) for line in text.split("\n", 60)[:60]), "dim")
        )

    def on_input_changed(self, event: Field.Changed) -> None:
        typed, menu = event.value.strip().lower(), self.query_one(Menu)
        fitting = [each for each in self._offers if typed.endswith(each.ending)]
        offer = max(fitting, key=lambda each: (len(each.ending), each == self._order.offer), default=self._order.offer)
        menu.fill(menu.lines, self._offers.index(offer))
        self._update(offer)

    def on_menu_moved(self) -> None:
        field, old, new = self.query_one(Field), self._order.offer, self._offers[self.query_one(Menu).cursor]
        field.replace_all(field.value.removesuffix(old.ending) + new.ending)
        self._update(new)

    def on_key(self, event: events.Key) -> None:
        self.query_one(Menu).press(event.key)
        if event.key == "tab":
            field = self.query_one(Field)
            field.replace_all(completed(field.value))

    def action_refit(self) -> None:
        self._order = replace(self._order, refit=not self._order.refit)
        self._update(self._order.offer, force=True)

    def action_close(self) -> None:
        if not self._busy:
            super().action_close()

    def on_input_submitted(self) -> None:
        order = self._order

        def work(_: jobs.Progress) -> Iterator[list[tuple[str, str, str]]]:
            check(order)
            asked = [("Export anyway?", doubt(order), "export"), ("Overwrite?", would_replace(order), "overwrite")]
            yield [each for each in asked if each[1]]

        if not self._busy:
            self._busy = True
            jobs.start(self, work, partial(self._confirm, order), self._failed)

    def _confirm(self, order: Order, questions: list[tuple[str, str, str]]) -> None:
        """Each has its title, its text, and what a yes does."""
        if not questions:
            self._save(order)
            return
        self._busy, ((heading, text, doing), *rest) = False, questions
        question = Question(heading, in_app(text), ("y", doing), ("n", "go back"))
        self.app.push_screen(question, lambda key: self._confirm(order, rest) if key == "y" else None)

    def _save(self, order: Order) -> None:
        def work(_: jobs.Progress) -> Iterator[str]:
            yield save(order)

        self._busy = True
        self._status(Text("Checking and writing…"))
        jobs.start(self, work, self.answer, self._failed)

    def _failed(self, error: CalibrationError) -> None:
        self._busy = False
        self._status(Text(in_app(error.message), "red"))
