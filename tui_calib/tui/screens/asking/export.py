"""The export dialog."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tui_calib.export.per_model import file_names
from tui_calib.text import printable, shorten
from tui_calib.tui import jobs
from tui_calib.tui.exporting import Offer, Order, fitted_on, objections, offers, preview, save, usage
from tui_calib.tui.screens.asking.field import Field
from tui_calib.tui.screens.asking.paths import PathField, typed_path
from tui_calib.tui.screens.asking.saving import SavingDialog
from tui_calib.tui.state import Shown
from tui_calib.tui.widgets import Hints, Menu, Words, in_app


class ExportDialog(SavingDialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "refit")]

    def __init__(self, shown: Shown) -> None:
        super().__init__()
        self._offers, self.status = offers(shown), Words(id="status")
        source = shown.loaded.request.source
        stem = re.sub(r"[^\w.-]+", "_", source.path.name.split(".")[0]).strip("-") if source and source.path else ""
        stem += f"-{file_names([shown.study.model.name])[0]}" * (len(shown.loaded.dataset.models) > 1)
        self._order = Order(
            shown, self._offers[0], Path(f"{stem or 'scores'}-{shown.method}.json"), shown.study.plan.refits
        )

    def compose(self) -> ComposeResult:
        shown = self._order.shown
        with self.frame(f"Export {shown.method} for {shorten(shown.study.model.name, 40)}", tall=True):
            yield PathField(str(self._order.path))
            yield Menu([Text.assemble(f"{each.ending:12}", (each.description, "dim")) for each in self._offers])
            yield self.status
            yield Words(id="preview")
            refit = [] if shown.study.settings.folds else [("ctrl+r", "rows")]
            yield Hints(("enter", "save"), ("↑↓", "format"), ("tab", "complete"), *refit, ("esc", "back"))

    def on_mount(self) -> None:
        self.query_one(Menu).styles.height = len(self._offers)
        self._update(self._order.offer, force=True)

    def _update(self, offer: Offer, *, force: bool = False) -> None:
        changed = force or offer != self._order.offer
        order = self._order = replace(self._order, offer=offer, path=typed_path(self.query_one(Field).value))
        self.status.show(Text.assemble(fitted_on(order) + " " if offer.calibrator else "", (usage(order), "cyan")))
        if changed:
            jobs.start(
                self,
                lambda _: preview(order),
                self._preview,
                lambda error: self._preview(in_app(error.message)),
                "preview",
            )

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

    def action_refit(self) -> None:
        self._order = replace(self._order, refit=not self._order.refit)
        self._update(self._order.offer, force=True)

    def on_input_submitted(self) -> None:
        self.save(partial(objections, self._order), partial(save, self._order))
