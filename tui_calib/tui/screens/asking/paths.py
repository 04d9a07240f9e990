"""A path to type, and its completion."""

import os
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from tui_calib.text import common_prefix
from tui_calib.tui.screens.asking.field import Field


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip().replace("\0", "")))  # noqa: PTH111 (Path's raises on an unknown user)


def matches(text: str) -> list[str]:
    """The typed text continued to each entry of its folder; folders come last, and end in a slash."""
    folder, slash, stem = text.rpartition("/")
    try:
        with os.scandir(typed_path(folder + slash)) as entries:
            found = [
                (entry.is_dir(), entry.name)
                for entry in entries
                if entry.name.startswith(stem) and (stem or not entry.name.startswith("."))
            ]
    except OSError:
        return []
    return [f"{folder}{slash}{name}{'/' if is_folder else ''}" for is_folder, name in sorted(found)]


class PathField(Field):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete")]

    def action_complete(self) -> None:
        self.replace_all(common_prefix(matches(self.value)) or self.value)
