"""A line of text to type in."""

from textual.widgets import Input


class Field(Input):
    """Its cursor does not blink: blinking would send a kilobyte a second."""

    def __init__(self, value: str = "", placeholder: str = "", *, selected: bool = False) -> None:
        """Typing replaces a value that is `selected`."""
        super().__init__(value, placeholder, select_on_focus=selected, compact=True)
        self.cursor_blink = False

    def replace_all(self, value: str) -> None:
        self.value = value
        self.cursor_position = len(value)
