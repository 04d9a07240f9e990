"""What a page asks for on `e`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from tui_calib.options.reading import ALL_COLUMNS, Reading
from tui_calib.options.settings import Settings
from tui_calib.reading.asking.preview import columns_for
from tui_calib.text import listing
from tui_calib.tui.dialogs import Dialogs
from tui_calib.tui.pages import Topic
from tui_calib.tui.screens.asking.choice import Choice
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.screens.asking.form import Form
from tui_calib.tui.screens.decide import DecideForm
from tui_calib.tui.session import Session
from tui_calib.tui.suggestions import with_settings

T = TypeVar("T")


class PageForms:
    """Each public method is one form. `reopen` shows the page again."""

    def __init__(self, session: Session, dialogs: Dialogs, topic: Topic, reopen: Callable[[], None]) -> None:
        assert session.loaded
        self._session, self._dialogs, self._topic, self._reopen = session, dialogs, topic, reopen
        self._request, self._dataset = session.request, session.loaded.dataset

    def settings(self) -> None:
        topic = self._topic
        form = Form(
            topic.edits.capitalize(), with_settings(self._request, topic.settings).settings, list(topic.settings)
        )
        self._ask(form, lambda chosen: self._session.change(chosen, self._reopen))

    def threshold(self) -> None:
        def changed(settings: Settings) -> None:
            self._session.change(settings, self._reopen if settings.decides else None)

        self._ask(DecideForm(self._request.settings, self._dataset.models[0].model), changed)

    def column(self) -> None:
        def chosen(at: int) -> None:
            role: dict[str, Any] = {self._topic.role: columns[at]}
            self._session.read_as(replace(self._dataset.reading, **role), self._reopen)

        if columns := self._columns():
            self._ask(Choice(self._topic.edits.capitalize(), [(column, "") for column in columns]), chosen)

    def segments(self) -> None:
        def chosen(answer: Reading) -> None:
            self._session.read_as(answer, self._reopen if answer.segments else None)

        if columns := self._columns():
            reading = self._dataset.reading
            offered = replace(reading, segments=reading.segments or (ALL_COLUMNS,))
            note = f"Name columns, with commas, to get rules that repair them too: {listing(columns, 30)}"
            self._ask(Form("Find segments", offered, ["segments"], note), chosen)

    def _ask(self, form: Dialog[T], then: Callable[[T], None]) -> None:
        self._dialogs.ask(form, then, self._reopen if self._topic.opens(self._request) else str)

    def _columns(self) -> list[str]:
        """Those that could have the topic's role. If there is none, the user is told."""
        columns = columns_for(self._dataset, self._topic.role)
        if not columns:
            none = f"It has no column besides the scores and the label to be the {self._topic.edits}."
            self._dialogs.tell("Not for this file", none)
        return columns
