"""The column picker: give each column its role, and see the command that repeats the choice."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from tui_calib.mention import worded
from tui_calib.options.faces import as_key
from tui_calib.options.option import NAMES, as_flags
from tui_calib.options.reading import KINDS, NEXT_MODEL, SIDE, Reading, joined_groups
from tui_calib.reading.asking.preview import Preview, preview_several
from tui_calib.reading.guessing.roles import class_groups, column_and_label
from tui_calib.reading.targets import label_entries
from tui_calib.text import command_line, printable, shorten
from tui_calib.tui import jobs
from tui_calib.tui.screens.asking.dialog import Dialog
from tui_calib.tui.state import Request
from tui_calib.tui.widgets import Hints, Menu, Words, in_app

_ROLES = {
    "s": "score",
    "l": "label",
    "c": "classes",
    "d": "predicted",
    "w": "weight",
    "n": "count",
    "g": "group",
    "x": "split",
    "b": "by",
    "t": "time",
    "i": "ignore",
}
_EXCLUDES: dict[str, dict[str, Any]] = {"score": {"classes": ()}, "classes": {"score": (), "predicted": None}}


def _as_own_key(name: str, value: Any) -> str:
    """The key that leads to this dialog is no help inside it."""
    keys = {role: key for key, role in _ROLES.items()} | {"positive": "p", "kind": "k"}
    return as_key(name, value, keys.get(name, ""))


def _next(options: list[str | None], current: str | None) -> str | None:
    return options[(options.index(current) + 1) % len(options)] if current in options else options[0]


class ColumnPicker(Dialog[Reading | str]):
    """Gives the reading, or the key of the form that it was left for."""

    def __init__(self, request: Request, reading: Reading, problem: str = "") -> None:
        super().__init__()
        self._request, self._reading, self._problem = request, reading, problem
        self._columns: list[Preview] = []

    def compose(self) -> ComposeResult:
        with self.frame("Choose the columns", tall=True):
            yield Words(Text(worded(self._problem, _as_own_key), "bold"), id="problem")
            yield Menu(header=Text(f"{'role':10}{'column':20}values in the first rows"))
            yield Words(id="command")
            yield Hints(*((key, "class" if role == "classes" else role) for key, role in list(_ROLES.items())[:7]))
            yield Hints(*list(_ROLES.items())[7:], ("p", "positive"), ("k", "kind"), ("enter", "open"), ("esc", "back"))
            yield Hints(("L", "next score's label"), ("C", "next model's classes"), ("F", "files"), ("O", "outcome"))

    def on_mount(self) -> None:
        source, problem = self._request.source, self.query_one("#problem", Words)
        assert source
        jobs.start(
            self,
            lambda _: preview_several(source, self._reading),
            self._previewed,
            lambda error: problem.show(in_app(error.message)),
        )

    def _previewed(self, found: tuple[list[Preview], Reading]) -> None:
        columns, self._reading = found
        self._columns = [column for column in columns if not (self._reading.test and column.name == SIDE)]
        self._draw(next((at for at, column in enumerate(self._columns) if column.hint), 0))

    def _labels(self) -> tuple[str, ...]:
        return label_entries([column.name for column in self._columns], self._reading.label)

    def _column(self, entry: str) -> str:
        """The column that an entry of `classes` names."""
        names = [column.name for column in self._columns]
        return entry if entry in names or "=" not in entry else column_and_label(entry, names)[0]

    def _role(self, name: str) -> str:
        if name in self._labels():
            return "label"
        for role in _ROLES.values():
            value = getattr(self._reading, role)
            if name == value or (isinstance(value, tuple) and name in map(self._column, value)):
                return role
        return ""

    def _numbered_role(self, name: str) -> str:
        """With several labels, a score and its own bear one number. So do the classes of one of several models."""
        role, reading, labels = self._role(name), self._reading, self._labels()
        if role == "classes":
            before = takewhile(lambda entry: name not in (entry, self._column(entry)), reading.classes)
            return f"class {list(before).count(NEXT_MODEL) + 1}" if NEXT_MODEL in reading.classes else "class"
        names = {"label": labels, "score": reading.score}.get(role, ())
        return f"{role} {names.index(name) + 1}" if len(labels) > 1 and name in names else role

    def _draw(self, cursor: int) -> None:
        lines = []
        for column in self._columns:
            role = self._numbered_role(column.name)
            line = Text.assemble(
                (f"{role or (column.hint and column.hint + '?'):10}", "bold" if role else "dim"),
                shorten(column.name, 19),
            )
            line.truncate(30, pad=True)
            lines.append(line.append(printable(column.summary)))
        self.query_one(Menu).fill(lines, cursor)
        files = self._request.source.arguments if self._request.source else ()
        self.query_one("#command", Words).show(
            Text(shorten(command_line([*files, *as_flags(self._reading)]), 300), "cyan")
        )

    def on_key(self, event: events.Key) -> None:
        menu, reading = self.query_one(Menu), self._reading
        if event.key in ("F", "O"):
            event.stop()
            self.answer(event.key)
            return
        if menu.press(event.key) or not self._columns:
            return
        if event.key == "enter":
            event.stop()
            self.answer(reading)
        elif event.key in _ROLES:
            self._reading = self._toggled(self._columns[menu.cursor].name, _ROLES[event.key])
        elif event.key == "L":
            self._reading = self._toggled(self._columns[menu.cursor].name, "label", further=True)
        elif event.key == "C":
            self._reading = self._toggled(self._columns[menu.cursor].name, "classes", further=True)
        elif event.key == "k":
            self._reading = replace(reading, kind=_next([None, *KINDS], reading.kind))
        elif event.key == "p":
            values = next((column.values for column in self._columns if column.name in self._labels()), [])
            self._reading = replace(reading, positive=_next([None, *values], reading.positive))
        self._draw(menu.cursor)

    def _toggled(self, name: str, role: str, *, further: bool = False) -> Reading:
        """The column gains the role, or loses it if it has it. Either way it loses any other.

        A `further` label joins those that there are, and a `further` class begins another model.
        """
        reading, old = self._reading, self._role(name)
        changes: dict[str, Any] = {}
        if old == "label":
            changes[old] = _as_label(tuple(each for each in self._labels() if each != name))
        elif old:
            held = getattr(reading, old)
            changes[old] = (
                tuple(each for each in held if name not in (each, self._column(each)))
                if isinstance(held, tuple)
                else None
            )
        if old != role:
            changes[role] = (*getattr(reading, role), name) if role in ("score", "classes", "ignore") else name
            if further and role == "label":
                changes[role] = _as_label((*self._labels(), name))
            elif further:
                changes[role] = (*reading.classes, NEXT_MODEL, name)
            changes |= _EXCLUDES.get(role, {})
        elif role in ("weight", "count", "group", "split"):
            # Or it would be guessed again.
            changes["ignore"] = (*reading.ignore, name)
        if changes.get("label"):
            changes["event"] = None
        if "classes" in changes:
            changes["classes"] = joined_groups(class_groups(changes["classes"]))
        return replace(reading, **changes, positive=None if "label" in changes else reading.positive)


def _as_label(names: tuple[str, ...]) -> str | None:
    return NAMES.write(names) if len(names) > 1 else next(iter(names), None)
